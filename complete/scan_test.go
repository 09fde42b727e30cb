package complete_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/complete"
)

func TestWordsAreScannedAsInARealCall(t *testing.T) {
	app := &agcli.App{Name: "app", NoReservedFlags: true, Commands: []*agcli.Command{{
		Usage:   "x [<tier:web|worker>] [-a|--all] [-b|--async] [--db <one|two>] [--db.host <h>]",
		Handler: agcli.Func(func(context.Context, *agcli.Call) (any, error) { return nil, nil }),
	}}}
	for line, want := range map[string]string{
		"x -ab --a":    "",
		"x -b --a":     "--all",
		"x --db.":      "--db.host",
		"x --db ":      "one two",
		"x --db -- ":   "web worker",
		"x --db -a w":  "web worker",
		"x --=1 -=1 w": "web worker",
	} {
		var got []string
		for _, candidate := range complete.Words(t.Context(), app, strings.Split(line, " ")).Candidates {
			got = append(got, candidate.Value)
		}
		assert.Equal(t, want, strings.Join(got, " "), line)
	}
}
