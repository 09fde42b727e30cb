package agclitest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/agclitest"
)

func TestBytesAddsUpAJourney(t *testing.T) {
	client := agclitest.New(t, &agcli.App{Name: "app", Commands: []*agcli.Command{{
		Usage: "list", Safety: agcli.ReadOnly, Paged: true,
		Handler: agcli.Func(func(_ context.Context, c *agcli.Call) (any, error) {
			fmt.Fprint(c.IO.Stderr, "noise")
			return []int{1, 2}, nil
		}),
	}}})
	first := client.Run("list", "--limit", "1").OK()
	want := len("app list --limit 1" + first.Stdout + "noise")
	assert.Equal(t, want, client.Bytes())

	second := first.Follow("next-page").OK()
	want += len(first.Actions[0].Command + second.Stdout + "noise")
	assert.Equal(t, want, client.Bytes())

	first.Crawl()
	assert.Equal(t, want, client.Bytes())
}
