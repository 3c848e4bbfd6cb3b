// Package secret keeps credentials out of what is shown and stored. It finds
// them in two ways: by the name they go under (Header, URL, JSON, Words), and by
// their value, wherever one that the process knows turns up (Set).
package secret

import (
	"fmt"
	"io"
)

// Hidden stands where a secret was.
const Hidden = "[hidden]"

// A Value is a credential that cannot print or marshal itself.
type Value struct {
	// A pointer, because fmt prints an unexported field without asking its methods.
	text *string
}

// New wraps a credential.
func New(text string) Value {
	if text == "" {
		return Value{}
	}
	return Value{&text}
}

// Reveal returns the credential.
func (v Value) Reveal() string {
	if v.IsZero() {
		return ""
	}
	return *v.text
}

// IsZero reports whether there is no credential.
func (v Value) IsZero() bool { return v.text == nil }

func (Value) String() string               { return Hidden }
func (Value) GoString() string             { return Hidden }
func (Value) Format(f fmt.State, _ rune)   { _, _ = io.WriteString(f, Hidden) }
func (Value) MarshalText() ([]byte, error) { return []byte(Hidden), nil }
func (Value) MarshalJSON() ([]byte, error) { return []byte(`"` + Hidden + `"`), nil }
