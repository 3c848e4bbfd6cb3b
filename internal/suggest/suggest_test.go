package suggest

import "testing"

func TestNear(t *testing.T) {
	names := []string{"get_email", "get_emails", "list_domains", "send_email", "ls"}
	for typed, want := range map[string]string{
		"get_emial":   "get_email",
		"GET_EMAIL":   "get_email",
		"listDomains": "list_domains",
		"domains":     "list_domains",
		"get_emails":  "get_email", // never the name that was just refused
		"reboot":      "",
		"x":           "",
		"":            "",
	} {
		if got := Near(typed, names); got != want {
			t.Errorf("Near(%q) = %q, want %q", typed, got, want)
		}
	}
}
