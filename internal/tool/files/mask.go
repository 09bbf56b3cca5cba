package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/guard/secret"
	"pollux/internal/tool"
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

// ExpectSecrets learns the secret files before an action can move them, and also
// those that it names, which may lie beyond where the watcher looks.
func (f *Files) ExpectSecrets(action *tool.Action) {
	if len(action.Secrets) == 0 && action.Command == "" {
		return
	}
	paths, dir := slices.Clone(action.Secrets), f.ws.Root()
	words := strings.FieldsFunc(action.Command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()'\"`=", r) })
	for i, word := range words {
		if rest, ok := strings.CutPrefix(word, "$HOME/"); ok {
			word = "~/" + rest
		}
		if !filepath.IsAbs(word) && !strings.HasPrefix(word, "~") {
			word = filepath.Join(dir, word)
		}
		if word = f.ws.Abs(word); i > 0 && words[i-1] == "cd" {
			dir = word
		} else if secret.IsFile(word) {
			paths = append(paths, word)
		}
	}
	f.secrets().Refresh(paths...)
}
