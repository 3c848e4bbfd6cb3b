package importer

import (
	"net/http"

	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
)

// learn notes the credentials that add finds in text, unless the same text came before.
func (r *reader) learn(text string, add func(*secret.Set, string)) {
	if text == "" || r.learned[text] {
		return
	}
	var found secret.Set
	add(&found, text)
	r.credentials.Add(&found)
	r.learned[text] = true
}

func (r *reader) learnExchange(ex exchange.Exchange) {
	r.learn(ex.Request.URL, (*secret.Set).AddURL)
	r.learn(ex.Request.Body, (*secret.Set).AddJSON)
	for _, header := range []http.Header{ex.Request.Header, ex.Response.Header} {
		for name, values := range header {
			for _, value := range values {
				r.learn(name+": "+value, func(s *secret.Set, _ string) { s.AddHeader(http.Header{name: {value}}) })
			}
		}
	}
}

// secretsIn returns those of the file's credentials that matter to one call.
func (r *reader) secretsIn(server string, exchanges []exchange.Exchange) *secret.Set {
	if r.credentials.IsEmpty() {
		return new(secret.Set)
	}
	return r.credentials.For(server, string(rawjson.Marshal(exchanges)))
}
