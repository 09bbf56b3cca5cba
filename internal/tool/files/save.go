package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"pollux/internal/fs/workspace"
	"pollux/internal/tool"
)

// edit is a change to one file, in the making.
type edit struct {
	tool.Change
	path   workspace.Path
	name   string
	report string
	// overwritten is the text that goes as a whole, and that the model must have seen.
	overwritten string
	partial     bool // the rest of the file stays, seen or not
	isNotebook  bool
}

func (e *edit) adds(text string) bool {
	return bytes.Count(e.After, []byte(text)) > bytes.Count(e.Before, []byte(text))
}

// prepareEdit returns the action that writes what work puts in [tool.Change.After].
func (f *Files) prepareEdit(ctx context.Context, name string, work func(*edit) error) (*tool.Action, error) {
	if name == "" {
		return nil, required("file_path")
	}
	if strings.HasSuffix(name, "/") {
		return nil, fmt.Errorf("%s names a folder; folders are made along with the files in them", name)
	}
	p, err := f.ws.Locate(name)
	if err != nil {
		return nil, err
	}
	if p.ReadOnly {
		return nil, fmt.Errorf("%s is in a folder that may only be read", name)
	}
	action := f.access(name, p)
	if p.Outside {
		action.Outside, action.Caution = []string{p.Real()}, "It writes outside the workspace, where nothing can be undone."
	}
	e, err := f.workOut(ctx, name, p, work)
	if err != nil && len(action.Secrets)+len(action.Outside) == 0 {
		return nil, err
	} else if err != nil {
		// Why it fails tells of the file's content, so that too waits for approval.
		action.Detail = "The edit cannot be made. Approving it lets the model learn why, which may quote the file."
		action.Run = func(context.Context, *tool.Env) (tool.Result, error) { return tool.Result{}, err }
		return action, nil
	}
	action.Changes = []tool.Change{e.Change}
	action.Check = func(seen []tool.Sight) error {
		if err := e.checkSeenWhole(seen); err != nil {
			return err
		}
		if err := f.checkNothingMasked(e, seen, action.Secrets); err != nil {
			return err
		}
		return e.checkNotLossy(seen)
	}
	action.Run = func(ctx context.Context, _ *tool.Env) (tool.Result, error) { return f.save(ctx, e) }
	return action, nil
}

func (f *Files) workOut(ctx context.Context, name string, p workspace.Path, work func(*edit) error) (*edit, error) {
	before, err := f.ws.ReadPath(ctx, p)
	if err != nil && !isMissing(err) {
		return nil, err
	}
	f.learnSecrets(p.Abs, before)
	e := &edit{Change: tool.Change{Path: p.Real(), Before: before, Created: err != nil}, path: p, name: f.ws.Short(name)}
	if err := work(e); err != nil {
		return nil, err
	}
	if len(e.After) > workspace.MaxSize {
		return nil, errTooLarge
	}
	return e, nil
}

// save writes an edit, provided that the file is still the one that was approved.
func (f *Files) save(ctx context.Context, e *edit) (tool.Result, error) {
	same, err := f.isUnchanged(ctx, e)
	if err != nil {
		return tool.Result{}, err
	}
	if !same {
		return tool.Result{}, fmt.Errorf("%s changed while this edit waited, so nothing was written; read it again", e.name)
	}
	old, _ := e.path.Stat() // nil for a new file
	if err := f.ws.WritePath(ctx, e.path, e.After); err != nil {
		return tool.Result{}, err
	}
	sight := tool.Sight{Path: e.Path, Digest: digestOf(e.After), Wrote: true}
	if e.partial {
		sight.EditOf = digestOf(e.Before)
	}
	result := tool.Result{Output: e.report, Saw: []tool.Sight{sight}}
	if old != nil && workspace.HasHardLinks(old) {
		if now, err := e.path.Stat(); err == nil && !os.SameFile(old, now) {
			result.Display = "The other hard links to " + e.name + " keep the old content."
			result.Output += " " + result.Display
		}
	}
	return result, nil
}

// isUnchanged compares the file piece by piece, since two copies of it are in memory already.
func (f *Files) isUnchanged(ctx context.Context, e *edit) (bool, error) {
	p, err := f.ws.Locate(e.Path)
	if err != nil || p.Real() != e.Path {
		return false, err
	}
	file, err := f.ws.Open(ctx, p)
	if isMissing(err) {
		return e.Created, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	rest, piece := e.Before, make([]byte, min(len(e.Before)+1, 64<<10))
	for same := !e.Created; same; {
		n, err := file.Read(piece)
		if rest, same = bytes.CutPrefix(rest, piece[:n]); errors.Is(err, io.EOF) {
			return same && len(rest) == 0, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}
