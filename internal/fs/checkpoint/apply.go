package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"pollux/internal/fs/textfile"
	"pollux/internal/guard/secret"
)

// Change returns the step as a change that was made.
func (s Step) Change() Change {
	return Change{Path: s.Path, Before: s.Now, After: s.Want, Edited: s.edited, Restored: true}
}

// Apply takes every step, conflicts too, or as far as possible none.
//
// It first saves all that it will replace, and writes every new file under a
// temporary name. Then it calls record, which is to store the steps. Only
// renames and removals follow, and if one fails the others are taken back.
func (p *Plan) Apply(ctx context.Context, record func() error) error {
	w := &writer{Plan: p, roots: map[string]*os.Root{}, opened: map[openedFolder]fs.FileMode{}}
	defer w.close()
	if err := w.prepare(ctx); err != nil {
		return fmt.Errorf("no file was changed: %w", err)
	}
	if err := record(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	touched, err := w.commit(ctx, p.Steps)
	if err == nil {
		return nil
	}
	if undoErr := w.rollBack(ctx, touched); undoErr != nil {
		return fmt.Errorf("only some files were changed, as these could not be put back (%w): %w", undoErr, err)
	}
	return fmt.Errorf("no file was changed: %w", err)
}

type writer struct {
	*Plan
	roots  map[string]*os.Root
	opened map[openedFolder]fs.FileMode // the modes to put back
}

type openedFolder struct{ root, path string }

func (w *writer) prepare(ctx context.Context) (err error) {
	for _, step := range w.Steps {
		if w.roots[step.Root] == nil {
			root, err := os.OpenRoot(step.Root)
			if err != nil {
				return err
			}
			w.roots[step.Root] = root
		}
	}
	if err := w.saveReplaced(ctx); err != nil {
		return err
	}
	return w.stage(ctx, w.Steps)
}

func (w *writer) close() {
	w.discard(w.Steps)
	for folder, mode := range w.opened {
		_ = w.roots[folder.root].Chmod(folder.path, mode) // it may be gone
	}
	for _, root := range w.roots {
		root.Close()
	}
}

func (w *writer) discard(steps []Step) {
	for _, step := range steps {
		if step.staged != "" {
			_ = w.roots[step.Root].Remove(step.staged)
		}
	}
}

// saveReplaced puts both sides of every step in the vault.
func (w *writer) saveReplaced(ctx context.Context) error {
	var versions []Version
	var contents []*Content
	size := 0
	for i := range w.Steps {
		step := &w.Steps[i]
		for _, state := range []*State{&step.Now, &step.Want} {
			if state.Kind != File || state.Sum == "" || state.Blob != "" {
				continue
			}
			data := []byte(state.Inline)
			if int64(len(data)) != state.Size {
				if data, _ = readFile(w.roots[step.Root], step.Path, maxEdited); Digest(data) != state.Sum {
					return fmt.Errorf("%s is being changed by another program", step.Path)
				}
			}
			versions, contents, size = append(versions, Version{step.Abs(), data}), append(contents, &state.Content), size+len(data)
		}
		if size < bytesInBatch && i+1 < len(w.Steps) {
			continue
		}
		saved, err := w.vault.Save(ctx, versions...)
		if err != nil {
			return err
		}
		for i, content := range saved {
			if content.Sum != "" {
				*contents[i] = content
			}
		}
		versions, contents, size = nil, nil, 0
	}
	return nil
}

// stage makes each wanted file and link under a temporary name, in the nearest folder that exists.
func (w *writer) stage(ctx context.Context, steps []Step) error {
	const concurrentSyncs = 8
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(concurrentSyncs)
	reader, unmade := w.vault.Reader(), map[openedFolder]bool{}
	var syncer syncer
	var err error
	for i := 0; i < len(steps) && err == nil; i++ {
		step := &steps[i]
		unmade[openedFolder{step.Root, step.Path}] = step.Now.Kind != Folder
		dir := path.Dir(step.Path)
		for unmade[openedFolder{step.Root, dir}] {
			dir = path.Dir(dir)
		}
		w.open(step.Root, dir)
		if step.Want.Kind != File && step.Want.Kind != Link || step.Now.Same(step.Want) || step.inEditor {
			continue
		}
		var data []byte
		if err = ctx.Err(); err == nil && step.Want.Kind == File {
			data, err = reader.Load(ctx, step.Want.Content)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", step.Path, err)
			continue
		}
		writers.Go(func() error { return w.stageOne(step, dir, data, &syncer) })
	}
	err = cmp.Or(writers.Wait(), err)
	return errors.Join(err, syncer.finish())
}

// open lets us write in a folder that is read-only, until the end.
func (w *writer) open(root, dir string) {
	folder := openedFolder{root, dir}
	if info, err := w.roots[root].Lstat(dir); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		if w.roots[root].Chmod(dir, info.Mode()|0o700) == nil {
			w.opened[folder] = info.Mode()
		}
	}
}

func (w *writer) stageOne(step *Step, dir string, data []byte, syncer *syncer) error {
	// The name comes from the path, so that this finds what a killed attempt left.
	root, name := w.roots[step.Root], ".pollux-"+Digest([]byte(step.Path))[:12]+".tmp"
	for above := dir; ; above = path.Dir(above) {
		if _ = root.Remove(path.Join(above, name)); above == "." {
			break
		}
	}
	step.staged = path.Join(dir, name)
	if step.Want.Kind == Link {
		defer w.own(step, step.staged)
		return root.Symlink(step.Want.Target, step.staged)
	}
	perm := fs.FileMode(0o666)
	if step.Want.Mode != 0 || secret.IsFile(step.Abs()) {
		perm = 0o600
	}
	file, err := root.OpenFile(step.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if w.own(step, step.staged); step.Want.Mode != 0 {
		_ = file.Chmod(step.Want.Mode) // a file system without modes has none to restore
	}
	return errors.Join(err, syncer.add(file))
}

// own gives something new the owner of what it replaces, or else of its folder.
func (w *writer) own(step *Step, name string) {
	model := step.Path
	if step.Now.Kind == Absent || model == name {
		model = path.Dir(name)
	}
	if info, err := w.roots[step.Root].Lstat(model); err == nil {
		ownLike(w.roots[step.Root], name, info)
	}
}

// commit returns the steps that it has begun, each with what is now at its path.
func (w *writer) commit(ctx context.Context, steps []Step) (touched map[*Step]State, err error) {
	touched = map[*Step]State{}
	for i := range slices.Backward(steps) {
		step := &steps[i]
		now, want := step.Now.Kind, step.Want.Kind
		if now == Absent || now == want || want != Absent && now != Folder && want != Folder {
			continue
		}
		if err := textfile.RetryWhileHeld(func() error { return w.roots[step.Root].Remove(step.Path) }); err != nil {
			return touched, err
		}
		delete(w.opened, openedFolder{step.Root, step.Path})
		touched[step] = State{}
	}
	for i := range steps {
		if err := w.put(ctx, &steps[i]); err != nil {
			return touched, err
		}
		touched[&steps[i]] = steps[i].Want
	}
	for _, step := range slices.Backward(steps) {
		if step.Want.Kind == Folder && step.Want.Mode != 0 {
			delete(w.opened, openedFolder{step.Root, step.Path})
			_ = w.roots[step.Root].Chmod(step.Path, step.Want.Mode) // as for a file
		}
	}
	return touched, nil
}

func (w *writer) put(ctx context.Context, step *Step) error {
	root := w.roots[step.Root]
	switch {
	case step.staged != "":
		return textfile.RetryWhileHeld(func() error { return root.Rename(step.staged, step.Path) })
	case step.Want.Kind == Folder && step.Now.Kind != Folder:
		defer w.own(step, step.Path)
		return root.Mkdir(step.Path, 0o777)
	case step.Want.Kind != File:
		return nil
	case step.Now.Same(step.Want):
		return root.Chmod(step.Path, step.Want.Mode)
	}
	data, err := w.vault.Reader().Load(ctx, step.Want.Content)
	if err != nil {
		return fmt.Errorf("%s: %w", step.Path, err)
	}
	return w.editor.Write(ctx, step.Abs(), data)
}

func (w *writer) rollBack(ctx context.Context, touched map[*Step]State) error {
	w.discard(w.Steps)
	var back []Step
	for i := range w.Steps {
		step := &w.Steps[i]
		if now, ok := touched[step]; ok {
			back = append(back, Step{Root: step.Root, Path: step.Path, Now: now, Want: step.Now, inEditor: step.inEditor})
		}
	}
	defer w.discard(back)
	if err := w.stage(ctx, back); err != nil {
		return err
	}
	_, err := w.commit(ctx, back)
	return err
}
