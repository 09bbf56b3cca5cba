// Package ignore decides which files .gitignore, .geminiignore and their like hide.
//
// Paths here are absolute with forward slashes, and a folder's ends in a slash.
package ignore

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"pollux/internal/fs/textfile"
)

// Options choose the rules. The zero value honours them all.
type Options struct {
	NoGit    bool     // leave out .gitignore and git's exclude files
	NoGemini bool     // leave out .geminiignore
	Files    []string // more files of rules for the top folder, absolute or relative to it
	// Included are folders that the user has added, which no git rule from above hides.
	Included []string
}

// Rules are the rules in force in one folder. They do not change, so the
// folders of a walk share them freely.
type Rules struct {
	// own outranks git, so a negation there can show what git ignores.
	own, git *ruleFile
	global   *ruleFile // the user's rules for every repository, without a base
	index    *index    // nil outside a repository
	// excludedBy is the file in which git ignores the folder itself, which is
	// then entered only for its tracked files.
	excludedBy string
	options    Options
}

// Above returns the rules that target inherits from top, which is target or a
// folder that holds it, and from the repository around top. If they hide
// target, hiddenBy is the file that says so.
func Above(top, target string, options Options) (r Rules, hiddenBy string) {
	r.options = options
	if !options.NoGit {
		r.global = r.global.add("", globalExcludes())
		r.git, r.index = r.gitRulesAbove(top)
	}
	for _, name := range options.Files {
		if !filepath.IsAbs(name) {
			name = top + name
		}
		r.own = r.own.addOrHideAll(top, name)
	}
	return r.descend(top, target)
}

func (r Rules) descend(dir, target string) (Rules, string) {
	for dir != target {
		r = r.Enter(dir, existsIn(dir))
		name, _, isDir := strings.Cut(target[len(dir):], "/")
		if dir += name; isDir {
			dir += "/"
		}
		if source := r.HiddenBy(dir); source != "" {
			return r, source
		}
	}
	return r, ""
}

func (r Rules) gitRulesAbove(top string) (*ruleFile, *index) {
	for dir := top; ; {
		if existsIn(dir)(".git") {
			r.options.NoGemini = true
			// A repository that ignores the whole workspace, as one of
			// dotfiles may, has no say in it.
			r, hiddenBy := r.descend(dir, top)
			if source, _ := r.match(top); hiddenBy == "" && source == "" {
				return r.git, r.index
			}
			break
		}
		if dir, _ = path.Split(dir[:len(dir)-1]); dir == "" {
			break
		}
	}
	return r.global.at(top), nil
}

func existsIn(dir string) func(string) bool {
	return func(name string) bool {
		_, err := os.Lstat(dir + name)
		return err == nil
	}
}

// Enter returns the rules inside dir, given those of its parent and a way to
// tell whether dir has an entry of some name.
func (r Rules) Enter(dir string, has func(name string) bool) Rules {
	if !r.options.NoGit {
		if has(".git") {
			gitDir := gitDirOf(dir)
			r.git, r.index, r.excludedBy = r.global.at(dir).add(dir, repositoryExcludes(gitDir)), newIndex(dir, gitDir), ""
		} else {
			r.excludedBy, _ = r.match(dir)
		}
		// A name that no rule has tells whether the rules hide all that is inside, as dir/* does.
		if slices.Contains(r.options.Included, dir) {
			if _, byGit := r.match(dir + "\x01"); byGit {
				r.git, r.excludedBy = r.global.at(dir), ""
			}
		}
		if has(".gitignore") {
			r.git = r.git.add(dir, dir+".gitignore")
		}
	}
	if !r.options.NoGemini && has(".geminiignore") {
		r.own = r.own.addOrHideAll(dir, dir+".geminiignore")
	}
	return r
}

// HiddenBy returns the file whose rule hides an entry of the folder that the
// rules are for, or "" if it is shown.
func (r Rules) HiddenBy(entry string) string {
	if !r.options.NoGit && strings.HasSuffix(strings.TrimSuffix(entry, "/"), "/.git") {
		return "git"
	}
	source, byGit := r.match(entry)
	if byGit && (r.index.tracks(entry) || r.leadsToIncluded(entry)) {
		return ""
	}
	return source
}

func (r Rules) leadsToIncluded(entry string) bool {
	return strings.HasSuffix(entry, "/") &&
		slices.ContainsFunc(r.options.Included, func(dir string) bool { return strings.HasPrefix(dir, entry) })
}

// match is HiddenBy for an entry that is not tracked.
func (r Rules) match(entry string) (source string, byGit bool) {
	if source, matched := r.own.match(entry); matched {
		return source, false
	}
	if source = r.excludedBy; source == "" {
		source, _ = r.git.match(entry)
	}
	return source, source != ""
}

// ruleFile is one file of rules, in front of those that it outranks.
type ruleFile struct {
	outer        *ruleFile
	base, source string
	files, dirs  *gitignore.Matcher
}

// match finds the strongest rule for entry. source is "" if that is a negation.
func (f *ruleFile) match(entry string) (source string, matched bool) {
	entry, isDir := strings.CutSuffix(entry, "/")
	for ; f != nil; f = f.outer {
		if len(entry) < len(f.base) {
			continue // rules have no say about their own folder
		}
		matcher := f.files
		if isDir {
			matcher = f.dirs
		}
		if match := matcher.MatchDetail(entry[len(f.base):]); match.Ignored {
			return f.source, true
		} else if match.Matched {
			return "", true
		}
	}
	return "", false
}

func (f *ruleFile) at(base string) *ruleFile {
	if f == nil {
		return nil
	}
	moved := *f
	moved.base = base
	return &moved
}

// add passes over a file that cannot be read, as git does.
func (f *ruleFile) add(base, source string) *ruleFile {
	text, err := textfile.Read(source)
	if err != nil {
		return f
	}
	return f.addText(base, source, text)
}

// addOrHideAll is add for rules that may be guarding secrets.
func (f *ruleFile) addOrHideAll(base, source string) *ruleFile {
	text, err := textfile.Read(source)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		text, source = []byte("*"), source+", which cannot be read"
	}
	return f.addText(base, source, text)
}

// addText compiles rules that judge the last element of a path alone. The
// library also judges each parent, which is slow, and wrong once a deeper file
// has re-included that parent. So a last rule admits every parent at once, and
// folders are put to a matcher of their own as if they were files.
func (f *ruleFile) addText(base, source string, text []byte) *ruleFile {
	var files, dirs []byte
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		if dirOnly, ok := bytes.CutSuffix(bytes.TrimRight(line, " "), []byte("/")); ok {
			line = dirOnly
		} else {
			files = append(append(files, line...), '\n')
		}
		dirs = append(append(dirs, line...), '\n')
	}
	compile := func(rules []byte) *gitignore.Matcher {
		matcher := gitignore.New("")
		matcher.AddPatterns(append(rules, "!*/"...), "")
		return matcher
	}
	return &ruleFile{outer: f, base: base, source: source, files: compile(files), dirs: compile(dirs)}
}
