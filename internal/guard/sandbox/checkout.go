package sandbox

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pollux/internal/sys/realpath"
)

// GitWouldChange returns the files that a guarded command may not write and that
// git, run in dir with these arguments, would. Git does not fail cleanly there: it
// switches branch or stashes all the same, and leaves those files looking edited.
// Only the usual forms are understood.
func (s *Sandbox) GitWouldChange(ctx context.Context, dir string, args []string, level Level) []string {
	questions := comparisons(args)
	if level < Guarded || len(args) == 0 || dir == "" || touchesNothing(args) {
		return nil
	}
	r, words := findRepository(realpath.Planned(dir)), operands(args)
	switch {
	case args[0] == "rm" && len(words) > 0:
		return s.hiddenIn(ctx, s.submodulesAmong(ctx, dir, words, r.top, level))
	case args[0] == "worktree" && len(words) == 2 && words[0] == "remove":
		return s.hiddenIn(ctx, append(r.worktreesEndingIn(words[1]), from(dir, words[1])))
	// Git moves a submodule, and then fails to tell its config.
	case args[0] == "mv" && len(words) > 1 && s.submodulesAmong(ctx, dir, words[:len(words)-1], r.top, level) != nil,
		movesBranch(args), setsUpSubmodules(args, r.top):
		// A folder that is still to be made may get a repository of its own.
		if config := filepath.Join(r.common, "config"); exists(dir) && slices.Contains(s.controls(), config) {
			return []string{config}
		}
		return nil
	}
	if questions == nil {
		return nil
	}
	top := r.top
	paths := []string{"--"}
	for _, path := range s.runLater() {
		if top != "" && realpath.Within(path, top) && !realpath.Within(path, top+"/.git") {
			paths = append(paths, ":(literal)"+path)
		}
	}
	if len(paths) == 1 {
		return nil
	}
	for _, question := range questions {
		files, ok := s.listWithGit(ctx, top, slices.Concat(question, paths), level)
		if !ok && (args[0] == "checkout" || args[0] == "switch") { // which also find a branch that is only remote
			question[len(question)-1] = "origin/" + question[len(question)-1]
			files, _ = s.listWithGit(ctx, top, slices.Concat(question, paths), level)
		}
		if len(files) > 0 {
			return files
		}
	}
	return nil
}

// movesBranch reports whether git would rename or copy a branch. It then rewrites
// its config even if nothing there changes, and fails with the branch already moved.
func movesBranch(args []string) bool {
	return args[0] == "branch" && slices.ContainsFunc(args, func(arg string) bool {
		letters, isFlag := strings.CutPrefix(arg, "-")
		return arg == "--move" || arg == "--copy" || isFlag && strings.ContainsAny(letters, "mMcC") && strings.Trim(letters, "mMcCfq") == ""
	})
}

// setsUpSubmodules reports whether git would write their configs, and the entries for them in its own.
func setsUpSubmodules(args []string, top string) bool {
	words := operands(args)
	return args[0] == "submodule" && len(words) > 0 && (words[0] == "add" ||
		slices.Contains([]string{"deinit", "update", "set-url", "absorbgitdirs"}, words[0]) && exists(filepath.Join(top, ".gitmodules")))
}

// touchesNothing reports whether git would leave the checkout as it is.
func touchesNothing(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		dry := arg == "--dry-run" || strings.HasPrefix(arg, "-") && strings.Trim(arg[1:], "fkqrv") == "n"
		return arg == "-h" || arg == "--help" || (args[0] == "mv" || args[0] == "rm") && (dry || arg == "--cached")
	})
}

func (s *Sandbox) submodulesAmong(ctx context.Context, dir string, pathspecs []string, top string, level Level) (folders []string) {
	if !exists(filepath.Join(top, ".gitmodules")) {
		return nil
	}
	entries, _ := s.listWithGit(ctx, dir, append([]string{"ls-files", "-z", "--stage", "--"}, pathspecs...), level)
	for _, entry := range entries {
		if name, ok := submoduleIn(entry); ok {
			folders = append(folders, filepath.Join(dir, name))
		}
	}
	return folders
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// comparisons returns git commands that list what another would change.
func comparisons(args []string) [][]string {
	if len(args) == 0 || slices.Contains(args, "--") {
		return nil
	}
	var names []string
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--message" || arg == "--orphan", len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.ContainsAny(arg[len(arg)-1:], "bBcCmX"):
			i++ // its value is no revision
		case arg == "-":
			names = append(names, "@{-1}")
		case !strings.HasPrefix(arg, "-"):
			names = append(names, arg)
		}
	}
	diff := func(revisions ...string) []string {
		return append([]string{"diff", "--name-only", "--no-renames", "-z"}, revisions...)
	}
	switch command := args[0]; {
	case command == "stash" && (names == nil || names[0] == "save" || slices.Equal(names, []string{"push"})):
		if slices.Contains(args, "-u") || slices.Contains(args, "--include-untracked") {
			return [][]string{diff("HEAD"), {"ls-files", "-z", "--others", "--exclude-standard"}}
		}
		return [][]string{diff("HEAD")}
	case command == "reset" && slices.Contains(args, "--hard"):
		return [][]string{diff(append(names, "HEAD")[0])}
	case len(names) != 1:
		return nil
	case command == "checkout" || command == "switch" || command == "rebase":
		return [][]string{diff("HEAD", names[0])}
	case command == "merge":
		return [][]string{diff("HEAD..." + names[0])}
	case command == "cherry-pick" || command == "revert":
		return [][]string{diff(names[0]+"^", names[0])}
	}
	return nil
}

// listWithGit runs in the sandbox, since comparing files can run a repository's filters.
func (s *Sandbox) listWithGit(ctx context.Context, dir string, args []string, level Level) (files []string, ok bool) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, false
	}
	defer reader.Close()
	cmd := s.env.git(context.WithoutCancel(ctx), append([]string{"--no-optional-locks"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, writer, writer
	cmd.Env = s.env.withoutGits() // a partial clone may fetch, as the command could
	err = s.Start(cmd, level)
	if writer.Close(); err != nil {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill(); reader.Close() })()
	out, _ := io.ReadAll(reader)
	if cmd.Wait() != nil {
		return nil, false
	}
	names := strings.Split(string(out), "\x00")
	return names[:len(names)-1], true // what follows the last NUL is a warning or nothing
}
