package slash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pollux/internal/agent"
	"pollux/internal/fs/workspace"
	"pollux/internal/session"
	"pollux/internal/session/export"
	"pollux/internal/wire/termtext"
)

// absolute returns a path as a user types it, from the session's folder.
func absolute(turn *agent.Turn, path string) string {
	return workspace.New(workspace.Options{Root: turn.Status().Dir}).Abs(strings.Trim(strings.TrimSpace(path), `"'`))
}

func directory(_ context.Context, turn *agent.Turn, args string) (string, error) {
	if paths, ok := strings.CutPrefix(args, "add "); ok {
		var dirs []string
		for path := range strings.SplitSeq(paths, ",") {
			if strings.TrimSpace(path) == "" {
				continue
			}
			dir := absolute(turn, path)
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return "", fmt.Errorf("there is no folder %s, so none was added", dir)
			}
			dirs = append(dirs, dir)
		}
		if err := turn.AddDirectories(dirs); err != nil {
			return "", err
		}
	} else if args != "" && args != "show" && args != "list" {
		return "", fmt.Errorf("/directory takes show, or add and folders separated by commas, not %q", args)
	}
	return "The workspace:\n\n" + termtext.Fence(strings.Join(turn.Workspace(), "\n")), nil
}

// export never replaces a file.
func (s Sources) export(ctx context.Context, turn *agent.Turn, name string) (string, error) {
	path := absolute(turn, cmp.Or(name, "pollux-"+time.Now().Format("2006-01-02-150405")+".md"))
	write, known := map[string]func(*export.Source, io.Writer) error{
		".md": (*export.Source).Markdown, ".html": (*export.Source).HTML, ".jsonl": (*export.Source).JSONL, ".txt": (*export.Source).Text,
	}[strings.ToLower(filepath.Ext(path))]
	if !known {
		return "", errors.New("/export takes a file whose name ends in .md, .html, .jsonl or .txt")
	}
	store, err := s.Store()
	if err != nil {
		return "", err
	}
	source, err := export.Open(ctx, store, session.Ref{ID: turn.ID(), Project: turn.Status().Dir})
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return "", fmt.Errorf("there is already a file %s; give another name", path)
	} else if err != nil {
		return "", err
	}
	if err := errors.Join(write(source, file), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return "Saved as:\n\n" + termtext.Fence(path), nil
}
