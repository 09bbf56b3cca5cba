package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// isolatedWorld has a repository, and a home folder that commands may not write.
func isolatedWorld(t *testing.T) *world {
	w := sandboxWorld(t)
	if err := exec.Command("unshare", "-Urnm", "true").Run(); err != nil {
		t.Skip("this system has no namespaces to give: ", err)
	}
	w.setenv("HOME=" + outsideSandbox(t))
	w.setenv("GIT_AUTHOR_NAME=Test", "GIT_COMMITTER_NAME=Test", "EMAIL=test@example.com")
	check(exec.Command("git", "init", "-q", w.project).Run())
	return w
}

func escapeCall(command, escape string) llmtest.Call {
	call := shellCall(command)
	call.Args["escape"] = escape
	return call
}

func TestSandboxOfAutoAsksOnlyToBeLeft(t *testing.T) {
	w := isolatedWorld(t)
	w.setenv("DEPLOY_TOKEN=made-up-token-0001")
	e := w.editor("--approval-mode", "auto")
	id := e.newSession()
	const probe = `echo "token=${#DEPLOY_TOKEN}"; readlink /proc/self/ns/net; touch ~/f && echo wrote-home`
	isolated := e.use(id, shellCall(`echo a >a; git add a; git commit -qm a && cp a "$POLLUX_SCRATCH" && echo committed; `+probe))
	contains(t, isolated, "committed", "token=0")
	equal(t, len(e.asked()), 0)

	ours := strings.TrimSpace(string(must(exec.Command("readlink", "/proc/self/ns/net").Output())))
	online := e.use(id, escapeCall(probe, "network"))
	contains(t, online, ours, "token=0")
	lacks(t, isolated, ours)
	lacks(t, isolated+online, "wrote-home")
	contains(t, e.use(id, escapeCall(probe, "unconfined")), "token=18", "wrote-home")
	equal(t, len(e.asked()), 2)
}

func TestSandboxIsNotLeftWithNobodyToAsk(t *testing.T) {
	w := isolatedWorld(t)
	for _, mode := range []string{"yolo", "auto"} {
		lacks(t, w.useUnattended([]string{"--approval-mode", mode}, escapeCall("echo ran$((1+1))", "unconfined")), "ran2")
	}
}

func TestSandboxDoesNotStopGitHalfWay(t *testing.T) {
	w := isolatedWorld(t)
	e := w.editor("--approval-mode", "auto")
	id := e.newSession()
	e.use(id, escapeCall(`mkdir .vscode; echo 1 >.vscode/a; echo 1 >b; git checkout -qb one; git add .; git commit -qm 1; git branch same
		git checkout -qb two; echo 2 >.vscode/a; git commit -qam 2; git update-ref refs/remotes/origin/far HEAD; git checkout -q one`, "unconfined"))
	for _, command := range []string{
		"git checkout two", "git switch -", "git switch far", `git checkout -qb new "two"`, "cd .vscode && git merge two",
		"git -C . rebase two", "git reset --hard two", "git cherry-pick two", "(cd /; true); git --no-pager checkout two",
	} {
		contains(t, e.use(id, shellCall(command)), "nothing was run", ".vscode/a")
	}
	contains(t, e.use(id, shellCall("git switch -q same && git switch -qc new && echo 2 >b && git stash -q && git stash pop -q && echo fine")), "fine")

	w.write(".vscode/a", "the user's\n")
	contains(t, e.use(id, shellCall("git stash; git stash pop")), "nothing was run")
	contains(t, e.use(id, shellCall("git stash push -q b && echo fine")), "fine")
	contains(t, e.use(id, shellCall("git branch -m renamed")), "nothing was run", ".git/config")
	contains(t, e.use(id, shellCall("git -c protocol.file.allow=always -C .vscode submodule add ../other")), "nothing was run", ".git/config")
	contains(t, e.use(id, shellCall("sh -c 'git checkout -f two'")), "do not commit them")
	equal(t, w.read(".vscode/a"), "the user's\n")
}

func TestAutoEditsNoFileThatItsCommandsCannotWrite(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{".gitlab-ci.yml", ".nvim.lua", "sub/.dir-locals.el", ".zlogin"} {
		write := llmtest.Call{Name: "write_file", Args: llmtest.Args{"file_path": name, "content": "x"}}
		contains(t, w.useUnattended([]string{"--approval-mode", "auto"}, write), "can make code run")
	}
}
