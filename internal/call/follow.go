package call

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"mcpdig/internal/ask"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
	"mcpdig/internal/wire"
)

// The time between two polls, in milliseconds.
const (
	minPoll     = 50
	defaultPoll = 1000
	maxPoll     = 60_000
)

// A follower takes a job from its task's creation to the outcome. It sends only
// requests that do no harm when they come twice, so it may retry any of them.
type follower struct {
	*job
	id    string
	wait  bool
	vigil client.Vigil
	// kept holds the call, and each question with its answer. Of the other polls, only the latest stays.
	kept, latest []exchange.Exchange
	// updates, and state which is judged with them, are as they came.
	updates   []exchange.Exchange
	state     verdict.Verdict
	rechecked bool
}

// follow polls until the task has an outcome, or only once unless wait is set.
func (j *job) follow(ctx context.Context, id string, wait bool) {
	f := &follower{job: j, id: id, wait: wait, kept: j.exchanges, state: j.verdict}
	ctx, f.vigil = j.client.Vigil(ctx, j.request.Ask)
	defer f.vigil.End()
	for more := !f.state.Pending() || f.rest(ctx); more; {
		more = f.poll(ctx) && f.advance(ctx) && f.rest(ctx)
	}
	if j.verdict.Pending() || j.verdict.Class == verdict.TransportError {
		j.tasksLeft.Store(true)
	}
}

// poll reports whether the outcome is still to come.
func (f *follower) poll(ctx context.Context) bool {
	f.send(ctx, client.Request{Method: mcp.GetTask, Params: taskParams(f.id)})
	return f.state.Pending()
}

// advance does what the task's state calls for, and reports whether to poll again.
func (f *follower) advance(ctx context.Context) bool {
	switch {
	case mcp.TaskEnded(f.state.Task.Status): // on 2025, where a poll holds no outcome
		f.send(ctx, f.resultRequest())
		return false
	case !f.wait || f.state.Class != verdict.InputRequired:
		return f.wait
	case mcp.IsModern(f.last.Protocol):
		return f.update(ctx)
	}
	return f.awaitResult(ctx)
}

func (f *follower) rest(ctx context.Context) bool {
	task := f.state.Task
	if task.Status != mcp.TaskWorking && len(f.latest)+len(f.updates) == 0 {
		return true // the task was born with something to say
	}
	if watch := f.config.Tasks.Watch; watch != nil {
		watch(*f.verdict.Task)
	}
	interval := min(max(cmp.Or(task.PollMS, defaultPoll), minPoll), maxPoll)
	return f.sleep(ctx, time.Duration(interval)*time.Millisecond)
}

// update answers the questions of a task of the extension.
func (f *follower) update(ctx context.Context) bool {
	if f.dialogue == nil {
		return false
	}
	if len(f.updates) >= maxRounds {
		f.unanswered = &ask.UnansweredError{Reason: fmt.Sprintf("the task was still asking after %d rounds", maxRounds)}
		return false
	}
	asked := f.state
	resume := f.vigil.Pause()
	answers, err := f.dialogue.Answer(ctx, asked.Questions)
	resume()
	var responses rawjson.Value
	if err == nil {
		responses, err = f.responses(asked.Questions, answers)
	}
	if f.unanswered = err; err != nil {
		return false
	}
	f.send(ctx, client.Request{Method: mcp.UpdateTask, Params: taskParams(f.id).With("inputResponses", responses), Leaving: f.request.Leaving})
	if f.state.Class != verdict.OK {
		return false
	}
	f.kept, f.latest, f.updates, f.state = f.exchanges, nil, append(f.updates, *f.last), asked
	return true
}

// awaitResult is how a 2025 task gets to ask. The reply comes only at the task's
// end, so a request that fails before that says nothing, and polling goes on.
func (f *follower) awaitResult(ctx context.Context) bool {
	asked := f.state
	f.try(ctx, f.resultRequest())
	again := ctx.Err() == nil && (f.passing() || f.state.Class == verdict.ProtocolError && once(&f.rechecked))
	if again {
		f.state = asked
	}
	return again
}

func (f *follower) resultRequest() client.Request {
	request := client.Request{Method: mcp.TaskResult, Params: taskParams(f.id)}
	if answer := f.request.Ask; answer != nil {
		request.Ask = func(ctx context.Context, method string, params rawjson.Value) (rawjson.Value, error) {
			defer f.vigil.Pause()()
			return answer(ctx, method, params)
		}
	}
	return request
}

// send tries a request until it is answered, or the server has been out for as
// long as it may be silent.
func (f *follower) send(ctx context.Context, request client.Request) {
	limit := time.Now().Add(f.config.Client.Timeout)
	for failures := 0; ; failures++ {
		if f.try(ctx, request); ctx.Err() != nil || !f.passing() {
			return
		}
		if failures == 0 && sessionGone(f.last) {
			continue
		}
		delay := firstBackoff << min(failures, 4)
		if after := f.state.RetryAfter; after != nil {
			delay = max(delay, time.Duration(min(*after, time.Until(limit).Seconds()+1)*float64(time.Second)))
		}
		if !f.wait || sessionGone(f.last) || time.Until(limit) < delay {
			return
		}
		f.config.Notice(fmt.Sprintf("%s while waiting for the task; asking again in %s", f.verdict.Code, delay))
		if !f.sleep(ctx, delay) {
			return
		}
	}
}

// try sends a request, and again after a sign-in or a redirect.
func (f *follower) try(ctx context.Context, request client.Request) {
	f.mended.redirects = 0
	for again := true; again; {
		ex := f.client.Do(ctx, request)
		if ex.Failure != nil && ctx.Err() != nil {
			ex.Failure = f.stopped(ctx)
		}
		f.note(ex)
		switch ex.Response.Status {
		case http.StatusUnauthorized, http.StatusForbidden:
			again = ctx.Err() == nil && f.signIn(ctx)
		case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
			again = f.followRedirect()
		default:
			again = false
		}
	}
}

func (f *follower) note(ex *exchange.Exchange) {
	ex.Unanswered = append(ex.Unanswered, f.vigil.Unanswered()...)
	f.state = verdict.Judge(append(slices.Clip(f.updates), *ex), f.config.Verdict)
	news := ex.Request.Method == mcp.GetTask && f.state.Task.Status != ""
	if f.exchanges = slices.Clone(f.kept); !news {
		f.exchanges = append(f.exchanges, f.latest...)
	}
	if f.add(ex); news {
		f.latest = f.exchanges[len(f.kept):]
	}
}

// passing reports whether the last request failed in a way that time may mend.
func (f *follower) passing() bool {
	if f.state.Class == verdict.InputRequired {
		return false
	}
	if failure := f.last.Failure; failure != nil {
		return slices.Contains([]string{exchange.DNS, exchange.ConnectionRefused, exchange.ConnectionFailed, exchange.ConnectionLost, exchange.Timeout}, failure.Code)
	}
	status := f.last.Response.Status
	return sessionGone(f.last) || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && f.state.Class == verdict.TransportError
}

// sessionGone reports a refusal after which the client opens a new session.
func sessionGone(ex *exchange.Exchange) bool {
	return ex.Response.Status == http.StatusNotFound && ex.Request.Header.Get(mcp.HeaderSession) != ""
}

// sleep reports false if the wait was ended meanwhile, which is then the verdict.
func (f *follower) sleep(ctx context.Context, d time.Duration) bool {
	if wire.Sleep(ctx, d) {
		return true
	}
	last := f.last
	f.note(&exchange.Exchange{
		Protocol: last.Protocol, Request: exchange.Request{Method: mcp.GetTask, Name: f.id, URL: last.Request.URL},
		Failure: f.stopped(ctx), Timing: exchange.Timing{Start: time.Now()},
	})
	f.last = last // the record names the credential of a request that was sent
	return false
}

func (f *follower) stopped(ctx context.Context) *exchange.Failure {
	failure := *wire.Stopped(ctx)
	if failure.Code == exchange.Timeout {
		failure.Message = fmt.Sprintf("the task did not end within %s", f.config.Client.MaxTime)
	}
	return &failure
}
