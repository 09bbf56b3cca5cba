package policy

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxSubstitutions bounds the work on nested commands, which is quadratic.
const maxSubstitutions = 1000

// splitBash knows the constructs that do nothing but run the commands written
// in them. Any other, such as arithmetic, which can run code held in a variable,
// becomes an unusual part.
func splitBash(line string) []part {
	if strings.Count(line, "$(") > maxSubstitutions || strings.Contains(line, strings.Repeat("(", 100)) {
		return []part{unreadable()}
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	if err != nil {
		// The shell runs the lines before a mistake.
		return []part{unreadable()}
	}
	s := bashSplitter{line: line}
	syntax.Walk(file, s.visit)
	// The parser skips carriage returns and NULs, which bash does not.
	if strings.ContainsAny(line, "\r\x00") {
		s.parts = append(s.parts, unreadable())
	}
	for i := range s.parts {
		s.parts[i].repeats = s.loops
	}
	if s.parts == nil {
		return []part{unusual()}
	}
	return s.parts
}

type bashSplitter struct {
	line  string
	parts []part
	loops bool
}

func (s *bashSplitter) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.line))
	return s.line[min(int(node.Pos().Offset()), end):end]
}

func (s *bashSplitter) visit(node syntax.Node) bool {
	ordinary := true
	switch node := node.(type) {
	case *syntax.Stmt:
		s.addStatement(node)
	case nil, *syntax.File, *syntax.CallExpr, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.IfClause,
		*syntax.CaseClause, *syntax.CaseItem, *syntax.TimeClause,
		*syntax.Word, *syntax.Lit, *syntax.ProcSubst, *syntax.Redirect:
	case *syntax.WhileClause, *syntax.ForClause:
		s.loops = true
	case *syntax.Comment:
		if strings.Contains(node.Text, "\\\n") { // the parser joins it to the next line, and bash does not
			s.parts = append(s.parts, unreadable())
		}
	case *syntax.WordIter:
		ordinary = node.Name.Value == strings.ToLower(node.Name.Value) // not PATH and its like
	case *syntax.Assign:
		ordinary = node.Index == nil
	case *syntax.SglQuoted:
		ordinary = !node.Dollar
	case *syntax.DblQuoted:
		ordinary = !node.Dollar
	case *syntax.CmdSubst:
		ordinary = !node.Backquotes && !node.TempFile && !node.ReplyVar
	case *syntax.ParamExp:
		ordinary = node.Param != nil && (s.text(node) == "$"+node.Param.Value || s.text(node) == "${"+node.Param.Value+"}")
	default:
		ordinary = false
	}
	if !ordinary {
		s.parts = append(s.parts, unusual())
	}
	return true
}

func (s *bashSplitter) addStatement(stmt *syntax.Stmt) {
	var p part
	for _, redirect := range stmt.Redirs {
		if !s.harmless(redirect, stmt) {
			p.redirects, p.files = true, append(p.files, s.word(redirect.Word))
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		for _, assign := range cmd.Assigns {
			w := word{text: s.text(assign)}
			w.varies = strings.ContainsAny(w.text, "$`(")
			p.words = append(p.words, w)
			p.substitutes = p.substitutes || assign.Value != nil && substitutes(assign.Value.Parts)
		}
		p.assignments = len(p.words)
		for _, arg := range cmd.Args {
			p.words = append(p.words, s.word(arg))
			p.substitutes = p.substitutes || substitutes(arg.Parts)
		}
	case *syntax.DeclClause:
		p.words = []word{{text: cmd.Variant.Value}}
		for _, arg := range cmd.Args {
			p.words = append(p.words, word{text: s.text(arg)})
		}
	default:
		if !p.redirects {
			return
		}
	}
	p.text = strings.TrimRight(strings.TrimPrefix(s.text(stmt), "! "), ";& \t")
	s.parts = append(s.parts, p)
}

// harmless reports whether a redirection only joins or discards streams.
func (s *bashSplitter) harmless(r *syntax.Redirect, stmt *syntax.Stmt) bool {
	if r.N != nil && strings.HasPrefix(r.N.Value, "{") { // {NAME}> assigns to NAME
		return false
	}
	switch target := r.Word.Lit(); r.Op {
	case syntax.DplIn, syntax.DplOut:
		return len(target) == 1 && strings.Contains("0123456789-", target)
	case syntax.RdrIn, syntax.RdrOut, syntax.AppOut:
		return target == "/dev/null"
	case syntax.RdrAll:
		// To sh, the words after &> are another command.
		return target == "/dev/null" && stmt.Cmd != nil && r.Pos().After(stmt.Cmd.Pos()) && !stmt.Cmd.End().After(r.Pos())
	}
	return false
}

func substitutes(parts []syntax.WordPart) bool {
	for _, p := range parts {
		switch p := p.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		case *syntax.DblQuoted:
			if substitutes(p.Parts) {
				return true
			}
		}
	}
	return false
}

func (s *bashSplitter) word(w *syntax.Word) word {
	var text strings.Builder
	written := word{text: s.text(w), varies: true}
	for _, p := range w.Parts {
		switch p := p.(type) {
		case *syntax.Lit:
			if expands(p.Value, written.text) {
				written.glob = len(w.Parts) == 1 && !strings.ContainsAny(p.Value, `[{~\`)
				return written
			}
			text.WriteString(unescape(p.Value, ""))
		case *syntax.SglQuoted:
			if p.Dollar {
				return written
			}
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok {
					return written
				}
				text.WriteString(unescape(lit.Value, "$`\"\\"))
			}
		default:
			return written
		}
	}
	return word{text: text.String()}
}

// expands reports whether bash may replace unquoted text in a word. It leaves
// HEAD~1 and stash@{0} alone.
func expands(text, whole string) bool {
	_, inBraces, _ := strings.Cut(whole, "{")
	return whole != "[" && strings.ContainsAny(text, "*?[") ||
		strings.HasPrefix(text, "~") || strings.Contains(text, "=~") || strings.Contains(text, ":~") ||
		strings.Contains(text, "{") && (strings.Contains(inBraces, ",") || strings.Contains(inBraces, ".."))
}

// unescape removes the backslash before each of the special characters, or
// before any character if none is given.
func unescape(text, special string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (special == "" || strings.IndexByte(special, text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
