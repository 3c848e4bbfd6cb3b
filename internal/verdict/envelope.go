package verdict

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
)

// noteEnvelope copies what an envelope says into the verdict.
func (j *judge) noteEnvelope(e envelope) {
	v, d := &j.v, e.dialect
	v.Envelope = d.Name
	v.Status = clip(e.first(d.Status, isScalarText).Str, maxCode)
	v.UpstreamStatus = httpStatus(e.first(d.UpstreamStatus, func(r gjson.Result) bool { return httpStatus(r) != 0 }))
	v.UpstreamRequestID = j.noteID("payload", scalarText(e.first(d.RequestID, isScalarText)))
	j.noteUpstreamID(e.object)

	relayedWait := e.child("headers").loosely("retryafter").value
	wait := cmp.Or(scalarText(relayedWait), scalarText(e.first(d.RetryAfter, isScalarText)))
	v.RetryAfter = cmp.Or(parseWait(wait, answeredAt(j.last)), v.RetryAfter)

	if e.first(d.Truncated, present).Type == gjson.True {
		v.Truncated = true
		j.warn(warnTruncated, "the server cut the payload short, so its data is text that stops midway")
	}
	if !e.shape.OK {
		v.Code = e.code()
		v.Message = e.message(v.Code)
		v.Details = rawOf(e.first(d.Details, func(r gjson.Result) bool {
			return present(r) && (r.Type != gjson.String || r.Str != v.Message)
		}))
	}
}

// judgeEnvelope gives the verdict on a payload that fits a dialect.
func (j *judge) judgeEnvelope(e envelope, flagged bool) {
	j.noteEnvelope(e)
	if e.shape.Token != "" && isScalarText(e.get(e.shape.Token)) {
		j.confirmation(e)
		return
	}
	m := e.meaning(j.v.Code, j.v.UpstreamStatus)
	switch {
	case flagged:
		m.Class = ToolError
	case !e.shape.OK:
		m.Class = EnvelopeError
	case j.v.Truncated:
		m.Class, m.Next, m.Hint = OK, Narrow, hintNarrow
	default:
		m.Class, m.Next = OK, None
	}
	j.conclude(m)
	if m.Class == OK {
		return
	}
	if j.v.Message == "" && j.v.UpstreamStatus != 0 {
		j.v.Message = fmt.Sprintf("the API behind the server answered %d", j.v.UpstreamStatus)
	}
	j.v.Hint = cmp.Or(j.envelopeHint(), j.v.Hint)
}

// meaning weighs an envelope's code, its shape and the status that it wraps.
func (e envelope) meaning(code string, upstream int) Meaning {
	m := e.shape.Means
	if e.pinned && e.shape.PinnedRan != "" {
		m.Ran, m.Meaning = e.shape.PinnedRan, "in this dialect, such an error is a refusal"
	}
	if m.Code == "" {
		if own, ok := lookup(e.dialect.Codes, code); ok {
			own.Ran = cmp.Or(own.Ran, m.Ran)
			m = own
		} else if common, ok := lookup(commonCodes, code); ok && common.Ran != "" {
			m = common
		} else if ok {
			m.Next, m.Hint = common.Next, common.Hint
		}
	}
	if upstream >= 400 && !e.shape.OK {
		wrapped := upstreamMeaning(upstream)
		m.Ran, m.Meaning = wrapped.Ran, wrapped.Meaning
		if m.Next == "" {
			m.Next, m.Hint = wrapped.Next, wrapped.Hint
		}
	}
	m.Code, m.Ran, m.Meaning = code, cmp.Or(m.Ran, Yes), cmp.Or(m.Meaning, toolAnswered)
	return m
}
