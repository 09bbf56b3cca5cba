package policy

import (
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"pollux/internal/llm"
	"pollux/internal/tool"
)

// shows is what a program that only looks tells of its operands.
type shows int

const (
	nothing shows = iota // they are not files
	names
	contents
)

// lookFlags returns the flags with which a program only looks, in the form of
// [parseFlags]. Left out are those that write, run a program, follow links,
// read a file named in their value, or never end.
func lookFlags(program string) (flags string, what shows, ok bool) {
	const search = "-i -v -w -x -n -H -o -q -c -l -F -P -a -e= -m= -A= -B= -C= --regexp= --ignore-case --invert-match --word-regexp " +
		"--line-number --count --files-with-matches --fixed-strings --only-matching --max-count= --context= --after-context= --before-context= "
	switch program {
	case "pwd", "true", "false", "whoami", "id", "nproc", "basename", "dirname":
		return "", nothing, true
	case "which", "type":
		return "-a", nothing, true
	case "uname":
		return "-a -m -r -s", nothing, true
	case "tr":
		return "-c -d -s", nothing, true
	case "ls":
		return "-1 -a -A -d -F -h -i -l -n -p -r -R -s -S -t --all --color --group-directories-first", names, true
	case "tree":
		return "-a -d -f -F -L= -I= -P= --dirsfirst --gitignore --noreport", names, true
	case "du":
		return "-a -c -h -k -m -s -d= --max-depth=", names, true
	case "stat":
		return "-c= --format=", names, true
	case "realpath", "readlink":
		return "-f", names, true
	case "file":
		return "-b -i --mime --mime-type", contents, true
	case "cat":
		return "-A -b -e -E -n -s -t -T -v", contents, true
	case "head", "tail":
		return "-# -n= -c= -q -v --lines= --bytes=", contents, true
	case "wc":
		return "-c -l -L -m -w", contents, true
	case "md5sum", "sha1sum", "sha256sum":
		return "", contents, true
	case "od":
		return "-a -b -c -x -A= -t= -N=", contents, true
	case "nl":
		return "-b= -v= -w=", contents, true
	case "cut":
		return "-b= -c= -d= -f= -s", contents, true
	case "sort":
		return "-b -f -g -h -n -r -s -u -V -k= -t=", contents, true
	case "uniq":
		return "-c -d -i -u", contents, true
	case "diff", "cmp":
		return "-b -B -i -q -s -u -w -U=", contents, true
	case "sed":
		return "-n", contents, true
	case "grep":
		return search + "-# -E -h -I -r -s --recursive --color --extended-regexp --include= --exclude= --exclude-dir=", contents, true
	case "rg":
		return search + "-N -s -S -U -g= -t= -T= --glob= --type= --color= --smart-case --no-heading --hidden --files", contents, true
	}
	return "", nothing, false
}

// look judges a command if it has one of the forms that only look.
func (at place) look(program string, args []string) (r reach, isLook bool) {
	switch {
	case program == "git":
		return at.lookWithGit(args)
	case at.policy.powerShell: // where ls and cat also read the registry and the environment
		return looks, program == "cd" || program == "pwd"
	case program == "cd", program == "echo", program == "command" && len(args) == 2 && args[0] == "-v":
		return looks, true
	case program == "date":
		return looks, len(args) == 0 || len(args) == 1 && strings.HasPrefix(args[0], "+")
	case program == "test" && len(args) == 2, program == "[" && len(args) == 3 && args[2] == "]":
		isLook = listed(args[0], "-d -e -f -s -x")
		return at.ifVisible(isLook && at.mayList(args[1])), isLook
	case program == "find":
		folders, ok := findFolders(args)
		return at.ifVisible(ok && at.mayList(append(folders, ".")...)), ok
	}
	flags, what, isLook := lookFlags(program)
	a, ok := parseFlags(args, flags)
	if !isLook || !ok {
		return far, false
	}
	files := slices.Concat(a.operands, a.strays)
	switch {
	case what == nothing:
		return looks, true
	case what == names:
		return at.ifVisible(at.mayList(append(files, ".")...)), true
	case program == "grep", program == "rg":
		return at.ifVisible(at.searchShowsOnlyVisible(program, a)), true
	case program == "uniq" && len(files) > 1: // the second is its output
		return far, false
	case program == "sed":
		if len(files) == 0 || !regexp.MustCompile(`^((\d+|\$)(,(\+?\d+|\$))?p;? *)+$`).MatchString(files[0]) {
			return far, false
		}
		files = files[1:]
	}
	// diff would read the files of a folder, and any of them would wait on a pipe.
	special := slices.ContainsFunc(files, func(name string) bool {
		info := at.stat(name)
		return info != nil && !info.Mode().IsRegular() && name != "/dev/null" && (program == "diff" || !info.IsDir())
	})
	return at.ifVisible(at.mayShow(files...) && !special), true
}

// ifVisible is the reach of a command that looks at files. Whoever restricts
// the file tools does not expect a command to do their work unasked.
func (at place) ifVisible(visible bool) reach {
	if !visible {
		return far
	}
	for name := range strings.FieldsSeq("read_file grep_search glob list_directory") {
		reader := &tool.Tool{ToolSpec: llm.ToolSpec{Name: name}}
		if slices.ContainsFunc(at.policy.rules, func(r rule) bool { return r.verdict != Allow && r.applies(reader, "", at.Situation) }) {
			return near
		}
	}
	return looks
}

// findFolders returns where a find starts, if all that it does there is test and print.
func findFolders(args []string) (folders []string, ok bool) {
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && !listed(args[0], "( !") {
		folders, args = append(folders, args[0]), args[1:]
	}
	for i := 0; i < len(args); i++ {
		if listed(args[i], "-name -iname -path -ipath -regex -type -maxdepth -mindepth -size -mtime -mmin -perm") {
			i++
		} else if !listed(args[i], "( ) ! -not -a -and -o -or -print -print0 -prune -empty") {
			return nil, false
		}
	}
	return folders, true
}

// searchShowsOnlyVisible has a search of folders list the files that it would
// quote, so that a secret which does not match costs no question.
func (at place) searchShowsOnlyVisible(program string, a arguments) bool {
	files := a.operands
	if !a.has("-e", "--regexp", "--files") && len(files) > 0 {
		files = files[1:]
	}
	if !at.mayShow(slices.Concat(files, a.strays)...) {
		return false
	}
	if a.has("--files") || program == "grep" && !a.has("-r", "--recursive") {
		return true
	}
	args := slices.Concat(a.without("-q", "-c", "--count", "--color"), []string{"-l", "--null", "--"}, a.operands)
	if program == "grep" {
		args = slices.Insert(args, 0, "--devices=skip")
	}
	found, ok := at.list(program, args...)
	return ok && at.mayShow(found...)
}

// list runs a command that only looks, and returns the names that it prints with NULs between them.
func (at place) list(program string, args ...string) (names []string, ok bool) {
	out, status := at.output(program, "", args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), status == 0 || status == 1 // 1 is "none found"
}

// output returns a status of -1 if the program did not run to its end.
func (at place) output(program, input string, args ...string) (text string, status int) {
	path := at.policy.findProgram(program)
	if !filepath.IsAbs(path) || at.policy.ownProgram(program) {
		return "", -1
	}
	cmd := exec.CommandContext(at.ctx, path, args...)
	cmd.Dir, cmd.WaitDelay = at.folder, 100*time.Millisecond
	cmd.Env = append(slices.Clone(at.policy.env()), "GIT_OPTIONAL_LOCKS=0")
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := cmd.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return string(out), exit.ExitCode()
	} else if err != nil {
		return "", -1
	}
	return string(out), 0
}
