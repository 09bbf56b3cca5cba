package policy

import (
	"path/filepath"
	"slices"
	"strings"
)

const (
	gitPatchFlags = "-p -u --patch -U? --unified --check --word-diff --color-words -W --function-context "
	gitBriefFlags = "--stat --shortstat --numstat --summary --name-only --name-status -s --no-patch --quiet "
	gitDiffFlags  = gitPatchFlags + gitBriefFlags + "-w -b -M? -R --color --no-color --no-renames --find-renames --diff-filter= " +
		"--no-ext-diff --no-textconv --ignore-all-space --ignore-space-change --minimal --patience --histogram --exit-code "
	gitHistoryFlags = "-# -n= --max-count= --skip= --oneline --format --pretty --date= --decorate --no-decorate --abbrev-commit --graph " +
		"--all --branches --tags --remotes --reverse --first-parent --merges --no-merges --left-right --since= --until= --after= --before= " +
		"--author= --grep= -i -E "
	gitListFlags = "-l --list --sort= --format= --contains --merged --no-merged --points-at --color --no-color "
)

// gitLookFlags is [lookFlags] for a subcommand of git.
func gitLookFlags(subcommand string) (flags string, ok bool) {
	switch subcommand {
	case "status":
		return "-s --short -b --branch --porcelain -u? --untracked-files --ignored --long", true
	case "diff":
		return gitDiffFlags + "--cached --staged --merge-base", true
	case "log", "show":
		return gitDiffFlags + gitHistoryFlags + "--follow -S= -G=", true
	case "rev-list":
		return gitHistoryFlags + "--count", true
	case "shortlog":
		return "-s -n -e --all --no-merges --since=", true
	case "blame":
		return "-L= -w -s -e -l --date= --porcelain --line-porcelain", true
	case "grep":
		return "-n -i -w -v -l -c -h -H -o -I -E -F -P -e= -A= -B= -C= --line-number --count --name-only", true
	case "ls-files":
		return "-c -d -m -o -s -i --cached --deleted --modified --others --stage --ignored --exclude-standard", true
	case "ls-tree":
		return "-r -d -l -t --name-only", true
	case "check-ignore":
		return "-v -q", true
	case "rev-parse":
		return "--abbrev-ref --short --verify -q --show-toplevel --show-prefix --git-dir --is-inside-work-tree --symbolic-full-name", true
	case "describe":
		return "--tags --always --long --abbrev --dirty", true
	case "merge-base":
		return "--is-ancestor --fork-point", true
	case "branch":
		return gitListFlags + "-a --all -r --remotes -v --verbose --show-current", true
	case "tag":
		return gitListFlags + "-n?", true
	case "show-ref":
		return "--heads --branches --tags --verify -q", true
	case "reflog":
		return "-# -n= --oneline --date=", true
	case "remote", "stash", "worktree", "config", "--version":
		return "", true
	}
	return "", false
}

func (at place) lookWithGit(args []string) (r reach, isLook bool) {
	for len(args) > 1 && (args[0] == "--no-pager" || args[0] == "-C") {
		if args[0] == "-C" {
			args = args[1:]
			at.folder = resolve(at.folder, args[0])
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return far, false
	}
	subcommand, args := args[0], args[1:]
	flags, isLook := gitLookFlags(subcommand)
	a, ok := parseFlags(args, flags)
	switch {
	case !isLook, !ok,
		listed(subcommand, "remote --version") && len(args) > 0,
		listed(subcommand, "stash worktree") && !slices.Equal(args, []string{"list"}),
		subcommand == "reflog" && a.operands != nil,
		subcommand == "config" && (len(args) != 1 || !listed(args[0], "user.name user.email")),
		listed(subcommand, "branch tag") && a.operands != nil && !a.has("-l", "--list", "--contains", "--merged", "--no-merged", "--points-at"):
		return far, false
	}
	operands := a.operands
	if subcommand == "grep" && !a.has("-e") && operands != nil {
		operands = operands[1:]
	}
	if !at.mayList(".") || !at.mayList(operands...) {
		return far, true
	}
	quotes := listed(subcommand, "show blame grep") || listed(subcommand, "diff log") && printsPatch(a) ||
		subcommand == "diff" && !a.has(strings.Fields(gitBriefFlags)...)
	trusted := at.trustsRepository(listed(subcommand, "status diff describe ls-files"))
	switch {
	case quotes:
		return at.ifVisible(trusted && at.gitShowsOnlyVisible(subcommand, a, operands)), true
	case !trusted:
		return near, true
	}
	return looks, true
}

// printsPatch counts the searches of patches, whose hits tell what a file holds.
func printsPatch(a arguments) bool { return a.has(strings.Fields(gitPatchFlags + "-U -S -G")...) }

// gitShowsOnlyVisible asks git which files a command would quote.
func (at place) gitShowsOnlyVisible(subcommand string, a arguments, operands []string) bool {
	top, status := at.output("git", "", "rev-parse", "--show-toplevel")
	if top = strings.TrimSuffix(top, "\n"); status != 0 {
		return false
	}
	fromTop := place{at.survey, resolve("", filepath.FromSlash(top))}
	rest, paths := a.operands, len(a.afterDashes)
	if a.afterDashes != nil { // which parts revisions from paths
		rest = slices.Insert(slices.Clone(rest), len(rest)-paths, "--")
	}
	revisions := operands[:max(len(operands)-paths, 0)]
	if slices.ContainsFunc(revisions, func(operand string) bool { return strings.Contains(operand, ":") }) {
		// Of the forms with a colon, only git show HEAD:a.txt is plain to read.
		_, path, _ := strings.Cut(operands[0], ":")
		if strings.HasPrefix(path, "./") {
			fromTop = at
		}
		plain := !strings.ContainsAny(path, ":}") && !strings.Contains(operands[0], "..")
		return subcommand == "show" && len(operands) == 1 && plain && fromTop.mayShow(path)
	}
	if at.namesBlob(operands) {
		return false
	}
	switch subcommand {
	case "blame":
		return at.mayShow(operands...)
	case "show":
		if !printsPatch(a) && a.has(strings.Fields(gitBriefFlags)...) {
			return true
		}
	case "grep":
		found, ok := at.list("git", slices.Concat([]string{"grep", "-l", "-z", "--full-name", "--no-color"}, a.without("-c", "--count", "-h"), rest)...)
		for i, name := range found {
			found[i] = name[strings.LastIndex(name, ":")+1:] // after the revision
		}
		return ok && fromTop.mayShow(found...) && !at.gitMoved
	}
	probe := slices.Concat([]string{subcommand}, a.without(strings.Fields(gitPatchFlags+gitBriefFlags+"-U --graph --oneline --format --pretty --left-right")...),
		[]string{"--name-only", "-z", "--no-renames", "--no-relative", "--no-color"})
	if subcommand != "diff" {
		probe = append(probe, "--format=")
	}
	found, ok := at.list("git", append(probe, rest...)...)
	for i, name := range found {
		found[i] = name[strings.LastIndex(name, "\n")+1:] // after a tag's message
	}
	return ok && fromTop.mayShow(slices.Compact(slices.Sorted(slices.Values(found)))...) && !at.gitMoved
}

// namesBlob reports whether an operand may be a file's content or a folder's
// with no path to judge it by.
func (at place) namesBlob(operands []string) bool {
	var query strings.Builder
	for _, operand := range operands {
		for revision := range strings.SplitSeq(strings.ReplaceAll(operand, "...", ".."), "..") {
			query.WriteString(revision + "^{}\n")
		}
	}
	if query.Len() == 0 {
		return false
	}
	types, status := at.output("git", query.String(), "cat-file", "--batch-check=%(objecttype)")
	return status != 0 || slices.ContainsFunc(strings.Split(types, "\n"), func(kind string) bool { return kind == "blob" || kind == "tree" })
}
