package serve

import (
	"bufio"
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

func chunkOf(text string) []byte {
	content := object{}.with("type", "text").with("text", text)
	update := object{}.with("sessionUpdate", "agent_message_chunk").with("messageId", "m").with("content", content)
	return (&message{Method: "session/update", Params: encode(object{}.with("sessionId", "s").with("update", update))}).line()
}

func newTestBridge(out *bytes.Buffer) *bridge {
	return &bridge{editor: bufio.NewWriter(out), warn: func(string) {}, views: map[string]*view{"s": newView(object{})}, drawn: map[string][]string{}}
}

func TestTextIsShownOnceHoweverItIsCutAndReplayed(t *testing.T) {
	whole := []rune("aa żółć 🙂🙂 \"quoted\"\n\u2028 aa aa")
	for seed := range uint64(300) {
		var out bytes.Buffer
		b, random := newTestBridge(&out), rand.New(rand.NewPCG(seed, 0))
		for _, end := range []int{random.IntN(len(whole)), random.IntN(len(whole)), len(whole)} {
			b.views["s"].startOver()
			for from := 0; from < end; {
				to := from + 1 + random.IntN(end-from)
				b.fromServer(chunkOf(string(whole[from:to])))
				from = to
			}
		}
		_ = b.editor.Flush()
		var shown strings.Builder
		for line := range bytes.Lines(out.Bytes()) {
			shown.WriteString(objectOf(objectOf(objectOf(objectOf(line)["params"])["update"])["content"]).text("text"))
		}
		if shown.String() != string(whole) {
			t.Fatalf("seed %d showed %q", seed, &shown)
		}
	}
}

// FuzzBridge checks that no pair of messages stops a bridge, or makes it write anything but JSON.
func FuzzBridge(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"session/load","params":{"sessionId":"s"}}`), chunkOf("Hi"))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"session/fork","params":[]}`), []byte(`{"id":1,"result":{"sessionId":"t"}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{}}`), []byte(`{"id":1,"method":"session/request_permission","params":{"sessionId":"s"}}`))
	f.Fuzz(func(t *testing.T, fromEditor, fromServer []byte) {
		var out bytes.Buffer
		b := newTestBridge(&out)
		b.own = map[string]func(*message){}
		for range 2 {
			b.fromEditor(fromEditor)
			b.fromServer(fromServer)
		}
		_ = b.editor.Flush()
		for line := range bytes.Lines(out.Bytes()) {
			if objectOf(line).text("jsonrpc") != "2.0" {
				t.Errorf("it wrote %q", line)
			}
		}
	})
}
