package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOutputKeepsHeadTailAndWhole(t *testing.T) {
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1, 100).Draw(t, "limit")
		o := &output{limit: limit, scratch: scratch}
		chunks := rapid.SliceOf(rapid.StringMatching(`[a-z\n]{0,150}`)).Draw(t, "chunks")
		whole := strings.Join(chunks, "")
		for _, chunk := range chunks {
			_, _ = o.Write([]byte(chunk))
			if len(o.recent) > 10*limit {
				t.Fatalf("holds %d bytes", len(o.recent))
			}
		}
		o.close()
		want := whole
		if len(whole) > limit {
			if saved, _ := os.ReadFile(o.file.Name()); string(saved) != whole {
				t.Fatalf("saved %q", saved)
			}
			want = fmt.Sprintf("%s\n[%d bytes left out. The whole output is in %s]\n%s", whole[:limit/5], len(whole)-limit, o.file.Name(), whole[len(whole)-limit+limit/5:])
		}
		if got := o.text(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestOutputSaysWhenItCannotBeSaved(t *testing.T) {
	o := &output{limit: 10, scratch: filepath.Join(os.Args[0], "not a folder")}
	_, _ = o.Write([]byte("ab" + strings.Repeat("é", 20) + "!"))
	if got := o.text(); !strings.Contains(got, "could not be saved") || !strings.HasSuffix(got, "\nééé!") {
		t.Errorf("got %q", got)
	}
}
