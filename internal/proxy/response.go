package proxy

import (
	"bufio"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"mcpdig/internal/exchange"
	"mcpdig/internal/lines"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/sse"
	"mcpdig/internal/wire"
)

// tapped is an HTTP exchange whose response has begun.
type tapped struct {
	*passage
	exchange.Exchange
	// shared is set for a stream that may carry any reply of its channel.
	shared bool
}

// tee returns body, with a copy of it going to the tap.
func (t *tap) tee(ctx context.Context, body io.ReadCloser, x tapped) io.ReadCloser {
	return &teeBody{ReadCloser: body, copied: t.feed(func(r io.Reader) { t.readResponse(ctx, r, x) })}
}

type teeBody struct {
	io.ReadCloser
	copied *feed
	ended  bool
}

func (b *teeBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	_, _ = b.copied.Write(p[:n]) // a feed takes everything
	if err != nil {
		b.end(err) // now, since a client that has its reply may end the proxy at once
	}
	return n, err
}

func (b *teeBody) end(cause error) {
	if !b.ended {
		b.ended = true
		b.copied.close(cause)
	}
}

func (b *teeBody) Close() error {
	b.end(context.Canceled) // if no read has ended it, the client left
	return b.ReadCloser.Close()
}

func (t *tap) readResponse(ctx context.Context, r io.Reader, x tapped) {
	if len(x.trips) == 0 && !x.shared {
		return
	}
	for _, trip := range x.trips {
		x.Timing.Start = trip.Timing.Start
		trip.Response, trip.Timing = x.Response, x.Timing
	}
	r, err := decode(r, x.Response.Header.Get("Content-Encoding"))
	if err == nil {
		body := bufio.NewReader(r)
		// A gateway that refuses a request may send plain JSON under the stream's content type.
		if first, _ := body.Peek(1); wire.IsEventStream(x.Response) && string(first) != "{" {
			t.readEvents(ctx, body, x)
			return
		}
		x.Response.Body, err = t.readBody(body)
	}
	t.conclude(x.passage, x.Response, t.readFailure(ctx, err))
}

func (t *tap) readBody(r io.Reader) (string, error) {
	var body strings.Builder
	n, err := io.Copy(&body, io.LimitReader(r, t.config.Server.MaxSize+1))
	if n > t.config.Server.MaxSize {
		return "", lines.ErrTooLong
	}
	return body.String(), err
}

func (t *tap) readEvents(ctx context.Context, r io.Reader, x tapped) {
	events, oldSSE := sse.NewReader(r, t.config.Server.MaxSize), false
	event, err := events.Next()
	for ; err == nil; event, err = events.Next() {
		switch {
		case event.Unterminated && !rawjson.Valid(event.Data):
		case event.Type == "endpoint" && x.shared:
			x.channel, oldSSE = wire.Within(x.Request.URL, event.Data)
		case x.shared:
			t.fromServer(x.channel, event.Data)
		default:
			t.inReply(x.passage, event.Data)
		}
	}
	switch failure := t.readFailure(ctx, err); {
	case oldSSE:
		t.endAll(t.on(x.channel), failure)
	case errors.Is(err, io.EOF) && x.Response.Status >= http.StatusMultipleChoices:
		t.endAll(x.trips, nil) // the status tells
	case failure.Code == exchange.ConnectionLost && events.LastID != "" && x.Request.Header.Get(mcp.HeaderSession) != "":
		// The client may resume the stream, and get the reply there.
	default:
		t.endAll(x.trips, failure)
	}
}

func (t *tap) readFailure(ctx context.Context, err error) *exchange.Failure {
	if failure, ok := errors.AsType[*exchange.Failure](err); ok || err == nil {
		return failure
	}
	if errors.Is(err, lines.ErrTooLong) {
		return t.tooLarge()
	}
	return t.failure(ctx, err, true)
}

func decode(r io.Reader, encoding string) (io.Reader, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return r, nil
	case "gzip":
		return gzip.NewReader(r)
	case "deflate":
		return zlib.NewReader(r)
	}
	return nil, &exchange.Failure{Code: exchange.NoAnswer, Message: fmt.Sprintf("the reply was passed on, but its encoding %q cannot be read", encoding)}
}
