package cli

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"mcpdig/internal/ask"
	"mcpdig/internal/client"
	"mcpdig/internal/expect"
)

// options holds the flags that commands share.
type options struct {
	json, agent bool
	get         string
	envelope    string
	checks      checks

	verbose      bool
	logLevel     string
	dryRun, curl bool
	saveDir      string
	detach       bool

	headers             []string
	tokenEnv            string
	protocol, transport string
	capabilities        []string
	tls                 tlsOptions

	timeout, maxTime duration
	maxSize          size
	retries          uint

	configFile string
	noHistory  bool
	noCache    bool

	signIn signInOptions
	policy ask.Policy
	base   string
}

// flagSets holds each shared flag once, for all the commands that take it.
type flagSets struct {
	// data is for whatever prints a result; expect adds to it for a verdict, and verdict for one made now.
	data, expect, verdict *pflag.FlagSet
	// link is for whatever reaches a server or its sign-in, and server adds to it for MCP requests.
	link, server *pflag.FlagSet
	// work is for requests that run the server's own code, and items for those with arguments.
	work, items *pflag.FlagSet
	// files is for whatever reads the config or keeps history; link includes it.
	files *pflag.FlagSet
}

// The headings of a command's help, in order.
const (
	ownFlags      = "Flags"
	outputFlags   = "Output"
	questionFlags = "The server's questions"
	requestFlags  = "Request"
	limitFlags    = "Limits"
	signInFlags   = "Sign-in"
	fileFlags     = "Files"
)

var flagHeadings = []string{ownFlags, outputFlags, questionFlags, requestFlags, limitFlags, signInFlags, fileFlags}

const headingKey = "heading"

func headingOf(flag *pflag.Flag) string {
	if heading := flag.Annotations[headingKey]; heading != nil {
		return heading[0]
	}
	return ownFlags
}

// under files the flags of set that have no heading yet.
func under(heading string, set *pflag.FlagSet) {
	annotations := []string{heading}
	set.VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations == nil {
			flag.Annotations = map[string][]string{headingKey: annotations}
		}
	})
}

func newFlagSet() *pflag.FlagSet {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SortFlags = false
	return set
}

func (o *options) flagSets() flagSets {
	f := flagSets{data: o.dataFlags(), files: o.fileFlags(), work: o.workFlags(), items: o.itemFlags()}
	f.expect = o.expectFlags(f.data)
	f.verdict, f.link = o.verdictFlags(f.expect), o.linkFlags(f.files)
	f.server = o.serverFlags(f.link)
	return f
}

func (o *options) fileFlags() *pflag.FlagSet {
	f := newFlagSet()
	f.StringVar(&o.configFile, "config", "", "read named servers from this `FILE`, and trust it")
	f.BoolVar(&o.noHistory, "no-history", false, "record nothing")
	under(fileFlags, f)
	return f
}

func (o *options) dataFlags() *pflag.FlagSet {
	f := newFlagSet()
	f.BoolVar(&o.json, "json", false, "print the result as JSON")
	f.StringVar(&o.get, "get", "", "print one value of that JSON, by its gjson `PATH`")
	under(outputFlags, f)
	return f
}

func (o *options) expectFlags(data *pflag.FlagSet) *pflag.FlagSet {
	f := newFlagSet()
	f.AddFlagSet(data)
	o.checks.fits = expect.Check.FitsVerdict
	f.Var(&o.checks, "expect", "exit 0 only if this holds of the verdict, as in 'data.items.# >= 2'")
	under(outputFlags, f)
	return f
}

func (o *options) verdictFlags(checks *pflag.FlagSet) *pflag.FlagSet {
	f := newFlagSet()
	f.AddFlagSet(checks)
	f.BoolVar(&o.agent, "agent", false, "show what a model would get, under an agent's limits")
	f.StringVar(&o.envelope, "envelope", "", "pin the `DIALECT` of failure envelopes, or turn them off with none")
	under(outputFlags, f)
	return f
}

func (o *options) linkFlags(files *pflag.FlagSet) *pflag.FlagSet {
	f := newFlagSet()
	f.BoolVarP(&o.verbose, "verbose", "v", false, "trace each message, header and sign-in step on stderr")
	under(outputFlags, f)

	f.BoolVar(&o.policy.NoInput, "no-input", false, "never prompt")
	under(questionFlags, f)

	f.StringVar(&o.tls.caFile, "cacert", "", "trust the certificate authorities in this PEM `FILE` too")
	f.StringVar(&o.tls.certFile, "cert", "", "present the client certificate in this PEM `FILE`")
	f.StringVar(&o.tls.keyFile, "key", "", "the certificate's key, if that is in a `FILE` of its own")
	f.BoolVar(&o.tls.insecure, "insecure", false, "do not verify the server's certificate")
	under(requestFlags, f)

	f.AddFlagSet(files)

	o.timeout = duration(time.Minute)
	f.Var(&o.timeout, "timeout", "give up after this much silence; progress resets it")
	under(limitFlags, f)

	o.signIn.addFlags(f)
	under(signInFlags, f)
	return f
}

func (o *options) serverFlags(link *pflag.FlagSet) *pflag.FlagSet {
	f := newFlagSet()
	f.StringArrayVarP(&o.headers, "header", "H", nil, "send a `HEADER`, 'Name: value'; 'Name:' leaves one out")
	f.StringVar(&o.tokenEnv, "token-env", "", "send the bearer token that the variable `VAR` holds")
	f.StringVar(&o.protocol, "protocol", "", "speak this `REVISION` instead of detecting one")
	f.StringVar(&o.transport, "transport", "", "use this `TRANSPORT` instead of detecting one: http, sse or stdio")
	f.StringSliceVar(&o.capabilities, "capabilities", client.DefaultCapabilities,
		"declare this `LIST`: elicitation, elicitation.form, elicitation.url, sampling, roots, tasks; or none")
	under(requestFlags, f)
	f.AddFlagSet(link)

	f.StringVar(&o.logLevel, "log-level", "", "ask the server for its log messages from `LEVEL` up (-v: debug)")
	f.BoolVar(&o.dryRun, "dry-run", false, "print the request instead of sending it")
	f.BoolVar(&o.curl, "curl", false, "print the request as a curl command instead of sending it")
	under(outputFlags, f)

	o.maxTime, o.maxSize = duration(time.Hour), 64<<20
	f.Var(&o.maxTime, "max-time", "give up on one request after this long")
	f.Var(&o.maxSize, "max-size", "refuse a larger reply")
	f.UintVar(&o.retries, "retry", 0, "try up to `N` more times when told to wait, if nothing ran")
	under(limitFlags, f)

	f.BoolVar(&o.noCache, "no-cache", false, "probe and list afresh, and remember nothing of the server")
	under(fileFlags, f)
	return f
}

func (o *options) workFlags() *pflag.FlagSet {
	f := newFlagSet()
	f.StringVar(&o.saveDir, "save", "", "write images, audio and blobs to files in `DIR`")
	f.BoolVar(&o.detach, "detach", false, "if the call becomes a task, print its id instead of waiting")
	under(outputFlags, f)

	f.BoolVarP(&o.policy.Yes, "yes", "y", false, "accept, with the defaults; never the same question twice")
	f.BoolVar(&o.policy.Decline, "decline", false, "decline")
	f.StringArrayVar(&o.policy.Answers, "answer", nil, "accept, with this `FIELD=VALUE`")
	under(questionFlags, f)
	return f
}

func (o *options) itemFlags() *pflag.FlagSet {
	f := newFlagSet()
	f.StringVar(&o.base, "args", "", "all the arguments as `JSON` or @FILE; items override them")
	return f
}

// A duration is a positive time. A bare number counts seconds, as it does for curl.
type duration time.Duration

func (d *duration) Type() string   { return "DURATION" }
func (d *duration) String() string { return time.Duration(*d).String() }

func (d *duration) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed <= 0 {
		return errors.New("want a time above zero, such as 500ms, 30s or 2h")
	}
	*d = duration(parsed)
	return nil
}

// A size is a positive number of bytes.
type size int64

func (s *size) Type() string   { return "SIZE" }
func (s *size) String() string { return humanize.IBytes(uint64(*s)) }

func (s *size) Set(text string) error {
	parsed, err := humanize.ParseBytes(text)
	if err != nil || parsed == 0 || parsed > math.MaxInt64/2 {
		return errors.New("want a size above zero, such as 500kB or 64MiB")
	}
	*s = size(parsed)
	return nil
}
