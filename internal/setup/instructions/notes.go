package instructions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"pollux/internal/fs/textfile"
	"pollux/internal/tool"
	"pollux/internal/wire/termtext"
)

// maxNotes bounds a file that is part of every request.
const maxNotes = 32 << 10

// Notes is the file in which the model keeps facts for later sessions, one to a line.
type Notes struct {
	Path  string
	Saved func() // called after each change
}

type noteArgs struct {
	Fact     string `json:"fact"`
	Replaces string `json:"replaces"`
}

// Tool returns save_memory.
func (n Notes) Tool() *tool.Tool {
	return tool.Definition[noteArgs]{
		Name:        "save_memory",
		Description: "Keeps a short, lasting fact for later sessions in this project, as when asked to remember one.",
		Schema:      `{"type":"object","properties":{"fact":{"type":"string"},"replaces":{"type":"string","description":"A saved fact to drop."}}}`,
		Kind:        tool.Edit,
		Describe: func(args noteArgs) tool.Summary {
			if args.Fact == "" {
				return tool.Summary{Title: fmt.Sprintf("Forget: %.100s", oneNote(args.Replaces))}
			}
			return tool.Summary{Title: fmt.Sprintf("Remember: %.100s", oneNote(args.Fact))}
		},
		Prepare: func(_ context.Context, args noteArgs) (*tool.Action, error) {
			if _, err := n.changed(args.Fact, args.Replaces); err != nil {
				return nil, err
			}
			var shown []string
			if args.Replaces != "" {
				shown = append(shown, "- "+oneNote(args.Replaces))
			}
			if args.Fact != "" {
				shown = append(shown, "+ "+oneNote(args.Fact))
			}
			return &tool.Action{Detail: termtext.Fence(strings.Join(shown, "\n")), Run: func(ctx context.Context, _ *tool.Env) (tool.Result, error) {
				if err := n.Save(ctx, args.Fact, args.Replaces); err != nil {
					return tool.Result{}, err
				}
				return tool.Result{Output: "Saved in " + n.Path}, nil
			}}, nil
		},
	}.Tool()
}

// Save adds fact and drops replaces, either of which may be empty. Sessions side by side lose no note.
func (n Notes) Save(ctx context.Context, fact, replaces string) error {
	if err := os.MkdirAll(filepath.Dir(n.Path), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(n.Path), ".lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	text, err := n.changed(fact, replaces)
	if err == nil {
		err = textfile.Replace(n.Path, []byte(text), textfile.Private)
	}
	if err == nil && n.Saved != nil {
		n.Saved()
	}
	return err
}

// changed returns the file's text after a change.
func (n Notes) changed(fact, replaces string) (string, error) {
	if fact, replaces = oneNote(fact), oneNote(replaces); fact == "" && replaces == "" {
		return "", errors.New("give a fact to save")
	}
	old, err := textfile.Read(n.Path)
	if err != nil && !textfile.Absent(err) {
		return "", err
	}
	lines := slices.Collect(strings.Lines(string(old)))
	find := func(note string) int {
		return slices.IndexFunc(lines, func(line string) bool { return oneNote(line) == note })
	}
	if i := find(replaces); replaces != "" && i < 0 {
		return "", fmt.Errorf("no fact in %s reads %q; give the whole of one", n.Path, replaces)
	} else if replaces != "" {
		lines = slices.Delete(lines, i, i+1)
	}
	text := strings.Join(lines, "")
	if fact != "" && find(fact) < 0 {
		text = strings.TrimLeft(strings.TrimSuffix(text, "\n")+"\n", "\n") + "- " + fact + "\n"
	}
	if len(text) > max(maxNotes, len(old)) {
		return "", fmt.Errorf("%s may hold %d KiB; drop facts that no longer matter", n.Path, maxNotes>>10)
	}
	return text, nil
}

func oneNote(text string) string {
	return strings.TrimPrefix(strings.Join(strings.Fields(text), " "), "- ")
}
