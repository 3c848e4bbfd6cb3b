package verdict_test

import (
	"fmt"
	"testing"

	"mcpdig/internal/verdict"
)

func TestExplain(t *testing.T) {
	for code, want := range map[string]string{
		"-32020":                "header_mismatch protocol_error no fix",
		"header_mismatch":       "header_mismatch protocol_error no fix",
		"-32050":                "server_error protocol_error maybe check",
		"confirmation_replayed": "confirmation_replayed tool_error no fix",
		"UPSTREAM_TIMEOUT":      "upstream_timeout  maybe check",
		"timeout":               "timeout transport_error maybe check",
		"429":                   "http_429 transport_error maybe check",
		"http_401":              "http_401 transport_error no login",
		"dry_run":               "dry_run ok no none",
		"envelope_error":        "envelope_error envelope_error  ",
		"cursor_loop":           "cursor_loop   ",
	} {
		meanings, _ := verdict.Explain(code)
		if len(meanings) == 0 {
			t.Errorf("%s has no meaning", code)
		} else if m := meanings[0]; fmt.Sprint(m.Code, " ", m.Class, " ", m.Ran, " ", m.Next) != want || m.Meaning == "" || m.Source == "" {
			t.Errorf("%s: got %+v, want %s", code, m, want)
		}
	}
}

func TestExplainSuggests(t *testing.T) {
	for code, want := range map[string]string{"confirmation_replay": "confirmation_replayed", "32020": "-32020", "zzzzzzzz": "", "7": ""} {
		if meanings, near := verdict.Explain(code); len(meanings) > 0 || near != want {
			t.Errorf("Explain(%q) = %v, %q; want the suggestion %q", code, meanings, near, want)
		}
	}
}
