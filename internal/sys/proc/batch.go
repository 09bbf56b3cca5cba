package proc

import (
	"fmt"
	"strings"
)

// batchLine returns the command line on which cmd.exe runs a .cmd or .bat file
// with literal arguments, or "" for any other program. Windows runs such files
// through cmd.exe, to which & and % mean something in spite of Go's quoting.
func batchLine(program string, args []string) (string, error) {
	// Windows ignores dots and spaces at the end of a name.
	if name := strings.ToLower(strings.TrimRight(program, ". ")); !strings.HasSuffix(name, ".cmd") && !strings.HasSuffix(name, ".bat") {
		return "", nil
	}
	var words []string
	for _, word := range append([]string{program}, args...) {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", fmt.Errorf("cmd.exe cannot pass a line break or NUL to %s; name the program that this file starts instead", program)
		}
		words = append(words, batchWord(word))
	}
	return `cmd.exe /e:on /v:off /d /s /c "` + strings.Join(words, " ") + `"`, nil
}

// batchWord quotes both for cmd.exe and for the program that %* hands it to.
func batchWord(word string) string {
	isPlain := func(r rune) bool {
		return r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' || strings.ContainsRune(`-_./:@+\`, r)
	}
	if word != "" && strings.TrimFunc(word, isPlain) == "" {
		return word // scripts compare %1 with bare words
	}
	quoted, backslashes := []byte{'"'}, 0
	for _, c := range []byte(word) {
		switch c {
		case '"':
			quoted = append(quoted, strings.Repeat(`\`, backslashes)+`""`...)
		case '%':
			// A command line has no escape for it. An empty slice of %cd% keeps it from opening a variable's name.
			quoted = append(quoted, `%%cd:~,%`...)
		default:
			quoted = append(quoted, c)
		}
		if backslashes++; c != '\\' {
			backslashes = 0
		}
	}
	return string(quoted) + strings.Repeat(`\`, backslashes) + `"`
}
