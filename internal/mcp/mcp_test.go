package mcp

import (
	"slices"
	"testing"
)

func TestNewest(t *testing.T) {
	for want, offered := range map[string][]string{
		Modern:       {"2024-11-05", Modern, Legacy},
		"2025-03-26": {"2099-01-01", "2025-03-26"},
		"":           {"1.0"},
	} {
		if got := Newest(offered); got != want {
			t.Errorf("Newest(%q) = %q, want %q", offered, got, want)
		}
	}
}

func TestSloppyItemHidesNothingElse(t *testing.T) {
	got := Decode[Tool](`[{"description":7,"name":"a"},{"name":"b","inputSchema":{"maximum":9007199254740993}}]`)
	want := []Tool{{Name: "a"}, {Name: "b", InputSchema: `{"maximum":9007199254740993}`}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
