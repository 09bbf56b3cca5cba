package files

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"pollux/internal/fs/grep"
	"pollux/internal/fs/walk"
	"pollux/internal/tool"
)

const (
	defaultMatches = 100
	maxMatches     = 1000
	maxContext     = 50
	searchTime     = 30 * time.Second
)

//go:embed grep_search.md
var grepDescription string

type grepArgs struct {
	Pattern       string `json:"pattern"`
	Dir           string `json:"dir_path"`
	Include       string `json:"include_pattern"`
	Exclude       string `json:"exclude_pattern"`
	NamesOnly     bool   `json:"names_only"`
	CaseSensitive bool   `json:"case_sensitive"`
	Fixed         bool   `json:"fixed_strings"`
	NoIgnore      bool   `json:"no_ignore"`
	Context       int    `json:"context"`
	Before        *int   `json:"before"`
	After         *int   `json:"after"`
	PerFile       int    `json:"max_matches_per_file"`
	Total         int    `json:"total_max_matches"`
}

func (f *Files) grepTool() *tool.Tool {
	return tool.Definition[grepArgs]{
		Name:        "grep_search",
		Description: grepDescription,
		Schema: `{"type":"object","required":["pattern"],"properties":{
			"pattern":{"type":"string"},
			"dir_path":{"type":"string","description":"Folder or file"},
			"include_pattern":{"type":"string","description":"Glob: *.go, src/**"},
			"exclude_pattern":{"type":"string","description":"Lines to leave out"},
			"names_only":{"type":"boolean"},
			"case_sensitive":{"type":"boolean"},
			"fixed_strings":{"type":"boolean"},
			"no_ignore":{"type":"boolean"},
			"context":{"type":"integer","description":"Lines, up to 50"},
			"before":{"type":"integer"},
			"after":{"type":"integer"},
			"max_matches_per_file":{"type":"integer","minimum":1},
			"total_max_matches":{"type":"integer","minimum":1,"description":"100 by default"}}}`,
		Kind:     tool.Search,
		ReadOnly: true,
		Describe: func(args grepArgs) tool.Summary {
			summary := f.searchSummary("Search for "+quoted(args.Pattern), args.Dir)
			if args.Include != "" {
				summary.Title += " (" + quoted(args.Include) + ")"
			}
			return summary
		},
		Prepare: reading(f, func(args grepArgs) string {
			dir, _, _ := f.grepStart(args)
			return dir
		}, f.grep),
	}.Tool()
}

func (a grepArgs) limit() int { return min(cmp.Or(a.Total, defaultMatches), maxMatches) }

func (a grepArgs) searcher() (s grep.Searcher, err error) {
	if a.Pattern == "" {
		return s, required("pattern")
	}
	s.Before, s.After = min(*cmp.Or(a.Before, &a.Context), maxContext), min(*cmp.Or(a.After, &a.Context), maxContext)
	if min(s.Before, s.After, a.PerFile, a.Total) < 0 {
		return s, errors.New("numbers of lines and matches cannot be negative")
	}
	// One more than is wanted shows whether there are more.
	s.Limit = min(cmp.Or(a.PerFile, maxMatches), a.limit()) + 1
	if a.NamesOnly {
		s.Before, s.After, s.Limit = 0, 0, 1
	}
	flags, expr := "(?i)", a.Pattern
	if a.CaseSensitive {
		flags = ""
	}
	if a.Fixed {
		expr = regexp.QuoteMeta(expr)
	}
	if s.Pattern, err = grep.Compile(flags + expr); err != nil {
		return s, fmt.Errorf("pattern: %w (the syntax is RE2, without look-around or backreferences; set fixed_strings for literal text)", err)
	}
	if a.Exclude != "" {
		if s.Exclude, err = grep.Compile(flags + a.Exclude); err != nil {
			return s, fmt.Errorf("exclude_pattern is a regular expression for lines, not a glob: %w", err)
		}
	}
	return s, nil
}

// grepStart reads include_pattern as ripgrep does: without a slash it is for
// names at any depth, and a leading ! turns it round.
func (f *Files) grepStart(args grepArgs) (dir, glob string, negated bool) {
	glob, negated = strings.CutPrefix(args.Include, "!")
	if !strings.Contains(filepath.ToSlash(glob), "/") {
		glob = "**/" + glob
	}
	dir, glob = f.splitBase(args.Dir, glob)
	return dir, glob, negated
}

func (f *Files) grepScope(ctx context.Context, args grepArgs) ([]place, error) {
	dir, glob, negated := f.grepStart(args)
	include, err := compilePath(glob, false)
	if err != nil {
		return nil, err
	}
	places, err := f.scope(dir)
	if err != nil {
		return nil, f.withNeighbours(ctx, dir, err)
	}
	for i := range places {
		p := &places[i]
		p.Ignore.NoGit = p.Ignore.NoGit || args.NoIgnore
		if negated {
			p.Keep = func(name string) bool { return strings.HasSuffix(name, "/") || !include.keep(name) }
		} else if args.Include != "" {
			p.Keep = include.keep
		}
	}
	return places, nil
}

// hit is a match in a file.
type hit struct {
	file string
	grep.Match
	lastShown bool // the file has more matches than max_matches_per_file
}

func (f *Files) grep(ctx context.Context, args grepArgs) (tool.Result, error) {
	searcher, err := args.searcher()
	if err != nil {
		return tool.Result{}, err
	}
	places, err := f.grepScope(ctx, args)
	if err != nil {
		return tool.Result{}, err
	}
	timed, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	var secrets secretsMet
	result, err := collect(timed, places, args.limit(), func(p place) walk.Visitor[hit] {
		return hitsIn(timed, p, searcher, args.PerFile, &secrets)
	})
	late := errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
	if err != nil && !late {
		return tool.Result{}, err
	}
	output, shown := formatHits(result.Found, args.NamesOnly, searcher.Before+searcher.After > 0)
	one, many := "match", "matches"
	if args.NamesOnly {
		one, many = "file", "files"
	}
	summary := count(shown, one, many)
	switch {
	case late:
		output += fmt.Sprintf("[Stopped after %v, so matches may be missing. Narrow dir_path, or put more literal text in the pattern.]\n", searchTime)
	case result.More || shown < len(result.Found):
		all := total(ctx, places, shown+1, func(ctx context.Context, p place) func(*walk.Entry) int {
			return countHits(ctx, p, searcher, args.NamesOnly, &secrets)
		})
		summary = fmt.Sprintf("%d of %s %s", shown, all, many)
		output += "[Cut at " + summary + ". Narrow the search for the rest.]\n"
	case shown == 0 && result.Ignored > 0 && args.Include != "" && !places[0].Ignore.NoGit:
		output = "No matches, but ignored files were left out. Set no_ignore for those that git ignores.\n"
	case shown == 0:
		output = "No matches.\n"
	}
	if shown > 0 && !args.NamesOnly && max(*cmp.Or(args.Before, &args.Context), *cmp.Or(args.After, &args.Context)) > maxContext {
		output += fmt.Sprintf("[Context is cut to %d lines; read_file gives more.]\n", maxContext)
	}
	return tool.Result{Output: output + secrets.note() + unreadableNote(result.Unreadable), Display: summary}, nil
}

func hitsIn(ctx context.Context, p place, searcher grep.Searcher, perFile int, secrets *secretsMet) walk.Visitor[hit] {
	return func(e *walk.Entry, hits []hit) ([]hit, error) {
		if !e.Type.IsRegular() || secrets.leavesOut(p, e) {
			return hits, nil
		}
		file, err := e.Open()
		if err != nil {
			return hits, err
		}
		defer file.Close()
		matches, err := searcher.Search(ctx, file)
		for _, match := range matches {
			if perFile > 0 && len(hits) == perFile {
				hits[perFile-1].lastShown = true
				break
			}
			hits = append(hits, hit{file: p.name(e.Path), Match: match})
		}
		return hits, err
	}
}

func countHits(ctx context.Context, p place, searcher grep.Searcher, namesOnly bool, secrets *secretsMet) func(*walk.Entry) int {
	if searcher.Before, searcher.After = 0, 0; !namesOnly {
		searcher.Limit = maxCounted
	}
	visit := hitsIn(ctx, p, searcher, 0, secrets)
	return func(e *walk.Entry) int {
		hits, _ := visit(e, nil) // the search itself reports what cannot be read
		return len(hits)
	}
}

// formatHits writes as many hits as fit, under a heading for each file.
func formatHits(hits []hit, namesOnly, withContext bool) (text string, shown int) {
	var out strings.Builder
	file, last := "", 0
	write := func(mark byte, lines ...grep.Line) {
		for _, line := range lines {
			if withContext && last > 0 && line.Number > last+1 {
				out.WriteString("--\n")
			}
			text := legible(line.Text)
			if line.CutLeft {
				text = cutMark + text
			}
			if line.CutRight {
				text += cutMark
			}
			fmt.Fprintf(&out, "%d%c%s\n", line.Number, mark, text)
			last = line.Number
		}
	}
	for ; shown < len(hits) && out.Len() < maxOutput; shown++ {
		h := hits[shown]
		if h.file != file {
			if file != "" && !namesOnly {
				out.WriteByte('\n')
			}
			file, last = h.file, 0
			out.WriteString(file + "\n")
		}
		if namesOnly {
			continue
		}
		write('-', h.Before...)
		write(':', h.Line)
		write('-', h.After...)
		if h.lastShown {
			out.WriteString("[More in this file.]\n")
		}
	}
	return out.String(), shown
}
