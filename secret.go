package agcli

import (
	"fmt"
	"io"

	"github.com/agcli-go/agcli/internal/secret"
)

// A Secret holds text that can't be printed, logged or encoded by accident: all
// of those give "<redacted>". As a field of a typed handler's input it makes the
// parameter secret. The zero Secret is empty.
type Secret struct {
	value *string // a pointer, so that fmt shows an address where it can't call Format
}

// NewSecret wraps value.
func NewSecret(value string) Secret { return Secret{&value} }

// Reveal returns the text.
func (s Secret) Reveal() string {
	if s.value == nil {
		return ""
	}
	return *s.value
}

// String returns "<redacted>".
func (Secret) String() string { return secret.Redacted }

// Format writes "<redacted>" for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, secret.Redacted) }

// MarshalText returns "<redacted>".
func (Secret) MarshalText() ([]byte, error) { return []byte(secret.Redacted), nil }

// UnmarshalText sets the secret.
func (s *Secret) UnmarshalText(text []byte) error {
	*s = NewSecret(string(text))
	return nil
}

// Redact returns a value as an answer would echo it: "<redacted>" if name is that
// of a secret, and else with the secrets that its form shows masked, such as a
// URL's password. Results are masked only for the secrets of their own call, so a
// handler that shows what an earlier call stored needs this.
func Redact(name, value string) string {
	if secret.IsName(name) {
		return secret.Redacted
	}
	return secret.Hide(value)
}
