package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/guard/secret"
)

func TestOutputKeepsHeadTailAndWhole(t *testing.T) {
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1, 100).Draw(t, "limit")
		o := &output{limit: limit, scratch: scratch, mask: strings.Clone}
		chunks := rapid.SliceOf(rapid.StringMatching(`[a-z\n]{0,150}`)).Draw(t, "chunks")
		whole := strings.Join(chunks, "")
		for _, chunk := range chunks {
			_, _ = o.Write([]byte(chunk))
			if o.flush(); len(o.recent) > 10*limit {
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
		if got := o.unread(o.limit); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestOutputSaysWhenItCannotBeSaved(t *testing.T) {
	o := &output{limit: 10, scratch: filepath.Join(os.Args[0], "not a folder"), mask: strings.Clone}
	_, _ = o.Write([]byte("ab" + strings.Repeat("é", 20) + "!"))
	o.close()
	if got := o.unread(o.limit); !strings.Contains(got, "could not be saved") || !strings.HasSuffix(got, "\nééé!") {
		t.Errorf("got %q", got)
	}
}

func TestNoCutOrFileKeepsASecret(t *testing.T) {
	const key = "sk-Zq81mVx07LpTn3WbYc5R"
	var masker secret.Masker
	masker.Add(key)
	line := strings.Repeat("Zq81", 16) + "\n"
	whole := strings.Repeat("a "+key+" b\n-----BEGIN PRIVATE KEY-----\n"+strings.Repeat(line, 20)+"-----END PRIVATE KEY-----\n", 500)
	for _, size := range []int{7, 4093, 65_521} {
		o := &output{limit: 1000 + size%50, scratch: t.TempDir(), mask: masker.Mask}
		for rest := whole; rest != ""; rest = rest[min(size, len(rest)):] {
			_, _ = o.Write([]byte(rest[:min(size, len(rest))]))
		}
		shown := o.latest(100)
		o.close()
		shown += o.unread(o.limit)
		if saved, _ := os.ReadFile(o.file.Name()); string(saved) != masker.Mask(whole) || strings.Contains(shown+string(saved), "Zq8") {
			t.Errorf("written %d bytes at a time, %d were saved and the model saw %q", size, len(saved), shown)
		}
	}
}

func TestOnlyLastFramesAreKept(t *testing.T) {
	for printed, want := range map[string]string{
		"a\n\r1%\r2%\r100%\nb\n":                "a\n100%\nb\n",
		"dos\r\nlines\r\n":                      "dos\r\nlines\r\n",
		"wait |\b/\bok\n":                       "wait ok\n",
		"1%\x1b[2K\x1b[1Gdone":                  "done",
		"top\na 1\nb 1\n\x1b[2Aa 2\nb 2\n":      "top\na 2\nb 2\n",
		"a\n\x1b[99999999999999999999Ab\n\b\bc": "b\nc",
	} {
		if got := lastFrames(printed); got != want {
			t.Errorf("%q gave %q, want %q", printed, got, want)
		}
	}
}

func FuzzLastFrames(f *testing.F) {
	f.Add("a\r\nb\rc\x1b[2A\b\x1b]8;;x\a")
	f.Fuzz(func(t *testing.T, printed string) {
		if got := lastFrames(printed + "\a\nend"); len(got) > len(printed)+5 || !strings.HasSuffix(got, "\nend") {
			t.Errorf("%q gave %q", printed, got)
		}
	})
}
