package secret

import (
	"errors"
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWatcherLearnsFilesAsTheyAppear(t *testing.T) {
	top := t.TempDir()
	put := func(name, text string) string {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	put("app/.env.example", "A_KEY=example-0000")
	put("home/.aws/credentials", "aws_secret_access_key = made-up-0001")
	w := NewWatcher([]string{filepath.Join(top, "app")}, filepath.Join(top, "home"), os.ReadFile)
	expect := func(masked int) {
		t.Helper()
		const rest = "made-up-0001 made-up-0002 made-up-0003 made-up-0004 example-0000"
		want := strings.Repeat(Mark+" ", masked) + rest[13*masked:]
		if got := w.Mask(rest); got != want || w.Mask(got) != got {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(1)
	put("app/new/sub/.env", "A_KEY=made-up-0002")
	expect(2)
	put("app/new/sub/.env", "A_KEY=made-up-0003")
	expect(3)
	w.Refresh(put("elsewhere/.env", "A_KEY=made-up-0004"))
	expect(4)
}

func TestLoginsOfBuildToolsAreMasked(t *testing.T) {
	for name, text := range map[string]string{
		".m2/settings.xml":          "<password>made-up-0001</password>",
		".gradle/gradle.properties": "repoPassword=made-up-0001",
		".config/pip/pip.conf":      "index-url = https://me:made-up-0001@example.com/simple",
	} {
		home := t.TempDir()
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		if got := NewWatcher(nil, home, os.ReadFile).Mask("made-up-0001"); got != Mark {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// BenchmarkMask masks 128 KiB in a workspace larger than the watcher's limits: Go's own sources.
func BenchmarkMask(b *testing.B) {
	folders := []string{filepath.Join(build.Default.GOROOT, "src")}
	text := strings.Repeat("func main() { fmt.Println(made-up) }\n", 128<<10/37)
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			NewWatcher(folders, "", os.ReadFile).Mask(text)
		}
	})
	b.Run("later", func(b *testing.B) {
		w := NewWatcher(folders, "", os.ReadFile)
		w.Add("made-up-0001")
		w.Refresh()
		for b.Loop() {
			w.Mask(text)
		}
	})
}
