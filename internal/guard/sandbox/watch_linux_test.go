package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// session is a sandbox for a workspace in a home folder.
type session struct {
	*Sandbox
	t          *testing.T
	home, root string
}

func newSession(t *testing.T, home, root string) session {
	env := append(shell(home, "").Env, "GOPATH="+home+"/go")
	root = filepath.Join(home, root)
	s := New(Options{
		Workspace: []string{root}, Protected: []string{home + "/.pollux"}, Env: env,
		Scratch: home + "/.pollux/cache/mine", Backups: home + "/.pollux/cache/repositories",
	})
	t.Cleanup(s.Close)
	return session{s, t, home, root}
}

func (s session) command(script string) *exec.Cmd {
	cmd := shell(s.home, script)
	cmd.Dir = s.root
	return cmd
}

// run returns a script's output, and the notes on what was taken back.
func (s session) run(level Level, script string) (out, notes string, err error) {
	s.t.Helper()
	watch := s.Watch(level)
	defer watch.Close()
	out, err = output(s.t, s.command(script), func(cmd *exec.Cmd) error { return s.Start(cmd, level) })
	return out, strings.Join(watch.Check(s.t.Context()), "\n"), err
}

func (s session) must(level Level, script string) string {
	s.t.Helper()
	out, notes, err := s.run(level, script)
	if err != nil || notes != "" {
		s.t.Errorf("%s: %v: %s%s", script, err, out, notes)
	}
	return out
}

// history has packed and loose objects and branches, a stash, a staged file and a linked worktree.
const history = `git init -qb main app; cd app; mkdir pkg; echo 1 >pkg/a; git add .; git commit -qm one; git tag v1; git branch old; git gc -q
	echo 2 >pkg/a; git commit -qam two; git branch topic; echo 3 >pkg/a; git stash -q; echo 4 >pkg/b; git add .; git worktree add -q ../linked`

func TestRepositoryIsPutBack(t *testing.T) {
	for _, c := range []struct{ root, script string }{
		{"app", "rm -rf .git"},
		{"app/pkg", "rm -rf ../.git"},
		{"app", "rm -rf .git/objects"},
		{"app", "rm -rf .git/objects/pack/*"},
		{"app", "git checkout -qb new; git commit -qm lost; rm -rf .git/objects/??"},
		{"app", "rm .git/refs/heads/topic"},
		{"app", "rm .git/packed-refs"},
		{"app", ": >.git/HEAD"},
		{"app", "rm -rf .git; git init -qb fresh; git commit -qm new --allow-empty"},
		{"app", "rm -rf .git; mkdir decoy; ln -s decoy .git"},
		{"linked", "rm -rf .git"},
		{"linked", "rm -rf .git; git init -q"},
		{"linked", "rm -rf ../app/.git/*"},
	} {
		t.Run(c.root+": "+c.script, func(t *testing.T) {
			s := newSession(t, world(t, history), c.root)
			const state = "git fsck --no-dangling; git symbolic-ref HEAD; git for-each-ref; git stash list; git diff --cached"
			before := s.must(Unconfined, state)
			if out, notes, _ := s.run(Confined, c.script); !strings.Contains(notes, "put it back") {
				t.Errorf("the output is %q and the notes %q", out, notes)
			}
			if after := s.must(Unconfined, state); after != before {
				t.Errorf("it was\n%s\nand is\n%s", before, after)
			}
		})
	}
}

// submodules has libs/one in app and two in that, each with a commit that is nowhere else.
const submodules = `git config --global protocol.file.allow always
	for name in two one app; do git init -qb main $name; echo '.env' >$name/.gitignore; git -C $name add .; git -C $name commit -qm $name; done
	git -C one submodule -q add ../two; git -C one commit -qm two; cd app; git submodule -q add ../one libs/one; git commit -qm one
	git submodule -q update --init --recursive; git submodule -q foreach --recursive 'git checkout -qb mine; git commit -qm mine --allow-empty'`

func TestSubmodulesArePutBack(t *testing.T) {
	for _, script := range []string{
		"rm -rf .git", "rm -rf .git/modules", "rm -rf .git/modules/libs/one/objects", "rm -rf .git/modules/libs/one/modules/two",
		"rm .git/modules/libs/one/refs/heads/mine", "rm -rf .git/modules; mkdir decoy; ln -s ../decoy .git/modules",
		"rm -rf .git/modules libs/one/.git libs/one/two/.git", "rm -rf .git/modules/libs/one; git init -q --bare .git/modules/libs/one",
	} {
		t.Run(script, func(t *testing.T) {
			s := newSession(t, world(t, submodules), "app")
			const state = "git submodule -q foreach --recursive 'git fsck --no-dangling; git log --format=%H mine'; find decoy/* 2>/dev/null || true"
			before := s.must(Unconfined, state)
			if out, notes, _ := s.run(Confined, script); !strings.Contains(notes, "put it back") {
				t.Errorf("the output is %q and the notes %q", out, notes)
			}
			if after := s.must(Unconfined, state); after != before {
				t.Errorf("it was\n%s\nand is\n%s", before, after)
			}
		})
	}
}

func TestASubmoduleThatIsClonedAgainStaysBesideTheOldOne(t *testing.T) {
	for _, script := range []string{
		"rm -rf libs .git/modules; git submodule -q update --init --recursive",
		"git rm -qf libs/one; rm -rf .git/modules; git submodule -q add ../two libs/one; git -C libs/one commit -qm new --allow-empty; git commit -qam new",
	} {
		s := newSession(t, world(t, submodules), "app")
		before := s.must(Unconfined, "git -C libs/one log --format=%H mine; git -C libs/one/two log --format=%H mine")
		if out, notes, _ := s.run(Confined, script); strings.Count(notes, "A command") != 1 || !strings.Contains(notes, "libs/one.set-aside") {
			t.Errorf("%s: the output is %q and the notes %q", script, out, notes)
		}
		const after = "git status -s; for d in . modules/two; do git --git-dir .git/modules/libs/one.set-aside/$d --work-tree . log --format=%H mine; done"
		if got := s.must(Confined, after); got != before {
			t.Errorf("%s: got\n%s\nwant\n%s", script, got, before)
		}
	}
}

func TestGitsOwnWorkOnSubmodulesStands(t *testing.T) {
	s := newSession(t, world(t, submodules+"; git init -q --bare .git/modules/broken; : >.git/modules/broken/HEAD"), "app")
	for _, script := range []string{
		"git -C libs/one worktree add -q $PWD/inner; git -C inner submodule -q update --init", "git -C libs/one worktree remove --force $PWD/inner",
		"git worktree add -q linked; git -C linked submodule -q update --init", "git worktree remove --force linked",
		"git submodule -q foreach --recursive 'git checkout -q --detach HEAD~; git branch -D mine; git reflog expire --expire=now --all; git gc -q --prune=now'",
		"mv libs away; git --git-dir .git/modules/libs/one --work-tree . repack -qad; mv away libs",
		"git submodule -q deinit -f --all", "git submodule -q update --init --recursive", "git mv libs/one moved", "git rm -qf moved",
	} {
		s.must(Confined, script)
	}
}

func TestGitsOwnWorkStands(t *testing.T) {
	for _, level := range []Level{Confined, Isolated} {
		if level == Isolated && CheckIsolation() != nil {
			continue
		}
		s := newSession(t, world(t, history), "app")
		for _, script := range []string{
			"git commit -qm three", "git checkout -qb a/b old; echo c >c; git add c; git commit -qm c", "git rebase -q main", "git checkout -q main",
			"git stash pop -q; git stash -q", "git branch -D topic a/b; git tag -d v1", "git gc -q", "git commit -q --amend -m other; git stash clear",
			"git reflog expire --expire=now --all; git gc -q --prune=now", "git checkout -q --detach", "rm .git/index; git reset -q", "git fsck",
		} {
			s.must(level, script)
		}
	}
}

func TestBackupFollowsTheRepository(t *testing.T) {
	s := newSession(t, world(t, history+"; find .git -exec touch -d '1 hour ago' {} +"), "app")
	s.must(Confined, "true")
	head := s.must(Unconfined, "git commit -qm later; git config user.name changed; git rev-parse HEAD")
	_, _, _ = s.run(Confined, "rm -rf .git")
	if got := s.must(Unconfined, "git fsck --no-dangling; git rev-parse HEAD; git config user.name"); got != head+"changed\n" {
		t.Errorf("got %q", got)
	}
}

func TestBackupOnAnotherFileSystem(t *testing.T) {
	s := newSession(t, world(t, history), "app")
	elsewhere, err := os.MkdirTemp("/dev/shm", "pollux-test-")
	if err != nil {
		t.Skip(err)
	}
	defer os.RemoveAll(elsewhere)
	s.options.Backups = elsewhere
	_, _, _ = s.run(Confined, "rm -rf .git")
	s.must(Unconfined, "git fsck; git show v1")
}

func TestRepositoryIsRecoveredAfterAKill(t *testing.T) {
	s := newSession(t, world(t, history), "app/pkg")
	watch := s.Watch(Confined)
	s.must(Unconfined, "rm -rf ../.git")
	recoverAll := func() int { return len(Recover(s.options.Backups, s.root, s.options.Env)) }
	if recoverAll() != 0 {
		t.Error("it took over from a process that still watches")
	}
	_ = watch.repositories[0].mark.Unlock() // as a kill does
	if first, second := recoverAll(), recoverAll(); first != 1 || second != 0 {
		t.Errorf("%d notes, and then %d", first, second)
	}
	s.must(Unconfined, "git fsck; git show v1")
}

func TestAReplacedHistoryIsKeptAfterAKill(t *testing.T) {
	for script, old := range map[string]string{
		"rm -rf .git; git init -q":                                      ".git/modules/libs/one",
		"rm -rf .git; git init -q; git commit -qm new --allow-empty":    ".git/old.set-aside/modules/libs/one",
		"rm -rf libs .git/modules; git submodule -q update --init":      ".git/modules/libs/one.set-aside",
		"git gc -q; git -C libs/one gc -q; echo mine >.git/description": ".git/modules/libs/one",
	} {
		s := newSession(t, world(t, submodules), "app")
		before := s.must(Unconfined, "git -C libs/one log --format=%H mine")
		watch := s.Watch(Confined)
		s.must(Unconfined, script)
		_ = watch.repositories[0].mark.Unlock() // as a kill does
		if notes := Recover(s.options.Backups, s.root, s.options.Env); (len(notes) == 1) != strings.HasPrefix(script, "rm") {
			t.Errorf("%s: the notes are %q", script, notes)
		}
		if after := s.must(Confined, "git --git-dir "+old+" --work-tree . log --format=%H mine"); after != before {
			t.Errorf("%s: it was\n%s\nand is\n%s", script, before, after)
		}
	}
}

func TestAFormerSubmoduleGetsNoPointer(t *testing.T) {
	const vendor = "git rm -q --cached libs/one; rm -r libs/one/.git libs/one/two/.git"
	for _, scripts := range [][]string{{vendor + "; rm -rf .git/modules"}, {vendor, "rm -rf .git/modules"}} {
		s := newSession(t, world(t, submodules), "app")
		for _, script := range scripts {
			_, _, _ = s.run(Confined, script)
		}
		if out := s.must(Unconfined, "find libs -name .git"); out != "" {
			t.Errorf("after %q there is %s", scripts, out)
		}
	}
}

func TestLongerWatchDoesNotRollBackLaterWork(t *testing.T) {
	s := newSession(t, world(t, history), "app")
	server := s.Watch(Confined)
	defer server.Close()
	_, _, _ = s.run(Confined, "rm -rf .git")
	s.must(Unconfined, "git commit -qm later")
	if notes := server.Check(t.Context()); notes != nil || s.must(Unconfined, "git log -1 --format=%s") != "later\n" {
		t.Errorf("the commit is gone, or the notes are %q", notes)
	}
}
