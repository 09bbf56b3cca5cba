package jsonl

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"pollux/internal/session"
)

func TestRequestAtEitherEndOfATurnIsAnsweredOrTooLate(t *testing.T) {
	home := t.TempDir()
	relay := New(home).Relay()
	for range 200 {
		leave, err := relay.Attend("id", func(request []byte) []byte { return request })
		if err != nil {
			t.Fatal(err)
		}
		if reply, err := relay.Send(t.Context(), "id", []byte("first")); string(reply) != "first" {
			t.Fatalf("as the turn began: %q, %v", reply, err)
		}
		var leaving sync.WaitGroup
		leaving.Go(leave)
		for err == nil {
			_, err = relay.Send(t.Context(), "id", []byte("later"))
		}
		if leaving.Wait(); !errors.Is(err, session.ErrUnattended) {
			t.Fatalf("as the turn ended: %v", err)
		}
	}
	if left, err := os.ReadDir(filepath.Join(home, "turns")); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v, %v", left, err)
	}
}
