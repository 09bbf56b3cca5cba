package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/ignore"
	"pollux/internal/guard/secret"
	"pollux/internal/sys/realpath"
)

const (
	maxPathLength = 4096 // no system opens a longer name
	maxMatches    = 5000 // of the wildcards in one command
)

// place is a folder, with links resolved, that a command may run in.
type place struct {
	*survey
	folder string
}

// resolve returns where the system would look for name, which need not exist:
// it follows each link before the .. that comes after it. It returns "" if
// that cannot be told.
func resolve(folder, name string) string {
	if volume := filepath.VolumeName(name); filepath.IsAbs(name) {
		folder, name = volume+string(filepath.Separator), name[len(volume):]
	} else if folder == "" || volume != "" || name != "" && os.IsPathSeparator(name[0]) {
		return ""
	}
	for step := range strings.SplitSeq(filepath.ToSlash(name), "/") {
		folder = filepath.Join(folder, step)
		if folder == "/proc" || folder == "/dev/fd" { // their links differ by process
			return ""
		}
		if info, err := os.Lstat(folder); err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			if folder, err = filepath.EvalSymlinks(folder); err != nil {
				return ""
			}
		}
	}
	return folder
}

func (p *Policy) root() string {
	if len(p.roots) == 0 {
		return ""
	}
	return p.roots[0]
}

func (p *Policy) inside(path string) bool {
	return path != "" && (realpath.Within(path, p.roots...) || p.inScratch(path))
}

func (p *Policy) inScratch(path string) bool {
	return p.scratch != "" && (realpath.Within(path, p.scratch) || realpath.Within(path, resolve("", p.scratch)))
}

// expand returns the words as the program would get them, if that can be told.
func (at place) expand(words []word) (args []string, known bool) {
	known = true
	for _, w := range words {
		switch {
		case !w.varies:
			args = append(args, w.text)
		case !w.glob || len(args) > maxMatches:
			known = false
		default:
			matches, ok := at.glob(w.text)
			if matches == nil {
				matches = []string{w.text}
			}
			args, known = append(args, matches...), known && ok
		}
	}
	return args, known
}

// glob matches * and ? as bash does, and gives up at a folder outside the workspace.
func (at place) glob(pattern string) (matches []string, ok bool) {
	matches = []string{""}
	steps := strings.SplitAfter(pattern, "/")
	for _, step := range steps {
		wanted := strings.TrimSuffix(step, "/")
		var next []string
		for _, parent := range matches {
			if !strings.ContainsAny(step, "*?") {
				next = append(next, parent+step)
				continue
			}
			folder := resolve(at.folder, parent)
			if !at.policy.inside(folder) || len(next) > maxMatches || at.ctx.Err() != nil {
				return nil, false
			}
			entries, _ := os.ReadDir(folder) // nor can the shell list it
			for _, entry := range entries {
				name := entry.Name()
				if matched, _ := filepath.Match(wanted, name); matched && (name[0] != '.' || wanted[0] == '.') {
					next = append(next, parent+name+step[len(wanted):])
				}
			}
			// Before version 5.2, bash lets .* match the parent folder.
			if matched, _ := filepath.Match(wanted, ".."); matched && wanted[0] == '.' {
				next = append(next, parent+".."+step[len(wanted):])
			}
		}
		matches = next
	}
	return matches, true
}

// pathsIn returns whatever in a word of an unknown program may be a path, as
// in --out=PATH, -oPATH, @PATH and PATH:PATH.
func pathsIn(arg string) []string {
	if len(arg) > maxPathLength {
		return nil
	}
	paths := []string{arg}
	if len(arg) > 2 && arg[0] == '-' && arg[1] != '-' {
		paths = append(paths, arg[2:])
	}
	if strings.ContainsAny(arg, " \n") && !strings.HasPrefix(arg, "-") {
		return paths // prose, or a name with a space
	}
	return append(paths, strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune("=@,:", r) })...)
}

// noteSecrets notes the secret files that words name.
func (at place) noteSecrets(words []word) {
	for _, w := range words {
		if at.ctx.Err() != nil {
			return
		}
		args, known := at.expand([]word{w})
		if !known {
			args = []string{strings.NewReplacer("~", at.policy.getenv("HOME"), "$HOME", at.policy.getenv("HOME"), "$PWD", at.folder, `"`, "").Replace(w.text)}
		}
		for _, arg := range args {
			for _, name := range pathsIn(arg) {
				if info := at.stat(name); info != nil && !info.IsDir() {
					at.noteSecret(name)
				}
			}
		}
	}
}

// noteSecret reports whether a file is secret, by its name or by where that leads.
func (at place) noteSecret(name string) bool {
	written := name
	if !filepath.IsAbs(name) {
		written = filepath.Join(at.folder, name)
	}
	for _, path := range []string{resolve(at.folder, name), written} {
		if secret.IsFile(path) {
			at.secrets = append(at.secrets, path)
			return true
		}
	}
	return false
}

// stat returns nil if there is nothing by that name.
func (at place) stat(name string) fs.FileInfo {
	info, err := os.Stat(resolve(at.folder, name))
	if err != nil {
		return nil
	}
	return info
}

// mayList reports whether the file tools would tell of each of these places.
func (at place) mayList(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		if name == "/dev/null" {
			return false
		}
		if len(name) > maxPathLength || at.ctx.Err() != nil {
			return true
		}
		path := resolve(at.folder, name)
		return !at.policy.inside(path) || at.policy.hides(path)
	})
}

// mayShow reports whether the file tools would show each of these files unasked.
func (at place) mayShow(names ...string) bool {
	shows := at.mayList(names...)
	for _, name := range names {
		if len(name) > maxPathLength || at.ctx.Err() != nil {
			return false
		}
		if info := at.stat(name); (info == nil || !info.IsDir()) && at.noteSecret(name) {
			shows = false
		}
	}
	return shows
}

// hides reports whether .geminiignore or its like keeps path from the model.
func (p *Policy) hides(path string) bool {
	slash := func(path string) string {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return strings.TrimSuffix(filepath.ToSlash(path), "/") + "/"
		}
		return filepath.ToSlash(path)
	}
	return slices.ContainsFunc(p.roots, func(root string) bool {
		if !realpath.Within(path, root) {
			return false
		}
		_, hiddenBy := ignore.Above(slash(root), slash(path), p.ignore)
		return hiddenBy != ""
	})
}
