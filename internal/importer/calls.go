package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"net/http"
	"strings"
	"time"

	"mcpdig/internal/call"
	"mcpdig/internal/exchange"
	"mcpdig/internal/parallel"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
	"mcpdig/oauth"
)

// A savedCall is the rounds of one call.
type savedCall struct {
	id, server string
	rounds     []exchange.Exchange
}

// recordSessions makes a record of each call. It learns every credential first,
// since a reply may repeat one that only a later request names.
func (r *reader) recordSessions() {
	var calls []savedCall
	for _, s := range r.sessions {
		exchanges := s.Finish()
		for _, ex := range exchanges {
			settle(ex)
			r.learnExchange(*ex)
		}
		for _, rounds := range r.groupRounds(exchanges) {
			calls = append(calls, savedCall{server: s.server, rounds: rounds})
		}
	}
	seen := map[string]int{}
	for i, id := range parallel.Map(calls, r.identity) {
		// The same call may be in a file twice, with nothing to tell the two apart.
		if seen[id]++; seen[id] > 1 {
			id = contentID(fmt.Sprint(id, seen[id]))
		}
		calls[i].id = id
	}
	r.Records = append(r.Records, parallel.Map(calls, r.record)...)
}

func (r *reader) record(c savedCall) record.Record {
	secrets := r.secretsIn(c.server, c.rounds)
	outcome := call.Judge(c.rounds, r.options, secrets)
	_, token, _ := strings.Cut(c.rounds[len(c.rounds)-1].Request.Header.Get("Authorization"), " ")
	imported := record.Record{ID: c.id, Token: record.TokenOf("", oauth.Claims(token))}
	imported.Server, _ = secrets.Hide(secret.URL(c.server))
	return imported.With(outcome.Exchanges, outcome.Verdict)
}

// settle says so where the file does not show how an exchange ended.
func settle(ex *exchange.Exchange) {
	ex.Timing.Start = plausible(ex.Timing.Start)
	switch response := ex.Response; {
	case ex.Failure != nil, len(ex.Unanswered) > 0, response.Status >= http.StatusMultipleChoices:
	case response.CutFrom > 0 && !rawjson.Valid(response.Body):
		*ex = unknownEnd(*ex, "the server answered, but the file holds only a part of the reply")
	case response.CutFrom > 0:
		ex.Warn("truncated", "the log cut the reply, so a failure inside its payload may not show")
	case response.Body == "" && (ex.Request.ID != "" || response.Status == 0):
		*ex = call.NoAnswer(*ex)
	}
}

func unknownEnd(ex exchange.Exchange, why string) exchange.Exchange {
	ex = call.NoAnswer(ex)
	ex.Failure.Message = why
	return ex
}

// plausible drops a time that cannot be stored.
func plausible(t time.Time) time.Time {
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}

// groupRounds joins each request that answers a question to the one that drew it.
func (r *reader) groupRounds(exchanges []*exchange.Exchange) [][]exchange.Exchange {
	type link struct{ method, name, proof string }
	var calls [][]exchange.Exchange
	asking := map[link]int{}
	wanted := parallel.Map(exchanges, r.proofWanted)
	for i, ex := range exchanges {
		at := len(calls)
		if len(asking) > 0 {
			for _, proof := range proofsGiven(ex.Request) {
				key := link{ex.Request.Method, ex.Request.Name, proof}
				if earlier, ok := asking[key]; ok {
					at = earlier
					delete(asking, key)
					break
				}
			}
		}
		if at == len(calls) {
			calls = append(calls, nil)
		}
		calls[at] = append(calls[at], *ex)
		if wanted[i] != "" {
			asking[link{ex.Request.Method, ex.Request.Name, wanted[i]}] = at
		}
	}
	return calls
}

// proofWanted returns what would mark a request as the next round of ex, if ex asks something.
func (r *reader) proofWanted(ex *exchange.Exchange) string {
	switch v := verdict.Judge([]exchange.Exchange{*ex}, r.options); {
	case v.Resumable():
		return resumption(v.State(), rawjson.Value(ex.Request.Body).Get("params.arguments").Raw)
	case len(v.Questions) == 1 && v.Questions[0].Token != "":
		return v.Questions[0].TokenArgument + "=" + v.Questions[0].Token.Get("@this").String()
	}
	return ""
}

func proofsGiven(request exchange.Request) (proofs []string) {
	params := rawjson.Value(request.Body).Get("params")
	state, arguments := params.Get("requestState"), params.Get("arguments")
	if state.Exists() || params.Get("inputResponses").Exists() {
		proofs = append(proofs, resumption(rawjson.Value(state.Raw), arguments.Raw))
	}
	for name, value := range arguments.All() {
		proofs = append(proofs, name.Str+"="+value.String())
	}
	return proofs
}

// resumption goes by the arguments where the server keeps no state.
func resumption(state rawjson.Value, arguments string) string {
	return "resume " + cmp.Or(state.Get("@this").String(), string(rawjson.Value(arguments).Compact()))
}

// identity returns an id that the call has in another copy of the file too.
// A log grows, so where it has times, the first request alone decides.
func (r *reader) identity(c savedCall) string {
	var text strings.Builder
	text.WriteString(secret.URL(c.server))
	for _, ex := range c.rounds {
		fmt.Fprintln(&text, ex.Timing.Start.UnixMicro(), secret.JSON(ex.Request.Body))
		if (r.Format == Desktop || r.Format == Lines) && !ex.Timing.Start.IsZero() && ex.Request.Body != "" {
			break
		}
		fmt.Fprintln(&text, ex.Response.Status, secret.Header(ex.Response.Header), secret.JSON(ex.Response.Body))
	}
	return contentID(string(rawjson.Value(text.String()).Compact()))
}

// contentID has the look of record.NewID.
func contentID(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "call-" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:12])
}
