package verdict_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"mcpdig/internal/verdict"
)

func FuzzJudge(f *testing.F) {
	f.Add(uint16(200), `{"status":"api_error","operationId":"a","httpStatus":402,"data":{"code":1}}`, "")
	f.Add(uint16(200), `{"resultType":"input_required","inputRequests":{"a":{"method":"elicitation/create"}}}`, "")
	f.Add(uint16(400), `{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"data":{"supported":[1]}}}`, "1e999")
	f.Add(uint16(429), "<title>\xff", `Bearer error="a\"", scope=b`)
	f.Fuzz(func(t *testing.T, status uint16, body, header string) {
		whole := answer(int(status%600), body)
		whole.Response.Header = http.Header{"Www-Authenticate": {header}, "Retry-After": {header}, "Location": {header}, "X-Request-Id": {header}}
		for _, reply := range (call{whole, text(body), flagged(body), result(body)}) {
			v := verdict.Judge(call{reply}, options{Agent: true})
			if !json.Valid([]byte(v.JSON())) || v.Class == "" || v.Ran == "" || v.Next == "" || (v.Code == "") != (v.Class == verdict.OK) {
				t.Fatalf("a verdict is not whole: %s", v.JSON())
			}
		}
	})
}
