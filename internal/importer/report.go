package importer

import (
	"context"
	"slices"
	"strings"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/history"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// batchSize bounds how long other processes wait for the history's lock.
const batchSize = 250

// A Report says what became of the files of one import. Its JSON form is public.
type Report struct {
	Counts
	Files []File `json:"files"`
	Calls []Call `json:"calls"`
}

// Counts holds how many calls met each fate, and how many other things were skipped.
type Counts struct {
	Added     int `json:"added"`
	Completed int `json:"completed"`
	Known     int `json:"known"`
	Skipped   int `json:"skipped"`
}

// A File is the report on one file.
type File struct {
	Name   string `json:"name"`
	Format Format `json:"format"`
	Counts
	Skips []Skip `json:"skips,omitempty"`
	Calls []Call `json:"-"`
}

// A Fate is what became of a call.
type Fate string

// A call is new, or tells more than an earlier import of it did, or was there already.
const (
	Added     Fate = "added"
	Completed Fate = "completed"
	Known     Fate = "known"
)

// A Call is one line of a report.
type Call struct {
	ID        string        `json:"id"`
	Fate      Fate          `json:"fate"`
	Time      time.Time     `json:"time,omitzero"`
	Server    string        `json:"server,omitempty"`
	Method    string        `json:"method,omitempty"`
	Name      string        `json:"name,omitempty"`
	Class     verdict.Class `json:"class"`
	Code      string        `json:"code,omitempty"`
	Ran       verdict.Ran   `json:"ran"`
	RequestID string        `json:"request_id,omitempty"`
	Upstream  string        `json:"upstream_request_id,omitempty"`
}

// Store puts what is new in a file into the history, and the file into the report.
func (r *Report) Store(ctx context.Context, store *history.Store, name string, result Result) error {
	file := File{Name: name, Format: result.Format, Skips: result.Skipped}
	for batch := range slices.Chunk(result.Records, batchSize) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		added, err := store.Add(batch)
		if err != nil {
			return err
		}
		for _, call := range batch {
			fate := Added
			if len(added) > 0 && added[0].ID == call.ID {
				added = added[1:]
			} else if fate, err = complete(store, call); err != nil {
				return err
			}
			file.note(fate)
			r.note(fate)
			file.Calls = append(file.Calls, describe(call, fate))
		}
	}
	for _, skip := range result.Skipped {
		file.Skipped += skip.Count
	}
	r.Skipped, r.Files, r.Calls = r.Skipped+file.Skipped, append(r.Files, file), append(r.Calls, file.Calls...)
	return nil
}

func complete(store *history.Store, call record.Record) (Fate, error) {
	stored, _, err := store.Find(call.ID)
	if err != nil || stored.ID != call.ID || !completes(call, stored) {
		return Known, err
	}
	return Completed, store.Put(call)
}

func (c *Counts) note(fate Fate) {
	switch fate {
	case Added:
		c.Added++
	case Completed:
		c.Completed++
	case Known:
		c.Known++
	}
}

func describe(r record.Record, fate Fate) Call {
	v := r.Verdict
	return Call{
		ID: r.ID, Fate: fate, Time: r.Time, Server: r.Server, Method: r.Method, Name: r.Name,
		Class: v.Class, Code: v.Code, Ran: v.Ran, RequestID: v.RequestID, Upstream: v.UpstreamRequestID,
	}
}

// completes reports whether fresh knows more of a call than an earlier import
// did: a later round, the reply, or what had been redacted.
func completes(fresh, stored record.Record) bool {
	if stored.Origin != record.Imported || len(fresh.Exchanges) < len(stored.Exchanges) {
		return false
	}
	return len(fresh.Exchanges) > len(stored.Exchanges) || gaps(fresh) < gaps(stored)
}

func gaps(r record.Record) (count int) {
	for _, ex := range r.Exchanges {
		count += strings.Count(ex.Request.Body, secret.Hidden) + strings.Count(ex.Response.Body, secret.Hidden)
		if ex.Failure != nil && ex.Failure.Code == exchange.NoAnswer {
			count++
		}
		if ex.Response.Body == "" {
			count++
		}
	}
	return count
}
