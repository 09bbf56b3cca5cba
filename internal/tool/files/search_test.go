package files

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"pollux/internal/fs/workspace"
)

func sources(t *testing.T) *project {
	return newProject(t, map[string]string{
		".gitignore":       "build/\n",
		".geminiignore":    "*.key\n",
		".git/HEAD":        "needle\n",
		"README.md":        "Needle\n",
		"app/[id]/page.ts": "a.b(\n",
		"build/out.go":     "needle\n",
		"image.bin":        "needle\x00",
		"src/a.go":         "one\nneedle 1\nthree\nfour\nfive\nneedle 2\nneedle 3\n",
		"src/deep/b.go":    "caf\xe9 needle\r\n",
		"src/x.key":        "needle\n",
	})
}

func TestGlob(t *testing.T) {
	p := sources(t)
	for _, c := range []struct {
		args args
		want string
	}{
		{args{"pattern": "**/*.go"}, "src/a.go\nsrc/deep/b.go\n"},
		{args{"pattern": "*.GO", "dir_path": "src"}, "src/a.go\n"},
		{args{"pattern": "**/*.GO", "case_sensitive": true, "respect_git_ignore": false}, "No files match.\n"},
		{args{"pattern": "*.go"}, "No files match in the folder itself. Start the pattern with **/ to search below it.\n"},
		{args{"pattern": "./{src/deep,build}/*.go"}, "src/deep/b.go\n"},
		{args{"pattern": filepath.Join(p.root, "src", "*")}, "src/a.go\n"},
		{args{"pattern": "app/[id]/*.ts"}, "app/[id]/page.ts\n"},
		{args{"pattern": "**/[id]/page.ts"}, "app/[id]/page.ts\n"},
		{args{"pattern": "*/*.go", "respect_git_ignore": false}, "build/out.go\nsrc/a.go\n"},
		{args{"pattern": "**/*.key", "respect_gemini_ignore": false}, "src/x.key\n"},
	} {
		p.wantOutput("glob", c.args, c.want)
	}
	p.wantError("glob", args{"pattern": "{a"}, "not a valid glob")
	p.wantOutput("glob", args{"pattern": "*", "dir_path": "build"}, "build/out.go\n")
}

func TestPruningLosesNoMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		glob := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "*", "**", "?", "{a,b}", "{a/b,b}", "[ab]"}), 1, 4).Draw(t, "glob"), "/")
		names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "cc"}), 1, 4).Draw(t, "path")
		pattern, err := compilePath(glob, false)
		path := strings.Join(names, "/")
		got := pattern.keep(path)
		for i := 1; i < len(names); i++ {
			got = got && pattern.keep(strings.Join(names[:i], "/")+"/")
		}
		if want := doublestar.MatchUnvalidated(glob, path); err != nil || got != want {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestGrep(t *testing.T) {
	p := sources(t)
	for _, c := range []struct {
		args args
		want string
	}{
		{args{"pattern": "needle"}, "README.md\n1:Needle\n\nsrc/a.go\n2:needle 1\n6:needle 2\n7:needle 3\n\nsrc/deep/b.go\n1:caf\ufffd needle\n"},
		{args{"pattern": "Needle", "case_sensitive": true}, "README.md\n1:Needle\n"},
		{args{"pattern": "needle$", "include_pattern": "*.go"}, "src/deep/b.go\n1:caf\ufffd needle\n"},
		{args{"pattern": "needle", "include_pattern": "!*.go"}, "README.md\n1:Needle\n"},
		{args{"pattern": "needle", "include_pattern": "src/*", "exclude_pattern": "[12]"}, "src/a.go\n7:needle 3\n"},
		{args{"pattern": "needle", "include_pattern": "src/deep/*.go", "dir_path": "src"}, "src/deep/b.go\n1:caf\ufffd needle\n"},
		{args{"pattern": "needle", "names_only": true, "no_ignore": true}, "README.md\nbuild/out.go\nsrc/a.go\nsrc/deep/b.go\n"},
		{args{"pattern": "a.b(", "fixed_strings": true}, "app/[id]/page.ts\n1:a.b(\n"},
		{args{"pattern": "needle", "dir_path": "src/a.go", "context": 1}, "src/a.go\n1-one\n2:needle 1\n3-three\n--\n5-five\n6:needle 2\n7:needle 3\n"},
		{args{"pattern": "three", "context": 1, "before": 0}, "src/a.go\n3:three\n4-four\n"},
		{args{"pattern": `needle \d`, "max_matches_per_file": 2}, "src/a.go\n2:needle 1\n6:needle 2\n[More in this file.]\n"},
		{args{"pattern": "needle", "total_max_matches": 2}, "README.md\n1:Needle\n\nsrc/a.go\n2:needle 1\n[Cut at 2 of 5 matches. Narrow the search for the rest.]\n"},
		{args{"pattern": `needle \d`, "total_max_matches": 3}, "src/a.go\n2:needle 1\n6:needle 2\n7:needle 3\n"},
	} {
		p.wantOutput("grep_search", c.args, c.want)
	}
	p.wantError("grep_search", args{"pattern": "a.b("}, "fixed_strings")
	p.wantError("grep_search", args{"pattern": `one\nneedle`}, "cannot span lines")
	p.wantError("grep_search", args{"pattern": "a", "context": -1}, "negative")
	p.wantOutput("grep_search", args{"pattern": ".", "dir_path": "build", "names_only": true}, "build/out.go\n")
	p.wantError("grep_search", args{"pattern": "a", "dir_path": "src/x.key", "no_ignore": true}, ".geminiignore")
}

func TestListDirectory(t *testing.T) {
	p := sources(t)
	p.wantOutput("list_directory", args{"dir_path": ".", "ignore": []string{".g*"}}, "app/\nsrc/\nREADME.md\nimage.bin\n[1 ignored entry is left out.]\n")
	p.wantOutput("list_directory", args{"dir_path": "src", "file_filtering_options": args{"respect_gemini_ignore": false}}, "deep/\na.go\nx.key\n")
	p.wantError("list_directory", args{"dir_path": "README.md"}, "is a file")
	got, err := p.List(t.Context(), 6)
	if want := []string{".geminiignore", ".gitignore", "README.md", "app/", "app/[id]/", "app/[id]/page.ts"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCutResultsAreTheFirstInPathOrder(t *testing.T) {
	p := newProject(t, nil)
	var names []string
	for i := range maxGlobbed + 100 {
		names = append(names, fmt.Sprintf("d%d/f%03d", i/70, i))
		p.write(names[i], "x")
	}
	for range 10 {
		p.wantOutput("glob", args{"pattern": "**"}, strings.Join(names[:maxGlobbed], "\n")+"\n[Cut at 500 of 600 files. Narrow the pattern or dir_path for the rest.]\n")
		p.wantOutput("grep_search", args{"pattern": "x", "names_only": true}, strings.Join(names[:100], "\n")+"\n[Cut at 100 of 600 files. Narrow the search for the rest.]\n")
	}
}

func TestSearchCoversEachFolderOnce(t *testing.T) {
	p := newProject(t, map[string]string{"app/a": "x", "app/in/b": "x", "lib/c": "x", "skill/d": "x"})
	p.Files = New(workspace.New(workspace.Options{
		Root: filepath.Join(p.root, "app"), Dirs: []string{"in", ".", "../lib", "../lib", "../gone"}, ReadOnly: []string{"../skill"},
	}), Options{})
	p.wantOutput("glob", args{"pattern": "**"}, "a\nin/b\n"+filepath.ToSlash(p.root)+"/lib/c\n")
	p.wantOutput("read_file", args{"file_path": "../skill/d"}, "x")
	p.wantError("write_file", args{"file_path": "../skill/d", "content": ""}, "only be read")
	p.Files = New(workspace.New(workspace.Options{Root: filepath.Join(p.root, "app"), Dirs: []string{".."}}), Options{})
	p.wantOutput("glob", args{"pattern": "**/a"}, "a\n")
}
