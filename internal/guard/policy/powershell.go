package policy

import "strings"

const (
	maxNesting = 100
	// PowerShell takes typographic quotes for plain ones.
	singleQuotes = "'‘’‚‛"
	doubleQuotes = `"“”„`
)

// splitPowerShell finds the commands of a line, also in its blocks and strings.
// Only commands of plain or quoted words can be approved by prefix: anything
// else adds an unusual part.
func splitPowerShell(line string) []part {
	s := powerShellSplitter{rest: []rune(line)}
	s.statements(0, false)
	if s.failed || strings.Contains(line, "--%") { // after which quotes mean nothing
		s.parts = append(s.parts, unreadable())
	}
	if s.parts == nil {
		return []part{unusual()}
	}
	return s.parts
}

type powerShellSplitter struct {
	rest   []rune
	parts  []part
	depth  int
	failed bool
}

func (s *powerShellSplitter) at(set string) bool {
	return len(s.rest) > 0 && strings.ContainsRune(set, s.rest[0])
}

func (s *powerShellSplitter) next() rune {
	if len(s.rest) == 0 {
		s.failed = true
		return 0
	}
	r := s.rest[0]
	s.rest = s.rest[1:]
	return r
}

// skip passes over the first of the texts that comes next.
func (s *powerShellSplitter) skip(texts ...string) bool {
	for _, text := range texts {
		if len(s.rest) >= len(text) && string(s.rest[:len(text)]) == text {
			s.rest = s.rest[len(text):]
			return true
		}
	}
	return false
}

func (s *powerShellSplitter) skipBlanks() {
	for !s.failed {
		switch {
		case s.skip("`\r\n", "`\n"):
		case len(s.rest) > 0 && isBlank(s.rest[0]):
			s.next()
		case s.skip("<#"):
			for !s.failed && !s.skip("#>") {
				s.next()
			}
		case s.at("#"):
			for len(s.rest) > 0 && !s.at("\r\n") {
				s.next()
			}
		default:
			return
		}
	}
}

func isBlank(r rune) bool { return r != '\n' && r != '\r' && strings.TrimSpace(string(r)) == "" }

// statements reads up to and including closer, which is 0 for the end of the line.
func (s *powerShellSplitter) statements(closer rune, hashTable bool) {
	s.depth++
	s.failed = s.failed || s.depth > maxNesting
	for expression := hashTable; !s.failed; {
		s.skipBlanks()
		switch {
		case len(s.rest) == 0 && closer == 0:
			return
		case len(s.rest) == 0 || s.at(")}"):
			s.failed = s.next() != closer || s.failed
			s.depth--
			return
		case s.skip("&&", "||", ";", "|", "\r", "\n"):
			expression = hashTable
		case expression || s.at("$@([{-+!,0123456789"+singleQuotes+doubleQuotes):
			s.expression()
			expression = false
		default:
			s.command()
		}
	}
}

func (s *powerShellSplitter) atEnd() bool {
	s.skipBlanks()
	return s.failed || len(s.rest) == 0 || s.at(";|&\r\n)}")
}

// expression reads up to where a command may start, as after "$a =".
func (s *powerShellSplitter) expression() {
	p := unusual()
	s.skip("&")
	for !s.atEnd() && !s.skip("=") {
		if s.redirection(&p) {
			continue
		}
		if w := s.word(&p, "="); strings.EqualFold(w.text, "in") {
			break
		}
	}
	s.parts = append(s.parts, p)
}

func (s *powerShellSplitter) command() {
	var p part
	start := s.rest
	if s.skip("&", ". ") {
		s.parts = append(s.parts, unusual())
		start = s.rest
	}
	for !s.atEnd() {
		if !s.redirection(&p) {
			p.words = append(p.words, s.word(&p, ""))
		}
		if len(p.words) == 1 && listed(strings.ToLower(p.words[0].text), "return throw exit") {
			break
		}
	}
	if p.text = strings.TrimSpace(string(start[:len(start)-len(s.rest)])); p.words != nil || p.redirects {
		s.parts = append(s.parts, p)
	}
}

func (s *powerShellSplitter) redirection(p *part) bool {
	if s.skip("2>&1", "*>&1") {
		return true
	}
	if !s.skip(">>", ">", "2>>", "2>", "*>>", "*>", "<") {
		return false
	}
	s.skipBlanks()
	if target := s.word(p, ""); target.text != "$null" || !target.varies {
		p.redirects, p.files = true, append(p.files, target)
	}
	return true
}

// word reads one argument, which also ends at any character of stop.
func (s *powerShellSplitter) word(p *part, stop string) word {
	var text strings.Builder
	start, varies := s.rest, s.at("~@")
	for len(s.rest) > 0 && !s.failed && !isBlank(s.rest[0]) && !s.at(";|&\r\n)}<>"+stop) {
		first := len(s.rest) == len(start)
		switch {
		case s.skip("@'\n", "@'\r\n"):
			s.hereString(p, singleQuotes)
			varies = true
		case s.skip("@\"\n", "@\"\r\n"):
			s.hereString(p, doubleQuotes)
			varies = true
		case s.at(singleQuotes + doubleQuotes):
			varies = s.quoted(p, &text) || varies
			if first { // only a word that starts bare goes on after a string
				return s.finish(start, text.String(), varies)
			}
		case s.nested(p):
			return s.finish(start, "", true)
		case s.skip("`"):
			varies = varies || s.at("0abefnrtuv") && len(p.words) > 0
			text.WriteRune(s.next())
		default:
			varies = varies || s.at("$*?[,")
			text.WriteRune(s.next())
		}
	}
	return s.finish(start, text.String(), varies)
}

func (s *powerShellSplitter) finish(start []rune, text string, varies bool) word {
	// Windows PowerShell hands a program a quote unescaped, which splits the word anew.
	if varies || strings.Contains(text, `"`) {
		return word{text: string(start[:len(start)-len(s.rest)]), varies: true}
	}
	return word{text: text}
}

// nested reads a block or a group, if one comes next.
func (s *powerShellSplitter) nested(p *part) bool {
	switch {
	case s.skip("${"):
		for !s.failed && s.next() != '}' {
			s.failed = s.failed || s.at("`")
		}
		s.parts = append(s.parts, unusual()) // ${C:\a} is a file's content
		return true
	case s.skip("$(", "@(", "("):
		s.statements(')', false)
	case s.skip("@{"):
		s.statements('}', true)
	case s.skip("{"):
		s.statements('}', false)
	default:
		return false
	}
	p.substitutes = true
	s.parts = append(s.parts, unusual())
	return true
}

// quoted reads a string, and reports whether its value varies.
func (s *powerShellSplitter) quoted(p *part, text *strings.Builder) (varies bool) {
	quotes := doubleQuotes
	if s.at(singleQuotes) {
		quotes = singleQuotes
	}
	for s.next(); !s.failed; {
		switch {
		case s.at(quotes):
			if s.next(); !s.at(quotes) {
				return varies
			}
		case quotes == doubleQuotes && s.expansion(p):
			varies = true
			continue
		}
		text.WriteRune(s.next())
	}
	return true
}

func (s *powerShellSplitter) hereString(p *part, quotes string) {
	for lineStart := true; !s.failed; {
		if lineStart && s.at(quotes) && len(s.rest) > 1 && s.rest[1] == '@' {
			s.rest = s.rest[2:]
			return
		}
		if lineStart = s.at("\r\n"); quotes == singleQuotes || !s.expansion(p) {
			s.next()
		}
	}
}

// expansion reads what is special between double quotes, if it comes next.
func (s *powerShellSplitter) expansion(p *part) bool {
	switch {
	case s.at("$"):
		if !s.nested(p) {
			s.next()
		}
	case s.skip("`"):
		s.next()
	default:
		return false
	}
	return true
}
