package config

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/tailscale/hujson"
	"pgregory.net/rapid"

	"pollux/internal/wire/jsonx"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func (w *world) text(name string) string {
	data, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(data)
}

func TestEditKeepsTheRest(t *testing.T) {
	w := newWorld(t, files{ownFile: `// mine
{
    "model":   {"name": "$MODEL"} // why
}
`})
	w.must(Set(w.path(ownFile), map[string]string{"command": "x"}, "mcpServers", "a/b"))
	equal(t, w.text(ownFile), `// mine
{
    "model":   {"name": "$MODEL"}, // why
    "mcpServers": {
        "a/b": {
            "command": "x"
        }
    }
}
`)
	w.must(Remove(w.path(ownFile), "mcpServers", "a/b"))
	equal(t, len(w.load().MCPServers), 0)
	equal(t, errors.Is(Remove(w.path(ownFile), "mcpServers", "a/b"), ErrNotSet), true)
}

func TestEditLeavesABrokenFileAlone(t *testing.T) {
	for _, text := range []string{`{"a": `, `{"a": 1}`} {
		w := newWorld(t, files{ownFile: text})
		if Set(w.path(ownFile), 1, "a", "b") == nil {
			t.Errorf("%s was accepted", text)
		}
		equal(t, w.text(ownFile), text)
	}
}

func TestEditFollowsALink(t *testing.T) {
	w := newWorld(t, files{"dotfiles/settings.json": "{}"})
	if err := os.Symlink(w.path("dotfiles/settings.json"), w.path("link")); err != nil {
		t.Skip(err)
	}
	w.must(Set(w.path("link"), 1, "a"))
	equal(t, w.text("dotfiles/settings.json"), "{\n  \"a\": 1\n}\n")
}

func TestEditsSideBySideAllTakeEffect(t *testing.T) {
	w := newWorld(t, nil)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if err := Set(w.path(ownFile), "u", "mcpServers", fmt.Sprint(i), "url"); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	equal(t, len(w.load().MCPServers), 8)
}

func TestEditsActLikeAMap(t *testing.T) {
	w := newWorld(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		w.write(files{ownFile: rapid.SampledFrom([]string{"", "{}", "// c", "{ // c\n}", "{/* c */}\r\n"}).Draw(t, "start")})
		want := map[string]int{}
		for i, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "~1", `C:\x/"`, "", "é"}), 1, 4).Draw(t, "keys") {
			if _, ok := want[key]; ok && i%2 == 0 {
				w.must(Remove(w.path(ownFile), key))
				delete(want, key)
			} else {
				w.must(Set(w.path(ownFile), i, key))
				want[key] = i
			}
		}
		got := map[string]int{}
		text, err := hujson.Standardize([]byte(w.text(ownFile)))
		w.must(errors.Join(err, jsonx.Unmarshal(text, &got)))
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
