package shell

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pollux/internal/guard/sandbox"
)

// checkGit refuses a line in which the sandbox would stop git half-way.
func (s *Shell) checkGit(ctx context.Context, command, dir string, level sandbox.Level) error {
	if level < sandbox.Guarded || !strings.Contains(command, "git ") {
		return nil
	}
	for where, args := range gitCommands(command, dir) {
		if files := s.sandbox.GitWouldChange(ctx, where, args, level); files != nil {
			return fmt.Errorf(`nothing was run: git %s would stop half-way, at %.200s, which the sandbox keeps read-only. `+
				`Run that step alone with escape "unconfined", or leave those files out`, args[0], strings.Join(files, ", "))
		}
	}
	return nil
}

// fromFolder returns "" for a place that only the shell can work out.
func fromFolder(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return path
	case dir == "" || path == "" || path == "-" || path[0] == '~':
		return ""
	}
	return filepath.Join(dir, path)
}

// gitCommands yields the folder and arguments of each in a line that starts in dir, with "" for a word that is more than text.
func gitCommands(line, dir string) iter.Seq2[string, []string] {
	type subshell struct {
		end   syntax.Pos
		outer string // the folder that it returns to
	}
	return func(yield func(string, []string) bool) {
		file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
		if err != nil {
			return
		}
		var open []subshell
		for node := range syntax.Preorder(file) {
			for len(open) > 0 && !open[len(open)-1].end.After(node.Pos()) {
				dir, open = open[len(open)-1].outer, open[:len(open)-1]
			}
			switch node := node.(type) {
			case *syntax.Subshell, *syntax.CmdSubst:
				open = append(open, subshell{node.End(), dir})
			case *syntax.CallExpr:
				var words []string
				for _, word := range node.Args {
					words = append(words, literal(word.Parts))
				}
				if len(words) == 2 && words[0] == "cd" {
					dir = fromFolder(dir, words[1])
				} else if len(words) > 0 && words[0] == "git" && !yield(afterOptions(dir, words[1:])) {
					return
				}
			}
		}
	}
}

// afterOptions applies those that git takes before its command.
func afterOptions(dir string, args []string) (string, []string) {
	for ; len(args) > 1; args = args[1:] {
		switch args[0] {
		case "-C":
			dir, args = fromFolder(dir, args[1]), args[1:]
		case "-c":
			args = args[1:]
		case "-P", "--no-pager", "--no-optional-locks", "--no-advice":
		default:
			return dir, args
		}
	}
	return dir, args
}

func literal(parts []syntax.WordPart) string {
	if len(parts) == 1 {
		switch part := parts[0].(type) {
		case *syntax.SglQuoted:
			return part.Value
		case *syntax.DblQuoted:
			parts = part.Parts
		}
	}
	return (&syntax.Word{Parts: parts}).Lit()
}
