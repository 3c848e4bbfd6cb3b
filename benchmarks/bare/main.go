// Command bare is the floor that mcpdig is measured against: a 2026-07-28 tool
// call over net/http, with no probe and no look at the reply.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
)

func main() {
	calls, workers := flag.Int64("n", 1, "calls"), flag.Int("c", 1, "connections")
	flag.Parse()
	url, tool, body := flag.Arg(0), flag.Arg(1), flag.Arg(2)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: *workers}}
	out := io.Discard
	if *calls == 1 {
		out = os.Stdout
	}
	var begun atomic.Int64
	var running sync.WaitGroup
	for range *workers {
		running.Go(func() {
			for begun.Add(1) <= *calls {
				if err := call(client, url, tool, body, out); err != nil {
					log.Fatal(err)
				}
			}
		})
	}
	running.Wait()
}

func call(client *http.Client, url, tool, body string, out io.Writer) error {
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {tool},
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	_, err = io.Copy(out, response.Body)
	return err
}
