package binding

import (
	"context"
	"io"
	"strings"

	"github.com/agcli-go/agcli/internal/await"
	"github.com/agcli-go/agcli/internal/proc"
	"github.com/agcli-go/agcli/internal/schema"
	"github.com/agcli-go/agcli/internal/spec"
)

// StdinParams returns the parameters that were given as --<key>-stdin.
func (a *Arguments) StdinParams(params *spec.Set) []*spec.Param {
	var found []*spec.Param
	for i := range params.Params {
		if p := &params.Params[i]; a.values[p.Key].Source == Stdin {
			found = append(found, p)
		}
	}
	return found
}

// ReadStdin gives p the text on standard input, without a byte order mark. Unless
// p is ordinary text, the line ends around it, which echo and editors add, are dropped too.
// contested says that something else in the call also reads standard input.
// If there is no value to be had, it adds a problem.
func (a *Arguments) ReadStdin(ctx context.Context, p *spec.Param, stdin io.Reader, contested bool) {
	const pipeIt = "Pipe the value in."
	refuse := func(message, fix string) {
		a.Problems.Add("INVALID_FLAG", p.Key, "--"+p.Key+"-stdin: "+message, fix)
	}
	switch {
	case contested:
		refuse("another flag also reads standard input", "Give only one value on standard input.")
		return
	case proc.IsTerminal(stdin):
		refuse("standard input is a terminal or device, and nothing prompts", pipeIt)
		return
	}
	data, err := await.Run(ctx, await.Patience{}, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(stdin, MaxSize+1))
	})
	text := strings.TrimPrefix(string(data), "\uFEFF")
	if p.Secret || p.Node.Kind != schema.String {
		text = strings.Trim(text, "\r\n")
	}
	switch {
	case err != nil:
		refuse(err.Error(), pipeIt)
	case len(data) > MaxSize:
		refuse("standard input holds more than 16 MiB", "Give a smaller value.")
	case text == "":
		refuse("standard input is empty", pipeIt)
	default:
		a.SetValue(p.Key, Value{Source: Stdin, Texts: []string{text}})
	}
}
