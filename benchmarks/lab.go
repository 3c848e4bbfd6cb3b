//go:build unix

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// A lab holds the built programs and the running servers. Its first error ends all measuring.
type lab struct {
	dir, peer string
	servers   []*exec.Cmd
	err       error
}

func newLab(peer string) (*lab, error) {
	dir, err := os.MkdirTemp("", "mcpdig-benchmarks-")
	if err != nil {
		return nil, err
	}
	l := &lab{dir: dir, peer: peer}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", dir, "./cmd/mcpdig", "./benchmarks/bare", "./benchmarks/server")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	l.err = build.Run()
	return l, nil
}

func (l *lab) close() {
	for _, server := range l.servers {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	_ = os.RemoveAll(l.dir)
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) command(words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = l.dir, []string{"HOME=" + l.dir, "MCPDIG_HOME=" + l.path("home"), "PATH=" + os.Getenv("PATH")}
	return cmd
}

func (l *lab) write(name, text string) {
	l.err = cmp.Or(l.err, os.WriteFile(l.path(name), []byte(text), 0o600))
}

// save writes what a program prints to a file.
func (l *lab) save(name string, words ...string) {
	file, err := os.Create(l.path(name))
	if err == nil {
		cmd := l.command(words...)
		cmd.Stdout = file
		err = cmp.Or(cmd.Run(), file.Close())
	}
	l.err = cmp.Or(l.err, err)
}

// output returns what mcpdig prints.
func (l *lab) output(args ...string) string {
	text, err := l.command(append([]string{l.path("mcpdig")}, args...)...).Output()
	if err != nil {
		l.err = cmp.Or(l.err, fmt.Errorf("mcpdig %q: %w", args, err))
	}
	return string(text)
}

// serve starts a program that prints a URL, and returns that.
func (l *lab) serve(words ...string) string {
	cmd := l.command(words...)
	stdout, _ := cmd.StdoutPipe() // Start tells
	if err := cmd.Start(); err != nil {
		l.err = cmp.Or(l.err, err)
		return ""
	}
	l.servers = append(l.servers, cmd)
	url, err := bufio.NewReader(stdout).ReadString('\n')
	l.err = cmp.Or(l.err, err)
	return strings.TrimSpace(url)
}

// A trial does the work once, and returns its peak memory in bytes.
type trial func() (int64, error)

// process is the trial of a program whose output is read through a pipe.
func (l *lab) process(words ...string) trial {
	return func() (int64, error) {
		var stderr strings.Builder
		cmd := l.command(words...)
		cmd.Stdout, cmd.Stderr = io.Discard, &stderr
		if err := cmd.Run(); err != nil {
			return 0, fmt.Errorf("%.200q: %w\n%s", words, err, stderr.String())
		}
		return peakMemory(cmd), nil
	}
}

// onTerminal is the trial of a program whose output is read from a pseudo-terminal.
func (l *lab) onTerminal(words ...string) trial {
	return func() (int64, error) {
		cmd := l.command(words...)
		cmd.Env = append(cmd.Env, "TERM=xterm")
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
		if err != nil {
			return 0, err
		}
		defer terminal.Close()
		_, _ = io.Copy(io.Discard, terminal) // Linux ends it with an error
		if err := cmd.Wait(); err != nil {
			return 0, fmt.Errorf("%.200q: %w", words, err)
		}
		return peakMemory(cmd), nil
	}
}

func peakMemory(cmd *exec.Cmd) int64 {
	peak := int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it is narrower on 32 bits
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}

// A figure holds the medians of one trial.
type figure struct {
	ms     float64
	memory int64
}

// race runs the trials in turn, so that whatever disturbs the machine disturbs them all.
// The first round is not counted: it fills the caches.
func (l *lab) race(rounds int, trials ...trial) []figure {
	times, peaks := make([][]time.Duration, len(trials)), make([][]int64, len(trials))
	for round := 0; round <= rounds && l.err == nil; round++ {
		for i, try := range trials {
			start := time.Now()
			peak, err := try()
			if l.err = cmp.Or(l.err, err); round > 0 {
				times[i], peaks[i] = append(times[i], time.Since(start)), append(peaks[i], peak)
			}
		}
	}
	figures := make([]figure, len(trials))
	for i := range figures {
		figures[i] = figure{median(times[i]).Seconds() * 1000, median(peaks[i])}
	}
	return figures
}

func median[T cmp.Ordered](values []T) (middle T) {
	if slices.Sort(values); len(values) > 0 {
		middle = values[len(values)/2]
	}
	return middle
}

func (f figure) String() string {
	if f.ms < 100 {
		return fmt.Sprintf("%.1f ms", f.ms)
	}
	return fmt.Sprintf("%.0f ms", f.ms)
}

func (f figure) withMemory() string { return fmt.Sprintf("%v, %d MiB", f, f.memory>>20) }

func (l *lab) row(cells ...any) {
	if l.err == nil {
		fmt.Printf(strings.Repeat("| %v ", len(cells))+"|\n", cells...)
	}
}
