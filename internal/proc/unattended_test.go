package proc

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUnattended(t *testing.T) {
	for _, c := range []struct {
		inherited, authors []string
		name, want         string
	}{
		{nil, nil, "GIT_EDITOR", "false"},
		{[]string{"VISUAL=code --wait"}, nil, "VISUAL", "false"},
		{[]string{"GIT_EDITOR=/bin/true"}, nil, "GIT_EDITOR", "/bin/true"},
		{[]string{"GIT_SEQUENCE_EDITOR=sed -i 2d"}, nil, "GIT_SEQUENCE_EDITOR", "sed -i 2d"},
		{[]string{"EDITOR=vi"}, []string{"EDITOR=./fill-in"}, "EDITOR", "./fill-in"},
		{[]string{"PAGER=less"}, nil, "PAGER", "cat"},
		{[]string{"GIT_TERMINAL_PROMPT=1"}, nil, "GIT_TERMINAL_PROMPT", "0"},
		{[]string{"SSH_ASKPASS=dialog"}, nil, "SSH_ASKPASS", ""},
		{[]string{"SSH_ASKPASS_REQUIRE=prefer"}, nil, "SSH_ASKPASS_REQUIRE", "never"},
		{[]string{"SSH_ASKPASS=script", "SSH_ASKPASS_REQUIRE=force"}, nil, "SSH_ASKPASS", "script"},
		{nil, []string{"SSH_ASKPASS=script"}, "SSH_ASKPASS_REQUIRE", ""},
	} {
		assert.Equal(t, c.want, lookup(unattended(slices.Concat(c.inherited, c.authors), c.inherited), c.name), c)
	}
}
