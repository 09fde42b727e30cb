package mcp

import (
	"strings"

	"github.com/agcli-go/agcli/internal/secret"
)

// mask returns the credentials that the server is given, wherever they stand.
func (r *Remote) mask() secret.Mask {
	var mask secret.Mask
	addSetting := func(name, separator, value string) {
		const minLength = 6 // Shorter values are switches, such as AUTH=true.
		mask.AddWords([]string{name + separator + value})
		if secret.HintsAtSecret(name) && len(value) >= minLength {
			mask.AddNamed(name, value)
		}
	}
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		addSetting(name, "=", value)
	}
	for name, value := range r.Header {
		if secret.IsName(name) { // Its scheme, or the names of its cookies, can stay.
			mask.AddWords([]string{name + ": " + value})
		} else {
			addSetting(name, ": ", value)
		}
	}
	mask.AddWords(r.Command)
	mask.AddWords([]string{r.URL})
	return mask
}
