package files

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// pathPattern is a glob over the paths of a walk.
type pathPattern struct {
	glob string
	fold bool
	// nameOnly says that glob is for a file's name, at any depth.
	nameOnly bool
	// folders are the patterns that the first folders of a match must fit.
	folders []string
	deep    bool // a match may lie in further folders
}

func compilePath(glob string, fold bool) (pathPattern, error) {
	p := pathPattern{glob: strings.TrimPrefix(filepath.ToSlash(glob), "./"), fold: fold}
	if !doublestar.ValidatePattern(p.glob) {
		return p, fmt.Errorf("%q is not a valid glob; escape a literal [ or { with a backslash", glob)
	}
	if strings.HasSuffix(p.glob, "/") {
		p.glob += "**"
	}
	if fold {
		p.glob = strings.ToLower(p.glob)
	}
	p.glob = withRoutes(p.glob)
	if name, ok := strings.CutPrefix(p.glob, "**/"); ok && !strings.Contains(name, "/") {
		p.glob, p.nameOnly, p.deep = name, true, true
		return p, nil
	}
	for rest := p.glob; ; {
		segment, after, more := strings.Cut(rest, "/")
		// An invalid segment is the start of braces with a slash inside.
		if p.deep = strings.Contains(segment, "**") || !doublestar.ValidatePattern(segment); p.deep || !more {
			return p, nil
		}
		p.folders, rest = append(p.folders, segment), after
	}
}

// withRoutes lets a name that starts with a bracket also stand for itself, as
// web frameworks have folders such as [id].
func withRoutes(glob string) string {
	segments := strings.Split(glob, "/")
	for i, s := range segments {
		if strings.HasPrefix(s, "[") && !strings.ContainsAny(s, `{,}\`) {
			segments[i] = "{" + s + "," + strings.ReplaceAll(s, "[", `\[`) + "}"
		}
	}
	return strings.Join(segments, "/")
}

// keep reports whether a file matches, or a folder may hold one that does.
func (p pathPattern) keep(name string) bool {
	dir, isDir := strings.CutSuffix(name, "/")
	if !isDir {
		if p.nameOnly {
			name = path.Base(name)
		}
		return p.fits(p.glob, name)
	}
	if depth := strings.Count(dir, "/"); depth < len(p.folders) {
		return p.fits(p.folders[depth], path.Base(dir))
	}
	return p.deep
}

func (p pathPattern) fits(glob, name string) bool {
	if p.fold {
		name = strings.ToLower(name)
	}
	return doublestar.MatchUnvalidated(glob, name)
}

// splitBase returns the folder that a glob starts from, if that is not where
// the search would start, and the rest of the glob.
func (f *Files) splitBase(dir, glob string) (base, rest string) {
	slashed := filepath.ToSlash(glob)
	// Models often name the folder in both parameters.
	if rest, ok := strings.CutPrefix(slashed, f.ws.Short(dir)+"/"); ok && dir != "" {
		if _, err := f.find(filepath.Join(dir, f.ws.Short(dir))); isMissing(err) {
			return dir, rest
		}
	}
	if !filepath.IsAbs(glob) && !strings.HasPrefix(slashed, "../") && !strings.HasPrefix(slashed, "~/") {
		return dir, glob
	}
	if base, rest = doublestar.SplitPattern(slashed); strings.HasPrefix(slashed, "../") {
		base = filepath.Join(dir, base)
	}
	return base, rest
}
