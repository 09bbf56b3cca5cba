package shell

import (
	"context"
	"fmt"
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
	for _, words := range simpleCommands(command) {
		if len(words) == 2 && words[0] == "cd" {
			dir = fromFolder(dir, words[1])
		}
		if words[0] != "git" {
			continue
		}
		where, args := dir, words[1:]
		for ; len(args) > 1 && (args[0] == "-C" || args[0] == "-c"); args = args[2:] {
			if args[0] == "-C" {
				where = fromFolder(where, args[1])
			}
		}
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

// simpleCommands returns the words of each, with "" for one that is more than text.
func simpleCommands(line string) (commands [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				words = append(words, literal(word.Parts))
			}
			commands = append(commands, words)
		}
	}
	return commands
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
