package walk

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// isolate keeps the user's own git settings out of a test, and returns its home folder.
func isolate(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	return home
}

func write(t rapid.TB, dir string, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func git(t rapid.TB, dir string, args ...string) string {
	out, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).Output()
	if err != nil {
		t.Fatalf("git %s: %v", args, err)
	}
	return string(out)
}

func files(t rapid.TB, tree Tree, limit int) Result[string] {
	result, err := Collect(context.Background(), tree, limit, func() Visitor[string] {
		return func(e *Entry, found []string) ([]string, error) {
			if e.Type.IsDir() {
				return found, nil
			}
			return append(found, e.Path), nil
		}
	})
	if _, hidden := errors.AsType[*HiddenError](err); err != nil && !hidden {
		t.Fatal(err)
	}
	return result
}

func TestAgreesWithGit(t *testing.T) {
	home, root := isolate(t), t.TempDir()
	git(t, root, "init", "-q")
	dirs := []string{"", "a/", "b/", "a/a/", "a/b/", "a/b/c/", "a.d/"}
	var all []string
	for _, dir := range dirs {
		for _, name := range []string{"c", "x.log", "y.go", "#z", "a b"} {
			if dir+name != "a/b/c" {
				all = append(all, dir+name)
				write(t, root, map[string]string{dir + name: ""})
			}
		}
	}
	piece := rapid.SampledFrom([]string{"a", "b", "c", "*", "**", "*.log", "x.*", "?", "[ab]", "[!a]*", "[[:alpha:]]", `\#z`, "#z", `a\ b`, "{a,b}"})
	rule := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(piece, 1, 3).Draw(t, "pieces"), "/") +
			rapid.SampledFrom([]string{"\n", "\n", "/\n", " \n", "/ \r\n", "\r\n"}).Draw(t, "end")
	})
	rules := rapid.Map(rapid.SliceOfN(rule, 0, 3), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		write(t, home, map[string]string{"git/ignore": rules.Draw(t, "global")})
		for _, name := range []string{".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore"} {
			write(t, root, map[string]string{name: rules.Draw(t, name)})
		}
		_ = os.Remove(filepath.Join(root, ".git", "index"))
		if tracked := rapid.SliceOfN(rapid.SampledFrom(all), 0, 3).Draw(t, "tracked"); len(tracked) > 0 {
			git(t, root, append([]string{"add", "--force", "--"}, tracked...)...)
		}
		shown := strings.Split(git(t, root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00")
		slices.Sort(shown[:len(shown)-1])
		start, limit := rapid.SampledFrom(dirs).Draw(t, "start"), rapid.IntRange(0, 50).Draw(t, "limit")
		var want []string
		for _, path := range shown[:len(shown)-1] {
			if rest, ok := strings.CutPrefix(path, start); ok {
				want = append(want, rest)
			}
		}
		got := files(t, Tree{Top: root, Start: filepath.Clean(start)}, limit)
		if !slices.Equal(got.Found, want[:min(limit, len(want))]) || got.More != (len(want) > limit) {
			t.Fatalf("got %q, more %v; git has %q", got.Found, got.More, want)
		}
		path := rapid.SampledFrom(all).Draw(t, "file")
		if source := (Tree{Top: root, Start: path, IsFile: true}).HiddenBy(); (source == "") != slices.Contains(shown, path) {
			t.Fatalf("hidden by %q; git has %q", source, shown)
		}
	})
}

func TestRepositoryLayouts(t *testing.T) {
	home, root := isolate(t), t.TempDir()
	git(t, root, "init", "-q")
	git(t, root, "commit", "-q", "--allow-empty", "-m", "start")
	git(t, root, "worktree", "add", "-q", "linked")
	write(t, home, map[string]string{".gitconfig": "[user]\nexcludesfile = no\n[Core]\n\tExcludesFile = \"~/my rules\" ; mine\n", "my rules": "*.swp"})
	write(t, root, map[string]string{".gitignore": "*.log\n/ignored/\n/package/out", ".git/info/exclude": "*.tmp"})
	for _, dir := range []string{"package", "ignored", "linked", "nested"} {
		write(t, filepath.Join(root, dir), map[string]string{"a.log": "", "a.tmp": "", "a.swp": "", "out": ""})
	}
	git(t, root, "init", "-q", "nested")
	for _, c := range []struct{ name, top, start, want string }{
		{"a workspace inside a repository", "package", ".", ""},
		{"a workspace that its repository ignores", "ignored", ".", "a.log a.tmp out"},
		{"a linked worktree", "linked", ".", "a.log out"},
		{"a repository inside another", ".", "nested", "a.log a.tmp out"},
	} {
		if got := files(t, Tree{Top: filepath.Join(root, c.top), Start: c.start}, 10).Found; strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %s", c.name, got, c.want)
		}
	}
}

func TestTrackedFilesAreNotIgnored(t *testing.T) {
	isolate(t)
	long := "out/" + strings.Repeat("a", 150) // the next path drops more than one byte can count
	for _, hash := range []string{"sha1", "sha256"} {
		root := t.TempDir()
		git(t, root, "init", "-q", "--object-format="+hash)
		write(t, root, map[string]string{".gitignore": "out/\n.*", ".geminiignore": "secret", long: "", "out/b": "", "out/built": "", "out/secret": ""})
		git(t, root, "add", "--force", long, "out/secret")
		git(t, root, "add", "--force", "--intent-to-add", "out/b") // an entry with extended flags
		for _, version := range []string{"3", "4"} {
			git(t, root, "update-index", "--index-version", version)
			if got := files(t, Tree{Top: root, Start: "."}, 10).Found; !slices.Equal(got, []string{long, "out/b"}) {
				t.Errorf("%s, version %s: got %q", hash, version, got)
			}
		}
		if got := files(t, Tree{Top: filepath.Join(root, "out"), Start: "."}, 10).Found; !slices.Contains(got, "built") {
			t.Errorf("a workspace that its repository ignores shows only %q", got)
		}
	}
}

func TestGeminiIgnore(t *testing.T) {
	isolate(t)
	for _, rules := range []string{"a\n", "\ufeffa\r\n", "\xff\xfea\x00\r\x00\n\x00"} {
		root := t.TempDir()
		write(t, root, map[string]string{"d/.geminiignore": rules, "a": "", "d/a": "", "d/e/a": "", "d/e/.gitignore": "!a", "f/.geminiignore/unreadable": ""})
		if got := files(t, Tree{Top: root, Start: "."}, 10).Found; strings.Join(got, " ") != "a d/.geminiignore d/e/.gitignore" {
			t.Errorf("%q: got %q", rules, got)
		}
	}
}

func TestFoldersAreClosed(t *testing.T) {
	isolate(t)
	root := t.TempDir()
	write(t, root, map[string]string{"a/b/c": "", "a/d": "", "e/f": "", "g/.gitignore": "*"})
	open := func() int {
		fds, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Skip("cannot count open files here")
		}
		return len(fds)
	}
	before := open()
	for limit := range 5 {
		files(t, Tree{Top: root, Start: "."}, limit)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Collect(ctx, Tree{Top: root, Start: "."}, 10, func() Visitor[int] {
		return func(*Entry, []int) ([]int, error) { cancel(); return nil, nil }
	})
	if after := open(); after != before || !errors.Is(err, context.Canceled) {
		t.Errorf("%d files were open and now %d are; the error is %v", before, after, err)
	}
}
