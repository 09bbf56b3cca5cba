package sandbox

import (
	"slices"
	"strings"
)

// Limits tells the model what a command at this level cannot do.
func (level Level) Limits() string {
	const writes = "Commands are sandboxed: no sudo, and writes only to the workspace, temporary folders and caches."
	const guards = " Credentials, ignored .env files and local sockets (Docker) are hidden. " +
		"Git's hooks and config, CI workflows, and agent and editor settings are read-only."
	switch level {
	case Unconfined:
		return "Commands run without a sandbox."
	case Confined:
		return writes + ` For more, use escape "unconfined".`
	case Guarded:
		return writes + guards + ` For more, use escape "unconfined".`
	}
	return writes + guards + " The only network is a loopback private to your commands." +
		` Use escape "network" to download or serve the user, "unconfined" for the rest (git push).`
}

// Explain returns a note for the model and the user if a command's output
// looks as if the sandbox was in its way, and otherwise "".
func (s *Sandbox) Explain(output string, level Level) string {
	if level == Unconfined {
		return ""
	}
	signs := []string{"permission denied", "read-only file system", "eacces", "erofs", "no new privileges", "operation not permitted", "failed to sign"}
	if level >= Guarded {
		signs = append(signs, "resource busy", "docker daemon", "locate credentials", "default credentials", "authentication failed", "couldn't load public key")
	}
	if level == Isolated {
		signs = append(signs, "is unreachable", "network unreachable", "netunreach", "hostunreach", "resolve host", "name resolution", "eai_again", "enotfound", "no such host",
			"dns error", "connection refused", "econnrefused", "failed to connect", "unknownhost", "unknown host", "err_internet", "err_name_")
	}
	output = strings.ToLower(output)
	if level >= Guarded && gitStoppedHalfWay(output) {
		return "Git could not update files that the sandbox keeps read-only, and may have done the rest. They now look changed though nobody changed them: " +
			`do not commit them. Look at git status, then finish or abort with escape "unconfined".`
	}
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) }) {
		return ""
	}
	note := "This command ran in the sandbox, which may be the cause. " + level.Limits()
	if level > Confined {
		return note
	}
	if l, _ := s.base(); !l.mount && slices.ContainsFunc(resolveAll(s.options.Workspace), l.holdsProtected) {
		note += " A protected folder lies inside the workspace, so on this system nothing can be created or removed directly in the folders above it; use a subfolder that exists."
	}
	return note + " The user can add a folder with --include-directories, or lift the sandbox with --sandbox=false."
}

func gitStoppedHalfWay(output string) bool {
	for line := range strings.Lines(output) {
		if (strings.Contains(line, "unable to unlink") || strings.Contains(line, "unable to create file")) &&
			(strings.Contains(line, "read-only file system") || strings.Contains(line, "resource busy")) {
			return true
		}
	}
	return false
}
