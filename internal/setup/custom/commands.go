package custom

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"pollux/internal/fs/textfile"
)

// maxEntries bounds the walk of one commands folder, which may hold links.
const maxEntries = 10_000

// Command is a prompt that the user invokes as /Name.
type Command struct {
	Name        string // git/commit.toml is "git:commit"
	Description string // one line
	Path        string

	template []piece
}

// Commands returns the commands in dirs, by name. Of two with one name, the
// stronger folder's is used. One whose name is built in, or an extension's whose
// name is taken, gets a prefix, as in Gemini CLI.
func Commands(dirs []Dir, builtIn []string) ([]Command, []error) {
	var skipped problems
	commands := map[string]Command{}
	for _, dir := range slices.Backward(dirs) {
		w := commandWalk{problems: &skipped}
		w.walk(dir.Path, "")
		for _, command := range w.commands {
			_, taken := commands[command.Name]
			switch reserved := slices.Contains(builtIn, command.Name); {
			case dir.Extension != "" && (taken || reserved):
				command.Name = commandName(dir.Extension) + ":" + command.Name
			case reserved && dir.Project:
				command.Name = "workspace." + command.Name
			case reserved:
				command.Name = "user." + command.Name
			}
			if _, taken := commands[command.Name]; !taken {
				commands[command.Name] = command
			}
		}
	}
	return byName(commands), skipped
}

type commandWalk struct {
	*problems
	commands []Command
	count    int
}

func (w *commandWalk) walk(dir, prefix string) {
	for _, entry := range w.entries(dir) {
		if w.count++; w.count > maxEntries {
			if w.count == maxEntries+1 {
				w.skip(dir, fmt.Errorf("a commands folder may hold %d files", maxEntries))
			}
			return
		}
		path := filepath.Join(dir, entry.Name())
		if name, ok := cutExt(entry.Name(), ".toml"); ok && !entry.IsDir() {
			if command, err := readCommand(path, prefix+commandName(name)); err != nil {
				w.skip(path, err)
			} else {
				w.commands = append(w.commands, command)
			}
		} else if entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 && !leadsBack(path) {
			w.walk(path, prefix+commandName(entry.Name())+":")
		}
	}
}

// leadsBack reports whether a link points to a folder on its own path.
func leadsBack(link string) bool {
	target, err := os.Stat(link)
	for dir := link; err == nil && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}

// commandName makes a file's name one that can be typed after a slash.
func commandName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '.' {
			return r
		}
		return '_'
	}, name)
}

func readCommand(path, name string) (Command, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return Command{}, err
	}
	var file struct{ Prompt, Description string }
	if err := toml.Unmarshal(text, &file); err != nil {
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := decodeErr.Position()
			return Command{}, lineError{line, err}
		}
		return Command{}, err
	}
	if strings.TrimSpace(file.Prompt) == "" {
		return Command{}, errors.New(`a command needs prompt = "..."`)
	}
	template, err := parseTemplate(file.Prompt)
	description := cmp.Or(oneLine(file.Description), "Custom command from "+oneLine(filepath.Base(path)))
	return Command{Name: name, Description: description, Path: path, template: template}, err
}
