package files

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"pollux/internal/llm"
	"pollux/internal/walk"
)

// What one prompt's mentions, or one link, may bring.
const (
	attachedText  = 512 << 10
	attachedMedia = maxPDFSize / 3 * 4 // in base64
	// folderText is the most text from one folder. Its other files are only named.
	folderText    = 128 << 10
	folderEntries = 500
)

// Attach returns the parts that give the model a file or folder that the user
// has named, by path or by file: URI. A URI may end in a range of lines, as in
// #L10-L20. What git ignores can be attached by name; what .geminiignore hides cannot.
func (f *Files) Attach(ctx context.Context, name string) ([]llm.Part, error) {
	var lines string
	if strings.HasPrefix(name, "file:") {
		var err error
		if name, lines, err = parseFileURI(name); err != nil {
			return nil, err
		}
	}
	a := f.newAttacher()
	want, _ := parseLines(lines)
	err := a.add(ctx, name, want)
	return a.parts, err
}

// Mentions returns the parts to add to a typed prompt for each @path in it. A
// path with spaces is in double quotes or has a backslash before each, and a
// range of lines may follow, as in @main.go:10-20. An @word that names nothing
// in the workspace is just text.
func (f *Files) Mentions(ctx context.Context, prompt string) []llm.Part {
	a := f.newAttacher()
	seen := map[string]bool{}
	for _, word := range mentioned(prompt) {
		if seen[word] || ctx.Err() != nil {
			continue
		}
		seen[word] = true
		name, want, ok := f.named(word)
		key := fmt.Sprint(f.ws.Abs(name), want)
		if !ok || seen[key] {
			continue
		}
		seen[key] = true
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

// parseLines reads 10, 10-20, L10-L20 or L10:20.
func parseLines(text string) (p page, ok bool) {
	first, last, isRange := strings.Cut(strings.NewReplacer("L", "", ":", "-").Replace(text), "-")
	if !isRange {
		last = first
	}
	p.first, _ = strconv.Atoi(first)
	p.last, _ = strconv.Atoi(last)
	if p.first < 1 || p.last < p.first {
		return page{}, false
	}
	return p, true
}

func parseFileURI(uri string) (path, fragment string, err error) {
	u, err := url.Parse(uri)
	if err != nil {
		// Some editors do not escape the path.
		u = &url.URL{Path: strings.TrimPrefix(uri, "file://")}
	}
	if u.Path == "" || u.Host != "" && u.Host != "localhost" {
		return "", "", fmt.Errorf("%s does not name a file on this computer", uri)
	}
	if path = u.Path; runtime.GOOS == "windows" && filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	return filepath.FromSlash(path), u.Fragment, nil
}

// attacher gathers parts within a budget.
type attacher struct {
	*Files
	parts       []llm.Part
	text, media int // bytes left
}

func (f *Files) newAttacher() *attacher {
	return &attacher{Files: f, text: attachedText, media: attachedMedia}
}

var errNoRoom = errors.New("the prompt has no room for more; use the tools to read it")

func (a *attacher) say(format string, args ...any) {
	text := "\n\n" + fmt.Sprintf(format, args...)
	a.parts, a.text = append(a.parts, llm.Part{Text: text}), a.text-len(text)
}

func (a *attacher) add(ctx context.Context, name string, want page) error {
	p, err := a.find(name)
	if isMissing(err) { // the editor may have it, not yet saved
		resolved, _ := a.ws.Resolve(name)
		p, err = a.placeOf(resolved, true), nil
	}
	if err != nil {
		return err
	}
	if p.HiddenBy() != "" {
		p.Ignore.NoGit = true
		if source := p.HiddenBy(); source != "" {
			return fmt.Errorf("%s is ignored by %s", p.short, source)
		}
	}
	switch {
	case a.text <= 0:
		return errNoRoom
	case p.IsFile:
		return a.addFile(ctx, p, want)
	}
	return a.addFolder(ctx, p)
}

func (a *attacher) addFile(ctx context.Context, p place, want page) error {
	want.first, want.budget = max(want.first, 1), min(a.text, maxOutput)
	result, err := a.content(ctx, p.path, want)
	if err != nil {
		return err
	}
	if len(result.Media) == 0 {
		a.say("<file path=%q>\n%s\n</file>", p.short, strings.TrimSuffix(result.Output, "\n"))
		return nil
	}
	media := &result.Media[0]
	if len(media.Data) > a.media {
		return errNoRoom
	}
	a.say("%s", result.Output)
	a.parts, a.media = append(a.parts, llm.Part{Media: media}), a.media-len(media.Data)
	return nil
}

// addFolder names a folder's files, and attaches those that are text while they fit.
func (a *attacher) addFolder(ctx context.Context, p place) error {
	result, err := entries(ctx, p, folderEntries)
	if err != nil {
		return err
	}
	var names strings.Builder
	for _, e := range result.Found {
		names.WriteString(p.name(e.Path) + "\n")
	}
	if result.More {
		fmt.Fprintf(&names, "[Cut at %d entries.]\n", folderEntries)
	}
	a.say("<folder path=%q>\n%s</folder>", p.short, names.String())
	floor, left := max(a.text-folderText, 0), 0
	for _, e := range result.Found {
		if e.Type.IsRegular() && !a.addSmallText(ctx, p, e, a.text-floor) {
			left++
		}
	}
	if left > 0 {
		a.say("[%s of %s only named, being too large or not text.]", count(left, "file", "files"), oneLine(p.short))
	}
	return ctx.Err()
}

func (a *attacher) addSmallText(ctx context.Context, folder place, e walk.Entry, room int) bool {
	p, err := a.ws.Resolve(filepath.Join(folder.path.Abs, e.Path))
	if err != nil {
		return false
	}
	if info, err := p.Stat(); err != nil || info.Size() > int64(room) {
		return false
	}
	return a.addFile(ctx, a.placeOf(p, true), page{textOnly: true}) == nil
}
