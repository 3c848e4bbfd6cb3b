package verdict

import (
	"net/http"
	"slices"
	"strconv"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
)

// A Meaning says what one code means. Judge and Explain read the same tables of them.
type Meaning struct {
	Code string `json:"code"`
	// Source names the layer or the dialect that uses the code.
	Source string `json:"source,omitempty"`
	Class  Class  `json:"class,omitempty"`
	Ran    Ran    `json:"ran,omitempty"`
	// Next holds unless Ran turns out to be Maybe, which always calls for Check.
	Next    Next   `json:"next,omitempty"`
	Meaning string `json:"meaning,omitempty"`
	// Hint may write SERVER for the server in question.
	Hint string `json:"hint,omitempty"`
}

func lookup(table []Meaning, code string) (Meaning, bool) {
	i := slices.IndexFunc(table, func(m Meaning) bool { return m.Code == code })
	if i < 0 {
		return Meaning{}, false
	}
	return table[i], true
}

// known looks up a code that the table is sure to hold.
func known(table []Meaning, code string) Meaning {
	m, _ := lookup(table, code)
	return m
}

// Codes that the rules single out.
const (
	redirect          = "redirect"
	insufficientScope = "insufficient_scope"
	tooManyRequests   = "too_many_requests"
	validationFailed  = "validation_failed"
	invalidParams     = "invalid_params"
)

// Hints that several codes share.
const (
	hintLogin      = "Sign in with `mcpdig login SERVER`, or pass a token with --token-env VAR."
	hintScope      = "The token's owner can widen it with `mcpdig login SERVER`. Where signing in grants read access only, write access takes a personal token: pass it with --token-env VAR."
	hintPermission = "Ask the organization's administrator for the permission; signing in again will not help."
	hintWait       = "Wait a moment, then send it again."
	hintArguments  = "Compare the arguments with `mcpdig tools SERVER`."
	hintNarrow     = "Do not retry: it will be cut in the same place. Ask for less, with a narrower filter, a smaller page or fewer fields."
	hintReport     = "Quote the request id to the server's operator."
)

var failureCodes = []Meaning{
	{Code: exchange.DNS, Class: TransportError, Ran: No, Next: Fix, Meaning: "the host's name did not resolve",
		Hint: "Check the spelling of the host, and your network or VPN."},
	{Code: exchange.ConnectionRefused, Class: TransportError, Ran: No, Next: Fix, Meaning: "nothing listens at that address",
		Hint: "Check the port and that the server is running; --retry N waits for one that is starting."},
	{Code: exchange.ConnectionFailed, Class: TransportError, Ran: No, Next: Fix, Meaning: "no connection could be made",
		Hint: "Check the address, your network, and the variables HTTPS_PROXY and NO_PROXY."},
	{Code: exchange.TLS, Class: TransportError, Ran: No, Next: Fix, Meaning: "the TLS handshake failed",
		Hint: "Trust a private authority with --cacert FILE, or present a client certificate with --cert and --key. A server without TLS needs http://."},
	{Code: exchange.LoginFailed, Class: TransportError, Ran: No, Next: Login, Meaning: "the sign-in broke before the call could go through",
		Hint: "`mcpdig login SERVER -v` shows each step."},
	{Code: exchange.NoAnswer, Class: TransportError, Ran: Maybe, Next: Check, Meaning: "the request was sent, and the record holds no answer",
		Hint: "The call is still under way, or whoever recorded it stopped first."},
	{Code: exchange.SpawnFailed, Class: TransportError, Ran: No, Next: Fix, Meaning: "the server's program did not start",
		Hint: "Check that the program is on PATH and executable; the command runs without a shell."},
	{Code: exchange.Timeout, Class: TransportError, Ran: Maybe, Next: Wait, Meaning: "no answer came in time",
		Hint: "--timeout allows a longer silence, and --max-time a longer request."},
	{Code: exchange.ConnectionLost, Class: TransportError, Ran: Maybe, Next: Fix, Meaning: "the connection ended before the reply",
		Hint: "The server, or a proxy before it, hung up; -v shows how far it got."},
	{Code: exchange.ServerExited, Class: TransportError, Ran: Maybe, Next: Fix, Meaning: "the server's process ended before it replied",
		Hint: "What it last wrote to stderr usually says why."},
	{Code: exchange.TooLarge, Class: TransportError, Ran: Maybe, Next: Fix, Meaning: "the reply was too large to read",
		Hint: "Ask for less, or raise --max-size."},
	{Code: exchange.Interrupted, Class: TransportError, Ran: Maybe, Next: None, Meaning: "the call was interrupted before its reply"},
	{Code: exchange.NotMCP, Class: TransportError, Ran: Maybe, Next: Fix, Meaning: "something answered, but not with JSON-RPC",
		Hint: "Check that the URL is the MCP endpoint, which often ends in /mcp, and that no sign-in page stands before it."},
	{Code: exchange.NoCommonRevision, Class: ProtocolError, Ran: No, Next: Fix, Meaning: "the server speaks no revision that mcpdig does",
		Hint: "Look for a newer mcpdig, or try a revision with --protocol REVISION."},
}

var (
	invalidReply = Meaning{Code: "invalid_reply", Class: ProtocolError, Ran: Maybe, Next: Fix,
		Meaning: "the answer is JSON, but no valid reply to the request", Hint: "Run with -v to see it whole, and check that the URL is the MCP endpoint."}
	serverError = Meaning{Code: "server_error", Class: ProtocolError, Ran: Maybe, Next: Fix,
		Meaning: "the error's code is the server's own", Hint: "The server's documentation should say what the code means."}
	invalidResult = Meaning{Code: invalidParams, Class: ProtocolError, Ran: Maybe, Next: Fix,
		Meaning: "the error faults the tool's result, not its arguments", Hint: "The server rejected its own tool's output, which its author must mend."}
)

var rpcCodes = []struct {
	number int64
	Meaning
}{
	{mcp.ParseError, Meaning{Code: "parse_error", Ran: No, Meaning: "the server could not read the body as JSON",
		Hint: "Send valid JSON; -v shows the bytes that went out."}},
	{mcp.InvalidRequest, Meaning{Code: "invalid_request", Ran: No, Meaning: "the server refused the message before reading it as a call",
		Hint: "It wants one JSON-RPC object, within its size limit; most servers take no batches."}},
	{mcp.MethodNotFound, Meaning{Code: "method_not_found", Ran: No, Meaning: "the server has no such method",
		Hint: "`mcpdig info SERVER` shows what it offers."}},
	{mcp.InvalidParams, Meaning{Code: invalidParams, Ran: No, Meaning: "the server refused the name or the arguments",
		Hint: hintArguments}},
	{mcp.InternalError, Meaning{Code: "internal_error", Ran: Maybe, Meaning: "the server failed while it handled the call",
		Hint: hintReport}},
	{mcp.ResourceNotFound, Meaning{Code: "resource_not_found", Ran: No, Meaning: "the server has no resource at that URI",
		Hint: "`mcpdig resources SERVER` lists the resources and templates."}},
	{mcp.HeaderMismatch, Meaning{Code: "header_mismatch", Ran: No, Meaning: "an MCP header is missing or differs from the body",
		Hint: "Check MCP-Protocol-Version, Mcp-Method, Mcp-Name and Mcp-Param-* with -v; a -H flag or a proxy may have changed one."}},
	{mcp.MissingCapability, Meaning{Code: "missing_client_capability", Ran: No, Meaning: "the call needs a capability that the client did not declare",
		Hint: "Declare it with --capabilities LIST."}},
	{mcp.UnsupportedRevision, Meaning{Code: "unsupported_protocol_version", Ran: No, Meaning: "the server does not speak the revision of the request",
		Hint: "Choose one that it lists in data.supported with --protocol REVISION."}},
	{mcp.URLRequired, Meaning{Code: "server_error", Ran: Maybe, Meaning: "the server wants a step done in the browser first",
		Hint: "Open the URL in data.elicitations and finish the step there."}},
}

func rpcMeaning(number int64) Meaning {
	for _, row := range rpcCodes {
		if row.number == number {
			row.Class, row.Next = ProtocolError, Fix
			return row.Meaning
		}
	}
	return serverError
}

// statusClientClosed is what nginx answers when the client hung up.
const statusClientClosed = 499

// statusMeaning reads an HTTP status that is no success, with nothing to add to it.
func statusMeaning(status int) Meaning {
	m := Meaning{Code: "http_" + strconv.Itoa(status), Class: TransportError, Ran: No, Next: Fix,
		Meaning: "the request was refused before it reached the tool", Hint: "Run with -v to see the request and the whole answer."}
	switch status {
	case http.StatusUnauthorized:
		m.Next, m.Meaning, m.Hint = Login, "the server wants valid credentials first", hintLogin
	case http.StatusForbidden:
		m.Next, m.Meaning, m.Hint = Permission, "the server denied access", "Ask the organization's administrator for access to this server."
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		m.Hint = "Check that the URL is the MCP endpoint, which often ends in /mcp, or in /sse on older servers."
	case http.StatusRequestEntityTooLarge:
		m.Meaning, m.Hint = "the request was refused for its size", "Send less in one call."
	case http.StatusTooManyRequests:
		m.Ran, m.Next, m.Meaning, m.Hint = Maybe, Wait, "a bare 429 may come from behind the server", "A rate limit was reached."
	case http.StatusRequestTimeout, statusClientClosed:
		m.Ran, m.Next, m.Meaning, m.Hint = Maybe, Wait, "one side stopped waiting, perhaps after the work began", ""
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		m.Ran, m.Next, m.Meaning, m.Hint = Maybe, Wait, "a gateway or the server failed, perhaps after the work began", "The server is down or overloaded."
	case http.StatusSeeOther:
		m.Code, m.Ran, m.Meaning, m.Hint = redirect, Maybe, "a 303 usually points at the outcome of work that was done", ""
	default:
		if status/100 == 3 {
			m.Code, m.Meaning, m.Hint = redirect, "the request was sent elsewhere, and not followed", "If the endpoint has moved, use its new URL."
		} else if status/100 != 4 {
			m.Ran, m.Meaning, m.Hint = Maybe, "the server failed, perhaps after the work began", hintReport
		}
	}
	return m
}

// upstreamMeaning reads the failing status of an API that a tool wraps.
func upstreamMeaning(status int) Meaning {
	m := Meaning{Ran: Yes, Next: Fix, Meaning: "the API behind the server refused it", Hint: "The API's own answer says why; --get data shows all of it."}
	switch {
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		m.Ran, m.Meaning, m.Hint = Maybe, "the API behind the server failed, perhaps after the work began", hintReport
	case status == http.StatusUnauthorized:
		m.Next, m.Hint = Login, hintLogin
	case status == http.StatusForbidden:
		m.Next, m.Hint = Permission, hintPermission
	case status == http.StatusTooManyRequests:
		m.Next, m.Hint = Wait, hintWait
	}
	return m
}

// commonCodes mean the same in any envelope. Where Ran is empty, the code
// gives advice and proves nothing about what ran.
var commonCodes = []Meaning{
	{Code: "upstream_timeout", Ran: Maybe, Meaning: "the API behind the server did not answer in time, but may have had the request"},
	{Code: "upstream_unavailable", Ran: Maybe, Meaning: "the API behind the server was out of reach, or its answer broke off"},
	{Code: "request_canceled", Ran: Maybe, Meaning: "the call was given up before the API behind the server answered"},
	{Code: "authentication_required", Next: Login, Meaning: "no usable credentials were sent", Hint: hintLogin},
	{Code: "invalid_token", Next: Login, Meaning: "the token has expired, or was issued for another server", Hint: hintLogin},
	{Code: insufficientScope, Next: Login, Meaning: "the token does not reach this far", Hint: hintScope},
	{Code: "insufficient_permission", Next: Permission, Meaning: "the person lacks a permission", Hint: hintPermission},
	{Code: "rate_limited", Next: Wait, Meaning: "a rate limit was reached", Hint: hintWait},
	{Code: tooManyRequests, Next: Wait, Meaning: "the server is handling as many requests as it can", Hint: hintWait},
}
