package secret

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// The search for secret files goes breadth first and stops at either limit.
const (
	maxFolders = 1000
	maxEntries = 30_000
	maxFiles   = 500
)

// MaxFileSize is the size of the largest file whose secrets are learnt.
const MaxFileSize = 1 << 20

// Watcher is a [Masker] that learns the values of the secret files in some
// folders as they appear and change. After its first search it looks again
// only at what has a new time. It forgets no value.
type Watcher struct {
	Masker
	read func(path string) ([]byte, error)

	watching       sync.Mutex
	folders, files watchList
	roots          int // how many of the folders were given
	listed         map[string]bool
	entries        int // in the listed folders
}

type watchList struct {
	paths  []string
	stamps map[string]stamp
}

// stamp tells one version of a file or folder from the next.
type stamp struct{ size, time int64 }

// NewWatcher returns a watcher of the workspace's folders and of the usual
// files under home, which may be "". It touches the disk only when it is used.
func NewWatcher(folders []string, home string, read func(path string) ([]byte, error)) *Watcher {
	w := &Watcher{read: read, listed: map[string]bool{}}
	for _, folder := range folders {
		w.folders.add(folder, maxFolders)
		for dir := folder; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			w.files.add(filepath.Join(dir, ".git", "config"), maxFiles)
		}
	}
	if home != "" {
		w.addHome(home)
	}
	w.roots = len(w.folders.paths)
	return w
}

func (w *Watcher) addHome(home string) {
	for name := range strings.FieldsSeq(`.env .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .vault-token
		.aws/credentials .cargo/credentials.toml .gem/credentials .docker/config.json .kube/config .gemini/oauth_creds.json
		.config/gh/hosts.yml .config/git/credentials .config/gcloud/application_default_credentials.json .cache/huggingface/token
		.m2/settings.xml .gradle/gradle.properties .config/pip/pip.conf .pip/pip.conf .yarnrc.yml`) {
		w.files.add(filepath.Join(home, name), maxFiles)
	}
	w.folders.add(filepath.Join(home, ".ssh"), maxFolders)
}

func (l *watchList) add(path string, limit int) {
	if _, known := l.stamps[path]; known || len(l.paths) >= limit {
		return
	}
	if l.stamps == nil {
		l.stamps = map[string]stamp{}
	}
	l.paths, l.stamps[path] = append(l.paths, path), stamp{}
}

// changed returns a description of path if it is not as it was at the last look.
func (l *watchList) changed(path string) fs.FileInfo {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	now := stamp{info.Size(), info.ModTime().UnixNano()}
	if now == l.stamps[path] {
		return nil
	}
	// A second change within one tick of the file system's clock would leave the same time.
	if time.Since(info.ModTime()).Abs() > 50*time.Millisecond {
		l.stamps[path] = now
	}
	return info
}

// Refresh catches up with the disk, and also watches the given files from now on.
func (w *Watcher) Refresh(files ...string) {
	w.watching.Lock()
	defer w.watching.Unlock()
	for _, file := range files {
		if w.files.add(file, 2*maxFiles); len(w.files.paths) == 2*maxFiles {
			w.learn(file) // once, if there is no room to watch it
		}
	}
	for i := 0; i < len(w.folders.paths); i++ { //nolint:intrange // the list grows meanwhile
		folder := w.folders.paths[i]
		if w.entries >= maxEntries && !w.listed[folder] && i >= w.roots {
			continue
		}
		if info := w.folders.changed(folder); info != nil && info.IsDir() {
			w.list(folder)
		}
	}
	for _, file := range w.files.paths {
		if info := w.files.changed(file); info != nil && info.Mode().IsRegular() && info.Size() <= MaxFileSize {
			w.learn(file)
		}
	}
}

func (w *Watcher) learn(file string) {
	if text, err := w.read(file); err == nil && len(text) <= MaxFileSize {
		w.AddFile(file, string(text))
	}
}

// Complete reports whether the last refresh got to the end of the folders within its limits.
func (w *Watcher) Complete() bool {
	w.watching.Lock()
	defer w.watching.Unlock()
	return len(w.folders.paths) < maxFolders && w.entries < maxEntries && len(w.files.paths) < maxFiles
}

func (w *Watcher) list(folder string) {
	dir, err := os.Open(folder)
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(maxEntries) // those before an error are still of use
	if !w.listed[folder] {
		w.listed[folder], w.entries = true, w.entries+len(entries)
	}
	for _, e := range entries {
		path := folder + string(filepath.Separator) + e.Name()
		switch {
		case !e.IsDir() && IsFile(path):
			w.files.add(path, maxFiles)
		case e.IsDir() && e.Name() == ".git":
			w.files.add(filepath.Join(path, "config"), maxFiles)
		case e.IsDir() && !IsGenerated(e.Name()):
			w.folders.add(path, maxFolders)
		}
	}
}

// IsGenerated reports whether a folder of this name holds only what tools fetch or build.
func IsGenerated(folder string) bool {
	return slices.Contains([]string{".git", "node_modules", "site-packages", "__pycache__", ".venv", ".cache", "target", "vendor"}, folder)
}

// Mask is [Masker.Mask] after a [Watcher.Refresh]. It also learns from the patches in text.
func (w *Watcher) Mask(text string) string {
	if len(text) < window {
		return text
	}
	w.Refresh()
	w.addPatches(text)
	return w.Masker.Mask(text)
}
