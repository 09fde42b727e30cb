package mcp

import (
	"strings"

	"github.com/agcli-go/agcli/internal/secret"
)

// mask returns the credentials that the server is given, wherever they stand.
func (r *Remote) mask() secret.Mask {
	var mask secret.Mask
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		maskSetting(&mask, name, "=", value)
	}
	for name, value := range r.Header {
		maskHeader(&mask, name, value)
	}
	mask.AddWords(r.Command)
	mask.AddWords([]string{r.URL})
	return mask
}

func maskHeader(mask *secret.Mask, name, value string) {
	if secret.IsName(name) { // Its scheme, or the names of its cookies, can stay.
		mask.AddWords([]string{name + ": " + value})
	} else {
		maskSetting(mask, name, ": ", value)
	}
}

func maskSetting(mask *secret.Mask, name, separator, value string) {
	const minLength = 6 // Shorter values are switches, such as AUTH=true.
	mask.AddWords([]string{name + separator + value})
	if secret.HintsAtSecret(name) && len(value) >= minLength {
		mask.AddNamed(name, value)
	}
}
