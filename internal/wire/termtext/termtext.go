// Package termtext keeps text from models, files and commands from acting on
// the terminal or editor that shows it.
package termtext

import (
	"strings"
	"unicode"
)

// Safe returns text with a visible stand-in for each control character other
// than newline and tab, and for each that reorders text. It may be applied to
// the pieces of a stream one at a time.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		const controlPictures = 0x2400
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return controlPictures + r
		case unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Fence returns text as a Markdown code block that nothing in it can end.
func Fence(text string) string {
	longest, run := 2, 0
	for _, b := range []byte(text) {
		if run++; b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
