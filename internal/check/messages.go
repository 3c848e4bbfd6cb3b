package check

import (
	"cmp"
	"net/http"
	"slices"

	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/report"
)

const (
	futureRevision = "2999-01-01"
	pastRevision   = "1999-01-01"
	// oversize is twice the limit of the official SDKs.
	oversize = 8 << 20
)

// messageRules are about messages that are wrong whatever they ask for.
func messageRules() []Rule {
	jsonRPC := sections{{mcp.Modern, "basic#messages"}, {withBatches, "basic#messages"}, {first, "basic/messages"}}
	return []Rule{{
		ID: "malformed-json", name: "Malformed JSON gets a parse error", Level: report.Warning, sections: jsonRPC, stage: rough,
		fix:   "Answer text that is not JSON with error -32700 and a null id, and go on reading.",
		probe: func(*subject) probe { return probe{body: `{"jsonrpc": oops}`} },
		judge: refusal{code: mcp.ParseError}.judgeLeniently,
	}, {
		ID: "invalid-request", name: "A message that is not JSON-RPC 2.0 is refused", Level: report.Warning, sections: jsonRPC, stage: rough,
		fix:   "Answer JSON that is no valid request with error -32600, and go on reading.",
		probe: func(s *subject) probe { return probe{body: s.compose(s.harmless()).With("jsonrpc", `"1.0"`)} },
		judge: refusal{code: mcp.InvalidRequest}.judgeLeniently,
	}, {
		ID: "batch", name: "A batch is answered in 2025-03-26, and refused after it", Level: report.Failed, stage: rough,
		sections: sections{{mcp.Modern, "basic#messages"}, {june2025, "basic#messages"}, {withBatches, "basic#batching"}},
		binding:  []need{takesBatches},
		fix:      "In 2025-03-26 answer each request of an array. In later revisions answer the array with error -32600.",
		probe:    func(s *subject) probe { return probe{body: rawjson.Array(s.compose(s.harmless()))} },
		judge:    judgeBatch,
	}, {
		ID: "oversize", name: "An oversized body is refused", Level: report.Warning, sections: jsonRPC, stage: rough,
		needs: []need{func(s *subject) string { return lackUnless(s.Oversize, "only with --oversize") }},
		fix:   "Limit the size of a message, and answer a larger one with HTTP 413 or error -32600.",
		probe: func(s *subject) probe { return probe{body: s.compose(s.harmless()), size: oversize} },
		judge: judgeOversize,
	}, {
		ID: "string-id", name: "A request's id may be a string", Level: report.Failed,
		sections: sections{{mcp.Modern, "basic#requests"}, {withBatches, "basic#requests"}, {first, "basic/messages#requests"}},
		fix:      "Take a string or an integer as the id, and return it unchanged.",
		probe:    func(s *subject) probe { return probe{body: s.compose(s.harmless()).With("id", `"mcpdig-check"`)} },
		judge:    judgeStringID,
	}, {
		ID: "missing-meta", name: "A request that lacks a required _meta field is refused", Level: report.Failed,
		sections: sections{{mcp.Modern, "basic#_meta"}}, needs: []need{since(mcp.Modern)},
		fix: "Answer a request with no clientCapabilities in _meta with error -32602, over HTTP at status 400.",
		probe: func(s *subject) probe {
			return probe{body: s.withMeta(meta(s.Protocol).With(mcp.MetaCapabilities, ""))}
		},
		judge: refusal{mcp.InvalidParams, http.StatusBadRequest}.judge,
	}, {
		ID: "unsupported-revision", name: "An unknown revision is answered with a supported one", Level: report.Failed, stage: rough,
		sections: sections{{mcp.Modern, "basic/versioning#protocol-version-negotiation"}, {first, "basic/lifecycle#version-negotiation"}},
		fix:      "Answer initialize with a revision that you support. From 2026-07-28, answer with error -32022 and data.supported, over HTTP at status 400.",
		probe:    unknownRevision, judge: judgeUnknownRevision,
	}}
}

// takesBatches leaves out HTTP+SSE, whose text is older than batches.
func takesBatches(s *subject) string {
	return lackUnless(s.Protocol == withBatches && s.Transport != client.SSE, "no batches are due")
}

func judgeBatch(s *subject, r reply) finding {
	answered := r.result().Exists()
	switch {
	case answered && s.Protocol <= withBatches:
		return finding{}
	case answered:
		return remark("the server ran a batch, which %s does not have", s.Protocol)
	case takesBatches(s) == "":
		return breach("expected a result for the request in the batch, got %s", r)
	}
	return refusal{code: mcp.InvalidRequest}.judgeLeniently(s, r)
}

func judgeOversize(_ *subject, r reply) finding {
	switch {
	case r.refused():
		return finding{}
	case r.result().Exists():
		return remark("the server read and answered a message of %d MiB", oversize>>20)
	}
	return breach("expected HTTP 413 or error %d, got %s", mcp.InvalidRequest, r)
}

func judgeStringID(_ *subject, r reply) finding {
	switch id := r.message.Get("id"); {
	case r.code() == mcp.MethodNotFound: // the id was read
	case !r.result().Exists():
		return breach("expected a result, got %s", r)
	case !rawjson.Equal(rawjson.Value(id.Raw), rawjson.Value(r.Request.ID)):
		return breach("expected the id %s, got %s", r.Request.ID, cmp.Or(excerpt(id.Raw), "none"))
	}
	return finding{}
}

// withMeta returns a harmless request with another _meta. Servers are lax with
// server/discover, which has to tell clients of any revision where they are.
func (s *subject) withMeta(meta rawjson.Value) rawjson.Value {
	return s.compose(s.listing()).With("params", rawjson.Value("").With("_meta", meta))
}

func unknownRevision(s *subject) probe {
	if !s.modern() {
		params := rawjson.Value(`{"protocolVersion":"` + pastRevision + `","capabilities":{},"clientInfo":{"name":"mcpdig","version":"0"}}`)
		return probe{body: message("1", mcp.Initialize, params), apart: true}
	}
	p := probe{body: s.withMeta(meta(futureRevision))}
	if overHTTP(s) == "" {
		p.header = header(mcp.HeaderRevision, futureRevision)
	}
	return p
}

func judgeUnknownRevision(s *subject, r reply) finding {
	if s.modern() {
		f := refusal{mcp.UnsupportedRevision, http.StatusBadRequest}.judge(s, r)
		if f.status == "" && !r.message.Get("error.data.supported.0").Exists() {
			return breach("the error lists no revision in data.supported")
		}
		return f
	}
	switch agreed := r.result().Get("protocolVersion").Str; {
	case agreed == pastRevision:
		return breach("the server agreed to revision %s, which does not exist", pastRevision)
	case slices.Contains(mcp.Revisions, agreed), r.code() == mcp.InvalidParams: // the specification's own example
		return finding{}
	}
	return doubt("expected a result with a supported revision, got %s", r)
}
