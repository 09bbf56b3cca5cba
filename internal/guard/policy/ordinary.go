package policy

import (
	"path/filepath"
	"slices"
	"strings"
)

// ordinary reports whether a grant of the program covers these arguments:
// they stay in the workspace, and ask for no more destruction than its plainest use.
func (at place) ordinary(program string, args []string, wildcards bool) bool {
	if slices.ContainsFunc(args, at.leaves) {
		return false
	}
	switch program {
	case "git":
		return at.ordinaryGit(args)
	case "rm", "unlink":
		a, ok := parseFlags(args, "-f -i -v")
		return ok && !wildcards && !slices.ContainsFunc(a.operands, at.isFolder)
	case "cp":
		return at.overwritesNothing(args, "-a -n -p -r -R -v")
	case "mv":
		return at.overwritesNothing(args, "-n -v")
	case "ln":
		return at.overwritesNothing(args, "-s -v")
	case "tee":
		a, ok := parseFlags(args, "-a")
		return ok && (a.has("-a") || !slices.ContainsFunc(a.operands, at.exists))
	case "zip": // with -m it deletes what it has packed
		a, ok := parseFlags(args, "-# -q -r -j -y")
		return ok && a.operands != nil && !at.exists(a.operands[0])
	case "gzip", "bzip2", "xz", "zstd":
		a, ok := parseFlags(args, "-# -c -d -k -l -q -t -v")
		return ok && (a.has("-c", "-k", "-l", "-t") || !wildcards)
	case "chmod":
		return len(args) > 0 && listed(args[0], "+x u+x a+x 755 644") && !wildcards &&
			!slices.ContainsFunc(args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-") || at.isFolder(arg) })
	case "make", "just", "gradle", "gradlew", "mvn":
		// A second target or a variable is another job.
		if len(args) > 1 && slices.ContainsFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) {
			return false
		}
	}
	if _, _, looksOtherwise := lookFlags(program); looksOtherwise || hasNoPlainUse(program) {
		return false
	}
	for i, arg := range args {
		if isDrastic(arg) && (i == 0 || !choosesTests(program, args[i-1]) || strings.HasPrefix(arg, "-")) {
			return false
		}
	}
	return true
}

// choosesTests reports whether a flag's value is only a pattern of tests' names.
func choosesTests(program, flag string) bool {
	return listed(program+flag, "go-run go-skip go-bench pytest-k python-k jest-t vitest-t mocha-g mocha--grep")
}

// leaves reports whether a word may name another machine, a place outside the
// workspace, or a file that is hidden or makes code run.
func (at place) leaves(arg string) bool {
	if host, _, remote := strings.Cut(arg, ":"); remote && !strings.ContainsAny(arg, " \n") &&
		(strings.Contains(arg, "://") || strings.Contains(host, "@") || at.policy.powerShell && len(host) > 1 && arg[0] != '-') {
		return true
	}
	return slices.ContainsFunc(pathsIn(arg), func(name string) bool {
		if strings.HasPrefix(name, "~") || !at.mayList(name) {
			return true
		}
		return at.obeyed(resolve(at.folder, name)) || !filepath.IsAbs(name) && at.obeyed(filepath.Join(at.folder, name))
	})
}

func (at place) exists(name string) bool { return at.stat(name) != nil }

func (at place) isFolder(name string) bool {
	info := at.stat(name)
	return info != nil && info.IsDir()
}

// overwritesNothing is for commands of the form SOURCE... TARGET.
func (at place) overwritesNothing(args []string, flags string) bool {
	a, ok := parseFlags(args, flags)
	if !ok || len(a.operands) < 2 {
		return false
	}
	sources, target := a.operands[:len(a.operands)-1], a.operands[len(a.operands)-1]
	if !at.isFolder(target) {
		return at.isFree(target)
	}
	return !slices.ContainsFunc(sources, func(source string) bool {
		// BSD's cp takes SOURCE/ for what is in it.
		made := target + "/" + filepath.Base(source)
		return strings.HasSuffix(source, "/") || !at.isFree(made) || at.leaves(made)
	})
}

// isFree reports whether nothing has a name, or will when the line gets here, and takes it.
func (at place) isFree(name string) bool {
	path := resolve(at.folder, name)
	taken := at.exists(name) || slices.Contains(at.made, path)
	at.making = append(at.making, path)
	return !taken
}

// isDrastic reports whether a word, of whatever program, asks to destroy, to
// change the whole machine, to publish or to run something else.
func isDrastic(arg string) bool {
	const verbs = "force delete remove destroy drop prune purge clean clear reset hard wipe erase overwrite uninstall kill terminate " +
		"publish unpublish exec eval global system"
	name, _, _ := strings.Cut(strings.ToLower(arg), "=")
	if !strings.HasPrefix(name, "-") {
		verb, _, _ := strings.Cut(name, "-") // as in delete-bucket
		return listed(verb, verbs) || listed(name, "rm rmi rb del down flush truncate merge")
	}
	return listed(name, "-g --user --rm --yes --auto-approve -auto-approve -toolexec -vettool") ||
		slices.ContainsFunc(strings.Split(name, "-"), func(piece string) bool { return listed(piece, verbs) || listed(piece, "command program shell") })
}

// rewritingFlags returns those of a command's flags that commonly turn a check
// into a change. Each needs a grant of its own.
func rewritingFlags(words []word) []string {
	var flags []string
	for _, w := range words {
		name, _, _ := strings.Cut(w.text, "=")
		if listed(name, "-w -i -o -f -u -rf -fr --write --fix --in-place --output --update") {
			flags = append(flags, name)
		}
	}
	return flags
}

// ordinaryGit knows the forms of git's subcommands that lose no work. What is
// not here, such as clean, rebase, config or an alias, is approved line by line.
func (at place) ordinaryGit(args []string) bool {
	if len(args) == 0 {
		return false
	}
	a, ok := parseFlags(args[1:], "-q --quiet -v --verbose "+ordinaryGitFlags(args[0]))
	if !ok {
		return false
	}
	some := func(test func(string) bool) bool { return slices.ContainsFunc(a.operands, test) }
	switch args[0] {
	case "add", "commit", "switch", "branch", "tag", "merge", "cherry-pick", "revert", "init", "mv":
		return true
	case "checkout": // of a path, it discards what was changed there
		return a.afterDashes == nil && len(a.operands) <= 1 &&
			!some(func(name string) bool { return at.exists(name) || strings.ContainsAny(name, `*?[:\`) })
	case "push", "pull", "fetch": // + forces, and : deletes or overwrites another branch
		return !some(func(refspec string) bool { return strings.ContainsAny(refspec, "+:*") })
	case "stash":
		return a.operands == nil || listed(a.operands[0], "push pop apply")
	case "restore":
		return a.has("--staged", "-S")
	case "reset": // only to unstage
		return !some(func(name string) bool { return name != "HEAD" && !at.exists(name) })
	}
	return false
}

func ordinaryGitFlags(subcommand string) string {
	switch subcommand {
	case "add":
		return "-A --all -u --update -N --intent-to-add -n --dry-run"
	case "commit":
		return "-m= --message= -F= --file= -a --all -s --signoff -S? --allow-empty --no-edit --author= --fixup="
	case "checkout":
		return "-b= -t --track"
	case "switch":
		return "-c= --create= -t --track"
	case "tag":
		return "-a -s -m="
	case "merge", "cherry-pick", "revert":
		return "--no-edit --no-commit --ff-only --no-ff --continue -x"
	case "init":
		return "-b="
	case "push":
		return "-u --set-upstream -n --dry-run"
	case "pull", "fetch":
		return "--all --tags --ff-only --no-edit"
	case "stash":
		return "-m= --message= -u --include-untracked"
	case "restore":
		return "-S --staged"
	}
	return ""
}
