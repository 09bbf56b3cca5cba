// Package termtext keeps text from models, files and commands from acting on a terminal.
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
