package sandbox

import (
	"context"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// gnupg lets a command sign with keys that it can neither change nor export.
// gpg must write lock files in its home, so it gets one of links to the user's.
// That leads to the restricted socket of an agent outside the sandbox.
type gnupg struct {
	env     environment
	home    string            // "" for a user who has no key
	sockets map[string]string // by the name of their daemon
}

// newGnupg gives up on any failure, which gpg will report to whoever needs it.
func newGnupg(env environment) (g gnupg) {
	users := env.folder("GNUPGHOME", ".gnupg")
	if keys, _ := os.ReadDir(filepath.Join(users, "private-keys-v1.d")); users == "" || len(keys) == 0 {
		return g
	}
	home, err := os.MkdirTemp("", "pollux-gpg-")
	if err != nil {
		return g
	}
	g = gnupg{env: env, home: home, sockets: map[string]string{}}
	entries, _ := os.ReadDir(users)
	for _, entry := range entries {
		if name := entry.Name(); entry.Type() != fs.ModeSocket && name != "random_seed" && !strings.HasSuffix(name, ".lock") {
			_ = os.Symlink(filepath.Join(users, name), filepath.Join(home, name))
		}
	}
	theirs, ours := g.folders(users), g.folders(home)
	link := func(daemon, from, to string) {
		if theirs[to] != "" && os.MkdirAll(filepath.Dir(ours[from]), 0o700) == nil && os.Symlink(theirs[to], ours[from]) == nil {
			g.sockets[daemon] = theirs[to]
		}
	}
	link("gpg-agent", "agent-socket", "agent-extra-socket")
	if exists(filepath.Join(users, "public-keys.d")) {
		link("keyboxd", "keyboxd-socket", "keyboxd-socket")
	}
	return g
}

func (g gnupg) folders(home string) map[string]string {
	paths := map[string]string{}
	for line := range strings.Lines(g.configure("--homedir", home, "--list-dirs")) {
		name, escaped, _ := strings.Cut(strings.TrimSpace(line), ":")
		paths[name], _ = url.PathUnescape(escaped)
	}
	return paths
}

// launch starts the daemons that are not running, as gpg would if it were not confined.
func (g gnupg) launch() {
	for daemon, socket := range g.sockets {
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
		} else {
			g.configure("--launch", daemon)
		}
	}
}

func (g gnupg) close() {
	if g.home == "" {
		return
	}
	// Where the system has a folder for sockets, this home's are in a subfolder of that.
	if sockets := g.folders(g.home)["socketdir"]; strings.HasPrefix(filepath.Base(sockets), "d.") {
		_ = os.RemoveAll(sockets)
	}
	_ = os.RemoveAll(g.home)
}

func (g gnupg) configure(args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "gpgconf", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", append([]string{}, g.env...), time.Second
	out, _ := cmd.Output()
	return string(out)
}
