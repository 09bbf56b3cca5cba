package acp

import (
	"io"
	"strings"
	"testing"

	"pollux/internal/jsonrpc"
	"pollux/internal/session"
)

func TestChunkAllocations(t *testing.T) {
	c := &chat{server: &server{conn: jsonrpc.NewConn(strings.NewReader(""), io.Discard, lineLimit)}}
	var event session.Event = session.Text{MessageID: "m", Text: strings.Repeat("word ", 200)}
	allocations := testing.AllocsPerRun(1000, func() {
		if err := c.update("s", event, c.conn.Queue); err != nil {
			t.Fatal(err)
		}
	})
	// The race detector's pools drop some of what they are given.
	if allocations > 12 {
		t.Errorf("a chunk takes %v allocations", allocations)
	}
}

func BenchmarkChunk(b *testing.B) {
	c := &chat{server: &server{conn: jsonrpc.NewConn(strings.NewReader(""), io.Discard, lineLimit)}}
	var event session.Event = session.Text{MessageID: "m", Text: strings.Repeat("word ", 30)}
	for b.Loop() {
		_ = c.update("s", event, c.conn.Queue)
	}
}
