package binding

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/secret"
	"github.com/agcli-go/agcli/internal/spec"
)

// This file readies arguments to be offered as an action.

// Inherit gives a the flags that the call from was given for the first levels of
// its command, unless a has a value of its own or one that excludes them.
func (a *Arguments) Inherit(params *spec.Set, from *Arguments, fromParams *spec.Set, levels int) {
	for i := range params.Params {
		p := &params.Params[i]
		if p.Level >= levels || p.Implicit() || fromParams.At(p.Level, p.Place) == nil {
			continue
		}
		taken := func(place int) bool {
			rival := params.At(p.Level, place)
			return rival != nil && a.values[rival.Key].supplied()
		}
		value := from.values[p.Key]
		if value.FromCaller() && !taken(p.Place) && !params.Usages[p.Level].Excluded(p.Place, taken) {
			a.SetValue(p.Key, Value{Source: Caller, Sent: value.JSON})
		}
	}
}

// Open leaves a value for the caller to fill in.
func (a *Arguments) Open(key string) {
	v := a.values[key]
	v.Open = true
	a.SetValue(key, v)
}

// OpenMasked opens the values that were sent as a mask, as an agcli.Secret is.
func (a *Arguments) OpenMasked(params *spec.Set) {
	for _, p := range params.Params {
		if strings.Contains(a.values[p.Key].Sent, secret.Redacted) {
			a.SetValue(p.Key, Value{Open: true})
		}
	}
}

// OpenSecrets opens the values that an action must not show, or that it can't
// repeat because they came from standard input.
func (a *Arguments) OpenSecrets(params *spec.Set) {
	for _, p := range params.Params {
		v := a.values[p.Key]
		if v.FromCaller() && (v.Source == Stdin || p.Secret || secret.JSON(v.JSON, a.Secrets.Text) != v.JSON) {
			a.Open(p.Key)
		}
	}
	if slices.ContainsFunc(a.RawWords, func(word string) bool { return a.Secrets.Text(word) != word }) {
		a.RawWords = nil
		a.RawWordsOpen = true
	}
}

// An openParam tells the caller about a value to fill in.
type openParam struct {
	Description string            `json:"description,omitempty"`
	Default     json.RawMessage   `json:"default,omitempty"`
	Enum        []json.RawMessage `json:"enum,omitempty"`
	Required    bool              `json:"required"`
}

// DescribeOpen returns a JSON object with a member for each open value, or "" if
// there is none.
func (a *Arguments) DescribeOpen(params *spec.Set) string {
	var object jsonw.Buffer
	for _, p := range params.Params {
		if !a.values[p.Key].Open {
			continue
		}
		open := openParam{Description: p.Meta.Help, Default: json.RawMessage(p.ShownDefault()), Required: true}
		for _, choice := range p.Node.Scalar().Choices {
			open.Enum = append(open.Enum, json.RawMessage(choice))
		}
		object.Raw(p.Key, jsonw.Plain(open))
	}
	if a.RawWordsOpen {
		object.Raw(spec.RawWordsKey, jsonw.Plain(openParam{Description: "The same words, which hold a secret", Required: true}))
	}
	if len(object) == 0 {
		return ""
	}
	return "{" + object.End('}')
}
