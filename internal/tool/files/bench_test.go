package files

import (
	"cmp"
	"fmt"
	"go/build"
	"os"
	"strings"
	"testing"

	"pollux/internal/fs/workspace"
)

// BenchmarkSearch searches all of $POLLUX_BENCH_TREE, or of Go's own sources.
// The patterns have few matches, so that no search ends early.
func BenchmarkSearch(b *testing.B) {
	root := cmp.Or(os.Getenv("POLLUX_BENCH_TREE"), build.Default.GOROOT)
	if root == "" {
		b.Skip("set POLLUX_BENCH_TREE")
	}
	p := &project{Files: New(workspace.New(workspace.Options{Root: root}), Options{}), t: b, root: root}
	for _, c := range []struct {
		name, tool string
		args       args
	}{
		{"literal", "grep_search", args{"pattern": "ErrShortSrcBuffer", "case_sensitive": true}},
		{"short", "grep_search", args{"pattern": "QZJX", "case_sensitive": true}},
		{"tiny", "grep_search", args{"pattern": "¤q"}},
		{"folded", "grep_search", args{"pattern": "connection pool exhausted"}},
		{"alternation", "grep_search", args{"pattern": "frobnicator|quuxify|TODO_LATER|wibbling"}},
		{"words", "grep_search", args{"pattern": "getUserSession|updateAccountState|the_request_handler|fxme"}},
		{"regexp", "grep_search", args{"pattern": `func \w+Frobnicate\(`}},
		{"glob", "glob", args{"pattern": "**/*.{kt,scala}"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if result, err := p.run(c.tool, c.args); err != nil || strings.HasPrefix(result.Display, "More") {
					b.Fatal(result.Display, err)
				}
			}
		})
	}
}

func BenchmarkPrepareReplace(b *testing.B) {
	for _, lines := range []int{20_000, 200_000} {
		var text strings.Builder
		for i := range lines {
			fmt.Fprintf(&text, "\tvalue%d := compute(%d, options)\r\n", i, i)
		}
		p := newProject(b, map[string]string{"f": text.String()})
		for _, c := range []struct{ name, old string }{
			{"exact", "value19999 :="},
			{"loose", "    value19999 := compute(19999, options)"},
			{"missing", "value19999 = compute(19999)"},
			{"all", "options"},
		} {
			b.Run(fmt.Sprint(c.name, "/", lines), func(b *testing.B) {
				for b.Loop() {
					_, err := p.prepare("replace", args{"file_path": "f", "old_string": c.old, "new_string": "x", "allow_multiple": c.name == "all"})
					if (err != nil) != (c.name == "missing") {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
