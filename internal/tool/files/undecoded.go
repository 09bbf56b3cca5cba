package files

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"
)

// legible returns a line of a file as valid UTF-8. No other encoding is guessed at.
func legible(line string) string { return strings.ToValidUTF8(line, "\ufffd") }

// checkUnknownEncoding fails unless changes to a text that is not UTF-8 are
// right in every encoding that extends ASCII.
func checkUnknownEncoding(text string, changes []change) error {
	for _, c := range changes {
		old := text[c.start:c.end]
		if strings.ContainsFunc(c.text, func(r rune) bool { return r >= utf8.RuneSelf && !strings.ContainsRune(old, r) }) {
			return errors.New(unknownEncoding + "new_string must be ASCII; use escapes, or ask the user for the encoding and convert the file with iconv")
		}
		// In Shift-JIS, GBK and Big5, a character's second byte can look like ASCII.
		if c.start > 0 && text[c.start-1] >= utf8.RuneSelf && old[0] >= '@' {
			return errors.New(unknownEncoding + "old_string may start in the middle of a character; start it one character later")
		}
		if last := old[len(old)-1:]; last[0] >= utf8.RuneSelf && c.end < len(text) && text[c.end] >= '0' && !strings.HasSuffix(c.text, last) {
			return errors.New(unknownEncoding + "old_string may end in the middle of a character; end it one character later")
		}
	}
	return nil
}

const unknownEncoding = "it is not valid UTF-8 and its encoding is unknown, so "

// withFileBytes turns a replacement that quotes text as [legible] shows it into
// one with the file's own bytes. So lines with unknown characters can be kept,
// moved, changed around them or deleted, and no encoding is guessed.
func withFileBytes(text, old, replacement string) (rawOld, rawReplacement string, err error) {
	// To a regular expression, each byte that is not UTF-8 is this character.
	sought, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(old), "\ufffd", "\ufffd+"))
	if err != nil {
		return "", "", errNotFound
	}
	found := sought.FindAllString(text, maxReplaced)
	if found == nil {
		return "", "", errNotFound
	}
	for _, other := range found {
		if other != found[0] {
			return "", "", errors.New("old_string fits places that differ where you are shown \ufffd; include more of the text around it")
		}
	}
	// A word takes in whatever can be a later byte of a character.
	word := regexp.MustCompile(`[^\x00-/:-?]+`)
	lines, words := byLegibleForm(strings.Split(found[0], "\n")), byLegibleForm(word.FindAllString(found[0], -1))
	restored := strings.Split(replacement, "\n")
	for i, line := range restored {
		if restored[i] = lines[line]; restored[i] != "" {
			continue
		}
		restored[i] = word.ReplaceAllStringFunc(line, func(shown string) string {
			if !strings.Contains(shown, "\ufffd") {
				return shown
			}
			if words[shown] == "" {
				err = errors.New(unknownEncoding + "a word with \ufffd in new_string must be one of old_string's, and tell which; change less at a time")
			}
			return words[shown]
		})
	}
	return found[0], strings.Join(restored, "\n"), err
}

// byLegibleForm has "" for a form that different texts share.
func byLegibleForm(texts []string) map[string]string {
	forms := map[string]string{}
	for _, text := range texts {
		form := legible(text)
		if earlier, met := forms[form]; met && earlier != text {
			text = ""
		}
		forms[form] = text
	}
	return forms
}
