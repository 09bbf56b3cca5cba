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
		"busybox", "xvfb-run", "taskset", "chrt", "nsenter", "script", "pkexec", "runuser", "caffeinate", "ssh", "cmd", "wsl", "start", "start-process", "invoke-expression", "iex":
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
	case "git", "gh", "glab", "hg", "jj", "svn", "go", "cargo", "rustup", "npm", "npx", "pnpm", "yarn", "bun", "bunx", "deno",
		"pip", "pip3", "pipx", "uv", "uvx", "poetry", "conda", "gem", "bundle", "composer", "dotnet", "swift", "mvn", "gradle",
		"gradlew", "bazel", "make", "just", "docker", "podman", "kubectl", "helm", "terraform", "aws", "gcloud", "az",
		"apt", "apt-get", "dnf", "brew", "nix", "systemctl", "python", "py", "node", "ruby", "perl", "php", "lua", "java", "tsx", "ts-node",
		"source", ".":
		return true
	}
	return false
}

// hasSubcommandGroups reports whether it takes a second word to say what a
// program will do, as in gh pr view and gh pr merge.
func hasSubcommandGroups(program, subcommand string) bool {
	return listed(program, "gh glab aws gcloud az") || listed(subcommand, "run exec x dlx tool -m") ||
		listed(program, "docker podman") && listed(subcommand, "compose container image volume network system buildx") ||
		listed(program+":"+subcommand, "kubectl:config kubectl:rollout terraform:state npm:config uv:pip")
}

// hasNoPlainUse reports whether every use of a program may destroy something,
// run code from its arguments or input, or reach another machine.
func hasNoPlainUse(program string) bool {
	return listed(program, `dd shred truncate install rsync tar unzip 7z cpio patch chown chgrp chattr setfacl trash rimraf srm mkfs mount umount
		kill pkill killall shutdown reboot crontab at launchctl defaults open xdg-open curl wget scp sftp ftp nc ncat socat telnet rclone http
		sqlite3 psql mysql mariadb mongosh mongo redis-cli duckdb dropdb osascript rscript r julia tclsh expect gdb lldb ed ex vi vim nvim emacs
		tmux screen fd jq yq printenv egrep fgrep ag ack zgrep
		remove-item ri del erase rd rmdir move-item mi move copy-item cpi copy rename-item ren set-content sc add-content ac clear-content clc
		new-item ni out-file set-item si get-content gc get-childitem gci dir select-string sls stop-process spps taskkill robocopy xcopy reg
		invoke-webrequest iwr invoke-restmethod irm invoke-command icm invoke-item ii foreach-object %`)
}
