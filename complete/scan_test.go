package complete_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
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
		assert.Equal(t, want, offered(t, app, line), line)
	}
}
