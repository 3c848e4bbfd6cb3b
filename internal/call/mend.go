package call

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
	"mcpdig/internal/wire"
)

const (
	maxRedirects = 5
	firstBackoff = 500 * time.Millisecond
	// maxWait is the longest that a retry waits. A server that asks for more is reported.
	maxWait = 2 * time.Minute
)

// mended counts what a job has tried, so that no remedy is tried without end.
type mended struct {
	redirects, retries      int
	revision, headers, task bool
}

// mend removes what stopped the last attempt, and reports whether to try again.
// It never does unless that attempt is known not to have run.
func (j *job) mend(ctx context.Context) bool {
	if j.verdict.Class == verdict.OK || j.verdict.Class == verdict.InputRequired || ctx.Err() != nil {
		return false
	}
	last := j.judgeLast()
	if last.Ran != verdict.No {
		return false
	}
	switch {
	case last.HTTPStatus == http.StatusUnauthorized, last.HTTPStatus == http.StatusForbidden:
		return j.signIn(ctx)
	case j.options.Agent:
		return false
	case last.HTTPStatus == http.StatusTemporaryRedirect, last.HTTPStatus == http.StatusPermanentRedirect:
		return j.followRedirect()
	case last.Next == verdict.Wait, last.Code == exchange.ConnectionRefused:
		return j.wait(ctx, last)
	case j.augments && last.MayNeedTask():
		return once(&j.mended.task) && j.mendTask(ctx)
	case last.RPCCode == nil || last.Class != verdict.ProtocolError || j.request.Raw != nil:
		return false
	case *last.RPCCode == mcp.UnsupportedRevision:
		return once(&j.mended.revision) && j.client.Renegotiate(client.Offered(j.last))
	case *last.RPCCode == mcp.HeaderMismatch && !j.last.Setup:
		return once(&j.mended.headers) && j.refreshMirrors(ctx)
	}
	return false
}

// mendRevision finds out whether a remembered revision has become wrong, and
// reports whether to try again in the right one.
func (j *job) mendRevision(ctx context.Context) bool {
	if j.config.Cache == nil || j.verdict.Typed() || ctx.Err() != nil {
		return false
	}
	present := j.client.Recheck(ctx, j.last)
	if present == "" {
		return false
	}
	last := j.judgeLast()
	if refused := last.Class == verdict.ProtocolError || last.Class == verdict.TransportError; refused && last.Ran == verdict.No {
		return once(&j.mended.revision)
	}
	j.outdated = &exchange.Warning{
		Code:    "revision_changed",
		Message: fmt.Sprintf("the request went out in %s, as last time, but the server now speaks %s; the next one will too", j.last.Protocol, present),
	}
	return false
}

func once(tried *bool) bool {
	first := !*tried
	*tried = true
	return first
}

func (j *job) signIn(ctx context.Context) bool {
	if j.config.Authorizer == nil {
		return false
	}
	again, failure := j.config.Authorizer.Answer(ctx, *j.last)
	if again { // another credential may see other things
		if j.ForgetTools(); j.config.Cache != nil {
			j.config.Cache.ForgetListings()
		}
	}
	if failure != nil {
		// The refusal lends its status and its request id.
		j.add(&exchange.Exchange{Setup: true, Protocol: j.last.Protocol, Response: j.last.Response, Failure: failure})
	}
	return again
}

func (j *job) followRedirect() bool {
	location := j.last.Response.Header.Get("Location")
	if j.mended.redirects++; j.mended.redirects > maxRedirects || !j.client.Redirect(j.last.Request.URL, location) {
		return false
	}
	shown, _ := j.config.Secrets.Hide(secret.URL(location))
	j.moved.Store(&exchange.Warning{
		Code:    "redirected",
		Message: fmt.Sprintf("the server moved the request to %.200s; use that address, since some clients follow no redirect", shown),
	})
	return true
}

func (j *job) wait(ctx context.Context, refusal verdict.Verdict) bool {
	if j.mended.retries >= j.config.Retries {
		return false
	}
	delay := firstBackoff << min(j.mended.retries, 6)
	if refusal.RetryAfter != nil {
		if *refusal.RetryAfter > maxWait.Seconds() {
			return false
		}
		delay = time.Duration(*refusal.RetryAfter * float64(time.Second))
	}
	j.mended.retries++
	j.config.Notice(fmt.Sprintf("%s, and nothing ran; retry %d of %d in %s", refusal.Code, j.mended.retries, j.config.Retries, delay))
	return wire.Sleep(ctx, delay)
}
