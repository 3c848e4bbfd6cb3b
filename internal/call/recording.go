package call

import (
	"slices"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// A Recorder keeps calls. It gets the same record again as a call goes on, with
// the Authorization header that was sent. It has no way to fail a call.
type Recorder interface {
	Record(r record.Record, authorization secret.Value)
}

// NoAnswer marks ex as sent, with nothing known of what became of it.
func NoAnswer(ex exchange.Exchange) exchange.Exchange {
	ex.Sent, ex.Failure = true, &exchange.Failure{Code: exchange.NoAnswer, Message: "sent, no answer"}
	return ex
}

// recordLeaving runs before the request leaves, so that a killed process still
// tells of it. A listing can do no harm, and is spared the wait.
func (j *job) recordLeaving(ex exchange.Exchange) {
	if _, listing := mcp.ListField[ex.Request.Method]; listing {
		return
	}
	exchanges := append(slices.Clip(j.exchanges), redact(NoAnswer(ex), j.config.Secrets))
	j.record(Outcome{Verdict: verdict.Judge(exchanges, j.config.Verdict), Exchanges: exchanges}, &ex)
}

// finish records the outcome of a call that the user made.
func (j *job) finish(outcome Outcome) Outcome {
	if j.config.Recorder == nil || outcome.Preview != nil {
		return outcome
	}
	j.record(outcome, j.last)
	if outcome.Verdict.IDs == nil {
		outcome.Verdict.IDs = map[string]string{}
	}
	outcome.Verdict.IDs[verdict.HistoryID] = j.recordID
	return outcome
}

func (j *job) record(outcome Outcome, last *exchange.Exchange) {
	if j.recordID == "" {
		j.recordID = record.NewID()
	}
	r := record.Record{ID: j.recordID, Time: j.started, Origin: record.Called, Method: j.request.Method, Name: j.name}
	r.Settings.Raw = j.request.Raw != nil
	j.config.Recorder.Record(r.With(outcome.Exchanges, outcome.Verdict), secret.New(last.Request.Header.Get("Authorization")))
}
