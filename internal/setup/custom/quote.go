package custom

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pollux/internal/sys/proc"
)

// standIn takes the placeholder's place, and length, while a command is parsed.
const standIn = "_PLXARG_"

var errUnsafe = errors.New(placeholder + " is where the shell could run it as code; use it as an ordinary argument, quoted or not")

// withArguments puts args in a shell command as literal text. Quoting alone
// would not do: inside the template's own double quotes, '$(x)' still runs x.
// So the quotes around each placeholder are closed before it and reopened after.
func withArguments(command, args string) (string, error) {
	if !strings.Contains(command, placeholder) {
		return command, nil
	}
	find := posixPlaces
	if proc.UsesPowerShell() {
		find = powerShellPlaces
	}
	quotes, err := find(strings.ReplaceAll(command, placeholder, standIn))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for at := 0; ; at += len(placeholder) {
		before, _, found := strings.Cut(command[at:], placeholder)
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		at += len(before)
		quote, safe := quotes[at]
		if !safe {
			return "", errUnsafe
		}
		out.WriteString(quote + proc.Quote(args) + quote)
	}
}

// places holds, by offset, the quote around each stand-in that is plain data.
type places map[int]string

// add records the stand-ins in command[from:to] that it does not have yet,
// other than after a backslash, which would escape the opening quote.
func (p places) add(command string, from, to int, quote string) {
	for {
		i := strings.Index(command[from:to], standIn)
		if i < 0 {
			return
		}
		escaped := quote != "'" && strings.HasSuffix(command[:from+i], `\`)
		if _, known := p[from+i]; !known && !escaped {
			p[from+i] = quote
		}
		from += i + len(standIn)
	}
}

func posixPlaces(command string) (places, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, fmt.Errorf("not a valid shell command: %w", err)
	}
	found, code := places{}, map[syntax.Node]bool{}
	add := func(node syntax.Node, quote string) {
		found.add(command, int(node.Pos().Offset()), int(node.End().Offset()), quote)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if code[node] || evaluates(node) {
			return false
		}
		for _, child := range codeIn(node) {
			code[child] = true
		}
		switch node := node.(type) {
		case *syntax.Lit:
			add(node, "")
		case *syntax.SglQuoted:
			add(node, "'")
		case *syntax.DblQuoted:
			for _, part := range node.Parts {
				if _, literal := part.(*syntax.Lit); literal {
					add(part, `"`)
				}
			}
		}
		return true
	})
	return found, nil
}

// evaluates reports whether quoting fails to protect the text inside node.
func evaluates(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop,
		*syntax.ParamExp, *syntax.ExtGlob, *syntax.DeclClause, *syntax.ArrayExpr:
		return true
	case *syntax.CmdSubst:
		return node.Backquotes
	case *syntax.SglQuoted:
		return node.Dollar
	case *syntax.Assign:
		return node.Index != nil
	case *syntax.Redirect:
		return node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc || node.Op == syntax.DplOut
	case *syntax.UnaryTest:
		return node.Op == syntax.TsVarSet
	case *syntax.BinaryTest:
		return strings.HasPrefix(node.Op.String(), "-") // -eq and the like do arithmetic
	}
	return false
}

// codeIn returns the words of a call that eval or another shell reads as code.
func codeIn(node syntax.Node) []syntax.Node {
	call, ok := node.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	var code []syntax.Node
	shell := false
	for i, word := range call.Args[min(1, len(call.Args)):] {
		before := call.Args[i].Lit()
		shell = shell || slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, path.Base(before))
		if call.Args[0].Lit() == "eval" || shell && strings.HasPrefix(before, "-") && strings.HasSuffix(before, "c") {
			code = append(code, word)
		}
	}
	return code
}

// powerShellPlaces has no parser to ask, so it accepts only a stand-in that
// starts a word and has nothing before it but plain words and closed quotes.
func powerShellPlaces(command string) (places, error) {
	found := places{}
	var open rune
	for i, r := range command {
		switch {
		case r > '~' || r == '`' || r == '@' || r == '#' || r == '$' && open == '"':
			return found, nil
		case r == open:
			open = 0
		case open == 0 && (r == '"' || r == '\''):
			open = r
		case open == 0 && r == ' ' && strings.HasPrefix(command[i+1:], standIn):
			found[i+1] = ""
		}
	}
	return found, nil
}
