package files

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"pollux/internal/fs/walk"
	"pollux/internal/fs/workspace"
	"pollux/internal/guard/secret"
	"pollux/internal/tool"
)

func isSecretPath(path string) bool { return secret.IsFile(path) || secret.IsGitConfig(path) }

// isSecret goes by the name that was given and by where it leads.
func (f *Files) isSecret(name string, p workspace.Path) bool {
	if !isSecretPath(f.ws.Abs(name)) && !isSecretPath(p.Real()) {
		return false
	}
	info, err := p.Stat()
	return err != nil || !info.IsDir() // .env is also a usual name for a Python environment
}

// access returns an action that says what the user must approve before a path is read.
func (f *Files) access(name string, p workspace.Path) *tool.Action {
	action := new(tool.Action)
	if f.isSecret(name, p) {
		action.Secrets = []string{p.Real()}
	}
	if p.Outside && !f.isDependency(p.Real()) {
		action.Outside = []string{p.Real()}
	}
	return action
}

// reading makes the Prepare of a tool that reads at or below the path that target names.
func reading[A any](f *Files, target func(A) string, run func(context.Context, A) (tool.Result, error)) func(context.Context, A) (*tool.Action, error) {
	return func(_ context.Context, args A) (*tool.Action, error) {
		name := target(args)
		p, err := f.ws.Locate(name)
		if err != nil {
			return nil, err
		}
		action := f.access(name, p)
		action.Run = func(ctx context.Context, _ *tool.Env) (tool.Result, error) {
			p, err := f.ws.Locate(target(args))
			if err != nil {
				return tool.Result{}, err
			}
			if now := f.access(name, p); !slices.Equal(now.Secrets, action.Secrets) || !slices.Equal(now.Outside, action.Outside) {
				return tool.Result{}, fmt.Errorf("%s has come to lead elsewhere while this call waited; call again", name)
			}
			return run(ctx, args)
		}
		return action, nil
	}
}

// secretsMet are the secret files whose contents a search of a folder has left out.
type secretsMet struct {
	mu    sync.Mutex
	names []string
}

// leavesOut is false for a file that was asked for by name, since the user has approved that.
func (s *secretsMet) leavesOut(p place, e *walk.Entry) bool {
	if p.IsFile || !isSecretPath(p.folder+"/"+e.Path) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names = append(s.names, p.name(e.Path))
	return true
}

func (s *secretsMet) note() string {
	names := slices.Compact(slices.Sorted(slices.Values(s.names)))
	if len(names) == 0 {
		return ""
	}
	if len(names) > maxSuggested {
		names = append(names[:maxSuggested], fmt.Sprintf("%d more", len(names)-maxSuggested))
	}
	return "[Left out as secret: " + strings.Join(names, ", ") + ". Reading one by name asks the user.]\n"
}
