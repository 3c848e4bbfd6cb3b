package call

import (
	"net/http"

	"mcpdig/internal/exchange"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// redact returns a copy of ex that is fit to show and to store. What we sent is
// hidden by name; what came back is hidden where it repeats a credential.
func redact(ex exchange.Exchange, secrets *secret.Set) exchange.Exchange {
	h := hider{secrets: secrets}
	ex.Request.URL = secrets.Address(secret.URL(ex.Request.URL))
	ex.Request.Name = h.text(secret.URL(ex.Request.Name))
	ex.Request.Header = h.header(secret.RequestHeader(ex.Request.Header, ex.Request.Body))
	ex.Request.Body = h.text(secret.JSON(ex.Request.Body))

	h.found = false
	ex.Response.Header = h.header(secret.Header(ex.Response.Header))
	ex.Response.Body = h.text(ex.Response.Body)
	if ex.Failure != nil {
		ex.Response.Body = secrets.Broken(ex.Response.Body)
	}
	ex.Events, ex.Unanswered = h.texts(ex.Events), h.texts(ex.Unanswered)
	ex.Failure = h.failure(ex.Failure)
	warnings := ex.Warnings
	ex.Warnings = nil
	for _, w := range warnings {
		ex.Warn(w.Code, cut(h.text(w.Message)))
	}
	if h.found {
		ex.Warn("secret_echoed", "the server sent a credential back; it is shown as "+secret.Hidden)
	}
	return ex
}

// cut shortens a warning. That waits until now, since half a secret would not be found.
func cut(message string) string {
	const limit = 300
	count := 0
	for i := range message {
		if count++; count > limit {
			return message[:i] + "…"
		}
	}
	return message
}

type hider struct {
	secrets *secret.Set
	found   bool
}

func (h *hider) text(text string) string {
	hidden, found := h.secrets.Hide(text)
	h.found = h.found || found
	return hidden
}

func (h *hider) texts(texts []string) []string {
	var hidden []string
	for _, text := range texts {
		hidden = append(hidden, h.text(text))
	}
	return hidden
}

func (h *hider) failure(f *exchange.Failure) *exchange.Failure {
	if f == nil {
		return nil
	}
	hidden := &exchange.Failure{Code: h.text(f.Code), Message: h.secrets.Address(h.text(f.Message)), Stderr: h.text(f.Stderr)}
	if s := f.SignIn; s != nil {
		hidden.SignIn = &exchange.SignInFault{
			Step: s.Step, URL: h.secrets.Address(secret.URL(s.URL)), Expected: h.text(s.Expected), Got: h.text(s.Got), Side: s.Side, Hint: h.text(s.Hint),
		}
	}
	return hidden
}

// header changes header in place.
func (h *hider) header(header http.Header) http.Header {
	for name, values := range header {
		header[name] = h.texts(values)
	}
	return header
}

// Judge gives the outcome of exchanges that somebody else made. Any credential
// in their requests is hidden in the replies too.
func Judge(exchanges []exchange.Exchange, options verdict.Options, secrets *secret.Set) Outcome {
	var hidden []exchange.Exchange
	for _, ex := range exchanges {
		secrets.AddMessage(ex.Request.URL, ex.Request.Header, ex.Request.Body)
		secrets.AddCookies(ex.Response.Header)
		hidden = append(hidden, redact(ex, secrets))
	}
	return Outcome{Verdict: verdict.Judge(hidden, options), Exchanges: hidden}
}
