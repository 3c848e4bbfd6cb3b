package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
)

// canned answers a request that it has seen before with the same bytes. The SDK
// takes 200 ms to encode a large reply, which would hide what a client adds.
func canned(next http.Handler) http.Handler {
	var replies sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the SDK refuses half a request
		r.Body = io.NopCloser(bytes.NewReader(body))
		header := r.Header.Clone()
		header.Del("X-Request-Id")
		answer, _ := replies.LoadOrStore(fmt.Sprint(header, string(body)), sync.OnceValue(func() *httptest.ResponseRecorder {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			return reply
		}))
		reply := answer.(func() *httptest.ResponseRecorder)()
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	})
}
