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
	"pollux/internal/tool"
)

// What one prompt's mentions, or one link, may bring.
const (
	attachedText  = 512 << 10
	attachedMedia = maxPDFSize / 3 * 4 // in base64
	// folderText is the most text from one folder. Its other files are only named.
	folderText    = 128 << 10
	folderEntries = 500
)

// AttachPath gives the model a file or folder that the user has named, by path
// or by file: URI. A URI may end in a range of lines, as in #L10-L20.
func (f *Files) AttachPath(ctx context.Context, name string) (tool.Attached, error) {
	var lines string
	if strings.HasPrefix(name, "file:") {
		var err error
		if name, lines, err = parseFileURI(name); err != nil {
			return tool.Attached{}, err
		}
	}
	a := f.newAttacher()
	want, _ := parseLines(lines)
	err := a.add(ctx, name, want)
	return a.Attached, err
}

// Embedded returns the sight of a whole file whose text an editor has put in a prompt.
func (f *Files) Embedded(uri, text string) []tool.Sight {
	name, lines, err := parseFileURI(uri)
	if err != nil || lines != "" || !strings.HasPrefix(uri, "file:") {
		return nil
	}
	p, err := f.ws.Resolve(name)
	if err != nil {
		return nil
	}
	return []tool.Sight{{Path: p.Real(), Digest: digestOf([]byte(text))}}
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
	tool.Attached
	text, media int // bytes left
}

func (f *Files) newAttacher() *attacher {
	return &attacher{Files: f, text: attachedText, media: attachedMedia}
}

var (
	errNoRoom   = errors.New("the prompt has no room for more; use the tools to read it")
	errNotImage = errors.New("it is outside the workspace and not an image; the file tools can ask to read it")
)

func (a *attacher) say(format string, args ...any) {
	text := "\n\n" + fmt.Sprintf(format, args...)
	a.Parts, a.text = append(a.Parts, llm.Part{Text: text}), a.text-len(text)
}

func (a *attacher) add(ctx context.Context, name string, want page) error {
	p, err := a.find(name)
	if isMissing(err) { // the editor may have it, not yet saved
		located, _ := a.ws.Locate(name)
		p, err = a.placeOf(located, true), nil
	}
	if err != nil {
		return err
	}
	// A prompt may hold pasted text, and a command may come with a project, so
	// neither reaches further than the model can without a question, but for an image.
	if want.imageOnly = want.imageOnly || len(a.access(name, p.path).Outside) > 0; want.imageOnly && !p.IsFile {
		return errNotImage
	}
	if err := p.refuseIfHidden(); err != nil {
		return err
	}
	if a.text <= 0 {
		return errNoRoom
	}
	if a.isSecret(name, p.path) {
		a.secrets().Refresh(p.path.Real())
	}
	what := ""
	if p.IsFile {
		what, err = a.addFile(ctx, p, want)
	} else {
		what, err = a.addFolder(ctx, p)
	}
	if err == nil {
		a.Notices = append(a.Notices, fmt.Sprintf("Attached %s (%s).", oneLine(p.short), what))
	}
	return err
}

// addFile returns what it has attached, in a few words for the user.
func (a *attacher) addFile(ctx context.Context, p place, want page) (string, error) {
	want.first, want.budget = max(want.first, 1), min(a.text, maxOutput)
	result, err := a.content(ctx, p.path, want)
	if err != nil {
		return "", err
	}
	if len(result.Media) == 0 {
		a.say("<file path=%q>\n%s\n</file>", p.short, strings.TrimSuffix(result.Output, "\n"))
		if a.Saw = append(a.Saw, result.Saw...); len(result.Saw) > 0 && len(result.Saw[0].Unseen) > 0 {
			return "in part", nil
		}
		return "text", nil
	}
	media := &result.Media[0]
	if len(media.Data) > a.media {
		return "", errNoRoom
	}
	a.say("%s", result.Output)
	a.Parts, a.media = append(a.Parts, llm.Part{Media: media}), a.media-len(media.Data)
	return media.MIME, nil
}

// addFolder names a folder's files, and attaches those that are text while they fit.
func (a *attacher) addFolder(ctx context.Context, p place) (string, error) {
	result, err := entries(ctx, p, folderEntries)
	if err != nil {
		return "", err
	}
	var names strings.Builder
	for _, e := range result.Found {
		names.WriteString(p.name(e.Path) + "\n")
	}
	if result.More {
		fmt.Fprintf(&names, "[Cut at %d entries.]\n", folderEntries)
	}
	a.say("<folder path=%q>\n%s</folder>", p.short, names.String())
	var secrets secretsMet
	floor, added, left := max(a.text-folderText, 0), 0, 0
	for _, e := range result.Found {
		switch {
		case !e.Type.IsRegular() || secrets.leavesOut(p, &e):
		case a.addSmallText(ctx, p, e, a.text-floor):
			added++
		default:
			left++
		}
	}
	what := count(added, "file", "files")
	if left > 0 {
		a.say("[%s of %s only named, being too large or not text.]", count(left, "file", "files"), oneLine(p.short))
		what += fmt.Sprintf("; %d more only by name", left)
	}
	if note := secrets.note(); note != "" {
		a.say("%s", strings.TrimSuffix(note, "\n"))
		what += "; " + count(len(secrets.names), "secret file", "secret files") + " left out"
	}
	return what, ctx.Err()
}

func (a *attacher) addSmallText(ctx context.Context, folder place, e walk.Entry, room int) bool {
	p, err := a.ws.Locate(filepath.Join(folder.path.Abs, e.Path))
	if err != nil || p.Real() != filepath.Join(folder.path.Real(), e.Path) {
		return false
	}
	if info, err := p.Stat(); err != nil || info.Size() > int64(room) {
		return false
	}
	_, err = a.addFile(ctx, a.placeOf(p, true), page{textOnly: true})
	return err == nil
}
