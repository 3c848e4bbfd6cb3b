package proxy

import (
	"context"
	"io"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// maxBacklog is how many bytes the traffic may be ahead of the tap before it waits.
	maxBacklog = 32 << 20
	// jobSize is what a job counts for beside its bytes.
	jobSize = 4 << 10
)

// A queue runs jobs in order on one goroutine, so that they need no locks and a
// request is always seen before its reply.
type queue struct {
	jobs chan job
	room *semaphore.Weighted
	// running ends with the queue. Jobs that come later are dropped.
	running context.Context
	stop    func()
	// now is when the running job was added: the time of what it tells.
	now time.Time
}

type job struct {
	run   func()
	size  int64
	added time.Time
}

func newQueue() *queue {
	q := &queue{jobs: make(chan job, maxBacklog/jobSize), room: semaphore.NewWeighted(maxBacklog)}
	q.running, q.stop = context.WithCancel(context.Background())
	go func() {
		for q.running.Err() == nil {
			j := <-q.jobs
			q.now = j.added
			j.run()
			q.room.Release(j.size)
		}
	}()
	return q
}

// add queues a job that holds size bytes. A job must not call it.
func (q *queue) add(size int, run func()) {
	j := job{run: run, size: int64(min(size+jobSize, maxBacklog)), added: time.Now()}
	if q.room.Acquire(q.running, j.size) == nil {
		q.jobs <- j
	}
}

// finish runs last after all that is queued, and ends the queue.
func (q *queue) finish(last func()) {
	q.add(0, func() {
		last()
		q.stop()
	})
	<-q.running.Done()
}

// A feed takes a copy of a stream. Its consumer reads that as a coroutine of the
// queue, pausing whenever it has caught up.
type feed struct {
	queue  *queue
	chunk  []byte
	end    error
	pause  func(struct{}) bool
	resume func() (struct{}, bool)
}

func (q *queue) feed(consume func(io.Reader)) *feed {
	f := &feed{queue: q}
	q.add(0, func() {
		f.resume, _ = iter.Pull(func(yield func(struct{}) bool) { // close runs it to its end
			f.pause = yield
			consume(f)
		})
	})
	return f
}

func (f *feed) Write(p []byte) (int, error) {
	chunk := slices.Clone(p)
	f.queue.add(len(chunk), func() {
		f.chunk = chunk
		f.resume()
	})
	return len(p), nil
}

// close has the consumer's next read fail with err.
func (f *feed) close(err error) {
	f.queue.add(0, func() {
		f.end = err
		f.resume()
	})
}

func (f *feed) Read(p []byte) (int, error) {
	for len(f.chunk) == 0 {
		if f.end != nil {
			return 0, f.end
		}
		f.pause(struct{}{})
	}
	n := copy(p, f.chunk)
	f.chunk = f.chunk[n:]
	return n, nil
}
