package openapi

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/extend"
)

// maskSecrets adds to the framework's mask what it can't know: the passwords
// inside a JSON flag that only the description marks, and the ways in which a
// request spells a secret. It is middleware, so that it comes before the gate's refusal.
func (op *operation) maskSecrets(next agcli.Func) agcli.Func {
	return func(ctx context.Context, c *agcli.Call) (any, error) {
		var mask extend.Mask
		note := func(value gjson.Result, isSecret bool) {
			mask.AddInside(value.Str)
			if !isSecret {
				return
			}
			for _, text := range []string{value.Str, value.Raw[1 : len(value.Raw)-1]} {
				for _, spelling := range []string{text, style{reserved: true}.escape(text)} {
					c.Mask(agcli.NewSecret(spelling))
					mask.Add("", spelling)
				}
			}
		}
		for _, in := range op.inputs() {
			isSecret := len(in.param.Choices) == 0 && extend.IsSecretName(in.key)
			eachString(gjson.ParseBytes(c.JSON(in.key)), slices.Clone(in.schemas), isSecret, note)
		}
		result, err := next(ctx, c)
		if err != nil || !c.DryRun() {
			return result, err
		}
		// A dry run's result repeats the arguments, so even a short secret must go.
		var preview bytes.Buffer
		encoder := json.NewEncoder(&preview)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(result); err != nil {
			return nil, err
		}
		masked, _ := mask.Arguments(preview.Bytes())
		return masked, nil
	}
}

// eachString visits the strings in v, which any of the schemas may describe, and
// says of each whether it is a secret.
func eachString(v gjson.Result, refs openapi3.SchemaRefs, isSecret bool, visit func(value gjson.Result, isSecret bool)) {
	var all []*openapi3.Schema
	for i := 0; i < len(refs); i++ {
		if ref := refs[i]; ref != nil && ref.Value != nil && !slices.Contains(all, ref.Value) {
			s := ref.Value
			all = append(all, s)
			isSecret = isSecret || s.Format == "password"
			refs = append(refs, slices.Concat(s.AllOf, s.AnyOf, s.OneOf)...)
		}
	}
	switch v.Type {
	case gjson.String:
		visit(v, isSecret)
	case gjson.JSON:
		for key, member := range v.ForEach {
			var inner openapi3.SchemaRefs
			for _, s := range all {
				inner = append(inner, s.Properties[key.Str], s.Items, s.AdditionalProperties.Schema)
			}
			eachString(member, inner, isSecret || extend.IsSecretName(key.Str), visit)
		}
	}
}
