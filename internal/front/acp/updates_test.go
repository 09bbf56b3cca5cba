package acp

import (
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/session"
	"pollux/internal/wire/jsonrpc"
	"pollux/internal/wire/jsonx"
)

func TestChunkAllocations(t *testing.T) {
	c := &chat{server: &server{conn: jsonrpc.NewConn(strings.NewReader(""), io.Discard, lineLimit)}}
	var event session.Event = session.Text{MessageID: "m", Text: strings.Repeat("word ", 200)}
	allocations := testing.AllocsPerRun(1000, func() {
		if err := c.update("s", event, c.conn.Queue); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 2 {
		t.Errorf("a chunk takes %v allocations", allocations)
	}
}

func TestTextChunkEncodesAsAnyOtherChunk(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\u2028", "\u2029", "\xff", "<&>\"\\"}))
	rapid.Check(t, func(t *rapid.T) {
		id, body := "m"+text.Draw(t, "id"), text.Draw(t, "start")+text.Draw(t, "end")
		want, err := jsonx.Marshal(notification{id, chunk{"kind", id, textBlock(body)}})
		if got := (&textChunk{id, "kind", id, body}).AppendJSON(nil); err != nil || string(got) != string(want) {
			t.Fatalf("got %s, want %s (%v)", got, want, err)
		}
	})
}
