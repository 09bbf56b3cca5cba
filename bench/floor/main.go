// Floor is the least that an agent in Go must do in the comparison with peers: it
// keeps one conversation, syncs it twice a turn, sends it and relays the answer.
// It has no tools, settings, locks or recovery, and any error ends it.
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const bufferSize = 64 << 10

type part struct {
	Text string `json:"text"`
}

type message struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

type agent struct {
	out     *bufio.Writer
	log     *os.File
	request []byte // up to the comma after its last message
	events  *bufio.Reader
}

func main() {
	a := &agent{out: bufio.NewWriterSize(os.Stdout, bufferSize), events: bufio.NewReaderSize(nil, bufferSize)}
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		var request struct {
			ID     jsontext.Value `json:"id"`
			Method string         `json:"method"`
			Params struct {
				Prompt []part `json:"prompt"`
			} `json:"params"`
		}
		check(json.Unmarshal(in.Bytes(), &request))
		result := `{}`
		switch request.Method {
		case "session/new":
			a.open(os.O_TRUNC)
			result = `{"sessionId":"only"}`
		case "session/load":
			a.open(0)
		case "session/prompt":
			a.turn(request.Params.Prompt)
			result = `{"stopReason":"end_turn"}`
		}
		fmt.Fprintf(a.out, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.ID, result)
		check(a.out.Flush())
	}
}

// open replays what the log holds.
func (a *agent) open(flag int) {
	a.log = must(os.OpenFile(filepath.Join(os.Getenv("HOME"), "log"), os.O_RDWR|os.O_CREATE|os.O_APPEND|flag, 0o600))
	a.request = append(make([]byte, 0, must(a.log.Stat()).Size()+bufferSize), `{"contents":[`...)
	lines := bufio.NewScanner(a.log)
	for lines.Buffer(make([]byte, bufferSize), bufferSize); lines.Scan(); {
		var m message
		check(json.Unmarshal(lines.Bytes(), &m))
		a.show(m.Role, m.Parts[0].Text)
		a.request = append(append(a.request, lines.Bytes()...), ',')
	}
}

func (a *agent) turn(prompt []part) {
	a.save(message{"user", prompt})
	synced := make(chan error)
	go func() { synced <- a.log.Sync() }()
	url := os.Getenv("GOOGLE_GEMINI_BASE_URL") + "/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse"
	end := len(a.request) - 1
	response, err := http.Post(url, "application/json", bytes.NewReader(append(a.request[:end], "]}"...)))
	check(err)
	defer response.Body.Close()
	answer := a.relay(response.Body)
	a.request[end] = ','
	a.save(message{"model", []part{{answer}}})
	check(<-synced)
	check(a.log.Sync())
}

// relay shows an answer whenever the model has sent no more of it, and returns it whole.
func (a *agent) relay(body io.Reader) string {
	var answer []byte
	a.events.Reset(body)
	for shown := 0; ; {
		line, err := a.events.ReadSlice('\n')
		if err == io.EOF {
			return string(answer)
		}
		check(err)
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			var event struct {
				Candidates [1]struct {
					Content message `json:"content"`
				} `json:"candidates"`
			}
			check(json.Unmarshal(data, &event))
			answer = append(answer, event.Candidates[0].Content.Parts[0].Text...)
		}
		if a.events.Buffered() == 0 && len(answer) > shown {
			a.show("model", string(answer[shown:]))
			check(a.out.Flush())
			shown = len(answer)
		}
	}
}

func (a *agent) save(m message) {
	line := must(json.Marshal(m))
	must(a.log.Write(append(line, '\n')))
	a.request = append(append(a.request, line...), ',')
}

func (a *agent) show(role, text string) {
	kind := "agent_message_chunk"
	if role == "user" {
		kind = "user_message_chunk"
	}
	const update = `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"only","update":{"sessionUpdate":%q,"content":{"type":"text","text":%s}}}}`
	fmt.Fprintf(a.out, update+"\n", kind, must(json.Marshal(text)))
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
