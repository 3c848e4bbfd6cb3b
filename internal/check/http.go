package check

import (
	"net/http"

	"mcpdig/internal/mcp"
	"mcpdig/internal/report"
)

const foreignOrigin = "https://mcpdig-check.invalid"

// httpRules are about headers and statuses.
func httpRules() []Rule {
	const page = "basic/transports/streamable-http#"
	validation := sections{{mcp.Modern, page + "server-validation"}}
	mirrored := []need{streamable, since(mcp.Modern)}
	mismatch := refusal{mcp.HeaderMismatch, http.StatusBadRequest}
	return []Rule{{
		ID: "method-header", name: "Mcp-Method must match the body", Level: report.Failed, sections: validation, needs: mirrored,
		fix:   "Compare Mcp-Method with the body's method, and answer a difference with HTTP 400 and error -32020.",
		probe: func(s *subject) probe { return s.listing().with(header(mcp.HeaderMethod, mcp.ListTemplates)) },
		judge: mismatch.judge,
	}, {
		ID: "name-header", name: "Mcp-Name must match the body", Level: report.Failed, sections: validation,
		needs: []need{streamable, since(mcp.Modern), func(s *subject) string {
			return lackUnless(s.named().method != "", "the server has nothing with a name")
		}},
		fix:   "Compare Mcp-Name with the body's name or uri, and answer a difference with HTTP 400 and error -32020.",
		probe: func(s *subject) probe { return s.named().with(header(mcp.HeaderName, "mcpdig-check-another-name")) },
		judge: mismatch.judge,
	}, {
		ID: "missing-header", name: "Mcp-Method is required", Level: report.Failed, sections: validation, needs: mirrored,
		fix:   "Answer a request with no Mcp-Method with HTTP 400 and error -32020.",
		probe: func(s *subject) probe { return s.listing().with(header(mcp.HeaderMethod, "")) },
		judge: mismatch.judge,
	}, {
		ID: "revision-header", name: "A wrong MCP-Protocol-Version is refused", Level: report.Failed,
		sections: sections{{mcp.Modern, page + "protocol-version-header"}, {june2025, "basic/transports#protocol-version-header"}},
		needs:    []need{streamable, since(june2025)},
		fix:      "Answer a revision that you do not support with HTTP 400. From 2026-07-28, compare the header with _meta, and answer a difference with error -32020.",
		probe:    wrongRevisionHeader,
		judge: func(s *subject, r reply) finding {
			if s.modern() && r.code() != mcp.UnsupportedRevision { // either fault may be found first
				return mismatch.judge(s, r)
			}
			return refusal{status: http.StatusBadRequest}.judge(s, r)
		},
	}, {
		ID: "unknown-session", name: "An unknown session is not found", Level: report.Warning,
		sections: sections{{mcp.Legacy, "basic/transports#session-management"}, {withBatches, "basic/transports#session-management"}},
		needs: []need{streamable, func(s *subject) string {
			return lackUnless(s.greeting.Response.Header.Get(mcp.HeaderSession) != "", "the server keeps no sessions")
		}},
		fix:   "Answer a session id that you do not know with HTTP 404, which tells a client to start a new session.",
		probe: unknownSession, judge: refusal{status: http.StatusNotFound}.judge,
	}, {
		ID: "notification", name: "A notification gets no reply", Level: report.Failed, needs: []need{streamable},
		sections: sections{{mcp.Modern, page + "sending-messages"}, {withBatches, "basic/transports#sending-messages-to-the-server"}},
		fix:      "Answer a notification with HTTP 202 and no body, or refuse it with an error status.",
		probe: func(s *subject) probe {
			return probe{body: s.compose(probe{method: "notifications/mcpdig-check"}).With("id", "")}
		},
		judge: func(_ *subject, r reply) finding {
			if r.status() >= http.StatusBadRequest || r.status() == http.StatusAccepted && r.Response.Body == "" {
				return finding{}
			}
			return breach("expected HTTP 202 with no body, or an error status, got %s", r)
		},
	}, {
		ID: "foreign-origin", name: "A foreign Origin is forbidden", Level: report.Failed, needs: []need{overHTTP}, anonymous: true,
		sections: sections{{mcp.Modern, page + "security-%26-endpoint"}, {first, "basic/transports#security-warning"}},
		binding:  []need{streamable},
		fix:      "Compare Origin with the sites that may call the server, and answer any other with HTTP 403. Else a web page can reach it through a visitor's browser.",
		probe: func(s *subject) probe {
			return probe{method: s.listing().method, header: header("Origin", foreignOrigin), apart: true}
		},
		judge: judgeOrigin,
	}}
}

// named is a request that carries Mcp-Name, for something that is not there.
func (s *subject) named() probe {
	switch {
	case s.offers("prompts"):
		return unknownPrompt()
	case s.offers("resources"):
		return unknownResource()
	case toolsListed(s) == "":
		return s.unknownTool()
	}
	return probe{}
}

func wrongRevisionHeader(s *subject) probe {
	if s.modern() {
		return probe{body: s.withMeta(meta(futureRevision))}
	}
	return s.listing().with(header(mcp.HeaderRevision, pastRevision))
}

// unknownSession skips the handshake by passing for modern, and then takes back what that adds.
func unknownSession(s *subject) probe {
	return probe{body: s.compose(s.harmless()), apart: true, protocol: mcp.Modern, header: http.Header{
		mcp.HeaderSession: {"00000000-0000-4000-8000-000000000000"}, mcp.HeaderRevision: {s.Protocol}, mcp.HeaderMethod: {""},
	}}
}

func judgeOrigin(s *subject, r reply) finding {
	switch {
	case r.status() == http.StatusForbidden:
		return finding{}
	case r.status() == http.StatusUnauthorized:
		return skip("needs a sign-in")
	case r.status() < http.StatusBadRequest: // which origins are valid is for the server to say
		return doubt("the server answered a request from %s: %s", foreignOrigin, r)
	case s.Protocol < mcp.Legacy && r.refused(): // no status was named yet
		return finding{}
	}
	return breach("expected HTTP 403, got %s", r)
}
