package files

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"pollux/internal/tool"
)

const (
	// maxMentions is how many different @words of a prompt are looked up.
	maxMentions = 1000
	// maxMissed keeps pasted code, with its decorators, from filling the screen with notices.
	maxMissed = 5
)

// Mentions attaches each @path in a typed prompt, and each image whose full
// path is in it. A path with spaces is in quotes or has a backslash before
// each, and a range of lines may follow, as in @main.go:10-20. An @word that
// names nothing is just text.
func (f *Files) Mentions(ctx context.Context, prompt string) tool.Attached {
	a := f.newAttacher()
	type excerpt struct {
		path  string
		lines page
	}
	seen, attached := map[string]bool{}, map[excerpt]bool{}
	words := mentioned(prompt)
	for i, word := range append(words, droppedImages(prompt)...) {
		if len(seen) >= maxMentions || ctx.Err() != nil {
			break
		}
		if seen[word] {
			continue
		}
		seen[word] = true
		name, want, ok := f.named(word)
		if !ok && i < len(words) && strings.ContainsAny(strings.TrimRightFunc(word, unicode.IsPunct), `./\`) && len(a.Missed) < maxMissed {
			a.Missed = append(a.Missed, fmt.Sprintf("Nothing was found at @%s, so it is sent as text.", oneLine(word)))
		}
		key := excerpt{f.ws.Abs(name), want}
		if !ok || attached[key] {
			continue
		}
		attached[key], want.imageOnly = true, i >= len(words)
		if err := a.add(ctx, name, want); err != nil {
			a.say("[@%s is not attached: %v]", oneLine(name), err)
			a.Missed = append(a.Missed, fmt.Sprintf("%s is not attached: %v", oneLine(name), err))
		}
	}
	return a.Attached
}

// droppedPath is a full path of an image, in the forms that terminals give to a file that is dragged in.
var droppedPath = sync.OnceValue(func() *regexp.Regexp {
	const start, ending = `(?:/|~/|[a-z]:\\|file://)`, `\.(?:png|jpe?g|webp|hei[cf]|gif|bmp)`
	return regexp.MustCompile(`(?i)(?:^|[\s(])(?:'(` + start + `[^'\n]*` + ending + `)'|"(` + start + `[^"\n]*` + ending + `)"|(` +
		start + `(?:\\.|\S)*` + ending + `)\b)`)
})

func droppedImages(prompt string) (paths []string) {
	lower := strings.ToLower(prompt)
	if !slices.ContainsFunc([]string{".png", ".jp", ".webp", ".hei", ".gif", ".bmp"}, func(s string) bool { return strings.Contains(lower, s) }) {
		return nil
	}
	for _, match := range droppedPath().FindAllStringSubmatch(prompt, maxMentions) {
		path := match[1] + match[2] + unescaped(match[3])
		if strings.HasPrefix(path, "file:") {
			path, _, _ = parseFileURI(path) // one that does not parse names nothing
		}
		paths = append(paths, path)
	}
	return paths
}

// unescaped takes a shell's backslashes out of a path.
func unescaped(path string) string {
	if runtime.GOOS == "windows" {
		return path
	}
	return strings.NewReplacer(`\\`, `\`, `\`, "").Replace(path)
}

// mentioned returns the words of a prompt that start with @, unquoted.
func mentioned(prompt string) (words []string) {
	for {
		before, after, ok := strings.Cut(prompt, "@")
		if !ok {
			return words
		}
		previous, _ := utf8.DecodeLastRuneInString(before)
		word, end := wordAt(after)
		if before != "" && !unicode.IsSpace(previous) && !strings.ContainsRune(`([{"',;（，、`, previous) {
			word, end = "", len(after)-len(strings.TrimLeft(after, "@"))
		}
		if prompt = after[end:]; word != "" {
			words = append(words, word)
		}
	}
}

// wordAt returns the path that text starts with, and where it ends.
func wordAt(text string) (word string, end int) {
	const longest = 4096
	text = text[:min(len(text), longest)]
	if rest, ok := strings.CutPrefix(text, `"`); ok {
		if word, _, closed := strings.Cut(rest, `"`); closed {
			return word, len(word) + 2
		}
	}
	end = len(text)
	for i, r := range text {
		if unicode.IsSpace(r) && (r != ' ' || !strings.HasSuffix(text[:i], `\`)) || strings.HasPrefix(text[i:], ",@") {
			end = i
			break
		}
	}
	return strings.ReplaceAll(text[:end], `\ `, " "), end
}

// named returns the longest start of a word that names something, where only
// punctuation or a range of lines is left over.
func (f *Files) named(word string) (name string, want page, ok bool) {
	const mostPunctuation = 5
	for range mostPunctuation {
		if strings.Trim(word, "./") == "" && word != "./" {
			break // "@." and "@..." are more likely prose or code than the whole workspace
		}
		if _, err := f.find(word); err == nil {
			return word, page{}, true
		}
		if i := strings.LastIndexAny(word, ":#"); i > 0 {
			if want, ok := parseLines(word[i+1:]); ok {
				_, err := f.find(word[:i])
				return word[:i], want, err == nil
			}
		}
		last, size := utf8.DecodeLastRuneInString(word)
		if shorter, ok := strings.CutSuffix(word, "'s"); ok {
			word = shorter
		} else if word = word[:len(word)-size]; !unicode.IsPunct(last) {
			break
		}
	}
	return "", page{}, false
}
