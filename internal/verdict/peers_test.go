package verdict_test

import (
	"testing"

	"mcpdig/internal/verdict"
)

func TestAQuestionWithNoResultTypeStillWaits(t *testing.T) {
	ex := result(`{"content":[],"requestState":"s","inputRequests":{"k":{"method":"elicitation/create","params":{"message":"Sure?"}}}}`)
	ex.Protocol, ex.AtWork = "2025-11-25", true
	if v := verdict.Judge(call{ex}, options{}); v.Class != verdict.InputRequired || v.Ran != verdict.Maybe {
		t.Errorf("got %s, ran %s; want input_required, maybe", v.Class, v.Ran)
	}
}

func TestAListWrappedInAnObjectIsNoMismatch(t *testing.T) {
	for text, warnings := range map[string]int{`[1, 2]`: 0, `[1, 3]`: 1} {
		if v := verdict.Judge(call{both(text, `{"entities":[1,2]}`)}, options{}); len(v.Warnings) != warnings {
			t.Errorf("text %s: warnings %v, want %d", text, v.Warnings, warnings)
		}
	}
}

func TestAWebPageIsKnownByItsTitle(t *testing.T) {
	ex := answer(404, "<html><head><title>Lost &amp; found</title></head>", "Content-Type", "text/html")
	if v, want := verdict.Judge(call{ex}, options{}), "HTTP 404 Not Found, with a web page: Lost & found"; v.Message != want {
		t.Errorf("message %q, want %q", v.Message, want)
	}
}
