package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"pollux/internal/llm/llmtest"
)

var liveTurns = flag.Int("serve.turns", 0, "measure a server with this many live turns, each with a client of its own")

// TestServeUnderLoad prints the figures of docs/remote.md.
func TestServeUnderLoad(t *testing.T) {
	if *liveTurns == 0 {
		t.Skip("it needs -serve.turns")
	}
	s := newWorld(t).serve()
	proc := fmt.Sprint("/proc/", s.cmd.Process.Pid)
	idle := func(what string) {
		cpu := func() (total time.Duration) {
			for _, file := range must(filepath.Glob(proc + "/task/*/schedstat")) {
				var ran time.Duration
				must(fmt.Sscan(s.read(file), &ran))
				total += ran
			}
			return total
		}
		time.Sleep(time.Second)
		before := cpu()
		time.Sleep(5 * time.Second)
		_, memory, _ := strings.Cut(string(must(os.ReadFile(proc+"/status"))), "VmHWM:")
		t.Logf("%s: %v of CPU in 5 s; at most %s kB resident", what, cpu()-before, strings.Fields(memory)[0])
	}
	idle("no client")

	s.model.Canned(llmtest.Stall("Working"))
	for range *liveTurns {
		c := s.dial()
		id := decode[struct{ SessionID string }](c.call("session/new", obj{"cwd": s.project, "mcpServers": []obj{}}).Result).SessionID
		c.send("session/prompt", promptOf(id, "Work."))
		c.until(func(m message) bool { return strings.Contains(string(m.Params), "Working") })
	}
	idle(fmt.Sprint(*liveTurns, " live turns"))

	const events = 200
	next := make(chan int)
	s.model.Canned(func(_ *llmtest.Request, response *llmtest.Response) {
		for i := range next {
			response.Text(fmt.Sprint("<", i, ">"))
		}
	})
	first, second := s.dial(), s.dial()
	id := decode[struct{ SessionID string }](first.call("session/new", obj{"cwd": s.project, "mcpServers": []obj{}}).Result).SessionID
	second.call("session/load", obj{"sessionId": id, "cwd": s.project, "mcpServers": []obj{}})
	first.send("session/prompt", promptOf(id, "Count."))
	var delays []time.Duration
	for i := range events {
		sent := time.Now()
		next <- i
		second.until(func(m message) bool { return strings.Contains(string(m.Params), fmt.Sprint("<", i, ">")) })
		delays = append(delays, time.Since(sent))
	}
	close(next)
	slices.Sort(delays)
	t.Logf("from the model to a second client: median %v, longest %v", delays[events/2], delays[events-1])
}

// socketClient speaks to a server with no bridge.
type socketClient struct {
	t        *testing.T
	messages chan message
	socket   *websocket.Conn
}

func (s *served) dial() *socketClient {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + s.token()}}}
	socket, _, err := websocket.Dial(s.t.Context(), "ws://"+s.address+"/acp", options) //nolint:bodyclose // Dial has closed it
	check(err)
	c := &socketClient{s.t, make(chan message, 256), socket}
	go func() { // reading also answers pings
		defer close(c.messages)
		for m := (message{}); wsjson.Read(s.t.Context(), socket, &m) == nil; m = (message{}) {
			c.messages <- m
		}
	}()
	c.call("initialize", obj{"protocolVersion": 1})
	return c
}

func (c *socketClient) send(method string, params obj) {
	check(wsjson.Write(c.t.Context(), c.socket, obj{"jsonrpc": "2.0", "id": method, "method": method, "params": params}))
}

func (c *socketClient) call(method string, params obj) message {
	c.send(method, params)
	return c.until(func(m message) bool { return m.Result != nil })
}

func (c *socketClient) until(wanted func(message) bool) message {
	for m := range c.messages {
		if m.Error != nil {
			c.t.Fatal(m.Error.Message)
		} else if wanted(m) {
			return m
		}
	}
	c.t.Fatal("the server hung up")
	return message{}
}
