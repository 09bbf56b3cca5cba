package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Step is one path's part in a [Plan].
type Step struct {
	Root, Path string
	Now, Want  State
	// Conflict says that Now has work in it that is not ours.
	Conflict bool

	edited, inEditor bool
	staged           string // the temporary name under which Want is ready
}

// Abs returns the step's absolute path.
func (s Step) Abs() string { return filepath.Join(s.Root, s.Path) }

// Plan is what it takes to reach some goals. Making one changes no file.
type Plan struct {
	Steps []Step // parents first
	// Gaps are the goals that cannot be reached, by absolute path.
	Gaps []Gap

	vault  *Vault
	editor Editor
}

// NewPlan compares goals with the files. editor may be nil.
func NewPlan(ctx context.Context, vault *Vault, editor Editor, goals []Goal) (*Plan, error) {
	p := &Plan{vault: vault, editor: editor}
	byRoot := map[string][]Goal{}
	var wanted []Content
	for _, goal := range goals {
		byRoot[goal.Root], wanted = append(byRoot[goal.Root], goal), append(wanted, goal.Want.Content)
	}
	has, err := vault.hold(ctx, wanted)
	if err != nil {
		return nil, err
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		if err := p.addRoot(ctx, root, byRoot[root], has); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// planner works out the steps below one root.
type planner struct {
	*Plan
	*view
	dir   string
	steps map[string]*Step
}

func (p *Plan) addRoot(ctx context.Context, root string, goals []Goal, has func(Content) bool) error {
	v, err := openView(root)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the folder %s is gone; create it and try again", root)
	} else if err != nil {
		return err
	}
	defer v.root.Close()
	r := planner{Plan: p, view: v, dir: root, steps: map[string]*Step{}}
	for _, goal := range goals {
		if err := cmp.Or(ctx.Err(), r.addGoal(ctx, goal, has)); err != nil {
			return err
		}
	}
	if err := r.addParents(); err != nil {
		return err
	}
	if err := r.keepFoldersInUse(); err != nil {
		return err
	}
	for _, name := range r.paths() {
		p.Steps = append(p.Steps, *r.steps[name])
	}
	return nil
}

func (r planner) paths() []string { return slices.Sorted(maps.Keys(r.steps)) }

func (r planner) skip(name string, reason Reason) {
	r.Gaps = append(r.Gaps, Gap{filepath.Join(r.dir, name), reason})
}

// isBelow reports whether a recorded path is in its plain form, and below the root.
func isBelow(name string) bool {
	return filepath.IsLocal(name) && path.Clean(name) == name && name != "."
}

// InRepository reports whether a path is in git's own folder.
func InRepository(name string) bool { return strings.Contains("/"+strings.ToLower(name)+"/", "/.git/") }

func (r planner) addGoal(ctx context.Context, goal Goal, has func(Content) bool) error {
	if !isBelow(goal.Path) {
		r.skip(goal.Path, Outside)
		return nil
	}
	now, err := r.look(goal.Path)
	if err != nil {
		return err
	}
	step := &Step{Root: goal.Root, Path: goal.Path, Want: goal.Want, edited: goal.Edited}
	if goal.Edited && r.editor != nil && now.Kind == File {
		if now, err = buffered(ctx, r.editor, goal, now); err != nil {
			return err
		}
		step.inEditor = goal.Want.Kind == File
	}
	// A mode that we did not change is the user's, or this machine's.
	if now.Kind == goal.Want.Kind && (goal.Want.Mode == goal.Left.Mode || goal.Want.Mode == 0 || goal.Edited) {
		step.Want.Mode = now.Mode
	}
	step.Now, step.Conflict = now, goal.Mixed || !slices.ContainsFunc(goal.Ours, now.Same)
	switch want := goal.Want; {
	case now.Equal(step.Want):
	case want.Kind == File && want.Sum == "" && want.Key != "":
		r.skip(goal.Path, SecretElsewhere)
	case want.Kind == File && !has(want.Content):
		r.skip(goal.Path, Lost)
	case want.Kind == Special:
		r.skip(goal.Path, NotRegular)
	default:
		r.steps[goal.Path] = step
	}
	return nil
}

// addParents sees to a folder above everything that is wanted.
func (r planner) addParents() error {
	for _, name := range r.paths() {
		if step := r.steps[name]; step == nil || step.Want.Kind == Absent {
			continue
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			now, err := r.look(dir)
			if err != nil {
				return err
			}
			switch step := r.steps[dir]; {
			case step != nil && step.Want.Kind == Folder:
			case step != nil && step.Want.Kind != Absent:
				return fmt.Errorf("%s would have to be both a %s and the folder of %s", dir, step.Want.Kind, name)
			case now.Kind == Folder:
				delete(r.steps, dir)
			default:
				r.steps[dir] = &Step{Root: r.dir, Path: dir, Now: now, Want: State{Kind: Folder}, Conflict: now.Kind != Absent}
			}
		}
	}
	return nil
}

// keepFoldersInUse removes no folder that has something in it which stays.
func (r planner) keepFoldersInUse() error {
	kept := map[string]bool{}
	for _, dir := range slices.Backward(r.paths()) {
		step := r.steps[dir]
		if step.Now.Kind != Folder || step.Want.Kind == Folder {
			continue
		}
		names, err := r.list(dir)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(names, func(name string) bool { return r.steps[dir+"/"+name] == nil })
		if i < 0 {
			continue
		}
		if step.Want.Kind != Absent {
			return fmt.Errorf("%s was a %s and is now a folder with other files in it, such as %s; move them away first", dir, step.Want.Kind, names[i])
		}
		if !kept[dir+"/"+names[i]] {
			r.skip(dir, NotEmpty)
		}
		kept[dir] = true
		delete(r.steps, dir)
	}
	return nil
}
