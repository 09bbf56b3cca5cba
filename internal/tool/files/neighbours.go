package files

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"pollux/internal/fs/walk"
	"pollux/internal/fs/workspace"
)

const maxSuggested = 8

// withNeighbours adds to the error for a missing path what the model may have meant.
func (f *Files) withNeighbours(ctx context.Context, name string, err error) error {
	p, locateErr := f.ws.Locate(name)
	if !isMissing(err) || locateErr != nil {
		return err
	}
	hints := ""
	if same := f.namesakes(ctx, p); len(same) > 0 {
		hints += ". That name is at " + strings.Join(same, ", ")
	}
	if near := f.nearestEntries(ctx, p.Abs); len(near) > 0 {
		hints += ". Nearby are " + strings.Join(near, ", ")
	}
	return fmt.Errorf("%w%s", err, hints)
}

// namesakes finds files of the same name elsewhere in the workspace.
func (f *Files) namesakes(ctx context.Context, p workspace.Path) []string {
	root, err := f.find("")
	if err != nil || p.Outside {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, hintTime)
	defer cancel()
	base := filepath.Base(p.Abs)
	root.Keep = func(name string) bool {
		return strings.HasSuffix(name, "/") || strings.EqualFold(path.Base(name), base)
	}
	result, _ := collect(ctx, []place{root}, maxSuggested, fileNames) // what was found in time will do
	return result.Found
}

// nearestEntries lists the deepest folder of a path that exists, the likest names first.
func (f *Files) nearestEntries(ctx context.Context, missing string) (names []string) {
	folder, err := f.find(filepath.Dir(missing))
	if isMissing(err) && filepath.Dir(missing) != missing {
		return f.nearestEntries(ctx, filepath.Dir(missing))
	}
	// Approval of one path outside the workspace is no leave to list its folder.
	if err != nil || folder.IsFile || folder.path.Outside && !f.isDependency(folder.path.Real()) {
		return nil
	}
	folder.Shallow = true
	result, _ := entries(ctx, folder, maxEntries) // a hint can be left out
	sought, distances := strings.ToLower(filepath.Base(missing)), map[string]int{}
	for _, e := range result.Found {
		distances[e.Path] = levenshtein.ComputeDistance(sought, strings.ToLower(path.Base(e.Path)))
	}
	slices.SortStableFunc(result.Found, func(a, b walk.Entry) int { return distances[a.Path] - distances[b.Path] })
	for _, e := range result.Found[:min(len(result.Found), maxSuggested)] {
		names = append(names, folder.name(e.Path))
	}
	return names
}
