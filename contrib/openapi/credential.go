package openapi

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/extend"
)

// A scheme is a way to present a credential.
type scheme struct {
	id       string // its key in the description
	in, name string // where it goes; both are empty for a client certificate
	prefix   string // of the value
	err      error  // why it is unsupported
}

const basicPrefix = "Basic "

func schemesOf(doc *openapi3.T) map[string]*scheme {
	schemes := map[string]*scheme{}
	if doc.Components == nil {
		return schemes
	}
	for id, ref := range doc.Components.SecuritySchemes {
		if ref == nil || ref.Value == nil {
			continue
		}
		s := &scheme{id: id, in: openapi3.ParameterInHeader, name: "Authorization"}
		switch spec := ref.Value; {
		case spec.Type == "apiKey" && spec.Name != "" && slices.Contains(locations[1:], spec.In):
			s.in, s.name = spec.In, spec.Name
		case spec.Type == "oauth2", spec.Type == "openIdConnect", spec.Type == "http" && strings.EqualFold(spec.Scheme, "bearer"):
			s.prefix = "Bearer "
		case spec.Type == "http" && strings.EqualFold(spec.Scheme, "basic"):
			s.prefix = basicPrefix
		case spec.Type == "mutualTLS":
			s.in, s.name = "", ""
		default:
			s.err = cmp.Or(damage(spec.Extensions), fmt.Errorf("its security scheme %q (%s) can't be presented", id, strings.TrimSpace(spec.Type+" "+spec.Scheme)))
		}
		schemes[id] = s
	}
	return schemes
}

// schemeAt returns the scheme that a parameter really is, or nil. Many
// descriptions list a credential as a parameter, and it must not become a flag.
func (a *api) schemeAt(in, name string) (found *scheme) {
	for _, s := range a.schemes {
		if s.err == nil && s.prefix == "" && s.in == in && sameName(in, s.name, name) && (found == nil || s.id < found.id) {
			found = s
		}
	}
	if found != nil || in == openapi3.ParameterInPath {
		return found
	}
	known := []string{"api-key", "apikey", "access-token"}
	if in == openapi3.ParameterInHeader {
		known = append(known, "x-api-key", "x-access-token", "x-auth-token", "authorization", "proxy-authorization", "cookie")
	}
	if slices.Contains(known, kebab(name)) {
		return &scheme{id: name, in: in, name: name}
	}
	return nil
}

// security lists the ways to be admitted, each of schemes that go together, in
// order of preference. An empty way needs nothing.
type security [][]*scheme

func (a *api) securityOf(spec *openapi3.Operation) (ways security, err error) {
	requirements := *cmp.Or(spec.Security, &a.doc.Security)
	if len(requirements) == 0 {
		return security{nil}, nil
	}
next:
	for _, requirement := range requirements {
		var way []*scheme
		for _, id := range slices.Sorted(maps.Keys(requirement)) {
			s := cmp.Or(a.schemes[id], &scheme{err: fmt.Errorf("its security scheme %q is not defined", id)})
			if s.err != nil {
				err = s.err
				continue next
			}
			way = append(way, s)
		}
		ways = append(ways, way)
	}
	if len(ways) == 0 {
		return nil, err
	}
	// A credential that is optional is still sent if there is one.
	slices.SortStableFunc(ways, func(a, b []*scheme) int { return min(len(b), 1) - min(len(a), 1) })
	return ways, nil
}

// add adds a credential that the description lists as a parameter.
func (sec *security) add(s *scheme, required bool) {
	var ways security
	for _, way := range *sec {
		has := slices.ContainsFunc(way, func(t *scheme) bool { return t.in == s.in && sameName(s.in, t.name, s.name) })
		if !has {
			ways = append(ways, append(slices.Clip(way), s))
		}
		if has || !required {
			ways = append(ways, way)
		}
	}
	*sec = ways
}

// describe lists the ways, as in "a and b, or c".
func (sec security) describe(label func(*scheme) string) string {
	var ways []string
	for _, way := range sec {
		var labels []string
		for _, s := range way {
			labels = append(labels, label(s))
		}
		if text := cmp.Or(strings.Join(labels, " and "), "none"); (len(way) > 0 || len(ways) > 0) && !slices.Contains(ways, text) {
			ways = append(ways, text)
		}
	}
	return strings.Join(ways, ", or ")
}

// variable returns the name of the environment variable with a scheme's credential.
func (a *api) variable(c *agcli.Call, s *scheme) string {
	return extend.EnvName(c.App.Name, a.Name, slug(s.id))
}

// credential returns a scheme's credential, or "", and keeps it out of the answer.
func (a *api) credential(ctx context.Context, c *agcli.Call, s *scheme) (string, error) {
	var value string
	if a.Credential == nil {
		value = c.Getenv(a.variable(c, s))
	} else {
		secret, err := a.Credential(ctx, s.id)
		c.Mask(secret)
		if err != nil {
			return "", denied(ctx, fmt.Errorf("getting the credential for %s: %w", s.id, err))
		}
		value = secret.Reveal()
	}
	value = strings.Trim(value, "\r\n") // as read from a file
	if s.prefix != basicPrefix {
		value = strings.TrimPrefix(strings.TrimSpace(value), s.prefix)
	}
	c.Mask(agcli.NewSecret(value))
	user, password, pair := strings.Cut(value, ":")
	switch {
	case value == "":
	case s.prefix == basicPrefix && !pair:
		return "", agcli.Errorf(agcli.ExitDenied, "the credential for %s is not user:password", s.id)
	case s.prefix == basicPrefix:
		value = basic(c, user, password)
	case !fitsHeader(value) || s.in == openapi3.ParameterInCookie && (&http.Cookie{Name: "c", Value: value}).Valid() != nil:
		return "", agcli.Errorf(agcli.ExitDenied, "the credential for %s has characters that a %s can't hold", s.id, s.in)
	case s.name == "Authorization" && s.prefix == "": // the whole header, of which a server may repeat the token
		c.Mask(agcli.NewSecret(value[strings.LastIndexByte(value, ' ')+1:]))
	}
	return value, nil
}

// basic returns the value for basic authentication, and masks it and the password.
// Without a password, the user is a key.
func basic(c *agcli.Call, user, password string) string {
	value := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	c.Mask(agcli.NewSecret(cmp.Or(password, user)))
	c.Mask(agcli.NewSecret(value))
	return value
}

// authorize adds the credentials of the first way that has all of them. A dry run
// gets marks in their place.
func (op *operation) authorize(ctx context.Context, c *agcli.Call, r *request) error {
	a, values := op.api, map[*scheme]string{}
	fromURL := r.base.User != nil
	if fromURL {
		password, _ := r.base.User.Password()
		r.present(c, &scheme{in: openapi3.ParameterInHeader, name: "Authorization", prefix: basicPrefix}, basic(c, r.base.User.Username(), password))
	}
next:
	for _, way := range op.security {
		for _, s := range way {
			if _, asked := values[s]; !asked && s.in != "" {
				value, err := a.credential(ctx, c, s)
				if err != nil {
					return err
				}
				values[s] = value
			}
			if values[s] == "" && (s.in != "" || a.Client == nil) && (s.prefix != basicPrefix || !fromURL) {
				continue next
			}
		}
		for _, s := range way {
			if values[s] != "" {
				r.present(c, s, values[s])
			}
		}
		return nil
	}
	return &agcli.Error{Exit: agcli.ExitDenied, Code: "MISSING_CREDENTIALS", Message: op.route() + " needs credentials, so nothing was sent", Fix: op.credentialFix(c)}
}

// credentialFix says where the operation's credentials come from.
func (op *operation) credentialFix(c *agcli.Call) string {
	needs := op.security.describe(func(s *scheme) string {
		switch {
		case s.in == "":
			return "a client certificate"
		case op.api.Credential != nil:
			return s.id
		}
		return "$" + op.api.variable(c, s)
	})
	switch {
	case needs == "":
		return ""
	case op.api.Credential != nil:
		return "The host must supply valid credentials for " + needs + "."
	}
	return "Put valid credentials in the program's environment: " + needs + "."
}

func (r *request) present(c *agcli.Call, s *scheme, value string) {
	if s.in == openapi3.ParameterInQuery {
		value = percent(value)
	}
	if c.DryRun() {
		value = agcli.Secret{}.String()
	}
	switch s.in {
	case openapi3.ParameterInQuery:
		pair := percent(s.name) + "=" + value
		r.query, r.queryKeys = append(r.query, pair), append(r.queryKeys, pair)
	case openapi3.ParameterInCookie:
		r.cookies = append(r.cookies, s.name+"="+value)
	default:
		r.header.Set(s.name, s.prefix+value)
	}
}

// denied gives the host's failure exit 4, unless it has a class of its own.
func denied(ctx context.Context, err error) error {
	if _, typed := errors.AsType[*agcli.Error](err); typed || ctx.Err() != nil {
		return err
	}
	return &agcli.Error{Exit: agcli.ExitDenied, Err: err}
}
