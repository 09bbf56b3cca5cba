package sandbox

import (
	"context"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// signingAgent is where GnuPG's daemons listen. They run outside the sandbox, so
// that a command can sign a commit with keys that it can neither change nor read.
type signingAgent struct {
	socket     string
	restricted string // the same agent, which here will not export a key
	keyring    string // keyboxd, if the public keys are kept there
}

// findSigningAgent returns the zero value for a user who has no key.
func findSigningAgent(env environment) (agent signingAgent) {
	home := env.folder("GNUPGHOME", ".gnupg")
	if keys, _ := os.ReadDir(filepath.Join(home, "private-keys-v1.d")); home == "" || len(keys) == 0 {
		return agent
	}
	for line := range strings.Lines(gpgconf(env, "--list-dirs")) {
		name, escaped, _ := strings.Cut(strings.TrimSpace(line), ":")
		path, _ := url.PathUnescape(escaped)
		switch {
		case name == "agent-socket":
			agent.socket = path
		case name == "agent-extra-socket":
			agent.restricted = path
		case name == "keyboxd-socket" && exists(filepath.Join(home, "public-keys.d")):
			agent.keyring = path
		}
	}
	return agent
}

// launch starts the daemons that are not running, as gpg would if it were not confined.
func (a signingAgent) launch(env environment) {
	for daemon, socket := range map[string]string{"gpg-agent": a.socket, "keyboxd": a.keyring} {
		if socket == "" {
			continue
		}
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
		} else {
			gpgconf(env, "--launch", daemon)
		}
	}
}

// gpgconf returns "" if it fails, which gpg will report to whoever needs it.
func gpgconf(env environment, args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "gpgconf", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", append([]string{}, env...), time.Second
	out, _ := cmd.Output()
	return string(out)
}
