//go:build !windows

package policy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// repository is a workspace with a history, secrets and ways out, beside a folder that is not its own.
type repository struct {
	*Policy
	t   *testing.T
	dir string
}

func newRepository(t *testing.T, options Options) repository {
	top := resolve("", t.TempDir())
	r := repository{t: t, dir: filepath.Join(top, "work")}
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + top, "GIT_CONFIG_NOSYSTEM=1"}
	options.Roots, options.Env = []string{r.dir}, func() []string { return env }
	r.Policy = mustNew(t, options)
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	r.sh(`git config --global user.name a; git config --global user.email a@example.com; git init -q; git checkout -qb main
		mkdir ../other src build; echo x >../other/a; echo old >a.txt; echo old >b.txt; echo code >src/m.go; echo x >build/m.o
		echo TOKEN=1 >.env.production; git add -A; git commit -qm first
		echo two >src/m.go; git commit -qam second; echo new >a.txt
		echo TOKEN=2 >.env; echo hidden.txt >.geminiignore; echo PRIVATE >hidden.txt
		ln -s ../other out; ln -s .env harmless; ln -s ../../other/a build/link`)
	return r
}

func (r repository) sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.dir, r.env()
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r repository) in(dir, line string) Call {
	c := command(line)
	c.Action.Dir = filepath.Join(r.dir, dir)
	return c
}

func TestCommandsThatOnlyLookRunInEveryMode(t *testing.T) {
	r := newRepository(t, Options{})
	calls := commands("git status -s && git log --oneline -3", "ls -la | head -5; which git", "git diff", "git --no-pager diff HEAD~1 -- src",
		"git show", "git show --stat HEAD~1", "git log -p -1 --graph", "git show HEAD:a.txt", "git blame -L1,1 a.txt", "git grep -n old",
		"git branch -a", "git stash list", "git -C src log", "git diff -U1 main..HEAD", "cd src && cat m.go | wc -l", "cd "+r.dir+"; pwd",
		"cat src/*.go a.txt 2>/dev/null", "grep -rn old .", "grep -r TOKEN --include=*.go .", "grep -n '/etc/|..' a.txt", "sed -n '1,5p' a.txt",
		"find . -name '*.go' -not -path './build/*'", "ls -l .env", "sort a.txt | uniq -c", "echo .env", "tail -n 5 absent",
		"git status -sb -uall", "git --version", "git reflog -3", "git worktree list", "git config user.name", "[ -d src ] && test -f a.txt", "od -c a.txt")
	expect(t, r.Policy, Situation{Mode: Plan}, Allow, calls...)
	expect(t, r.Policy, Situation{Mode: Default}, Allow, calls[:3]...)
}

func TestLookingStopsAtWritesSecretsAndTheWorkspace(t *testing.T) {
	r := newRepository(t, Options{})
	blob := r.sh("git rev-parse HEAD:.env.production")
	calls := commands("git diff --output=made", "git diff --outp=made", "sort -o made a.txt", "sort -ro made a.txt", "uniq a.txt made", "ls > made",
		"sed -n 'w made' a.txt", "sed -i 1p a.txt", "find . -delete", "find . -fprint made", "git branch new", "git tag v1", "git stash", "date 0101",
		"git -c core.pager=x log", "GIT_DIR=x git log", "./ls", "git diff --ext-diff", "rg --pre x a",
		"git reflog expire", "git worktree prune", "git config user.name b", "git config remote.origin.url", "test -v a", "test -f ../other/a", "od .env",
		"cat ../other/a", "cat out/a", "ls out/..", "cat */a", "cat build/*", "ls /", "ls ~", "cat $HOME/a", "cat {a.txt,../other/a}", "ls .*",
		"cd .. && ls", "cd out; ls", "cd; ls", "cd build && cat link", "git -C .. status", "git diff ../other/a a.txt", "find .. -name a",
		"grep -f ../other/a a.txt", "grep -R x build", "echo $TOKEN", "cat /proc/self/environ", "head a.txt -n .env", "diff . src",
		"cat .env", "cat harmless", "cat .en?", "grep -r TOKEN .", "grep -rc TOKEN", "grep -e TOKEN .env", "cat hidden.txt", "grep -r PRIVATE .",
		"git show HEAD~1", "git log -p", "git log -U1 --stat", "git show HEAD:.env.production", "git show HEAD:a.txt HEAD:.env.production",
		"git show "+blob, "git show --stat "+blob, "git diff HEAD~1:", "git show 'HEAD^{/first|a:b}'",
		"git grep TOKEN", "git grep TOKEN HEAD", "git blame .env.production", "git log -STOKEN=1")
	expect(t, r.Policy, in(Default), Ask, append(calls, r.in("build", "cat link"), r.in("..", "ls"))...)
	expect(t, r.Policy, in(Plan), Deny, calls[:12]...)
	r.sh("echo TOKEN=3 >.env.production")
	expect(t, r.Policy, in(Default), Ask, commands("git diff", "git diff HEAD", "git diff --check")...)
	expect(t, r.Policy, in(Default), Allow, commands("git diff a.txt", "git diff --stat")...)
}

func TestGitInASubfolderShowsNothingFromAbove(t *testing.T) {
	r := newRepository(t, Options{})
	p := mustNew(t, Options{Roots: []string{filepath.Join(r.dir, "src")}, Env: r.env})
	expect(t, p, in(Default), Allow, commands("git status", "git diff .", "git show")...)
	expect(t, p, in(Default), Ask, commands("git diff", "git show HEAD:a.txt")...)
}

func TestLookingRunsNothingOfTheRepositorys(t *testing.T) {
	for _, script := range []string{
		"git config core.fsmonitor 'touch ran'", "git config diff.external 'touch ran'", "git config diff.a.textconv 'touch ran'",
		"git config filter.a.clean 'touch ran'", "git config core.pager 'touch ran'", "git config remote.origin.promisor true",
		"git config -f more core.fsmonitor 'touch ran'; git config include.path ../more",
		"git config core.hooksPath src; touch src/post-index-change",
		"git init -q inner; git -C inner commit -qm a --allow-empty; git add inner; git -C inner config core.fsmonitor 'touch ../ran'",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			r := newRepository(t, Options{})
			r.sh(script)
			expect(t, r.Policy, in(Default), Ask, commands("git status", "git diff")...)
			expect(t, r.Policy, in(Default, "prefix:git status"), Allow, command("git status"))
			r.sh("test ! -e ran")
		})
	}
}

func TestRulesAndTheWorkspacesProgramsEndLooking(t *testing.T) {
	r := newRepository(t, Options{Files: Files{User: file(t, rules(`commandPrefix="git log"; decision="ask_user"`,
		`commandPrefix="which"; decision="deny"`, `toolName="read_file"; argsPattern="a.txt"; decision="deny"`))}})
	expect(t, r.Policy, in(Default), Ask, commands("git log", "cat a.txt", "git diff")...)
	expect(t, r.Policy, in(Plan), Deny, command("which a"))

	r.sh("touch src/ls")
	p := mustNew(t, Options{Roots: r.roots, Env: func() []string { return []string{"PATH=" + r.dir + "/src:" + os.Getenv("PATH")} }})
	expect(t, p, in(Default), Ask, command("ls"))
	expect(t, p, in(Default), Allow, command("cat a.txt"))
}

func TestAGrantDoesNotStretch(t *testing.T) {
	r := newRepository(t, Options{})
	for _, c := range []struct {
		approved       string
		covered, other []string
	}{
		{"rm build/m.o", []string{"rm -f b.txt", "cd build && rm m.o"}, []string{"rm -rf ../other", "rm -r src", "rm --recu src", "rm *", "rm out/a",
			"rm $a", "rm $(ls)", "cd .. && rm a", "pushd ..; rm a", "rm .env", "rm .git/HEAD", "rm ~/a", "ls | xargs rm", "rm {a,b}.txt"}},
		{"mv a.txt c.txt", []string{"mv a.txt src"}, []string{"mv a.txt b.txt", "mv src ..", "mv -t src a.txt", "mv .env c",
			"mv a.txt c && mv b.txt c", "mv a.txt src/c; mv b.txt src/c"}},
		{"zip a.zip a.txt", []string{"zip -r b.zip src"}, []string{"zip -rm b.zip src"}},
		{"gzip -k a.txt", []string{"gzip b.txt"}, []string{"gzip -r .", "gzip *.txt"}},
		{"cp a.txt c.txt", []string{"cp -r src lib"}, []string{"cp a.txt b.txt", "cp .env c", "cp a.txt out/b", "cp a.txt .git/hooks/pre-commit", "cp -r src/. ."}},
		{"chmod +x a.txt", []string{"chmod 644 b.txt"}, []string{"chmod -R 755 .", "chmod 000 a.txt", "chmod +x out/a"}},
		{"touch c", []string{"touch d"}, []string{"touch /tmp/a", "touch d > a.txt", "A=1 touch d", "env touch d"}},
		{"git checkout -b topic", []string{"git checkout main"}, []string{"git checkout -- .", "git checkout .", "git checkout a.txt", "git checkout -f main",
			"git checkout -B main", "git checkout main a.txt", "git checkout '*.txt'", "git checkout :/"}},
		{"git push", []string{"git push -u origin topic"}, []string{"git push --force", "git push -uf", "git push --force-with-lease", "git push origin +main",
			"git push origin :main", "git push -d origin main", "git push --mirror", "git push https://a.test/r", "git push ../other"}},
		{"git commit -m a", []string{"git commit -am 'Fix /a, .env and https://a.test'"}, []string{"git commit --amend", "git commit -F .env", "git commit -n"}},
		{"git add -A", []string{"git add -u && git diff --cached --stat"}, []string{"git add -f a.txt", "git add -A && git diff --cached"}},
		{"git branch a", []string{"git branch b"}, []string{"git branch -D a", "git branch -f main a"}},
		{"git stash", []string{"git stash pop"}, []string{"git stash drop", "git stash clear"}},
		{"git reset a.txt", []string{"git reset HEAD b.txt"}, []string{"git reset --hard", "git reset HEAD~1"}},
		{"git restore --staged a.txt", nil, []string{"git restore a.txt", "git restore -SW a.txt"}},
		{"go test ./...", []string{"go test -run TestA/b -count=1 ./src", "go test -run Delete ./..."}, []string{"go test -exec rm ./...", "go test -o=../a", "go test ../other"}},
		{"gofmt -l .", nil, []string{"gofmt -w ."}},
		{"npm install a", []string{"npm install @types/b"}, []string{"npm install -g a", "npm install --prefix=/usr a", "npm install --force"}},
		{"make test", []string{"make test -j2"}, []string{"make test install", "make test -C.."}},
		{"gh pr view 1", []string{"gh pr view 2"}, []string{"gh pr close 1"}},
		{"python3 t.py", []string{"python3 t.py a"}, []string{"python3 t.py .env", "python3 -c 1"}},
	} {
		s := in(Default, r.Decide(command(c.approved), in(Default)).Always[0].Grants...)
		expect(t, r.Policy, s, Allow, commands(append(c.covered, c.approved)...)...)
		expect(t, r.Policy, s, Ask, commands(c.other...)...)
	}
	s := in(Default, r.Decide(r.in("build", "rm -rf *.o"), in(Default)).Always[0].Grants...)
	expect(t, r.Policy, s, Allow, r.in("build", "rm -rf *.o"))
	expect(t, r.Policy, s, Ask, r.in("src", "rm -rf *.o"))
}

func TestStoredGrantsAreAsNarrow(t *testing.T) {
	r := newRepository(t, Options{})
	for prefix, line := range map[string]string{
		"cat": "cat .env", "grep": "grep -r TOKEN .", "sort": "sort -o a.txt b.txt", "git clean": "git clean -fdx", "git config": "git config a.b c",
		"git show": "git show HEAD~1", "git diff": "git diff --output=a.txt", "curl": "curl a.test", "dd": "dd of=a.txt", "gh pr": "gh pr merge",
		"kubectl delete": "kubectl delete ns a", "docker compose": "docker compose down", "tee": "tee a.txt", "cd": "cd /", "tar": "tar xf a.tar",
	} {
		expect(t, r.Policy, in(Default, prefixGrant+prefix), Ask, command(line))
	}
}

func TestNoCommandNamesASecretUnasked(t *testing.T) {
	r := newRepository(t, Options{Allowed: []string{shellTool}})
	calls := commands("cat .env", "base64 < harmless", "sh -c 'cat .env'", "a --env-file=.env", "grep -r TOKEN .", "git show HEAD~1", "xxd .e*")
	for _, mode := range []Mode{Default, Auto} {
		expect(t, r.Policy, in(mode), Ask, calls...)
		expect(t, r.Policy, in(mode), Allow, commands("echo .env >> .gitignore", "git add -A && git commit -m 'Ignore .env'", "grep -r old .")...)
	}
	expect(t, r.Policy, in(Yolo), Allow, calls...)
	named := mustNew(t, Options{Roots: r.roots, Allowed: []string{"run_shell_command(cat .env)"}})
	expect(t, named, Situation{Mode: Default}, Allow, command("cat .env"))
	expect(t, named, Situation{Mode: Default}, Deny, command("cat .env .env.production"))
}

func TestAutoAsksBeforeIgnoredFilesGo(t *testing.T) {
	r := newRepository(t, Options{})
	auto := Situation{Mode: Auto, Isolated: true, CanAsk: true}
	expect(t, r.Policy, auto, Ask, commands("git clean -fdx", "make && git -C src clean -X -f")...)
	expect(t, r.Policy, auto, Allow, commands("git clean -fd", "git clean -ndx", "git cherry-pick -x a")...)
}
