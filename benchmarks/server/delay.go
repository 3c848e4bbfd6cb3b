package main

import (
	"log"
	"net"
	"time"
)

// delayed returns an address whose bytes reach target, and come back, half a round trip late each way.
func delayed(target string, roundTrip time.Duration) string {
	listener := listen()
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				log.Fatal(err)
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				log.Fatal(err)
			}
			go carry(near, far, roundTrip/2)
			go carry(far, near, roundTrip/2)
		}
	}()
	return listener.Addr().String()
}

func carry(from, to net.Conn, delay time.Duration) {
	type packet struct {
		bytes []byte
		due   time.Time
	}
	underWay := make(chan packet, 1024)
	go func() {
		defer to.Close()
		for p := range underWay {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.bytes) // the other direction notices a close
		}
	}()
	defer close(underWay)
	for {
		buffer := make([]byte, 32<<10)
		n, err := from.Read(buffer)
		if underWay <- (packet{buffer[:n], time.Now().Add(delay)}); err != nil {
			return
		}
	}
}
