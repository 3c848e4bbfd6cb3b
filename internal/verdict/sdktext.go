package verdict

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// sdkText names the dialect of the errors that the SDKs write as prose.
const sdkText = "sdk-text"

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Each is anchored at the start: further in, the same words may be a tool's own.
var (
	sdkUnknownTool = lazyRegexp(`^(MCP error -32602: (Tool \S+ (not found|(is )?disabled)\.?$|Unknown tool: )|Unknown tool: )`)
	sdkBadInput    = lazyRegexp(`^(MCP error -32602: Invalid arguments for tool |(MCP error -32602: )?(Input validation error:|validating "arguments":))`)
	sdkNeedsTask   = lazyRegexp(`^MCP error -32601: Tool \S+ requires task augmentation \(taskSupport: 'required'\)$`)
	sdkOther       = lazyRegexp(`^(MCP error -?\d+: |Output validation error:|validating tool output:|Error (executing|calling) tool )`)
)

// judgeSDKText gives the verdict on text that an SDK wrote, if it is such text.
func (j *judge) judgeSDKText(text string, class Class) bool {
	if j.Envelope == NoEnvelope {
		return false
	}
	start := strings.TrimSpace(head(text, maxMessage))
	m := Meaning{Class: class, Ran: No, Next: Fix}
	var hint string
	switch {
	case sdkUnknownTool().MatchString(start):
		m.Meaning, m.Hint = "the server offers no such tool", "`mcpdig tools SERVER` lists the tools."
		hint = j.unknownToolHint()
	case sdkBadInput().MatchString(start):
		m.Meaning, m.Hint = "the arguments failed validation", hintArguments
		hint = j.argumentsHint()
	case sdkNeedsTask().MatchString(start):
		j.v.needsTask = true
		m.Meaning, m.Hint = "the tool runs only as a task", "`mcpdig call` asks for one where the tool's listing says so; an agent does not."
	case sdkOther().MatchString(start):
		m.Ran, m.Meaning = Yes, "the tool was called, and the server's SDK reports its failure"
	default:
		return false
	}
	if strings.HasPrefix(start, "MCP error -32602:") {
		m.Code = invalidParams
	}
	j.conclude(m)
	j.v.Envelope, j.v.Message, j.v.Hint = sdkText, text, cmp.Or(hint, j.v.Hint)
	return true
}

var (
	namesResult    = lazyRegexp(`(?i)invalid (\S+ |task creation )?result\b|tool(s/call|'s)? ?(result|output)\b|output ?(validation|schema)|structured ?content`)
	mentionsResult = lazyRegexp(`(?i)\b(result|output|returned|return value)\b`)
	mentionsInput  = lazyRegexp(`(?i)\b(arguments?|parameters?|input|unknown tool|not found)\b`)
)

// faultsResult reports whether the message of a -32602 blames what the tool
// returned. Some SDKs use that code after the tool has run.
func faultsResult(message string) bool {
	message = head(message, maxMessage)
	return namesResult().MatchString(message) || mentionsResult().MatchString(message) && !mentionsInput().MatchString(message)
}
