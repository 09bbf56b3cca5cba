package policy

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pollux/internal/sys/realpath"
)

// reach is how far a command goes. Less is further.
type reach int

const (
	// far may destroy, leave the workspace, or do what its text does not tell.
	far reach = iota
	// near does the ordinary work of its program, so a grant of that covers it.
	near
	// looks changes nothing, and shows no more than the file tools would.
	looks
)

const (
	// surveyTime bounds the look at the disk for one line. What is not known by then asks.
	surveyTime = 3 * time.Second
	maxFolders = 8
)

// survey follows a line from part to part, and holds its words against the disk.
type survey struct {
	*callCase
	ctx      context.Context
	folders  []string // where the shell may be: a cd can fail, or be in a subshell
	lost     bool     // it may be somewhere else
	gitMoved bool     // an earlier part may change what git has to show
	// made are the files that earlier parts copy or move to, and making those of this one.
	made, making []string
	trusted      map[string]bool // by folder, whether its repository runs nothing of its own
}

func (c *callCase) newSurvey(ctx context.Context) *survey {
	s := &survey{callCase: c, ctx: ctx, trusted: map[string]bool{}}
	dir := c.dir()
	s.folders = []string{dir}
	if real := resolve("", dir); real != dir {
		s.folders = append(s.folders, real)
	}
	s.lost = !c.policy.inside(resolve("", dir))
	return s
}

// dir returns the folder that the line starts in.
func (c *callCase) dir() string { return cmp.Or(c.Action.Dir, c.policy.root()) }

// assess returns the reach of the line's next part, and notes the secrets that it touches.
func (s *survey) assess(p part) reach {
	worst := looks
	s.made, s.making = append(s.made, s.making...), nil
	for _, folder := range s.folders {
		at := place{s, resolve("", folder)}
		at.noteSecrets(p.files)
		worst = min(worst, at.assess(p))
	}
	if s.lost || p.redirects || p.substitutes || s.ctx.Err() != nil {
		worst = far
	}
	for _, command := range p.commands() {
		s.gitMoved = s.gitMoved || worst != looks && programName(command[0].text) == "git"
		if listed(programName(command[0].text), "cd pushd popd chdir set-location sl push-location pop-location") {
			if s.changeFolder(p); s.lost {
				return far
			}
		}
	}
	return worst
}

func (s *survey) changeFolder(p part) {
	if len(p.words) != 2 || p.words[0].text != "cd" || p.words[1].varies || p.repeats ||
		strings.HasPrefix(p.words[1].text, "-") || s.policy.getenv("CDPATH") != "" {
		s.lost = true
		return
	}
	for _, from := range s.folders {
		// The shell takes .. by the name that it came by, and falls back on the disk's.
		byName := p.words[1].text
		if !filepath.IsAbs(byName) {
			byName = filepath.Join(from, byName)
		}
		for _, to := range []string{filepath.Clean(byName), resolve(resolve("", from), p.words[1].text)} {
			s.lost = s.lost || !s.policy.inside(resolve("", to)) || len(s.folders) == maxFolders
			if len(s.folders) < maxFolders && !slices.Contains(s.folders, to) {
				s.folders = append(s.folders, to)
			}
		}
	}
}

func (at place) assess(p part) reach {
	if p.assignments == len(p.words) {
		return far
	}
	command := p.words[p.assignments:]
	program := command[0].text
	args, known := at.expand(command[1:])
	if known && !command[0].varies {
		if r, isLook := at.look(program, args); isLook {
			if p.assignments > 0 || at.policy.ownProgram(program) {
				return min(r, near)
			}
			return r
		}
	}
	if !listed(program, "echo test [") {
		at.noteSecrets(p.words)
	}
	for _, script := range p.scripts() {
		for _, inner := range at.policy.split(script) {
			at.noteSecrets(slices.Concat(inner.words, inner.files))
		}
	}
	if !known || !at.ordinary(programName(program), args, slices.ContainsFunc(command, func(w word) bool { return w.varies })) {
		return far
	}
	return near
}

func (p *Policy) getenv(name string) string {
	for _, entry := range slices.Backward(p.env()) {
		if key, value, _ := strings.Cut(entry, "="); key == name || p.powerShell && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// findProgram returns the file that the shell would run for name, or "". It
// returns name itself if that depends on the folder.
func (p *Policy) findProgram(name string) string {
	for _, folder := range filepath.SplitList(p.getenv("PATH")) {
		if !filepath.IsAbs(folder) {
			return name
		}
		for _, extension := range []string{"", ".exe", ".cmd", ".bat", ".ps1"} {
			path := filepath.Join(folder, name+extension)
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				return path
			}
			if !p.powerShell {
				break
			}
		}
	}
	return ""
}

// ownProgram reports whether the workspace may supply the program of this name,
// as node_modules/.bin on the PATH does.
func (p *Policy) ownProgram(name string) bool {
	path := p.findProgram(name)
	return path == name || path != "" && (realpath.Within(path, p.roots...) || realpath.Within(resolve("", path), p.roots...))
}
