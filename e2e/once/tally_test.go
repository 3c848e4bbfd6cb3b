package once

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpdig/internal/verdict"
)

// What a world notes beside the faults that are aimed at a request.
const (
	hitBreakIn              = "line broken at a byte to the server"
	hitBreakOut             = "line broken at a byte from the server"
	hitStale                = "kept connection dropped after the work, with no byte of reply"
	hitRefused              = "connection refused, and retried"
	hitResumed              = "stream resumed"
	hitLateRefusal          = "a refusal's code, after the work and its progress"
	hitOutdated             = "ran in a remembered revision that had become wrong"
	hitSignal               = "SIGINT to the binary"
	hitExpiredBetweenRounds = "token stopped working between rounds"
)

const ranWith = "ran with: "

// A tally counts the trials in which each thing happened.
type tally map[string]int

func (c tally) add(t trial) {
	for hit := range t.hits {
		if hit != hitOutdated || t.verdict.Ran == verdict.Yes { // it is the answer that tempts mcpdig to ask again
			c[hit]++
		}
	}
	c[outcome(t.verdict.Ran, t.executions)]++
	if t.executions == 0 {
		return
	}
	for setting, on := range t.settings() {
		if on {
			c[ranWith+setting]++
		}
	}
}

func outcome(ran verdict.Ran, executions int) string {
	return fmt.Sprintf("verdict: %s, executions: %d", ran, executions)
}

func (s schedule) settings() map[string]bool {
	now, then := s.Server, s.Earlier
	settings := map[string]bool{
		"the binary": s.Binary, "sign-in": s.SignIn, "a proxy": s.Network.Proxy, "HTTP/2": s.Network.HTTP2, "no fault": s.calm(),
		"a memory that is right":              then != nil && *then == now,
		"a memory of 2026, now wrong":         then != nil && then.modern() && !now.modern(),
		"a memory of an older era, now wrong": then != nil && !then.modern() && now.modern(),
		"a memory of a listing, now wrong":    then != nil && (!then.Mirrored && now.Mirrored || then.Tool != taskTool && now.Tool == taskTool),
		"a question during an older call":     now.Tool == askingTool && !now.modern(),
		"a task of 2025":                      now.Tool == taskTool && !now.modern(),
		"an Idempotency-Key":                  s.IdempotencyKey,
		"a revision before 2026":              !now.modern(),
	}
	for _, t := range []transport{httpJSON, httpStream, oldSSE, stdio} {
		settings[string(t)] = now.Transport == t
	}
	for _, t := range []tool{plainTool, askingTool, askingTwice, confirmingTool, taskTool, askingTask} {
		settings["tool: "+string(t)] = now.Tool == t
	}
	return settings
}

// missing lists what must have happened for a run to prove anything, and did not.
func (c tally) missing() []string {
	wanted := []string{
		outcome(verdict.Yes, 1), outcome(verdict.No, 0), outcome(verdict.Maybe, 0), outcome(verdict.Maybe, 1),
		hitBreakIn, hitBreakOut, hitStale, hitRefused, hitResumed, hitSignal, hitExpiredBetweenRounds, hitLateRefusal, hitOutdated,
	}
	for n := range gatewayPages {
		wanted = append(wanted, fault{Kind: gateway, After: true, N: n}.detail())
	}
	for _, k := range []kind{cutRequest, cutReply, hangUp, reset, stall, closeIdle, goAway, resetStream, refuseStream,
		gateway, refusal, rateLimit, redirect, expiry, stepUp, rpcRefusal, rpcFailure, kill, interrupt} {
		wanted = append(wanted, fault{Kind: k}.String(), fault{Kind: k, After: true}.String())
	}
	for _, t := range []target{setup, polls, answers, tokens} {
		wanted = append(wanted, faultIn(t))
	}
	for setting := range (schedule{}).settings() {
		wanted = append(wanted, ranWith+setting)
	}
	return slices.Compact(slices.DeleteFunc(wanted, func(what string) bool { return c[what] > 0 }))
}

// aimsAt reports whether s is likely to come to something that a run has missed.
func (s schedule) aimsAt(what string) bool {
	switch faults := s.Faults[calls]; what {
	case hitRefused:
		return s.Network.Down && s.Retries > 0
	case hitResumed:
		return s.Server.Resumable && s.Server.Progress && s.Server.Transport == httpStream && !s.Server.modern() && s.opensLate(hangUp, reset)
	case hitExpiredBetweenRounds:
		return s.Server.rounds() > 1 && len(faults) > 1 && faults[0].Kind == none && faults[1].Kind == expiry
	case hitLateRefusal:
		return s.Server.Tool == plainTool && s.Server.Transport != httpJSON && s.opensLate(rpcFailure) && faults[0].N%2 == 0
	case hitOutdated:
		return s.Earlier != nil && s.Earlier.modern() && !s.Server.modern() && s.Server.Lenient && s.calm()
	case faultIn(answers):
		return s.Server.Tool == askingTool && !s.Server.modern() && len(s.Faults[answers]) == 1
	default:
		setting, isSetting := strings.CutPrefix(what, ranWith)
		return isSetting && s.settings()[setting] || len(faults) > 0 && (faults[0].String() == what || faults[0].detail() == what) ||
			!isSetting && s.Seed%1000 == 0 // what is common needs no aim
	}
}

// opensLate reports whether the first call meets one of these faults, after the work.
func (s schedule) opensLate(kinds ...kind) bool {
	faults := s.Faults[calls]
	return len(faults) > 0 && faults[0].late() && slices.Contains(kinds, faults[0].Kind)
}

func faultIn(t target) string { return "fault in: " + string(t) }

func (c tally) String() string {
	var table strings.Builder
	for _, what := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(&table, "\n%7d  %s", c[what], what)
	}
	return table.String()
}
