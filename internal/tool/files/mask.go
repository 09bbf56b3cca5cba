package files

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pollux/internal/fs/ignore"
	"pollux/internal/fs/textfile"
	"pollux/internal/fs/walk"
	"pollux/internal/guard/secret"
	"pollux/internal/tool"
)

// The search for the secret files that one command may come upon stops at either limit.
const (
	sweepTime = 5 * time.Second
	maxSwept  = 10_000
)

func (f *Files) newWatcher() *secret.Watcher {
	home, _ := os.UserHomeDir() // without one there are no files in it
	return secret.NewWatcher(f.ws.Dirs(), home, textfile.Read)
}

// Mask takes out of text the given credentials, any given earlier, and the values of secret files.
func (f *Files) Mask(text string, credentials ...string) string {
	f.secrets().Add(credentials...)
	return f.secrets().Mask(text)
}

// HasSecret reports whether [Files.Mask] would change a text, by what it knew when it last ran.
func (f *Files) HasSecret(text string) bool { return f.secrets().Masker.Mask(text) != text }

// learnSecrets takes a file as it is about to be shown. An editor's buffer may hold what the disk does not.
func (f *Files) learnSecrets(path string, data []byte) {
	data = data[:min(len(data), secret.MaxFileSize)]
	if isSecretPath(path) {
		f.secrets().AddFile(path, string(data))
	} else if bytes.Contains(data, []byte("PRIVATE KEY")) {
		f.secrets().AddKeys(string(data))
	}
}

// ExpectEmbedded learns the secrets in a file whose text an editor has put in a prompt.
func (f *Files) ExpectEmbedded(uri, text string) {
	if name, _, err := parseFileURI(uri); err == nil {
		f.learnSecrets(name, []byte(text))
	}
}

// ExpectSecrets learns the secret files before an action can move them, and also
// those beyond the watcher's reach that it may print.
func (f *Files) ExpectSecrets(action *tool.Action) {
	if len(action.Secrets) == 0 && action.Command == "" {
		return
	}
	f.secrets().Refresh(action.Secrets...)
	if action.Command == "" {
		return
	}
	words := strings.FieldsFunc(action.Command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()'\"`=", r) })
	files, folders := f.namedIn(words, cmp.Or(action.Dir, f.ws.Root()))
	ctx, cancel := context.WithTimeout(context.Background(), sweepTime)
	defer cancel()
	// Only a command that goes through a tree itself pays for a search of it.
	deep, complete := goesThroughTrees(words), f.secrets().Complete()
	var swept []string
	for _, folder := range folders {
		if known := complete && isBelow(folder, f.ws.Dirs()) || deep && isBelow(folder, swept); !known {
			files, swept = append(files, secretFilesIn(ctx, folder, deep)...), append(swept, folder)
		}
	}
	if files != nil {
		f.secrets().Refresh(files...)
	}
}

// namedIn returns the secret files that a command names, and the folders that it names or runs in, outer ones first.
func (f *Files) namedIn(words []string, dir string) (files, folders []string) {
	folders = []string{dir}
	for i, word := range words {
		if rest, ok := strings.CutPrefix(word, "$HOME"); ok {
			word = "~" + rest
		}
		if wildcard := strings.IndexAny(word, "*?"); wildcard >= 0 {
			word, _ = path.Split(word[:wildcard])
		}
		if word == "" || word == "/" || word == "//" { // more often an operator or a pattern than the whole disk
			continue
		}
		if !filepath.IsAbs(word) && !strings.HasPrefix(word, "~") {
			word = filepath.Join(dir, word)
		}
		word = f.ws.Abs(word)
		if info, err := os.Stat(word); err == nil && info.IsDir() {
			folders = append(folders, word)
		} else if isSecretPath(word) {
			files = append(files, word)
		}
		if i > 0 && words[i-1] == "cd" {
			dir = word
		}
	}
	slices.Sort(folders)
	return files, slices.Compact(folders)
}

// goesThroughTrees reports whether a command may print files that it does not name.
func goesThroughTrees(words []string) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, strings.ToLower(path.Base(word))) })
	}
	recursive := slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "-") && strings.ContainsAny(word, "rR")
	})
	return has("rg", "ag", "ack", "fd", "xargs", "tar", "-exec", "-execdir", "-recurse") ||
		has("find") && has("cat", "read", "head", "tail", "grep") ||
		has("grep", "egrep", "fgrep", "diff") && recursive || has("git") && has("grep", "diff", "show", "-p") ||
		slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "*/") })
}

func isBelow(folder string, tops []string) bool {
	return slices.ContainsFunc(tops, func(top string) bool {
		rel, err := filepath.Rel(top, folder)
		return err == nil && filepath.IsLocal(rel) && !slices.ContainsFunc(strings.Split(filepath.ToSlash(rel), "/"), secret.IsGenerated)
	})
}

func secretFilesIn(ctx context.Context, folder string, deep bool) []string {
	tree := walk.Tree{Top: folder, Start: ".", Shallow: !deep, Ignore: ignore.Options{NoGit: true, NoGemini: true}}
	tree.Keep = func(name string) bool {
		if strings.HasSuffix(name, "/") {
			return !secret.IsGenerated(path.Base(name))
		}
		return secret.IsFile(folder + "/" + name)
	}
	// What was found before an error is still of use.
	result, _ := walk.Collect(ctx, tree, maxSwept, func() walk.Visitor[string] {
		return func(e *walk.Entry, found []string) ([]string, error) {
			if e.Type.IsDir() {
				return found, nil
			}
			return append(found, filepath.Join(folder, e.Path)), nil
		}
	})
	return result.Found
}
