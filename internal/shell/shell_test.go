package shell_test

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/shell"
	"github.com/agcli-go/agcli/internal/testenv"
)

func TestQuote(t *testing.T) {
	for word, want := range map[string]string{
		"--key=a/b.c,d:e": "--key=a/b.c,d:e",
		"":                "''",
		"a b":             "'a b'",
		"=a":              "'=a'",
		"it's":            `'it'\''s'`,
		"\uFFFD":          "'\uFFFD'",
	} {
		assert.Equal(t, want, shell.Quote(word))
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		line, rest string
		words      []string
	}{
		{" ", "", nil},
		{" a \t b ", "", []string{"a", "b"}},
		{`a'b c'"d" ''`, "", []string{"ab cd", ""}},
		{`a\ b '\$' "\$\x"`, "", []string{"a b", `\$`, `$\x`}},
		{"a \\\n b", "", []string{"a", "b"}},
		{"$HOME ~ *", "", []string{"$HOME", "~", "*"}},
		{"a '|' b|c 'd", "|c 'd", []string{"a", "|", "b"}},
		{"a > b", "> b", []string{"a"}},
		{"a#b # c", "# c", []string{"a#b"}},
	} {
		words, rest, err := shell.Split(c.line)
		require.NoError(t, err, c.line)
		assert.Equal(t, c.words, words, c.line)
		assert.Equal(t, c.rest, rest, c.line)
	}
	for _, line := range []string{`'a`, `"a\"`} {
		_, _, err := shell.Split(line)
		assert.ErrorContains(t, err, "never closed", line)
	}
}

// randomWords returns n words made of characters that mean something to a shell.
func randomWords(random *rand.Rand, n int) []string {
	letters := []rune("aé=-'\"\\$*?~#|&;<>(){}! \t\n")
	words := make([]string, n)
	for i := range words {
		for range random.IntN(5) {
			words[i] += string(letters[random.IntN(len(letters))])
		}
	}
	return words
}

func TestSplitUndoesJoin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		want := randomWords(random, 1+random.IntN(4))
		line := shell.Join(want)
		words, rest, err := shell.Split(line)
		require.NoError(t, err, line)
		require.Equal(t, want, words, line)
		require.Empty(t, rest, line)
	}
}

func TestAShellUndoesJoin(t *testing.T) {
	words := append(randomWords(rand.New(rand.NewPCG(3, 4)), 300), "a\xffb")
	line := shell.Join(words)
	assert.True(t, utf8.ValidString(line))
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "sh"), "-c", `printf '%s\0' `+line)
	cmd.Dir = t.TempDir()
	out, err := cmd.Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(words, "\x00")+"\x00", string(out))
}
