package checkpoint

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
)

// repository is what a scan knows of one, from its files.
type repository struct {
	objects string // the folder of its objects
	own     string // git's folder for this checkout
	index   stamp
	entries []indexEntry
	// doubtful says that a file may differ from its object though git finds it unchanged.
	doubtful bool
}

// gitDirs returns git's folder for the checkout at top, and the one that its worktrees share.
func gitDirs(top string) (own, common string) {
	own = filepath.Join(top, ".git")
	own = cmp.Or(pathIn(own, "gitdir:"), own)
	return own, cmp.Or(pathIn(filepath.Join(own, "commondir"), ""), own)
}

// pathIn returns the path that a file holds after prefix, or "".
func pathIn(file, prefix string) string {
	name, ok := strings.CutPrefix(readText(file), prefix)
	if name = strings.TrimSpace(name); !ok || name == "" {
		return ""
	} else if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(filepath.Dir(file), name)
}

// readText takes a file that cannot be read for an empty one, as git does with all of these.
func readText(file string) string {
	text, _ := textfile.Read(file)
	return strings.TrimSpace(string(text))
}

func readHead(top string) *Head {
	own, common := gitDirs(top)
	ref, symbolic := strings.CutPrefix(readText(filepath.Join(own, "HEAD")), "ref: ")
	if !symbolic {
		return &Head{Commit: objectName(ref)}
	}
	head := &Head{Branch: strings.TrimPrefix(ref, "refs/heads/"), Commit: objectName(readText(filepath.Join(common, ref)))}
	if head.Commit == "" {
		if before, _, found := strings.Cut(readText(filepath.Join(common, "packed-refs"))+"\n", " "+ref+"\n"); found {
			head.Commit = objectName(before[strings.LastIndexByte(before, '\n')+1:])
		}
	}
	return head
}

// HeadAround returns what the repository at or above a folder has checked out, or nil.
func HeadAround(dir string) *Head {
	if top := checkoutAround(dir); top != "" {
		return readHead(top)
	}
	return nil
}

func checkoutAround(dir string) (top string) {
	for ; !exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
	return dir
}

func objectName(text string) string {
	if len(text) > 64 || strings.Trim(text, "0123456789abcdef") != "" {
		return ""
	}
	return text
}

// openRepository returns nil unless git can be relied on for the files of the checkout at top.
func (t *Tracker) openRepository(ctx context.Context, top string) *repository {
	own, common := gitDirs(top)
	// A command may well delete a nested repository, objects and all.
	if within(t.root, common) && !within(filepath.Join(t.root, ".git"), common) {
		return nil
	}
	index := indexStamp(own)
	if index.Size == 0 || !index.Mode.IsRegular() {
		return nil
	}
	if known, ok := t.repositories.Load(top); ok && known.(*repository).index == index {
		return known.(*repository)
	}
	if _, err := exec.LookPath("git"); err != nil {
		return nil
	}
	doubtful := make(chan bool, 1)
	go func() { doubtful <- index.Size < t.limits.smallIndex || configConverts(ctx, own, common) }()
	repo := &repository{objects: filepath.Join(common, "objects"), own: own, index: index, entries: readIndex(filepath.Join(own, "index"))}
	t.pin(repo)
	repo.doubtful = <-doubtful
	t.repositories.Store(top, repo)
	return repo
}

// indexStamp leaves out the time that a new link changes. Git replaces its index whole.
func indexStamp(own string) stamp {
	d, err := openTop(own)
	if err != nil {
		return stamp{}
	}
	defer d.close()
	index, _ := d.stat("index") // zero without one
	return index.moved()
}

// indexChanged reports whether git may no longer hold what the snapshots rely on.
func (t *Tracker) indexChanged() (changed bool) {
	for _, known := range t.repositories.Range {
		repo := known.(*repository)
		changed = changed || indexStamp(repo.own) != repo.index
	}
	return changed
}

func within(outer, path string) bool {
	rel, err := filepath.Rel(outer, path)
	return err == nil && filepath.IsLocal(rel)
}

// readIndex returns nothing if it fails, and the files are then copied.
func readIndex(path string) []indexEntry {
	const maxIndex = 256 << 20
	file, err := os.OpenFile(path, os.O_RDONLY|noFollow, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	var data strings.Builder
	if info, err := file.Stat(); err == nil {
		data.Grow(int(min(info.Size(), maxIndex)))
	}
	if _, err := io.Copy(&data, io.LimitReader(file, maxIndex)); err != nil {
		return nil
	}
	// Only the repository's configuration says whether it uses SHA-1 or SHA-256.
	entries, ok := parseIndex(data.String(), 20)
	if !ok {
		entries, _ = parseIndex(data.String(), 32)
	}
	if !slices.IsSortedFunc(entries, func(a, b indexEntry) int { return strings.Compare(a.path, b.path) }) {
		return nil
	}
	return entries
}

// configConverts reports whether anything outside the checkout may make git convert files.
func configConverts(ctx context.Context, own, common string) bool {
	home, _ := os.UserHomeDir()
	user := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "attributes")
	if runtime.GOOS == "windows" || slices.ContainsFunc([]string{filepath.Join(common, "info", "attributes"), user, "/etc/gitattributes"}, attributesConvert) {
		return true
	}
	// This only prints settings; it acts on none.
	cmd := exec.CommandContext(ctx, "git", "--git-dir", own, "config", "--get-regexp", `^core\.(autocrlf|attributesfile)$`)
	out, _ := cmd.Output()
	if noneSet := cmd.ProcessState.ExitCode() == 1; noneSet {
		return false
	}
	return len(out) == 0 || strings.ReplaceAll(string(out), "core.autocrlf false\n", "") != ""
}

// attributesConvert errs towards yes, which costs one reading of the files.
func attributesConvert(file string) bool {
	for word := range strings.FieldsSeq(readText(file)) {
		if name, _, _ := strings.Cut(word, "="); slices.Contains([]string{"text", "eol", "crlf", "ident", "filter", "working-tree-encoding"}, name) {
			return true
		}
	}
	return false
}
