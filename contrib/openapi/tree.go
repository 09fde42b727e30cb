package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/agcli-go/agcli"
)

// An api is a loaded description. Once its commands are built it is only read.
type api struct {
	*Options
	doc     *openapi3.T
	schemes map[string]*scheme
	taken   []string // flag names that no parameter may have
	schemas
}

// An entry is a selected operation on its way into the tree.
type entry struct {
	Operation
	item *openapi3.PathItem
	spec *openapi3.Operation
}

// load builds the children of the API's group.
func (o *Options) load(context.Context) ([]*agcli.Command, error) {
	if o.Handler != nil && o.Client != nil {
		return nil, errors.New("only one of Options.Handler and Options.Client may be set")
	}
	doc, err := o.document()
	if err != nil {
		return nil, err
	}
	a := &api{Options: o, doc: doc, schemes: schemesOf(doc), taken: slices.Concat(agcli.ReservedFlags(), o.Avoid), schemas: newSchemas()}
	entries := a.selected()
	if len(entries) == 0 {
		return nil, errors.New("the description has no operations, or none was selected")
	}
	nameCommands(o.Name, entries)
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name)) })

	summaries := map[string]string{}
	for _, tag := range doc.Tags {
		if tag != nil {
			summaries[groupName(tag.Name)] = firstSentence(tag.Description)
		}
	}
	var top []*agcli.Command
	var group *agcli.Command
	for _, e := range entries {
		if e.Group == "" {
			top = append(top, a.command(e))
			continue
		}
		if group == nil || group.Usage != e.Group {
			group = &agcli.Command{Usage: e.Group, Summary: cmp.Or(summaries[e.Group], "Operations on "+e.Group)}
			top = append(top, group)
		}
		group.Commands = append(group.Commands, a.command(e))
	}
	return top, nil
}

// selected returns the operations that the author wants, by path and method.
func (a *api) selected() (entries []*entry) {
	items := a.doc.Paths.Map()
	for _, path := range slices.Sorted(maps.Keys(items)) {
		item := items[path]
		if item == nil {
			continue
		}
		specs := item.Operations()
		if damage(item.Extensions) != nil && len(specs) == 0 { // one command stands for whatever it holds
			specs = map[string]*openapi3.Operation{"": {}}
		}
		for _, method := range slices.Sorted(maps.Keys(specs)) {
			spec := specs[method]
			op := Operation{
				ID: spec.OperationID, Method: method, Path: path, Tags: spec.Tags,
				Name: cmp.Or(kebab(spec.OperationID), kebab(method+" "+path)), Safety: agcli.Confirm,
			}
			if method == http.MethodGet || method == http.MethodHead {
				op.Safety = agcli.ReadOnly
			}
			if len(spec.Tags) > 0 {
				op.Group = groupName(spec.Tags[0])
			}
			if chosen := op; a.Select == nil || a.Select(&chosen) {
				op.Group, op.Name, op.Safety = groupName(chosen.Group), slug(cmp.Or(chosen.Name, op.Name, path)), chosen.Safety
				entries = append(entries, &entry{op, item, spec})
			}
		}
	}
	return entries
}

// command returns an operation's command, or one whose every use says why there is none.
func (a *api) command(e *entry) *agcli.Command {
	route := strings.TrimSpace(e.Method + " " + e.Path)
	cmd := &agcli.Command{
		Usage:   e.Name,
		Summary: cmp.Or(firstSentence(e.spec.Summary), firstSentence(e.spec.Description), firstSentence(e.item.Summary), route),
	}
	op, err := a.operation(e)
	if err != nil {
		cmd.Summary = "Unsupported: " + cmd.Summary
		cmd.Load = func(context.Context) ([]*agcli.Command, error) {
			return nil, &agcli.Error{
				Code: "UNSUPPORTED_OPERATION", Message: fmt.Sprintf("%s is unsupported: %v", route, err), Err: errors.ErrUnsupported,
				Fix: "Use another command. The program's author can correct the description or leave the operation out.",
			}
		}
		return cmd
	}
	details := []string{route}
	if e.spec.Deprecated {
		cmd.Summary = "Deprecated: " + cmd.Summary
	}
	if text := strings.TrimSpace(e.spec.Description); text != "" && strings.TrimSuffix(text, ".") != cmd.Summary {
		details = append(details, text)
	}
	if needs := op.security.describe(func(s *scheme) string { return s.id }); needs != "" {
		details = append(details, "Credentials, from the host or the environment: "+needs+".")
	}
	cmd.Details = strings.Join(details, "\n\n")
	cmd.Usage, cmd.Params = op.usage(e.Name)
	cmd.Safety, cmd.Idempotent, cmd.Handler = e.Safety, op.idempotent, agcli.Func(op.call)
	cmd.Middleware = []agcli.Middleware{op.maskSecrets}
	return cmd
}

// firstSentence shortens a description to a one-line summary.
func firstSentence(text string) string {
	const most = 120
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	for i := 0; i+2 < len(text); i++ {
		if text[i] == '.' && text[i+1] == ' ' && 'A' <= text[i+2] && text[i+2] <= 'Z' {
			text = text[:i]
		}
	}
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strings.TrimRight(text, ". \r")
}
