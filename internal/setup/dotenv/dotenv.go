// Package dotenv reads .env files as Gemini CLI does: values are never expanded,
// quoted ones may span lines, and a line that is no assignment is passed over.
package dotenv

import "strings"

const blank = " \t"

// Parse returns the variables that text assigns. The last assignment wins.
func Parse(text string) map[string]string {
	vars := map[string]string{}
	for text != "" {
		if name, rest, ok := cutName(text); ok {
			vars[name], text = cutValue(strings.TrimLeft(rest, blank))
		}
		_, text, _ = strings.Cut(text, "\n")
	}
	return vars
}

// cutName takes "NAME=", "export NAME =" or "NAME: " off the front of text.
func cutName(text string) (name, rest string, ok bool) {
	text = strings.TrimLeft(text, blank)
	rest = strings.TrimLeftFunc(text, inName)
	name = text[:len(text)-len(rest)]
	if name == "export" && rest != strings.TrimLeft(rest, blank) {
		if next := strings.TrimLeft(rest, blank); !strings.HasPrefix(next, "=") {
			rest = strings.TrimLeftFunc(next, inName)
			name = next[:len(next)-len(rest)]
		}
	}
	if strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ":\t") {
		return name, rest[1:], name != ""
	}
	rest, ok = strings.CutPrefix(strings.TrimLeft(rest, blank), "=")
	return name, rest, ok && name != ""
}

func inName(r rune) bool {
	return r == '_' || r == '.' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// cutValue takes a value off the front of text, leaving the rest of its last line.
func cutValue(text string) (value, rest string) {
	end := quotedEnd(text)
	if end < 0 {
		if end = strings.IndexAny(text, "#\n"); end < 0 {
			end = len(text)
		}
	}
	value, rest = strings.TrimSpace(text[:end]), text[end:]
	doubleQuoted := strings.HasPrefix(value, `"`)
	if len(value) > 1 && isQuote(value[0]) && value[len(value)-1] == value[0] {
		value = value[1 : len(value)-1]
	}
	if doubleQuoted {
		value = strings.ReplaceAll(strings.ReplaceAll(value, `\n`, "\n"), `\r`, "\r")
	}
	return value, rest
}

// quotedEnd returns the length of the quoted value that text starts with, or -1.
// A closing quote has only a comment after it. An escaped one will do when no
// later one does, as in "C:\dir\".
func quotedEnd(text string) int {
	end := -1
	if text == "" || !isQuote(text[0]) {
		return end
	}
	for i := 1; i < len(text); i++ {
		if text[i] != text[0] {
			continue
		}
		if after := strings.TrimLeft(text[i+1:], blank); after == "" || after[0] == '\n' || after[0] == '#' {
			end = i + 1
		}
		if text[i-1] != '\\' {
			break
		}
	}
	return end
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }
