package cli

import (
	"errors"
	"fmt"
	"syscall"

	"mcpdig/internal/expect"
	"mcpdig/internal/report"
	"mcpdig/internal/verdict"
)

// An exit ends a command that has already said all there is to say.
type exit int

const (
	exitOK exit = iota
	exitUnmet
	exitUsage
	exitToolError
	exitEnvelopeError
	exitProtocolError
	exitTransportError
	exitInputRequired
)

func (e exit) Error() string { return fmt.Sprintf("exit %d", int(e)) }

// exitFor returns nil for an ok verdict.
func exitFor(class verdict.Class) error {
	switch class {
	case verdict.OK:
		return nil
	case verdict.ToolError:
		return exitToolError
	case verdict.EnvelopeError:
		return exitEnvelopeError
	case verdict.ProtocolError:
		return exitProtocolError
	case verdict.InputRequired:
		return exitInputRequired
	}
	return exitTransportError
}

func exitForChecks(outcome expect.Outcome) error {
	return map[expect.Outcome]error{expect.Missed: exitUnmet, expect.Outage: exitTransportError}[outcome]
}

// exitForTally lets a regression outrank an outage, since that much is certain.
func exitForTally(t report.Tally) error {
	switch {
	case t.Failed > 0:
		return exitUnmet
	case t.Outages > 0:
		return exitTransportError
	}
	return nil
}

// exitCode prints err if it has not been. Any error but an exit is bad usage or
// bad input, found before anything was sent.
func (a *app) exitCode(err error) int {
	if lost := a.print.Err(); lost != nil && !errors.Is(lost, syscall.EPIPE) {
		a.print.Error(fmt.Errorf("the output could not be written: %w", lost))
		if err == nil {
			return int(exitUnmet)
		}
	}
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	if err != nil {
		a.print.Error(err)
		return int(exitUsage)
	}
	return int(exitOK)
}
