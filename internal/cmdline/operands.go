package cmdline

import (
	"fmt"
	"slices"

	"github.com/agcli-go/agcli/internal/binding"
	"github.com/agcli-go/agcli/internal/schema"
	"github.com/agcli-go/agcli/internal/spec"
	"github.com/agcli-go/agcli/internal/usage"
)

// positional returns the command's own usage without the operands that a flag
// stands for, as --id-stdin does.
func positional(params *spec.Set, byFlag func(*spec.Param) bool) *usage.Usage {
	own := &params.Usages[params.Level()]
	for i := range params.Params {
		if p := &params.Params[i]; p.Operand && byFlag(p) {
			own = &usage.Usage{Params: slices.Clone(own.Params)}
			own.Params[p.Place].Operand = false
		}
	}
	return own
}

// AllotOperands hands the operands to the command's parameters, and adds a problem
// if some are left over.
func (r *Reader) AllotOperands(params *spec.Set) {
	rest := r.operands
	isGiven := func(p *spec.Param) bool { return r.args.Value(p.Key).FromCaller() }
	positional(params, isGiven).Allot(len(rest), func(place, count int) {
		if p := params.At(params.Level(), place); p != nil && count > 0 {
			v := binding.Value{Source: binding.Caller}
			for _, at := range rest[:count] {
				v.Texts = append(v.Texts, r.Line.words[at])
				r.Line.notes[at].param = p
			}
			r.args.SetValue(p.Key, v)
		}
		rest = rest[count:]
	})
	if len(rest) == 0 {
		return
	}
	message := "unexpected operand"
	if !params.HasSecrets() {
		message += " " + schema.Quote(r.Line.words[rest[0]])
	}
	if len(rest) > 1 {
		message += fmt.Sprintf(" and %d more", len(rest)-1)
	}
	r.args.Problems.Add("EXTRA_ARG", "", message, r.surplusFix(params))
}

// surplusFix guesses why a line has too many operands, or returns "".
func (r *Reader) surplusFix(params *spec.Set) string {
	for i := range params.Params { // JSON that has lost its quotes also falls apart at its spaces.
		p := &params.Params[i]
		if fix := binding.QuotingFix(p, r.args.Value(p.Key)); fix != "" {
			return fix
		}
	}
	for _, at := range r.operands {
		if flag := r.alone[at]; flag != "" {
			return fmt.Sprintf("%s never takes the next word; to give it a value, write %[1]s=<value>.", flag)
		}
	}
	return ""
}
