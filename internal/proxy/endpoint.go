package proxy

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"mcpdig/internal/wire"
)

// watchEndpoint learns where a server of HTTP+SSE wants its messages. An address
// that names the server's host would lead past the proxy, and is made relative.
func (f *forwarder) watchEndpoint(response *http.Response, asked, server *url.URL) {
	if response.Header.Get("Content-Encoding") != "" {
		return
	}
	stream := &endpointStream{body: response.Body, lines: bufio.NewReader(response.Body), forget: func() {}}
	stream.adopt = func(named string) string {
		address, within := wire.Within(server.String(), named)
		local, err := asked.Parse(named)
		if !within || err != nil {
			return named
		}
		to, _ := url.Parse(address) // Within has parsed it
		f.endpoints.Store(local.RequestURI(), to)
		stream.forget = func() { f.endpoints.Delete(local.RequestURI()) }
		if local.Host != "" {
			return local.RequestURI()
		}
		return named
	}
	response.Body = stream
	response.Header.Del("Content-Length")
}

// An endpointStream passes a stream on line by line up to its first data, and then as it comes.
type endpointStream struct {
	body   io.Closer
	lines  *bufio.Reader
	adopt  func(named string) string
	forget func()

	line             strings.Reader
	announced, begun bool
	err              error
}

func (s *endpointStream) Read(p []byte) (int, error) {
	if s.line.Len() == 0 && !s.begun {
		s.line.Reset(s.nextLine())
	}
	switch {
	case s.line.Len() > 0:
		return s.line.Read(p)
	case s.err != nil:
		return 0, s.err
	}
	return s.lines.Read(p)
}

func (s *endpointStream) nextLine() string {
	slice, err := s.lines.ReadSlice('\n')
	line := string(slice)
	if s.begun = err != nil; s.begun {
		if !errors.Is(err, bufio.ErrBufferFull) {
			s.err = err
		}
		return line
	}
	field, value, _ := strings.Cut(line, ":")
	switch value = strings.TrimSpace(value); field {
	case "event":
		s.announced = value == "endpoint"
	case "data":
		if s.begun = true; s.announced {
			return field + strings.Replace(line[len(field):], value, s.adopt(value), 1)
		}
	}
	return line
}

func (s *endpointStream) Close() error {
	s.forget()
	return s.body.Close()
}
