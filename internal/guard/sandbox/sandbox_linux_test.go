package sandbox

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pollux/internal/sys/realpath"
)

func TestMain(m *testing.M) {
	Main()
	playPart()
	os.Exit(m.Run())
}

// world makes a folder and runs a script in it, unconfined.
func world(t *testing.T, script string) string {
	t.Helper()
	if err := Check(); err != nil {
		t.Skip(err)
	}
	dir := realpath.Planned(t.TempDir())
	if out, err := shell(dir, script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func shell(dir, script string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "EMAIL=a@example.com", "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a"}
	return cmd
}

func expect(t *testing.T, dir string, l layout, succeeds bool, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		l.level = Confined
		var all launchers
		starters := []func(*exec.Cmd, layout) error{all.start}
		if l.mount && !succeeds && os.Geteuid() == 0 { // as for an ordinary user
			launcher, err := newLauncher(false)
			if err != nil {
				t.Fatal(err)
			}
			all.online, starters = launcher, append(starters, launcher.start)
		}
		for _, starter := range starters {
			out, err := output(t, shell(dir, script), func(cmd *exec.Cmd) error { return starter(cmd, l) })
			if (err == nil) != succeeds {
				t.Errorf("%s: %v: %s", script, err, out)
			}
		}
		all.close()
	}
}

func output(t *testing.T, cmd *exec.Cmd, start func(*exec.Cmd) error) (string, error) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	cmd.Stdout, cmd.Stderr = writer, writer
	if err := errors.Join(start(cmd), writer.Close()); err != nil {
		t.Fatal(err)
	}
	out, _ := io.ReadAll(reader)
	return string(out), cmd.Wait()
}

var gaveUpAtStart = mainThreadGaveUpPrivileges()

func mainThreadGaveUpPrivileges() bool {
	status, _ := os.ReadFile("/proc/self/status")
	return strings.Contains(string(status), "NoNewPrivs:\t1")
}

func TestOnlyTheCommandIsConfined(t *testing.T) {
	dir := world(t, "mkdir store")
	l := layout{writable: []string{dir}, protected: []string{dir + "/store"}, mount: canMount()}
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 10 {
				expect(t, dir, l, true, "! echo x >store/theirs")
				if err := os.WriteFile(dir+"/store/ours", nil, 0o600); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if mainThreadGaveUpPrivileges() != gaveUpAtStart {
		t.Error("the main thread was confined")
	}
}

func TestWritesStayInside(t *testing.T) {
	dir := world(t, "mkdir in out; echo old >out/f; ln -s ../out in/link")
	l := layout{writable: append(devices(), dir+"/in", dir+"/missing")}
	expect(t, dir+"/in", l, true, "mkdir a b; echo x >a/f; ln a/f b/g; mv a/f b; : >b/f; rm -r a b", "cat ../out/f >/dev/null; echo x >/dev/stderr")
	expect(t, dir+"/in", l, false, "echo x >../out/new", "echo x >>link/f", "rm link/f", "mv link/f .", "ln link/f hard", "mkdir ../new")
}

func TestProtectedFolderInsideWritableOne(t *testing.T) {
	for name, mount := range map[string]bool{"mounted": true, "granted around": false} {
		t.Run(name, func(t *testing.T) {
			dir := world(t, "mkdir -p data/store src; echo old >data/store/log; echo x >file; ln -s data/store link")
			if mount && !canMount() {
				t.Skip("this system has no mount namespaces to give")
			}
			l := layout{writable: []string{dir}, protected: []string{dir + "/data/store", dir + "/absent"}, mount: mount}
			expect(t, dir, l, true, "echo x >src/new; echo y >file; cat link/log")
			expect(t, dir, l, mount, "echo x >new; mkdir data/new")
			expect(t, dir, l, false, "echo x >>data/store/log", "echo x >link/new", "rm -r data/store", "mv data/store src", "mv data moved", "ln link/log src/hard")
			expect(t, dir+"/data/store", l, false, "echo x >log")
			if log, err := os.ReadFile(dir + "/data/store/log"); string(log) != "old\n" {
				t.Errorf("the log is now %q, %v", log, err)
			}
			if err := os.WriteFile(dir+"/data/store/ours", nil, 0o600); err != nil {
				t.Errorf("the mount reached this process: %v", err)
			}
		})
	}
}

func TestGitCommitFromAnyKindOfWorkspace(t *testing.T) {
	dir := world(t, "git init -q main; cd main; git commit -qm a --allow-empty; git worktree add -q ../linked; mkdir sub ../odd; echo 'gitdir: ..' >../odd/.git")
	for _, root := range []string{"main", "main/sub", "linked"} {
		root = filepath.Join(dir, root)
		expect(t, root, layout{writable: append(devices(), root, findRepository(root).common)}, true, "echo x >f; git add f; git commit -qm b")
	}
	if folder := findRepository(dir + "/odd").common; folder != "" {
		t.Errorf("a pointer to a plain folder opened %s", folder)
	}
}

func TestTemporaryFilesWithoutNamespaces(t *testing.T) {
	dir := world(t, "mkdir store")
	defer func(real func() bool) { canMount = real }(canMount)
	canMount = func() bool { return false }
	s := New(Options{Workspace: []string{dir}, Protected: []string{dir + "/store"}, Env: []string{"TMPDIR=" + dir}})
	out, err := output(t, shell(dir, "mktemp"), func(cmd *exec.Cmd) error { return s.Start(cmd, Confined) })
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if note := s.Explain("touch: Permission denied", Confined); !strings.Contains(note, "use a subfolder") || s.Explain("ok", Confined) != "" {
		t.Errorf("the note is %q", note)
	}
	s.Close()
	if _, err := os.Stat(strings.TrimSpace(out)); err == nil {
		t.Error("the temporary file outlived Close")
	}
}
