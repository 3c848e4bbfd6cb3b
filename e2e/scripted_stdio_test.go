package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// The program scripted-server passes its stdin to the test and does as it is
// told, so a script over stdio is the same Go code as one over HTTP.
func init() { programs["scripted-server"] = runPuppet }

// An order is one thing for the program to do.
type order struct {
	Stdout, Stderr []byte
	Exit           *int
	// Child starts a process that stays for as long as the test keeps this address open.
	Child string
	// Stubborn has it stay after the end of its stdin.
	Stubborn bool
}

func runPuppet() {
	test, err := net.Dial("tcp", os.Args[1])
	if err != nil {
		panic(err)
	}
	signal.Ignore(syscall.SIGTERM) // so that all of its stdin reaches the test
	if len(os.Args) > 2 {          // a child
		_, _ = io.Copy(io.Discard, test)
		return
	}
	go func() {
		_, _ = io.Copy(test, os.Stdin)
		_, _ = io.WriteString(test, endOfStdin+"\n")
	}()
	stubborn := false
	for orders := json.NewDecoder(test); ; {
		var o order
		if orders.Decode(&o) != nil {
			return
		}
		_, _ = os.Stderr.Write(o.Stderr)
		_, _ = os.Stdout.Write(o.Stdout)
		switch {
		case o.Exit != nil && !stubborn:
			os.Exit(*o.Exit)
		case o.Stubborn:
			stubborn = true
		case o.Child != "":
			child := exec.Command("scripted-server", o.Child, "child")
			child.Stdout, child.Stderr = os.Stdout, os.Stderr
			if err := child.Start(); err != nil {
				panic(err)
			}
		}
	}
}

const endOfStdin = "(end of stdin)"

// A puppet is one run of the program.
type puppet struct {
	mu     sync.Mutex
	orders *json.Encoder
}

func (p *puppet) do(o order) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.orders.Encode(o) // it may have been ended
}

// stdio returns the SERVER argument that starts the server as a program.
func (s *scripted) stdio() string {
	listener := s.listenTCP()
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go s.direct(connection)
		}
	}()
	return fmt.Sprintf("stdio:scripted-server %s", listener.Addr())
}

func (s *scripted) listenTCP() *net.TCPListener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		panic(err)
	}
	s.t.Cleanup(func() { listener.Close() })
	return listener
}

func (s *scripted) direct(connection net.Conn) {
	defer connection.Close()
	p, gone := &puppet{orders: json.NewEncoder(connection)}, make(chan struct{})
	defer close(gone)
	lines := bufio.NewScanner(connection)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		if lines.Text() == endOfStdin {
			p.do(order{Exit: new(0)})
			continue
		}
		x := &turn{body: lines.Text(), gone: gone, process: p, out: func(text string) { p.do(order{Stdout: []byte(text)}) }}
		go s.take(x)(x)
	}
}

// exit ends a stdio server, with its last words on stderr.
func (x *turn) exit(code int, stderr string) {
	x.process.do(order{Stderr: []byte(stderr), Exit: &code})
}

// startChild has a stdio server start a process that only SIGKILL ends. The
// connection that it returns is closed when that process is gone.
func (x *turn) startChild() (net.Conn, error) {
	listener := x.server.listenTCP()
	_ = listener.SetDeadline(time.Now().Add(hung))
	x.process.do(order{Child: listener.Addr().String()})
	return listener.Accept()
}
