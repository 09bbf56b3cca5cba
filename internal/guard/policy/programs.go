package policy

import "strings"

// programName returns "rm" for /bin/rm and RM.EXE, and "python" for python3.12.
func programName(word string) string {
	name := strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
	if strings.HasPrefix(name, "python") {
		return "python"
	}
	return name
}

// runsArguments reports whether a program's later arguments may be another command.
func runsArguments(program string) bool {
	switch program {
	case "env", "sudo", "doas", "su", "command", "builtin", "exec", "eval", "trap", "time", "timeout", "nohup", "nice",
		"ionice", "setsid", "stdbuf", "flock", "chroot", "unshare", "strace", "watch", "xargs", "parallel", "find",
		"busybox", "ssh", "cmd", "wsl", "start", "start-process", "invoke-expression", "iex":
		return true
	}
	return false
}

// obeysArguments reports whether a program's arguments are code, or change what
// the commands after it do.
func obeysArguments(program string) bool {
	switch program {
	case "awk", "gawk", "sed", "alias", "hash", "enable", "set", "shopt", "read", "mapfile", "readarray", "getopts",
		"printf", "test", "[", "unset", "wait", "compgen":
		return true
	}
	return false
}

func isShell(program string) bool {
	switch program {
	case "sh", "bash", "dash", "zsh", "ksh", "fish", "pwsh", "powershell":
		return true
	}
	return false
}

// takesSubcommand reports whether a program's first argument, a subcommand or a
// script, is what says what it will do.
func takesSubcommand(program string) bool {
	switch program {
	case "git", "gh", "hg", "jj", "svn", "go", "cargo", "rustup", "npm", "npx", "pnpm", "yarn", "bun", "bunx", "deno",
		"pip", "pip3", "pipx", "uv", "uvx", "poetry", "conda", "gem", "bundle", "composer", "dotnet", "swift", "mvn", "gradle",
		"gradlew", "bazel", "make", "just", "docker", "podman", "kubectl", "helm", "terraform", "aws", "gcloud", "az",
		"apt", "apt-get", "dnf", "brew", "nix", "systemctl", "python", "py", "node", "ruby", "perl", "php", "lua", "java",
		"source", ".":
		return true
	}
	return false
}
