package files

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"pollux/internal/llm"
)

// maxMentions is how many different @words of a prompt are looked up.
const maxMentions = 1000

// Mentions returns the parts to add to a typed prompt for each @path in it. A
// path with spaces is in double quotes or has a backslash before each, and a
// range of lines may follow, as in @main.go:10-20. An @word that names nothing
// in the workspace is just text. Ignored files are not attached, since the text
// may have been pasted or piped in.
func (f *Files) Mentions(ctx context.Context, prompt string) []llm.Part {
	a := f.newAttacher()
	type excerpt struct {
		path  string
		lines page
	}
	seen, attached := map[string]bool{}, map[excerpt]bool{}
	for _, word := range mentioned(prompt) {
		if len(seen) >= maxMentions || ctx.Err() != nil {
			break
		}
		if seen[word] {
			continue
		}
		seen[word] = true
		name, want, ok := f.named(word)
		key := excerpt{f.ws.Abs(name), want}
		if !ok || attached[key] {
			continue
		}
		attached[key] = true
		if err := a.add(ctx, name, want); err != nil {
			a.say("[@%s is not attached: %v]", oneLine(name), err)
		}
	}
	return a.parts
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
