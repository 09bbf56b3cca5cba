package checkpoint

import (
	"cmp"
	"slices"
	"strings"
)

// Goal is the state to bring a path to.
type Goal struct {
	Root, Path string
	Want       State
	// Left is how the last change left it.
	Left State
	// Ours are the states that it had in our hands. Any other is someone else's work.
	Ours []State
	// Mixed says that someone else's work is in Left too, or may be.
	Mixed  bool
	Edited bool // by edits alone
}

// run is the states of a path through changes that nobody else came between.
type run struct {
	states   []State
	doubtful bool
}

func (r run) last() State { return r.states[len(r.states)-1] }

// Fold returns what undoes a series of changes below a root, by path. Paths
// that the series leaves as it found them are left out.
func Fold(root string, changes []Change) []Goal {
	runs, byCommand := map[string][]run{}, map[string]bool{}
	for _, change := range changes {
		runs[change.Path] = extend(runs[change.Path], change)
		byCommand[change.Path] = byCommand[change.Path] || !change.Edited
	}
	var goals []Goal
	for path, all := range runs {
		if len(all) == 0 {
			continue
		}
		last := all[len(all)-1]
		goals = append(goals, Goal{
			Root: root, Path: path, Want: all[0].states[0], Left: last.last(), Ours: last.states,
			Mixed: len(all) > 1 || last.doubtful, Edited: !byCommand[path],
		})
	}
	slices.SortFunc(goals, func(a, b Goal) int { return strings.Compare(a.Path, b.Path) })
	return goals
}

func extend(runs []run, change Change) []run {
	// An edit is recorded before it is made, so the next may start from an earlier state.
	if len(runs) == 0 || !slices.ContainsFunc(runs[len(runs)-1].states, func(s State) bool { return s == change.Before || s.Same(change.Before) }) {
		runs = append(runs, run{states: []State{change.Before}})
	}
	// A forced rewind has put an end to the later runs, and to what came between them.
	if i := slices.IndexFunc(runs, func(r run) bool { return slices.ContainsFunc(r.states, change.After.Same) }); i >= 0 && change.Restored {
		runs = runs[:i+1]
	}
	last := &runs[len(runs)-1]
	// A mode that no change has set is the user's. Records of format version 1 have none.
	if first := &last.states[0]; first.Kind == change.Before.Kind && (first.Mode == 0 || first.Mode == last.last().Mode) {
		first.Mode = cmp.Or(change.Before.Mode, first.Mode)
	}
	last.states, last.doubtful = append(last.states, change.After), last.doubtful || change.Doubtful
	if change.After.Equal(last.states[0]) {
		return runs[:len(runs)-1]
	}
	return runs
}

// Reversed returns the goal that makes the changes, in a folder that lacks them.
func (g Goal) Reversed() Goal {
	return Goal{Root: g.Root, Path: g.Path, Want: g.Left, Left: g.Want, Ours: append([]State{g.Want}, g.Ours...), Edited: g.Edited}
}
