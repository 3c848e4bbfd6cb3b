package secret

import (
	"fmt"
	"net/http"
	"testing"
)

func TestPassingCredentialsAreForgottenAndOthersAreNot(t *testing.T) {
	const own, steady, adopted = "the-users-own-token", "sent-with-every-call", "first-passing-then-own"
	var s Set
	s.Add(own)
	s.AddMessage("?token="+own+"&key="+adopted, nil, "")
	s.Add(adopted)
	cookie := func(i int) string { return fmt.Sprintf("rotating-cookie-%04d", i) }
	const messages = 1000
	for i := range messages {
		s.AddMessage("?token="+steady, http.Header{"Cookie": {"id=" + cookie(i)}}, "")
	}
	for value, want := range map[string]bool{own: true, steady: true, adopted: true, cookie(messages - passingLife): true, cookie(0): false} {
		if _, found := s.Hide(value); found != want {
			t.Errorf("%s is hidden: %t, want %t", value, found, want)
		}
	}
	if held := len(s.finder.values); held > 10*passingLife {
		t.Errorf("the set holds %d values", held)
	}
}

func TestAKeyIsHiddenLineByLine(t *testing.T) {
	var s Set
	s.Add("-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEIAAA\n-----END PRIVATE KEY-----")
	if got := s.Shown("-----BEGIN PRIVATE KEY----- MC4CAQAwBQYDK2VwBCIEIAAA"); got != "-----BEGIN PRIVATE KEY----- "+Hidden {
		t.Errorf("got %q", got)
	}
}
