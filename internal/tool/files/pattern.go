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
	if err := checkGlobs(withRoutes(p.glob)); err != nil {
		return p, err
	}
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

const (
	maxGlobSize = 4096
	// maxAlternatives bounds the work for each file, since every way through the braces is tried.
	maxAlternatives = 256
)

func checkGlobs(globs ...string) error {
	ways := 0
	for _, glob := range globs {
		if len(glob) > maxGlobSize {
			return fmt.Errorf("a glob may have %d bytes at most", maxGlobSize)
		}
		if ways += alternatives(glob); ways > maxAlternatives {
			return fmt.Errorf("the globs and their braces stand for more than %d patterns; use * or several calls", maxAlternatives)
		}
	}
	return nil
}

// alternatives returns how many patterns a glob's braces stand for, or some number over the limit.
func alternatives(glob string) int {
	type group struct{ finished, current int }
	open := []group{{0, 1}}
	for i := 0; i < len(glob); i++ {
		switch g := &open[len(open)-1]; {
		case glob[i] == '\\':
			i++
		case glob[i] == '[' && strings.Contains(glob[i:], "]"):
			i += strings.IndexByte(glob[i:], ']')
		case glob[i] == '{':
			open = append(open, group{0, 1})
		case glob[i] == ',' && len(open) > 1:
			g.finished, g.current = g.finished+g.current, 1
		case glob[i] == '}' && len(open) > 1:
			open = open[:len(open)-1]
			outer := &open[len(open)-1]
			if outer.current *= g.finished + g.current; outer.current > maxAlternatives {
				return outer.current
			}
		}
	}
	return open[0].current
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
