package agent

import (
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// onlyLooks reports whether a command line is one of the plain kind that
// changes no file, and so needs no snapshot. In doubt it says no.
func onlyLooks(command string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || runtime.GOOS == "windows" {
		return false
	}
	looks := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Redirect:
			target := node.Word.Lit()
			looks = looks && (target == "/dev/null" || node.Op == syntax.DplOut && (target == "1" || target == "2"))
		case *syntax.CallExpr:
			looks = looks && programOnlyLooks(node.Args)
		default:
			looks = false
		}
		return looks
	})
	return looks
}

func programOnlyLooks(words []*syntax.Word) bool {
	if len(words) == 0 {
		return false
	}
	switch words[0].Lit() {
	case "cat", "cd", "du", "echo", "grep", "head", "ls", "pwd", "stat", "tail", "wc", "which":
		return true
	case "git":
		// A quote or a pattern could hide --output.
		return len(words) > 1 && slices.Contains([]string{"status", "log", "diff", "show"}, words[1].Lit()) &&
			!slices.ContainsFunc(words[2:], func(word *syntax.Word) bool {
				return word.Lit() == "" || strings.ContainsAny(word.Lit(), `\*?[{`) || strings.HasPrefix(word.Lit(), "--ou")
			})
	}
	return false
}
