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

	"pollux/internal/fs/walk"
	"pollux/internal/llm"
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
	a.chosen = true
	err := a.add(ctx, name, want)
	return a.parts, err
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
	text, media int  // bytes left
	chosen      bool // the user picked the name on purpose, which outweighs git's rules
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
	if a.chosen && p.HiddenBy() != "" {
		p.Ignore.NoGit = true
	}
	if err := p.refuseIfHidden(); err != nil {
		return err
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
