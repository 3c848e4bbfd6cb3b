package importer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcpdig/internal/bundle"
	"mcpdig/internal/call"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

func (r *reader) readBundle(text string) error {
	records, err := bundle.Read(text)
	if err != nil {
		return err
	}
	for _, claimed := range records {
		for i, ex := range claimed.Exchanges {
			claimed.Exchanges[i].Timing.Start = plausible(ex.Timing.Start)
			r.learnExchange(ex)
		}
	}
	for _, claimed := range records {
		adopted, err := r.adopt(claimed)
		if err != nil {
			return fmt.Errorf("the bundle is damaged: %w", err)
		}
		r.Records = append(r.Records, adopted)
	}
	return nil
}

// adopt makes a record of ours from one that a bundle holds.
func (r *reader) adopt(claimed record.Record) (record.Record, error) {
	kept := record.Record{
		ID: claimed.ID, Time: plausible(claimed.Time), Server: hideServer(claimed.Server), Method: claimed.Method, Name: claimed.Name,
		Token: claimed.Token, Settings: harmless(claimed.Settings), Verdict: claimed.Verdict,
	}
	if !strings.HasPrefix(kept.ID, "call-") { // it could pass for a request id, or for "last"
		kept.ID = contentID(kept.ID)
	}
	text := string(rawjson.Marshal(kept))
	secrets := r.secretsIn(text, claimed.Exchanges)
	text, _ = secrets.Hide(text)
	var adopted record.Record
	if err := json.Unmarshal([]byte(text), &adopted); err != nil {
		return adopted, err
	}
	outcome := call.Judge(claimed.Exchanges, r.options, secrets)
	return adopted.With(outcome.Exchanges, reconcile(adopted.Verdict, outcome.Verdict)), nil
}

// reconcile keeps the verdict of the time, since bodies may have been cut or
// redacted since. Its advice would pass for our own, so that is given afresh.
func reconcile(then, now verdict.Verdict) verdict.Verdict {
	if then.Class == "" {
		return now
	}
	then.Hint, then.Because = "", "as the bundle says"
	if then.Class == now.Class && then.Code == now.Code && then.Ran == now.Ran {
		then.Hint, then.Because = now.Hint, now.Because
	}
	return then
}

func hideServer(server string) string { return secret.URL(secret.Words([]string{server})[0]) }

// harmless keeps the settings that name no destination, variable, file or program.
func harmless(s record.Settings) record.Settings {
	kept := record.Settings{Capabilities: s.Capabilities, Raw: s.Raw}
	if slices.Contains(mcp.Revisions, s.Protocol) {
		kept.Protocol = s.Protocol
	}
	if verdict.CheckEnvelope(s.Envelope, nil) == nil {
		kept.Envelope = s.Envelope
	}
	return kept
}
