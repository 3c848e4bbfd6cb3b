package ask_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdig/internal/ask"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/verdict"
)

// A script is a person who types its lines, and then Ctrl-D.
type script struct {
	lines, complaints, opened, notices []string
	reviews                            []rawjson.Value
}

func (s *script) Question(string, verdict.Question) {}
func (s *script) Field(schema.Field)                {}
func (s *script) Review(content rawjson.Value)      { s.reviews = append(s.reviews, content) }
func (s *script) Complain(problem string)           { s.complaints = append(s.complaints, problem) }

func (s *script) ReadLine(context.Context, string) (string, error) {
	if len(s.lines) == 0 {
		return "", io.EOF
	}
	line := s.lines[0]
	s.lines = s.lines[1:]
	return line, nil
}

// prompter returns one with a terminal only if there are lines to type.
func prompter(policy ask.Policy, lines ...string) (*ask.Prompter, *script) {
	s := &script{lines: lines}
	return &ask.Prompter{
		Server: "demo", Policy: policy,
		Console: func() ask.Console {
			if lines == nil {
				return nil
			}
			return s
		},
		Browse: func(url string) error { s.opened = append(s.opened, url); return nil },
		Notice: func(text string) { s.notices = append(s.notices, text) },
	}, s
}

func form(properties, required string) verdict.Question {
	return verdict.Question{
		Key: "approval", Kind: verdict.Form, Message: "Delete 3 messages?",
		Schema: rawjson.Value(`{"properties":{` + properties + `},"required":[` + required + `]}`),
	}
}

// round returns the results, or failing that the actions, or the error.
func round(t *testing.T, d *ask.Dialogue, questions ...verdict.Question) string {
	answers, err := d.Answer(t.Context(), questions)
	if err != nil {
		if !errors.Is(err, ask.ErrUnanswered) || answers != nil {
			t.Errorf("got %v, %v", answers, err)
		}
		return err.Error()
	}
	var results []string
	for _, answer := range answers {
		results = append(results, cmp.Or(string(answer.Result), string(answer.Action)))
	}
	return strings.Join(results, " ")
}

func accepted(content string) string { return `{"action":"accept","content":` + content + `}` }

const (
	declined, cancelled = `{"action":"decline"}`, `{"action":"cancel"}`

	box    = `"ok":{"type":"boolean"}`
	days   = `"days":{"type":"integer","minimum":1,"maximum":9}`
	tier   = `"tier":{"type":"string","default":"low","oneOf":[{"const":"low","title":"Basic"},{"const":"high","title":"Pro"}]}`
	colors = `"colors":{"type":"array","maxItems":2,"items":{"enum":["red","green","blue"]}}`
)

var (
	yes     = ask.Policy{Yes: true}
	link    = verdict.Question{Key: "pay", Kind: verdict.URL, Message: "Pay", URL: "https://example.org/pay?id=1"}
	token   = verdict.Question{Key: "confirmationToken", Kind: verdict.Confirmation, Message: "Renew?"}
	sample  = verdict.Question{Key: "s", Kind: verdict.Sampling}
	roots   = verdict.Question{Key: "r", Kind: verdict.Roots}
	program = verdict.Question{Kind: verdict.URL, URL: "file:///program"}
)

func answering(answers ...string) ask.Policy { return ask.Policy{Answers: answers} }

func TestFlags(t *testing.T) {
	for name, c := range map[string]struct {
		policy   ask.Policy
		question verdict.Question
		want     string
	}{
		"no flag":                   {ask.Policy{}, form(``, ``), "not answered"},
		"yes":                       {yes, form(days, ``), accepted(`{}`)},
		"yes fills defaults":        {yes, form(tier+`,"note":{"default":null}`, `"tier"`), accepted(`{"tier":"low"}`)},
		"yes ticks the box":         {yes, form(`"ok":{"type":"boolean","default":false}`, `"ok"`), accepted(`{"ok":true}`)},
		"yes leaves an optional":    {yes, form(box, ``), accepted(`{}`)},
		"yes ticks neither of two":  {yes, form(box+`,"b":{"type":"boolean"}`, `"ok","b"`), "--answer ok=VALUE --answer b=VALUE"},
		"yes invents nothing":       {yes, form(days, `"days"`), "--answer days=VALUE"},
		"yes with an answer":        {ask.Policy{Yes: true, Answers: []string{"days=3"}}, form(box+","+days, `"ok","days"`), accepted(`{"ok":true,"days":3}`)},
		"an answer beats yes":       {ask.Policy{Yes: true, Answers: []string{"ok=false"}}, form(box, `"ok"`), accepted(`{"ok":false}`)},
		"an answer ticks no box":    {answering("days=3"), form(box+","+days, `"ok"`), "--answer ok=VALUE"},
		"answers and defaults":      {answering("days=3", "colors=red, blue"), form(days+","+tier+","+colors, ``), accepted(`{"days":3,"tier":"low","colors":["red","blue"]}`)},
		"an answer of a wrong type": {answering("days=soon"), form(days, ``), "soon is not of type integer"},
		"an answer out of bounds":   {answering("days=10"), form(days, ``), "at most 9"},
		"a choice has no number":    {answering("tier=2"), form(tier, ``), "not one of: low high"},
		"a misspelt answer":         {ask.Policy{Yes: true, Answers: []string{"teir=high"}}, form(tier, ``), "did you mean tier?"},
		"an answer to another form": {answering("days=3"), form(tier, ``), "no --answer names"},
		"an answer is no consent":   {answering("days=3"), token, "--yes accepts"},
		"decline":                   {ask.Policy{Decline: true}, form(days, `"days"`), declined},
		"yes to a token":            {yes, token, "accept"},
		"no to a token":             {ask.Policy{Decline: true}, token, "decline"},
		"not a web page":            {yes, program, "not an http or https URL"},
		"sampling":                  {yes, sample, "only a person"},
		"roots":                     {yes, roots, "only a person"},
		"an unknown method":         {yes, verdict.Question{Kind: verdict.Unknown}, "cannot give"},
	} {
		p, _ := prompter(c.policy)
		if got := round(t, p.Begin(), c.question); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestFlagsNeverAnswerTwice(t *testing.T) {
	question := func(key, message string) verdict.Question {
		return verdict.Question{Key: key, Kind: verdict.Form, Message: message}
	}
	for _, c := range []struct {
		first, second verdict.Question
		repeated      bool
	}{
		{question("a", "3?"), question("a", "4127?"), true},
		{question("a", "3?"), question("b", "3?"), true},
		{question("", ""), question("", ""), true},
		{question("a", "3?"), question("b", "Tell?"), false},
		{question("", "3?"), question("", "Tell?"), false},
	} {
		for _, policy := range []ask.Policy{yes, {Decline: true}} {
			p, _ := prompter(policy)
			d := p.Begin()
			round(t, d, c.first)
			if got := round(t, d, c.second); strings.Contains(got, "twice") != c.repeated {
				t.Errorf("%v, then %v: %s", c.first, c.second, got)
			}
		}
	}
	p, _ := prompter(yes, "n")
	d := p.Begin()
	if got := round(t, d, token) + " " + round(t, d, token); got != "accept decline" {
		t.Errorf("a person answers the repeat: got %s", got)
	}
}

func TestPerson(t *testing.T) {
	formats := `"e":{"format":"email"},"u":{"format":"uri"},"d":{"format":"date"},"t":{"format":"date-time"}`
	for name, c := range map[string]struct {
		question   verdict.Question
		typed      string
		want       string
		complaints int
	}{
		"no by default":     {form(days, ``), "", declined, 0},
		"no fields":         {form(``, ``), "what|Y", accepted(`{}`), 1},
		"one box":           {form(box, `"ok"`), "y", accepted(`{"ok":true}`), 0},
		"a box preset":      {form(`"ok":{"type":"boolean","default":true}`, `"ok"`), "", declined, 0},
		"asked again":       {form(days, `"days"`), "y||x|2.5|0|3|y", accepted(`{"days":3}`), 4},
		"choices":           {form(box+","+tier+","+colors, ``), "y|maybe|n|3|pro|1,2,3|3,red|y", accepted(`{"ok":false,"tier":"high","colors":["blue","red"]}`), 3},
		"defaults":          {form(days+","+tier, ``), "y|||y", accepted(`{"tier":"low"}`), 0},
		"empty text":        {form(`"s":{"type":"string"}`, `"s"`), `y|""|y`, accepted(`{"s":""}`), 0},
		"edited":            {form(box+","+days+","+tier, ``), "y|y|3||e||4|-|y", accepted(`{"ok":true,"days":4}`), 0},
		"unsent by default": {form(days, ``), "y|3|", declined, 0},
		"Ctrl-D":            {form(days, ``), "y|3", cancelled, 0},
		"formats": {
			form(formats, ``), "y|x|a@example.org|x|urn:x|2030-02-30|2030-02-28|2030-02-28|2030-02-28T10:00:00Z|y",
			accepted(`{"e":"a@example.org","u":"urn:x","d":"2030-02-28","t":"2030-02-28T10:00:00Z"}`), 4,
		},
		"token":            {token, "yes", "accept", 0},
		"token by default": {token, "", "decline", 0},
		"sampling":         {sample, "y|Paris", `{"role":"assistant","content":{"type":"text","text":"Paris"},"model":"human","stopReason":"endTurn"}`, 0},
		"no sampling":      {sample, "", "decline", 0},
		"no roots":         {roots, "", `{"roots":[]}`, 0},
	} {
		p, s := prompter(ask.Policy{}, strings.Split(c.typed, "|")...)
		if got := round(t, p.Begin(), c.question); got != c.want || len(s.complaints) != c.complaints || len(s.lines) > 0 {
			t.Errorf("%s: got %s, want %s; complaints %q, unread %q", name, got, c.want, s.complaints, s.lines)
		}
	}
}

func TestPersonFinishesWhatFlagsBegan(t *testing.T) {
	p, s := prompter(answering("tier=high"), "y", "3", "", "y")
	const content = `{"days":3,"tier":"high"}`
	if got := round(t, p.Begin(), form(days+","+tier, `"days"`)); got != accepted(content) || s.reviews[0] != content {
		t.Error(got, s.reviews)
	}
}

func TestCtrlDCancelsTheRound(t *testing.T) {
	p, _ := prompter(ask.Policy{}, "y")
	if got := round(t, p.Begin(), token, form(``, ``), link); got != "accept "+cancelled+" "+cancelled {
		t.Error(got)
	}
}

func TestBrowserOpensOnlyOnConsent(t *testing.T) {
	for _, c := range []struct {
		policy          ask.Policy
		typed           []string
		want            string
		opened, notices int
	}{
		{ask.Policy{}, []string{"y", ""}, `{"action":"accept"}`, 1, 0},
		{ask.Policy{}, []string{"y"}, cancelled, 1, 0},
		{ask.Policy{}, []string{""}, declined, 0, 0},
		{yes, nil, `{"action":"accept"}`, 0, 1},
	} {
		p, s := prompter(c.policy, c.typed...)
		got := round(t, p.Begin(), link)
		if got != c.want || len(s.opened) != c.opened || strings.Count(strings.Join(s.notices, ""), link.URL) != c.notices {
			t.Errorf("%v %q: got %s, %+v", c.policy, c.typed, got, s)
		}
	}
}

func TestRootsAreFileURIs(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "my mail")
	if err := os.Mkdir(directory, 0o700); err != nil {
		t.Fatal(err)
	}
	p, s := prompter(ask.Policy{}, "y", directory+"x", directory, "")
	got := round(t, p.Begin(), roots)
	if !strings.HasPrefix(got, `{"roots":[{"uri":"file:///`) || !strings.HasSuffix(got, `/my%20mail","name":"my mail"}]}`) || len(s.complaints) != 1 {
		t.Error(got, s.complaints)
	}
}

func TestInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	p, _ := prompter(yes)
	if _, err := p.Begin().Answer(ctx, []verdict.Question{token}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestConfirmIgnoresYes(t *testing.T) {
	for typed, want := range map[string]bool{"y": true, "": false} {
		p, _ := prompter(yes, typed)
		if got, err := p.Confirm(t.Context(), "Replay?"); got != want || err != nil {
			t.Error(typed, got, err)
		}
	}
	p, _ := prompter(ask.Policy{Yes: true, NoInput: true}, "y")
	if got, err := p.Confirm(t.Context(), "Replay?"); got || !errors.Is(err, ask.ErrUnanswered) {
		t.Error(got, err)
	}
}

func TestFillTakesJSON(t *testing.T) {
	p, _ := prompter(ask.Policy{}, "{oops", `{"a": 1}`, "[9007199254740993]")
	got, err := p.Fill(t.Context(), schema.New(`{"properties":{"o":{"type":"object"},"l":{"type":"array"}}}`).Fields())
	if got != `{"o":{"a":1},"l":[9007199254740993]}` {
		t.Error(got, err)
	}
}

func TestPolicyValidate(t *testing.T) {
	for _, policy := range []ask.Policy{
		{Yes: true, Decline: true}, {Decline: true, Answers: []string{"a=1"}}, answering("a"), answering("=1"), answering("a=1", "a=2"),
	} {
		if policy.Validate() == nil {
			t.Errorf("%+v passed", policy)
		}
	}
	if err := (ask.Policy{Yes: true, NoInput: true, Answers: []string{"a=", "b=c=d"}}).Validate(); err != nil {
		t.Error(err)
	}
}
