package nearest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/internal/nearest"
)

func TestOf(t *testing.T) {
	names := []string{"list", "lint", "logs-archive", "logs", "Status", "configure", "confirmation"}
	for _, c := range []struct{ why, word, want string }{
		{"an exact match beats a close one", "lint", "lint"},
		{"case is ignored", "sTATUS", "Status"},
		{"a swap is one edit", "lsit", "list"},
		{"the first of equals wins", "lift", "list"},
		{"a short word may have only one edit", "lxxt", ""},
		{"a long word may have more", "confrimatoin", "confirmation"},
		{"a close name beats one that the word begins", "log", "logs"},
		{"the first name that the word begins is the fallback", "conf", "configure"},
		{"nothing is close", "deploy", ""},
		{"the word is empty", "", ""},
	} {
		assert.Equal(t, c.want, nearest.Of(c.word, names), c.why)
	}
	assert.Empty(t, nearest.Of("list", nil))

	long := strings.Repeat("x", 1000)
	assert.Empty(t, nearest.Of(long+"y", []string{long}), "a very long word is no typo")
}

func TestOfMendsEverySingleEdit(t *testing.T) {
	names := []string{"get", "list", "status", "dry-run"}
	for _, name := range names {
		for i := range len(name) {
			typos := []string{name[:i] + "x" + name[i:], name[:i] + "x" + name[i+1:], name[:i] + name[i+1:]}
			if i > 0 {
				typos = append(typos, name[:i-1]+name[i:i+1]+name[i-1:i]+name[i+1:])
			}
			for _, typo := range typos {
				assert.Equal(t, name, nearest.Of(typo, names), typo)
			}
		}
	}
}
