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
	program := words[0].Lit()
	if slices.Contains(strings.Fields("cat cd cmp cut diff du echo grep head ls nl pwd realpath stat tail tr true wc which"), program) {
		return true
	}
	// The others have options that write, which a pattern or an escape could hide.
	var args []string
	for _, word := range words[1:] {
		arg, ok := literal(word.Parts, `\*?[{`)
		if !ok {
			return false
		}
		args = append(args, arg)
	}
	switch program {
	case "git":
		return len(args) > 0 && slices.Contains(strings.Fields("status log diff show blame ls-files rev-parse"), args[0]) && noneStarts(args, "--ou")
	case "rg":
		return noneStarts(args, "--pre", "--hostname-bin")
	case "find":
		return noneStarts(args, "-delete", "-exec", "-ok", "-f")
	case "sed":
		return len(args) > 1 && args[0] == "-n" && strings.TrimLeft(args[1], "0123456789,$") == "p" && noneStarts(args[2:], "-")
	}
	return false
}

func noneStarts(args []string, prefixes ...string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
	})
}

// literal returns a word without its quotes, unless the shell could make something else of it.
func literal(parts []syntax.WordPart, special string) (text string, ok bool) {
	for _, part := range parts {
		var piece string
		switch part := part.(type) {
		case *syntax.Lit:
			piece, ok = part.Value, !strings.ContainsAny(part.Value, special)
		case *syntax.SglQuoted:
			piece, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			piece, ok = literal(part.Parts, "\n")
		default:
			ok = false
		}
		if !ok {
			return "", false
		}
		text += piece
	}
	return text, true
}
