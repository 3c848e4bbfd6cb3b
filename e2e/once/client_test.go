package once

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mcpdig/internal/ask"
	"mcpdig/internal/cache"
	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/items"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
	"mcpdig/internal/wire"
	"mcpdig/oauth"
	"mcpdig/oauth/vault"
)

// A command is one `mcpdig call`, in a world.
type command struct {
	*world
	home    string
	timeout time.Duration
	policy  ask.Policy
	// transport, if set, stands between the client and its own transport.
	transport func(http.RoundTripper) http.RoundTripper
}

func (c command) run() (verdict.Verdict, error) {
	if c.Binary {
		return c.spawn()
	}
	return c.inProcess()
}

func (c command) args() []string {
	server := c.url + "/mcp"
	if c.Server.Transport == stdio {
		server = "stdio:relay " + c.address()
	}
	args := []string{"call", server, "pay", "account=7", "--json", "--timeout", c.timeout.String(), "--retry", strconv.Itoa(c.Retries)}
	add := func(when bool, flags ...string) {
		if when {
			args = append(args, flags...)
		}
	}
	add(c.policy.Yes, "--yes")
	add(c.policy.Decline, "--decline")
	add(c.Network.TLS, "--insecure")
	add(c.IdempotencyKey, "-H", "Idempotency-Key: 1")
	add(c.SignIn, "--grant", oauth.GrantClientCredentials, "--client-id", "payer", "--client-secret-env", "CLIENT_SECRET")
	return args
}

func (c command) spawn() (v verdict.Verdict, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), hung)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "mcpdig", c.args()...)
	cmd.Stdout, cmd.Stderr, cmd.Dir = &stdout, &stderr, c.home
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal to ask on
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "MCPDIG_HOME=" + c.home, "CLIENT_SECRET=client-secret",
		"GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}
	c.locked(func() {
		err = cmd.Start()
		c.interrupt = func() {
			if !c.hits[hitSignal] { // a second one would have mcpdig give up on its output
				c.hits[hitSignal] = cmd.Process.Signal(os.Interrupt) == nil
			}
		}
	})
	if err != nil {
		return v, err
	}
	exit := cmd.Wait()
	var printed struct {
		Class verdict.Class
		Code  string
		Ran   verdict.Ran
		Next  verdict.Next
	}
	if err := json.Unmarshal(stdout.Bytes(), &printed); err != nil {
		return v, fmt.Errorf("no verdict (%w, %w): %s", exit, err, &stderr)
	}
	return verdict.Verdict{Class: printed.Class, Code: printed.Code, Ran: printed.Ran, Next: printed.Next}, nil
}

func (c command) inProcess() (verdict.Verdict, error) {
	ctx, cancel := context.WithTimeout(context.Background(), hung)
	defer cancel()
	c.locked(func() { c.interrupt = cancel })
	transport := wire.NewRoundTripper(&tls.Config{InsecureSkipVerify: true})
	defer transport.CloseIdleConnections()
	if c.Network.Proxy {
		proxy := c.url // for plain HTTP the gateway is the proxy
		if c.Network.TLS {
			tunnel := httptest.NewServer(http.HandlerFunc(c.tunnel))
			defer tunnel.Close()
			proxy = tunnel.URL
		}
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }
	}
	session := call.Open(c.config(transport))
	defer session.Close()
	arguments, err := items.Parse([]string{"account=7"}, "", nil)
	if err != nil {
		return verdict.Verdict{}, err
	}
	outcome, err := session.Tool(ctx, "pay", arguments)
	if ctx.Err() == context.DeadlineExceeded {
		err = fmt.Errorf("the call was still going after %s", hung)
	}
	return outcome.Verdict, err
}

func (c command) config(transport *http.Transport) call.Config {
	config := call.Config{
		Client: client.Config{URL: c.url + "/mcp", RoundTripper: transport, Capabilities: client.DefaultCapabilities,
			Timeout: c.timeout, MaxTime: time.Hour, MaxSize: 1 << 20},
		Retries:  c.Retries,
		Prompter: &ask.Prompter{Policy: c.policy, Console: func() ask.Console { return nil }, Notice: func(string) {}},
		Cache:    cache.Open(c.home, c.url),
		Secrets:  new(secret.Set),
		Notice: func(text string) {
			if strings.HasPrefix(text, exchange.ConnectionRefused) {
				c.hit(hitRefused)
			}
			c.listen()
		},
	}
	if c.Server.Transport == stdio {
		config.Client.URL, config.Client.Command = "", wire.Command{Words: []string{"relay", c.address()}, Env: []string{"GORACE=atexit_sleep_ms=0"}}
	}
	if c.IdempotencyKey {
		config.Client.Header = http.Header{"Idempotency-Key": {"1"}}
	}
	if c.transport != nil {
		config.Client.RoundTripper = c.transport(transport)
	}
	if c.SignIn {
		z := authorizer{oauth.New(oauth.Config{
			Server: config.Client.URL, Transport: transport, Vault: vault.Open(c.home, false), Secrets: config.Secrets, Timeout: c.timeout,
			Settings: oauth.Settings{Grant: oauth.GrantClientCredentials, ClientID: "payer", ClientSecret: secret.New("client-secret")},
		})}
		config.Authorizer, config.Client.Credentials = z, z
	}
	return config
}

// An authorizer fits oauth to call, as the command line does.
type authorizer struct{ *oauth.Authorizer }

func (z authorizer) Answer(ctx context.Context, refused exchange.Exchange) (bool, *exchange.Failure) {
	again, err := z.Authorizer.Answer(ctx, refused)
	return again, loginFailure(err)
}

func (z authorizer) Sign(ctx context.Context, method string, request exchange.Request) *exchange.Failure {
	return loginFailure(z.Authorize(ctx, method, request.URL, request.Header))
}

func loginFailure(err error) *exchange.Failure {
	if err == nil {
		return nil
	}
	return &exchange.Failure{Code: exchange.LoginFailed, Message: err.Error(), SignIn: &exchange.SignInFault{}}
}
