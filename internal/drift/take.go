package drift

import (
	"context"

	"github.com/tidwall/gjson"

	"mcpdig/internal/call"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// Take asks a server for all that it offers, and passes each warning to warn. If
// anything keeps the snapshot from being whole, it returns that outcome instead.
func Take(ctx context.Context, session *call.Session, warn func(exchange.Warning)) (Snapshot, *call.Outcome) {
	_, greeting := session.Info(ctx)
	if greeting.Verdict.Class != verdict.OK {
		return Snapshot{}, &greeting
	}
	server := greeting.Verdict.Data
	s := Snapshot{canonicalData(server.Get("instructions")), map[Kind]map[string]rawjson.Value{}}
	warned := map[exchange.Warning]bool{}
	for _, l := range listings {
		outcome := l.fetch(ctx, session, server.Get("capabilities."+l.capability).Type != gjson.Null)
		v := &outcome.Verdict
		if v.Class != verdict.OK {
			return Snapshot{}, &outcome
		}
		if v.Data.TopHeavy() {
			refuse(v, "invalid_reply", "the "+l.field()+" nest too deeply to be compared")
			return Snapshot{}, &outcome
		}
		if err := s.keep(l, parse(v.Data)); err != nil {
			refuse(v, "invalid_reply", err.Error())
			return Snapshot{}, &outcome
		}
		for _, w := range v.Warnings {
			if !warned[w] {
				warned[w] = true
				warn(w)
			}
		}
	}
	return s, nil
}

// fetch is ok, with no data, for a kind that the server does not offer.
func (l listing) fetch(ctx context.Context, session *call.Session, declared bool) call.Outcome {
	none := call.Outcome{Verdict: verdict.Verdict{Class: verdict.OK}}
	// Tools are always asked for: a contract that missed them would hold forever.
	if !declared && l.kind != Tool {
		return none
	}
	outcome := session.List(ctx, l.method)
	if unimplemented(outcome) && (!declared || l.kind != Tool) {
		return none
	}
	v := &outcome.Verdict
	for _, w := range v.Warnings {
		if v.Class == verdict.OK && (w.Code == "cursor_loop" || w.Code == "malformed_result") {
			refuse(v, w.Code, l.method+": "+w.Message)
		}
	}
	return outcome
}

// unimplemented reports whether the server knows no such method, from the first page on.
func unimplemented(outcome call.Outcome) bool {
	v := outcome.Verdict
	if v.Class != verdict.ProtocolError || v.RPCCode == nil || *v.RPCCode != mcp.MethodNotFound {
		return false
	}
	last := outcome.Exchanges[len(outcome.Exchanges)-1]
	return !gjson.Get(last.Request.Body, "params.cursor").Exists()
}

// refuse fails a listing that is good enough to look at, but not to rely on.
func refuse(v *verdict.Verdict, code, message string) {
	v.Class, v.Code, v.Message, v.Next = verdict.ProtocolError, code, message, verdict.Fix
	v.Hint = "A snapshot needs the whole listing: whatever it missed would seem to be gone."
	v.Data, v.Payload, v.Warnings = "", "", nil
}
