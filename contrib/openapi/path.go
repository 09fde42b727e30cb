package openapi

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/agcli-go/agcli"
)

// templateOf returns a description's path without a query or a fragment. OpenAPI
// allows neither, but descriptions use them to give one route several operations.
func templateOf(path string) string {
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		return path[:end]
	}
	return path
}

// fixedQuery returns the pairs that the operation's path holds after a question
// mark, but for those whose place a query parameter takes.
func (op *operation) fixedQuery(c *agcli.Call, variables map[string]string) (pairs []string) {
	sent, _, _ := strings.Cut(op.path, "#")
	_, query, _ := strings.Cut(sent, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		isGiven := slices.ContainsFunc(op.params, func(in *input) bool {
			return in.in == openapi3.ParameterInQuery && in.name == name && c.Has(in.key)
		})
		for variable, value := range variables {
			pair = strings.ReplaceAll(pair, "{"+variable+"}", value)
		}
		if pair != "" && !isGiven && !strings.Contains(pair, "{") {
			pairs = append(pairs, strings.ReplaceAll(pair, " ", "%20"))
		}
	}
	return pairs
}

// fillPath puts the escaped variables into the path, and refuses those that would
// lead to another route.
func (op *operation) fillPath(c *agcli.Call, variables map[string]string) (string, error) {
	template := strings.Split(templateOf(op.path), "/")
	segments, owners := make([]string, len(template)), make([]*input, len(template))
	for i, rest := range template {
		for rest != "" {
			literal, variable, found := strings.Cut(rest, "{")
			if plain, err := url.PathUnescape(literal); err == nil {
				literal = (&url.URL{Path: "/" + plain, RawPath: "/" + literal}).EscapedPath()[1:]
			} else {
				literal = url.PathEscape(literal)
			}
			variable, rest, _ = strings.Cut(variable, "}")
			segments[i] += literal
			if found {
				segments[i] += variables[variable]
				owners[i] = op.params[slices.IndexFunc(op.params, func(in *input) bool { return in.name == variable })] // path parameters are first
			}
		}
		if owners[i] != nil && (segments[i] == "." || segments[i] == "..") {
			return "", owners[i].refuse(c, fmt.Errorf("would put %q in the path, and so change the route", segments[i]))
		}
	}
	if len(variables) > 0 {
		if other, i := op.shadow(template, segments); other != "" {
			return "", owners[i].refuse(c, fmt.Errorf("would make the request %s %s, which is another operation", op.method, other))
		}
	}
	return strings.Join(segments, "/"), nil
}

// shadow returns a path that a server would prefer for these segments, as it does
// /pets/all over /pets/{id}, and the position that decides.
func (op *operation) shadow(template, segments []string) (path string, at int) {
next:
	for _, other := range op.api.paths[op.method] {
		if strings.Count(other, "/")+1 != len(template) {
			continue
		}
		decides := -1
		for i, part := range strings.Split(other, "/") {
			variable := strings.HasPrefix(part, "{") && strings.Index(part, "}") == len(part)-1
			own := strings.Contains(template[i], "{")
			switch {
			case part == template[i], variable && (own || decides >= 0):
			case own && percent(part) == segments[i]:
				if decides < 0 {
					decides = i
				}
			default:
				continue next
			}
		}
		if decides >= 0 {
			return other, decides
		}
	}
	return "", 0
}
