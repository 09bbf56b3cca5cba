package acp

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pollux/internal/session"
	"pollux/internal/tool"
)

func TestGitAppliesOurPatches(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("these names cannot exist there")
	}
	var long strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&long, "line", i)
	}
	far := strings.NewReplacer("line 100\n", "one\ntwo\nthree\n", "line 2900\n", "").Replace(long.String())
	c := &chat{client: clientCapabilities{v2: true}}
	for name, texts := range map[string][2]string{
		"plain": {"a\nb\n", "a\nc\n"}, "with space": {"a", "b"}, "caf\u00e9\t\"q\"": {"a\r\n", "b\r\n"},
		"created": {"", "a\n"}, "emptied": {"a\n", ""}, "far apart": {long.String(), far},
	} {
		dir := t.TempDir()
		path, created := filepath.Join(dir, name), texts[0] == ""
		if !created {
			if err := os.WriteFile(path, []byte(texts[0]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		content := c.diffContent(session.DiffsOf(tool.Change{Path: path, Before: []byte(texts[0]), After: []byte(texts[1]), Created: created}))
		apply := exec.CommandContext(t.Context(), "git", "apply", "--verbose", fmt.Sprint("-p", strings.Count(path, "/")))
		apply.Dir, apply.Stdin = dir, strings.NewReader(content[0].Patch.Text)
		out, err := apply.CombinedOutput()
		if got, _ := os.ReadFile(path); err != nil || string(got) != texts[1] || strings.Contains(string(out), "offset") {
			t.Errorf("%q: %v: %s\n%s", name, err, out, content[0].Patch.Text)
		}
	}
}
