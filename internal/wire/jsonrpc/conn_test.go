package jsonrpc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// echo answers each request in input with its method.
func echo(t *testing.T, input string, limit int) string {
	var out bytes.Buffer
	conn := NewConn(strings.NewReader(input), &out, limit)
	err := conn.Serve(func(r *Request) {
		if err := conn.Reply(r, r.Method, r.Fault); err != nil {
			t.Error(err)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

const ping = `{"jsonrpc":"2.0","id":"last","method":"ping"}`

func TestBadLinesAreAnsweredAndTheConnectionLives(t *testing.T) {
	for _, c := range []struct {
		line, id string
		code     int
	}{
		{`{not json`, "null", ParseError},
		{`[]`, "null", InvalidRequest},
		{`{"jsonrpc":"2.0","id":7,"method":3}`, "7", InvalidRequest},
		{`{"jsonrpc":"2.0","id":{},"method":"m"}`, "null", InvalidRequest},
		{`{"id":"a","method":"m"}`, `"a"`, InvalidRequest},
		{`{"jsonrpc":"2.0","id":9,"method":"m","params":"` + strings.Repeat("x", 2<<20) + `"}`, "9", InvalidRequest},
	} {
		first, second, _ := strings.Cut(echo(t, c.line+"\r\n\n"+ping, 1<<20), "\n")
		if want := fmt.Sprintf(`"id":%s,"error":{"code":%d,`, c.id, c.code); !strings.Contains(first, want) {
			t.Errorf("%.60s was answered %s, want %s", c.line, first, want)
		}
		if second != `{"jsonrpc":"2.0","id":"last","result":"ping"}`+"\n" {
			t.Errorf("after %.60s came %s", c.line, second)
		}
	}
}

func TestNotificationsAndStrayResponsesGetNoReply(t *testing.T) {
	if out := echo(t, `{"jsonrpc":"2.0","method":"m"}`+"\n"+`{"jsonrpc":"2.0","id":1,"result":null}`, 1<<20); out != "" {
		t.Errorf("got %s", out)
	}
}

func FuzzServe(f *testing.F) {
	f.Add(ping)
	f.Add(`{"jsonrpc":"2.0","id":"\ud800","error":{"code":1}}`)
	f.Fuzz(func(t *testing.T, input string) {
		out := echo(t, input+"\n"+ping, 200)
		for line := range strings.Lines(out) {
			if !json.Valid([]byte(line)) {
				t.Errorf("wrote %q", line)
			}
		}
		if !strings.HasSuffix(out, `"result":"ping"}`+"\n") {
			t.Errorf("the next request was not answered: %q", out)
		}
	})
}
