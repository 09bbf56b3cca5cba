package instructions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

type files map[string]string

// setUp writes a home and a repository whose project folder is repo/app.
func setUp(t testing.TB, tree files) (root string, opts Options) {
	root = t.TempDir()
	for name, text := range tree {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root, Options{
		Names:      []string{"GEMINI.md", "AGENTS.md"},
		Home:       filepath.Join(root, "home"),
		UserDirs:   []string{filepath.Join(root, "home/.gemini")},
		Extensions: []Extension{{filepath.Join(root, "ext"), []string{filepath.Join(root, "ext/EXT.md")}}},
		Projects:   []Project{{Dir: filepath.Join(root, "repo/app"), Root: filepath.Join(root, "repo")}},
	}
}

// check compares a set's words, without its tags, and its problems.
func check(t *testing.T, set Set, words string, problems ...string) {
	t.Helper()
	if got := strings.Join(strings.Fields(regexp.MustCompile(`<.*?>`).ReplaceAllString(set.Text, " ")), " "); got != words {
		t.Errorf("got %q, want %q", got, words)
	}
	if len(set.Problems) != len(problems) {
		t.Fatalf("problems are %q, want %q", set.Problems, problems)
	}
	for i, problem := range set.Problems {
		if !strings.Contains(problem.Error(), problems[i]) {
			t.Errorf("problem is %q, want %q", problem, problems[i])
		}
	}
}

func TestGeneralComesBeforeSpecific(t *testing.T) {
	_, opts := setUp(t, files{
		"GEMINI.md": "above", "home/.gemini/GEMINI.md": "home", "ext/EXT.md": "ext", "repo/AGENTS.md": "\ufeffrepo\r\n",
		"repo/app/GEMINI.md": "app", "repo/app/AGENTS.md": "too", "repo/app/sub/GEMINI.md": "sub",
	})
	check(t, Load(opts), "home ext repo app too")
	opts.Projects = nil
	check(t, Load(opts), "home ext")
}

func TestImports(t *testing.T) {
	const top = "repo/app/GEMINI.md"
	for name, tt := range map[string]struct {
		tree     files
		words    string
		problems []string
	}{
		"nested":     {files{top: "1 @./d/a.md 4", "repo/app/d/a.md": "2\n@../../b.txt", "repo/b.txt": "3"}, "1 2 3 4", nil},
		"cycle":      {files{top: "1 @a.md", "repo/app/a.md": "2 @GEMINI.md @a.md"}, "1 2 @GEMINI.md @a.md", nil},
		"the other":  {files{top: "@AGENTS.md", "repo/app/AGENTS.md": "once"}, "once", nil},
		"a copy":     {files{top: "once", "repo/app/AGENTS.md": "once\n"}, "once", nil},
		"in code":    {files{top: "` @a.md ` ```\n` @a.md\n``` @a.md", "repo/app/a.md": "1"}, "` @a.md ` ``` ` @a.md ``` 1", nil},
		"no file":    {files{top: "me@a.md @team @types/node @ @./gone.md"}, "me@a.md @team @types/node @ @./gone.md", []string{"no such file"}},
		"outside":    {files{top: "@../../s.md @~/s.md", "s.md": "x", "home/s.md": "x"}, "@../../s.md @~/s.md", []string{"outside", "outside"}},
		"extension":  {files{"ext/EXT.md": "@../s.md", "s.md": "x"}, "@../s.md", []string{"outside"}},
		"the user's": {files{"home/.gemini/GEMINI.md": "@~/s.md", "home/s.md": "1"}, "1", nil},
		"binary":     {files{top: "@./a.png", "repo/app/a.png": "\x00"}, "@./a.png", []string{"not text"}},
		"too large":  {files{top: strings.Repeat("x", maxBytes+1)}, "", []string{"2 MiB"}},
		"too deep": {files{
			top: "@1", "repo/app/1": "@2", "repo/app/2": "@3", "repo/app/3": "@4", "repo/app/4": "@5", "repo/app/5": "five @./6", "repo/app/6": "six",
		}, "five @./6", []string{"5 deep"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, opts := setUp(t, tt.tree)
			check(t, Load(opts), tt.words, tt.problems...)
		})
	}
}

func TestLinksStayInTheProject(t *testing.T) {
	root, opts := setUp(t, files{"private/s.md": "secret", "repo/app/GEMINI.md": "once @./out/s.md"})
	for link, target := range map[string]string{"repo/GEMINI.md": "private/s.md", "repo/app/out": "private", "repo/app/AGENTS.md": "repo/app/GEMINI.md"} {
		if err := os.Symlink(filepath.Join(root, target), filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	check(t, Load(opts), "once @./out/s.md", "outside", "outside")
}

func TestSubfoldersAreGivenOnce(t *testing.T) {
	root, opts := setUp(t, files{
		"repo/app/GEMINI.md": "top", "repo/app/a/GEMINI.md": "a", "repo/app/a/b/AGENTS.md": "b", "repo/app/a/b/f.go": "",
		"repo/app/c/GEMINI.md": "c", "repo/other/GEMINI.md": "other",
	})
	given := Load(opts).Files
	for _, step := range [][2]string{{"repo/app/a/b/f.go", "a b"}, {"repo/app/a/new.go", ""}, {"repo/app/c", "c"}, {"repo/other/f.go", ""}} {
		set := ForPaths(opts, []string{filepath.Join(root, step[0])}, given)
		check(t, set, step[1])
		given = append(given, set.Files...)
	}
}

func TestSystem(t *testing.T) {
	root, _ := setUp(t, files{"app/.gemini/system.md": "${AgentSkills} ${glob_ToolName} ${other}\n${AvailableTools}", "home/own.md": "own"})
	load := func(value string, trusted bool) (string, error) {
		system, err := LoadSystem(value, filepath.Join(root, "app"), filepath.Join(root, "home"), trusted)
		return system.Text("${SubAgents}", "agents", []string{"glob"}), err
	}
	for value, want := range map[string]string{"": "", "False": "", "1": "${SubAgents} glob ${other}\n- glob", "~/own.md": "own"} {
		if got, err := load(value, value == "1"); got != want || err != nil {
			t.Errorf("%q gave %q, %v", value, got, err)
		}
	}
	for _, value := range []string{"true", ".gemini/system.md"} {
		if _, err := load(value, false); !errors.Is(err, ErrUntrusted) {
			t.Errorf("%q in an untrusted folder gave %v", value, err)
		}
	}
	if _, err := load("gone.md", true); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func FuzzImports(f *testing.F) {
	f.Add("@a `` @b ` `` x@c\n@d`")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for start, name := range imports(text) {
			if start < end || !strings.HasPrefix(text[start:], "@"+name) || name == "" {
				t.Fatalf("%q at %d, after %d", name, start, end)
			}
			end = start + 1 + len(name)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	tree := files{}
	for _, name := range []string{"home/.gemini/GEMINI.md", "ext/EXT.md", "repo/GEMINI.md", "repo/app/GEMINI.md", "repo/app/AGENTS.md"} {
		tree[name] = strings.Repeat(fmt.Sprintf("Run `make test` before changing %s.\n", name), 100)
	}
	_, opts := setUp(b, tree)
	for b.Loop() {
		Load(opts)
	}
}

func TestSecretFilesAreNeverTakenIn(t *testing.T) {
	root, opts := setUp(t, files{
		"home/.gemini/GEMINI.md": "@~/.ssh/id_rsa", "home/.ssh/id_rsa": "secret",
		"repo/GEMINI.md": "@.env @app/.env.production @.env.example", "repo/.env": "secret", "repo/app/.env.production": "secret", "repo/.env.example": "example",
	})
	const why = "hold secrets"
	check(t, Load(opts), "@~/.ssh/id_rsa @.env @app/.env.production example", why, why, why)
	if err := os.Symlink("../.env", filepath.Join(root, "repo/app/AGENTS.md")); err != nil {
		t.Skip(err)
	}
	check(t, Load(opts), "@~/.ssh/id_rsa @.env @app/.env.production example", why, why, why, why)
}

func TestOtherAgentsFileStandsInWhereThereIsNone(t *testing.T) {
	root, opts := setUp(t, files{
		"home/.gemini/CLAUDE.md": "home", "repo/CLAUDE.md": "repo", "repo/app/AGENTS.md": "app", "repo/app/CLAUDE.md": "twin", "repo/app/sub/CLAUDE.md": "sub",
	})
	opts.OtherNames = []string{"CLAUDE.md"}
	check(t, Load(opts), "repo app")
	check(t, ForPaths(opts, []string{filepath.Join(root, "repo/app/sub/a")}, nil), "sub")
}

func TestNotes(t *testing.T) {
	root, opts := setUp(t, files{"home/private.md": "private"})
	notes := Notes{Path: filepath.Join(root, "home/memory/MEMORY.md")}
	opts.Memory = []string{notes.Path}
	for _, step := range []struct{ fact, replaces, want, fault string }{
		{"one\ntwo", "", "- one two", ""},
		{"- one two", "", "- one two", ""},
		{"three", "", "- one two - three", ""},
		{"four", "one", "- one two - three", "no fact"},
		{"four", "- one two", "- three - four", ""},
		{"", "three", "- four", ""},
		{" ", "", "- four", "give a fact"},
		{strings.Repeat("x", maxNotes), "", "- four", "32 KiB"},
	} {
		if err := notes.Save(t.Context(), step.fact, step.replaces); (err == nil) != (step.fault == "") || !strings.Contains(fmt.Sprint(err), step.fault) {
			t.Errorf("%.20q gave %v, want %q", step.fact, err, step.fault)
		}
		check(t, Load(opts), step.want)
	}
	var saving sync.WaitGroup
	for i := range 8 {
		saving.Go(func() { _ = notes.Save(t.Context(), fmt.Sprint("side ", i), "") })
	}
	saving.Wait()
	// A model writes the notes, so they import nothing that it could not read.
	_ = notes.Save(t.Context(), "@~/private.md", "")
	if set := Load(opts); strings.Count(set.Text, "side") != 8 || len(set.Problems) != 1 || len(set.Files) != 1 {
		t.Errorf("got %+v", set)
	}
}
