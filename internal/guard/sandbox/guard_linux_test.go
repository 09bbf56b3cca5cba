package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// playPart lets the test program be a server or a client in a script.
func playPart() {
	if len(os.Args) != 4 {
		return
	}
	switch network, address := os.Args[2], os.Args[3]; os.Args[1] {
	case "serve":
		listener, err := net.Listen(network, address)
		if err != nil {
			os.Exit(1)
		}
		fmt.Println(listener.Addr())
		greet(listener)
	case "call":
		conn, err := net.Dial(network, address)
		if err != nil {
			os.Exit(1)
		}
		_, _ = io.Copy(os.Stdout, conn)
		os.Exit(0)
	}
}

func greet(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, "hello")
		conn.Close()
	}
}

func part(args ...string) string {
	self, _ := os.Executable()
	return "exec '" + self + "' " + strings.Join(args, " ")
}

func guardedSession(t *testing.T, script string) session {
	if err := CheckIsolation(); err != nil {
		t.Skip(err)
	}
	return newSession(t, world(t, "mkdir -p app .pollux/cache/mine; "+script), "app")
}

func TestServersOutsideAreOutOfReach(t *testing.T) {
	s := guardedSession(t, "")
	for _, c := range []struct {
		network, address string
		lastLevel        Level // that reaches it
	}{{"tcp", "127.0.0.1:0", Guarded}, {"unix", s.home + "/s", Confined}, {"unix", s.root + "/s", Confined}} {
		listener, err := net.Listen(c.network, c.address)
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		go greet(listener)
		for level := Confined; level <= Isolated; level++ {
			if out, _, _ := s.run(level, part("call", c.network, listener.Addr().String())); (out == "hello") != (level <= c.lastLevel) {
				t.Errorf("%s at level %d answered %q", listener.Addr(), level, out)
			}
		}
	}
	if interfaces := s.must(Isolated, "cat /proc/self/net/route | tail -n +2"); interfaces != "" {
		t.Errorf("there are routes: %s", interfaces)
	}
}

func TestCommandsOfASessionReachEachOther(t *testing.T) {
	s := guardedSession(t, "")
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": s.root + "/s"} {
		reader, writer, _ := os.Pipe()
		server := s.command(part("serve", network, address))
		server.Stdout, server.Stderr = writer, writer
		if err := s.Start(server, Isolated); err != nil {
			t.Fatal(err)
		}
		writer.Close()
		address, _ = bufio.NewReader(reader).ReadString('\n')
		if got := s.must(Isolated, part("call", network, address)); got != "hello" {
			t.Errorf("%s answered %q", address, got)
		}
		_ = server.Process.Kill()
		_ = server.Wait()
		reader.Close()
	}
}

func TestCredentialsAreHidden(t *testing.T) {
	const files = ".ssh/id .aws/credentials .config/chromium/Cookies .netrc .pollux/.env .pollux/cache/other/out .pollux/extensions/e/.env .pollux/extensions/e/.gemini-extension-install.json app/.env app/.gemini/.env"
	s := guardedSession(t, `for f in `+files+`; do mkdir -p $(dirname $f); echo made-up >$f; done; ln -s ../.ssh app/link
		echo open >.pollux/extensions/e/run; cd app; git init -q; echo .env >.gitignore; echo open >.env.test`)
	const read = "cd; cat " + files + " app/link/id; mv .config moved; cat moved/chromium/Cookies; true"
	for _, level := range []Level{Guarded, Isolated} {
		if out, _, _ := s.run(level, "set +e; "+read); strings.Contains(out, "made-up") {
			t.Errorf("read %s", out)
		}
		s.must(level, "grep open .env.test; grep open ~/.pollux/extensions/e/run; echo x >~/.pollux/cache/mine/f; ! echo x >~/.pollux/new")
	}
	if out := s.must(Confined, "cd; cat "+files); strings.Count(out, "made-up") != len(strings.Fields(files)) {
		t.Errorf("a command that is only confined read %s", out)
	}
}

func TestNothingIsLeftToRunLater(t *testing.T) {
	s := guardedSession(t, "touch .bashrc; cd app; git init -q; git config core.hooksPath ci/hooks; mkdir -p .vscode ci/hooks")
	for _, script := range []string{
		"echo x >.git/hooks/pre-commit", "git config core.pager x", "mv .git elsewhere", "echo x >.vscode/tasks.json", "mv .vscode v",
		"echo x >ci/hooks/pre-push", "mv ci other", "echo x >>~/.bashrc", "ln .git/config hard",
	} {
		if out, _, err := s.run(Isolated, script); err == nil {
			t.Errorf("%s worked: %s", script, out)
		}
	}
	for _, name := range []string{".gemini/settings.json", ".envrc", ".git/commondir", ".github/workflows/ci.yml"} {
		if _, notes, _ := s.run(Isolated, "mkdir -p $(dirname "+name+"); echo . >"+name); exists(s.root+"/"+name) || !strings.Contains(notes, "set-aside") {
			t.Errorf("%s is there, or the notes are %q", name, notes)
		}
	}
}

func TestNestedRepositoriesCanBeRemovedWhole(t *testing.T) {
	s := guardedSession(t, "cd app; git init -q; git init -q libs/inner")
	// Half of one would pass its git commands on to the outer repository.
	s.must(Isolated, "mv libs/inner libs/other; rm -rf libs; test ! -e libs")
}

func TestFilesMoveAcrossPinnedFolders(t *testing.T) {
	s := guardedSession(t, "cd app; git init -q; mkdir -p .github/workflows; touch .github/workflows/ci.yml notes; git add -A")
	s.must(Isolated, "git mv notes .github/notes")
	for _, script := range []string{"mv .github old", "unshare -Um --propagation unchanged mv .github old"} {
		if out, _, err := s.run(Isolated, script); err == nil {
			t.Errorf("%s worked: %s", script, out)
		}
	}
}

func TestGitThatWouldStopAtItsConfigIsForeseen(t *testing.T) {
	s := guardedSession(t, "cd app; git init -qb main; git commit -qm a --allow-empty; git init -q nested; echo nested >.gitignore")
	for line, stops := range map[string]bool{
		"branch -m new": true, "branch -qM main new": true, "branch --move new": true, "branch -c new": true, "branch --copy new": true,
		"branch new": false, "branch --merged": false, "branch -D old": false, "branch -umain": false, "stash -u": false,
	} {
		if files := s.GitWouldChange(t.Context(), s.root, strings.Fields(line), Isolated); (files != nil) != stops {
			t.Errorf("git %s would change %q", line, files)
		}
	}
	rename := []string{"branch", "-M", "main"}
	s.must(Isolated, "git init -q new; git -C new branch -M other")
	for _, dir := range []string{"nested", "new", "still-to-be-made"} {
		if files := s.GitWouldChange(t.Context(), s.root+"/"+dir, rename, Isolated); files != nil {
			t.Errorf("in %s, git would change %q", dir, files)
		}
	}
}

func TestWorkOnSubmodulesThatWouldStopIsForeseen(t *testing.T) {
	s := guardedSession(t, submodules+"; git worktree add -q plain; git worktree add -q trees/linked; echo made-up | tee trees/linked/.env >libs/one/two/.env")
	for line, stops := range map[string]bool{
		"submodule -q update --init": true, "submodule deinit -f libs/one": true, "submodule add ../two": true, "mv libs/one new": true, "mv -v libs new": true,
		"submodule": false, "submodule status": false, "submodule foreach git add .": false, "mv .gitignore libs": false,
		"mv -n libs/one new": false, "submodule add -h": false, "submodule init": false,
		"rm libs/one": true, "rm -rf libs": true, "rm --cached libs/one": false, "rm .gitignore": false,
		"rm -rn libs": false, "mv -nv libs/one new": false, "worktree remove --force trees/linked": true, "worktree remove linked": true, "worktree remove plain": false,
	} {
		if files := s.GitWouldChange(t.Context(), s.root, strings.Fields(line), Isolated); (files != nil) != stops {
			t.Errorf("git %s would change %q", line, files)
		}
	}
}

func TestLauncherIsReplacedIfItDies(t *testing.T) {
	s := guardedSession(t, "")
	s.must(Isolated, "true")
	process := s.launchers.offline.process.Process
	_ = process.Kill()
	_, _ = process.Wait()
	s.must(Isolated, "true")
}

func TestSignedCommits(t *testing.T) {
	if _, err := exec.LookPath("gpg"); err != nil {
		t.Skip(err)
	}
	s := guardedSession(t, `mkdir -m700 .gnupg; gpg -q --batch --passphrase '' --quick-gen-key 'a <a@example.com>' ed25519
		gpgconf --kill all; cd app; git init -q; git config commit.gpgsign true`)
	defer s.must(Unconfined, "gpgconf --kill all")
	l, _ := s.base()
	l.protected, l.mount = append(l.protected, s.home+"/.gnupg"), true // as in a home outside /tmp
	s.base = func() (layout, error) { return l, nil }
	for _, level := range []Level{Isolated, Confined} {
		s.must(level, "git commit -qm signed --allow-empty; git cat-file commit HEAD | grep gpgsig")
	}
	if out, _, _ := s.run(Isolated, "ls ~/.gnupg/private-keys-v1.d; gpg --batch -a --export-secret-keys"); strings.Contains(out, "PRIVATE KEY") || strings.Contains(out, ".key") {
		t.Errorf("the key can be had: %s", out)
	}
}

func TestModesOutsideCannotBeChanged(t *testing.T) {
	dir := guardedSession(t, "mkdir out").home
	var all launchers
	defer all.close()
	l := layout{level: Isolated, writable: append(devices(), dir+"/app")}
	if out, err := output(t, shell(dir, "chmod 750 app; touch app/f; ! chmod 0 out"), func(cmd *exec.Cmd) error { return all.start(cmd, l) }); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestTrackedFilesNeverSeemEmpty(t *testing.T) {
	s := guardedSession(t, "cd app; echo tracked >npmrc; ln -s app/npmrc ../.npmrc; git init -q; git add .; git commit -qm a")
	s.must(Isolated, "git diff --exit-code")
}

func TestDotenvFilesAboveAndBelowAreHidden(t *testing.T) {
	guardedSession(t, "")
	s := newSession(t, world(t, `mkdir -p all/app/web all/app/.env; cd all; echo above >.env; cd app; git init -q; echo '.env*' >.gitignore
		touch web/a; echo below >web/.env.local; echo python >.env/pyvenv.cfg`), "all/app")
	if out := s.must(Isolated, "cat ../.env web/.env.local .env/pyvenv.cfg"); out != "python\n" {
		t.Errorf("the command read %q", out)
	}
}

func TestDotenvFilesOfNestedRepositoriesAreHidden(t *testing.T) {
	const dirs = "libs/one libs/one/two new/inner/web ignored added"
	home := guardedSession(t, submodules+`; for d in new/inner ignored added; do git clone -q ../two $d; done
		echo ignored >>.gitignore; git add added 2>/dev/null; mkdir new/inner/web; touch new/inner/web/a
		for d in `+dirs+`; do echo made-up >$d/.env; done; mkdir -p ../all/owner; cp -a . ../all/owner/app`).home
	for root, app := range map[string]string{"app": ".", "all": "owner/app"} {
		if out := newSession(t, home, root).must(Isolated, "cd "+app+"; for d in "+dirs+"; do cat $d/.env; done"); out != "" {
			t.Errorf("in %s, the command read %q", root, out)
		}
	}
}

func TestNoCommandRunsWhileDotenvFilesAreUnknown(t *testing.T) {
	s := guardedSession(t, "git init -q app; git init -q app/inner; cd app/inner; echo .env >.gitignore; echo made-up >.env; mkfifo .git/index")
	usual := surveyPatience
	surveyPatience = 100 * time.Millisecond
	err := s.Start(shell(s.root, "true"), Isolated)
	surveyPatience = usual
	if err == nil || !strings.Contains(err.Error(), "cannot be hidden") {
		t.Fatalf("the command started with %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := s.Prepare(ctx, Isolated); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("the search ended with %v", err)
	}
	if out := s.must(Unconfined, "rm inner/.git/index") + s.must(Isolated, "cat inner/.env"); out != "" {
		t.Errorf("the command read %q", out)
	}
}

func TestDotenvFilesAreHiddenWhereGitFails(t *testing.T) {
	s := guardedSession(t, `git init -q app; cd app; echo .env >.gitignore; mkdir a; echo made-up | tee .env >a/.env; : >.git/index`)
	if out := s.must(Isolated, "cat .env a/.env"); out != "" {
		t.Errorf("the command read %q", out)
	}
}

func TestACheckoutThatMustFetchIsForeseen(t *testing.T) {
	s := guardedSession(t, `git init -qb main up; cd up; git config uploadpack.allowFilter true; mkdir .vscode; echo 1 >.vscode/a; git add .; git commit -qm 1
		git checkout -qb two; echo 2 >.vscode/a; git commit -qam 2; git checkout -q main; git clone -q --filter=tree:0 file://$PWD ../app`)
	if files := s.GitWouldChange(t.Context(), s.root, []string{"checkout", "origin/two"}, Isolated); files == nil {
		t.Error("git would change nothing")
	}
}

func TestLookingIntoANestedRepositoryRunsNothingOfIts(t *testing.T) {
	s := guardedSession(t, `git init -q app; git init -q app/inner; cd app/inner; mkdir a b; echo 1 >a/f; echo 2 >b/f; git add .; git commit -qm a
		git sparse-checkout set --cone --sparse-index a; rm .git/objects/$(git rev-parse HEAD:b | sed 's|..|&/|')
		git config remote.origin.url .; git config remote.origin.promisor true; git config remote.origin.uploadpack "touch $HOME/ran; false"
		git config core.fsmonitor "touch $HOME/ran; false"`)
	s.must(Isolated, "true")
	if exists(s.home + "/ran") {
		t.Error("a program that the repository names ran outside the sandbox")
	}
}

func TestNpmKeepsItsRegistriesAndLosesItsLogins(t *testing.T) {
	const kept = "registry=https://a.example/\n@us:registry = https://b.example/\nignore-scripts=true\n"
	s := guardedSession(t, "echo '"+kept+"//a.example/:_authToken=made-up\n@them:registry=https://me:made-up@c.example/' >.npmrc")
	if out := s.must(Guarded, `cat ~/.npmrc "$NPM_CONFIG_USERCONFIG"`); out != kept {
		t.Errorf("npm would read %q", out)
	}
}

func TestSourceCodeIsNoSignOfTheSandbox(t *testing.T) {
	s := New(Options{})
	if s.Explain(`panic("unreachable")`, Isolated) != "" || s.Explain("connect: Network is unreachable", Isolated) == "" {
		t.Error("the wrong output is blamed on the sandbox")
	}
}
