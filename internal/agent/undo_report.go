package agent

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pollux/internal/fs/checkpoint"
)

// Restoration is what a rewind, a redo or a restore does to the files. Its
// paths are from the session's folder, where they lie inside it.
type Restoration struct {
	Files []RestoredFile `json:"files"`
	// Gaps are what it cannot do.
	Gaps []checkpoint.Gap `json:"gaps"`
	// Heads are the repositories that have another commit or branch than they had.
	Heads []MovedHead `json:"heads,omitempty"`

	plan *checkpoint.Plan
	// foreign says that nothing shows this folder to be the one that the session had.
	foreign bool
}

// MovedHead is where some turns took a repository's HEAD.
type MovedHead struct {
	checkpoint.HeadMove
	// Interleaved says that someone else has moved it too, between them or since.
	Interleaved bool `json:"interleaved,omitzero"`
}

// RestoredFile is a path in a [Restoration]. A folder's ends in a slash.
type RestoredFile struct {
	Path     string `json:"path"`
	Removed  bool   `json:"removed,omitzero"`
	Conflict bool   `json:"conflict,omitzero"`
}

func (w *workspace) plan(ctx context.Context, history *fileHistory, goals []checkpoint.Goal, editor checkpoint.Editor) (Restoration, error) {
	plan, err := checkpoint.NewPlan(ctx, w.vault, editor, goals)
	if err != nil {
		return Restoration{}, fmt.Errorf("no file was changed: %w", err)
	}
	r := Restoration{plan: plan, Gaps: w.shortGaps(slices.Concat(plan.Gaps, history.gaps))}
	for _, step := range plan.Steps {
		file := RestoredFile{Path: w.short(step.Abs()), Removed: step.Want.Kind == checkpoint.Absent, Conflict: step.Conflict}
		if step.Want.Kind == checkpoint.Folder || file.Removed && step.Now.Kind == checkpoint.Folder {
			file.Path += "/"
		}
		r.Files = append(r.Files, file)
	}
	r.foreign = history.moved && len(r.Conflicts()) > 0 && !slices.ContainsFunc(plan.Steps, func(step checkpoint.Step) bool {
		return step.Now.Kind == checkpoint.File && !step.Conflict
	})
	for _, move := range history.heads {
		if now := checkpoint.HeadAround(move.Path); now != nil && *now != move.From && move.From != move.To {
			if move.Path = w.short(move.Path); move.Path == w.dir {
				move.Path = "."
			}
			move.Interleaved = move.Interleaved || *now != move.To
			r.Heads = append(r.Heads, move)
		}
	}
	return r, nil
}

func (w *workspace) shortGaps(all []checkpoint.Gap) (gaps []checkpoint.Gap) {
	seen := map[checkpoint.Gap]bool{}
	for _, gap := range all {
		if !seen[gap] {
			path, isFolder := strings.CutSuffix(gap.Path, "/")
			if path = w.short(path); isFolder {
				path += "/"
			}
			seen[gap], gaps = true, append(gaps, checkpoint.Gap{Path: path, Reason: gap.Reason})
		}
	}
	return gaps
}

// Conflicts returns the paths that hold someone else's work.
func (r Restoration) Conflicts() (paths []string) {
	for _, file := range r.Files {
		if file.Conflict {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Preview says in Markdown what would be done.
func (r Restoration) Preview() string {
	return paragraphs(r.files("To restore:", "To remove:", "No file needs restoring."),
		section("These have changes that this session did not make, which would be overwritten:", codeNames(r.Conflicts())),
		gapSection("Cannot be restored:", r.Gaps), r.heads())
}

// Report says in Markdown what was done.
func (r Restoration) Report() string {
	nothing := "No file needed restoring."
	if len(r.Gaps) > 0 {
		nothing = ""
	}
	return paragraphs(r.files("Restored:", "Removed:", nothing), gapSection("Not restored:", r.Gaps), r.heads())
}

// Refusal says in Markdown why nothing was done.
func (r Restoration) Refusal() string {
	return section("Nothing was changed, because these files have changes that this session did not make:", codeNames(r.Conflicts()))
}

func (r Restoration) files(restoredHeading, removedHeading, nothing string) string {
	if len(r.Files) == 0 {
		return nothing
	}
	var restored, removed []string
	for _, file := range r.Files {
		if file.Removed {
			removed = append(removed, file.Path)
		} else {
			restored = append(restored, file.Path)
		}
	}
	return paragraphs(section(restoredHeading, codeNames(restored)), section(removedHeading, codeNames(removed)))
}

func gapSection(heading string, gaps []checkpoint.Gap) string {
	var items []string
	for _, gap := range gaps {
		items = append(items, codeName(gap.Path)+": "+gap.Reason.Explain())
	}
	return section(heading, items)
}

func (r Restoration) heads() string {
	var texts []string
	for _, move := range r.Heads {
		where, there := "", ""
		if move.Path != "." {
			where, there = " in "+codeName(move.Path), " there"
		}
		advice := "To take that back and keep the files, run this" + there + ":\n\n    " + wayBack(move.HeadMove)
		if move.Interleaved { // a reset would drop their commits
			advice = "It has also moved outside this session; `git reflog` shows each step."
		}
		texts = append(texts, fmt.Sprintf("HEAD%s moved from %s to %s, and Pollux leaves git as it is. %s", where, headName(move.From), headName(move.To), advice))
	}
	return paragraphs(texts...)
}

func headName(head checkpoint.Head) string {
	name := "no commit"
	if head.Commit != "" {
		name = head.Commit[:min(len(head.Commit), 12)]
	}
	if head.Branch != "" {
		name += " on " + codeName(head.Branch)
	}
	return name
}

// wayBack returns commands that move HEAD and the index, and touch no file.
func wayBack(move checkpoint.HeadMove) string {
	from, command := move.From, ""
	switch from.Branch {
	case move.To.Branch:
	case "":
		command = "git update-ref --no-deref HEAD " + from.Commit + " && "
	default:
		command = "git symbolic-ref HEAD '" + strings.ReplaceAll("refs/heads/"+plainName(from.Branch), "'", `'\''`) + "' && "
	}
	if from.Commit == "" {
		return command + "git update-ref -d HEAD && git reset"
	}
	return command + "git reset " + from.Commit
}

const mostListed = 100

func section(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return heading + "\n\n- " + strings.Join(firstOf(items, mostListed), "\n- ")
}

func firstOf(items []string, n int) []string {
	if len(items) <= n {
		return items
	}
	return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// plainName keeps a file's name from passing for more lines, or for markup.
func plainName(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return !unicode.IsPrint(r) || r == '`' || r == unicode.ReplacementChar }) {
		return strings.ReplaceAll(strconv.Quote(path), "`", `\x60`)
	}
	return path
}

func codeName(path string) string { return "`" + plainName(path) + "`" }

func codeNames(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, codeName(path))
	}
	return names
}
