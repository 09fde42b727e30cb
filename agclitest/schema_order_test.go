package agclitest_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
)

func TestGoldenIgnoresTheOrderOfKeywordsButNotOfProperties(t *testing.T) {
	app := func(schema string) *agcli.App { return appOf(param(agcli.Param{Type: "json", Schema: []byte(schema)})) }
	was := app(`{"title":"é","anyOf":[{"type":"object","properties":{"b":{},"a":{}}}]}`)
	path := filepath.Join(t.TempDir(), "catalog.json")
	require.Empty(t, golden(t, was, path, "compatible").errors)

	respelt := app(`{"anyOf":[{"properties":{"b":{},"a":{}},"type":"object"}],"title":"\u00e9"}`)
	assert.Empty(t, golden(t, respelt, path, "").errors)
	reordered := app(`{"title":"é","anyOf":[{"type":"object","properties":{"a":{},"b":{}}}]}`)
	assert.NotEmpty(t, golden(t, reordered, path, "").errors)
}
