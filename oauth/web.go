package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/secret"
	"mcpdig/internal/wire"
)

const (
	maxReply     = 1 << 20
	maxRedirects = 5
	// defaultTimeout applies when Config names none.
	defaultTimeout = time.Minute
)

var errInsecure = errors.New("a URL that is neither")

// web makes the HTTP requests of a sign-in, and reports its steps.
type web struct {
	guard   *guard
	timeout time.Duration
	secrets *secret.Set
	trace   func(Step)
}

// A request is one step. Only a GET follows redirects.
type request struct {
	step, method, url string
	// side is to blame for a URL or a reply that will not do.
	side   Side
	header http.Header
	body   string
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) ok() bool { return r.status/100 == 2 }

// send returns an *Error if no whole reply came, or ctx's error if it has ended.
func (w *web) send(ctx context.Context, r request) (reply, error) {
	got, err := w.roundTrip(ctx, r)
	switch {
	case ctx.Err() != nil && err != nil:
		return got, ctx.Err()
	case errors.Is(err, errInsecure), errors.Is(err, errPrivateAddress):
		return got, w.forbid(r, err)
	case err != nil:
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("none within %s", w.timeout)
		}
		return got, w.fail(r, Error{Expected: "a reply", Got: wire.NetworkMessage(err), Side: SideNetwork,
			Hint: "Check that the address can be reached from here. The proxy variables, --cacert and --timeout apply to this step too."})
	case len(got.body) > maxReply:
		return got, w.fail(r, Error{Expected: "a reply of at most 1 MiB", Got: "a larger one"})
	}
	return got, nil
}

func (w *web) roundTrip(ctx context.Context, r request) (reply, error) {
	if !secure(r.url) {
		return reply{}, errInsecure
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, r.method, r.url, strings.NewReader(r.body))
	if err != nil {
		return reply{}, err
	}
	if r.method == http.MethodPost {
		req.GetBody = nil // or net/http could spend a code or a refresh token twice
	}
	if r.header != nil {
		req.Header = r.header
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", clientName)
	client := http.Client{Transport: w.guard, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		switch {
		case r.method != http.MethodGet || len(via) > maxRedirects:
			return http.ErrUseLastResponse
		case !secure(next.URL.String()):
			return errInsecure
		}
		return nil
	}}
	response, err := client.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	return reply{response.StatusCode, response.Header, string(body)}, err
}

// vet applies the checks of send to a URL that is meant for the browser.
func (w *web) vet(ctx context.Context, r request) error {
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	u, err := url.Parse(r.url)
	switch {
	case err != nil || !secure(r.url):
		return w.forbid(r, errInsecure)
	case !w.guard.allows(ctx, u):
		return w.forbid(r, errPrivateAddress)
	}
	return nil
}

func (w *web) forbid(r request, cause error) error {
	e := Error{Expected: secureURL, Got: fmt.Sprintf("%q", secret.URL(r.url))}
	if errors.Is(cause, errPrivateAddress) {
		e = Error{Expected: "a public address", Got: errPrivateAddress.Error(), Hint: "A public server may not send mcpdig into your own network."}
	}
	if redirected, ok := errors.AsType[*url.Error](cause); ok && errors.Is(cause, errInsecure) {
		e.Got = "a redirect to " + secret.URL(redirected.URL)
	}
	return w.fail(r, e)
}

// decode reads a successful reply into document. Any other is the step's failure.
func (w *web) decode(r request, got reply, expected string, document any) error {
	if r.method == http.MethodPost {
		w.secrets.AddJSON(got.body) // also those that go unused, such as an ID token
	}
	if !got.ok() || replyCode(got) != "" {
		return w.refusal(r, got, expected)
	}
	if err := json.Unmarshal([]byte(got.body), document); err != nil {
		// The body is not quoted: it may hold a token.
		problem := fmt.Sprintf("a body that is no JSON object (Content-Type %q)", got.header.Get("Content-Type"))
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			problem = fmt.Sprintf("the wrong type of value in %q", wrong.Field)
		}
		return w.fail(r, Error{Expected: expected, Got: problem, status: got.status})
	}
	return nil
}

func (w *web) refusal(r request, got reply, expected string) error {
	e := Error{Expected: expected, Got: describe(got), Code: replyCode(got), status: got.status}
	if e.Code != "" && r.method != http.MethodGet && got.status < http.StatusInternalServerError {
		e.Side, e.Hint = blame(e.Code)
	}
	return w.fail(r, e)
}

func replyCode(got reply) string { return gjson.Get(got.body, "error").Str }

func describe(got reply) string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", got.status, http.StatusText(got.status)))
	if location := got.header.Get("Location"); got.status/100 == 3 && location != "" {
		return text + " to " + secret.URL(location) + ", which is not followed"
	}
	if code := replyCode(got); code != "" {
		return text + ", " + explained(code, gjson.Get(got.body, "error_description").Str)
	}
	return text
}

func explained(code, description string) string {
	if description == "" {
		return code
	}
	return code + ": " + description
}

// pass reports a step that went as it may.
func (w *web) pass(r request, outcome string) { w.report(r, outcome, false) }

// fail reports a step that broke, and completes its error.
func (w *web) fail(r request, e Error) error {
	e.Step, e.URL, e.Side = r.step, w.quote(secret.URL(r.url)), cmp.Or(e.Side, r.side)
	e.Expected, e.Got, e.Code = w.quote(e.Expected), w.quote(e.Got), w.quote(e.Code)
	w.report(r, e.Got, true)
	return &e
}

func (w *web) report(r request, outcome string, failed bool) {
	if w.trace != nil {
		w.trace(Step{Name: r.step, Method: r.method, URL: w.quote(secret.URL(r.url)), Outcome: w.quote(outcome), Failed: failed})
	}
}

// quote hides credentials before it clips, which could cut one in two.
func (w *web) quote(text string) string {
	return clip(w.secrets.Address(text))
}
