package app

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestListingChangesRunsNothingOfTheRepositorys(t *testing.T) {
	const listed, unlisted = " M a", "not listed"
	for script, want := range map[string]string{
		"true":                                   listed,
		"git config --global filter.x.clean cat": listed,
		"git config core.fsmonitor 'touch ran'":  listed,
		"git config filter.x.clean 'touch ran'":  unlisted,
		"git config -f i filter.x.process 'touch ran'; git config include.path ../i": unlisted,
		`git config remote.origin.url .; git config remote.origin.promisor true; git config remote.origin.uploadpack 'touch ran; false'
			rm .git/objects/$(git rev-parse HEAD: | sed 's|..|&/|')`: unlisted,
	} {
		dir := t.TempDir()
		env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "EMAIL=a@example.com", "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a"}
		setUp := exec.Command("sh", "-ec", "git init -q; echo 1 >a; git add a; git commit -qm a; echo 2 >a; echo 'a filter=x' >.gitattributes; "+script)
		setUp.Dir, setUp.Env = dir, env
		if out, err := setUp.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
		got := findRepository(dir).changes(t.Context(), env, func(string) bool { return false })
		if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil || !strings.Contains(got, want) {
			t.Errorf("after %s: a program ran: %t; got %q, want %q", script, err == nil, got, want)
		}
	}
}
