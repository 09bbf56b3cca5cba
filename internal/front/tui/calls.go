package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pollux/internal/agent"
	"pollux/internal/front/tui/diffview"
	"pollux/internal/front/tui/ink"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// How much of a call is shown while it is folded.
const (
	titleRows   = 3
	outputLines = 6
	diffLines   = 30
	callsShown  = 6
)

// todoTool's calls are shown as the list that they make.
const todoTool = "write_todos"

// call is a tool call that has not ended.
type call struct {
	session.CallStarted
	running bool
	output  string
}

func (f *feed) addCall(event any) {
	find := func(id string) int { return slices.IndexFunc(f.calls, func(c *call) bool { return c.ID == id }) }
	switch e := event.(type) {
	case session.CallStarted:
		f.endText()
		f.calls = append(f.calls, &call{CallStarted: e})
	case agent.Resumed:
		f.addCall(e.CallStarted)
	case session.Rewritten:
		if i := find(e.ID); i >= 0 {
			f.calls[i].CallStarted = session.CallStarted(e)
		}
	case agent.CallRunning:
		if i := find(e.ID); i >= 0 {
			f.calls[i].running, f.calls[i].output = true, cmp.Or(e.Output, f.calls[i].output)
		}
	case session.CallEnded:
		if i := find(e.ID); i >= 0 {
			if lines := outputOf(e.Output); f.lent && e.Status != session.Completed && len(lines) > 0 {
				f.notice("✗ ", ink.Red, lines[len(lines)-1]) // how it ended
			} else if !f.lent && (e.Name != todoTool || e.Status != session.Completed) {
				f.item(f.endedRows(f.calls[i].Summary, e)...)
			}
			f.calls = slices.Delete(f.calls, i, i+1)
		}
	case session.Subagent:
		// Its steps show as its call's output, but an edit is worth keeping in view.
		if ended, ok := e.Event.(session.CallEnded); ok && len(ended.Diffs) > 0 {
			f.item(f.endedRows(tool.Summary{Title: e.Name + ": Edit " + relative(f.dir, ended.Diffs[0].Path)}, ended)...)
		}
	}
}

func titleOf(summary tool.Summary) string {
	if summary.Kind == tool.Execute {
		return "$ " + summary.Title
	}
	return summary.Title
}

func (f *feed) liveCalls(spinner string) []string {
	var rows []string
	for i, c := range f.calls {
		if i == callsShown {
			return append(rows, margin+more(len(f.calls)-i, "more call"))
		}
		if c.Name == todoTool {
			continue
		}
		if !c.running {
			rows = append(rows, ink.Faint.Paint("· "+titleOf(c.Summary)))
			continue
		}
		rows = append(rows, ink.Cyan.Paint(spinner)+" "+ink.Plain.Paint(titleOf(c.Summary)))
		lines := outputOf(c.output)
		for _, line := range lines[max(0, len(lines)-outputLines):] {
			rows = append(rows, outputBar()+ink.Faint.Paint(line))
		}
	}
	return rows
}

func outputBar() string { return ink.Faint.Paint("  │ ") }

// outputOf returns the lines that a program's output would leave on a screen.
func outputOf(output string) []string {
	var lines []string
	for line := range strings.Lines(strings.Trim(output, "\r\n")) {
		line = strings.TrimRight(line, "\r\n")
		lines = append(lines, ansi.Strip(line[strings.LastIndexByte(line, '\r')+1:]))
	}
	return lines
}

func (f *feed) endedRows(summary tool.Summary, ended session.CallEnded) []string {
	mark, style := ink.Green.Paint("✓ "), ink.Plain
	switch ended.Status {
	case session.Failed:
		mark = ink.Red.Paint("✗ ")
	case session.Denied, session.Interrupted:
		mark, style = ink.Yellow.Paint("⊘ "), ink.Faint
	}
	title, lines := []ink.Span{style.Span(titleOf(summary))}, outputOf(ended.Output)
	if len(lines) == 1 && summary.Kind != tool.Execute && ended.Status == session.Completed && len(summary.Title)+len(lines[0]) < f.inner()-3 {
		title, lines = append(title, ink.Faint.Span(" · "+lines[0])), nil
	}
	var body []string
	added, removed := ended.Unshown.Added, ended.Unshown.Removed
	for i, diff := range ended.Diffs {
		view, limit := diffview.New(diff), diffLines
		if f.unfolded {
			limit = 0
		}
		if added, removed = added+view.Added, removed+view.Removed; i > 0 {
			body = append(body, margin+ink.Faint.Paint("⋮ "+relative(f.dir, diff.Path)))
		}
		rows, left := view.Rows(f.inner(), limit)
		if left > 0 {
			rows = append(rows, more(left, "more line"))
		}
		body = append(body, ink.Indent(margin, margin, rows)...)
	}
	if len(ended.Diffs)+added+removed > 0 {
		title = append(title, ink.Green.Span(fmt.Sprintf(" +%d", added)), ink.Red.Span(fmt.Sprintf(" -%d", removed)))
	}
	head := ink.Wrap(f.inner(), title...)
	if len(head) > titleRows && !f.unfolded {
		head = append(head[:titleRows-1], more(len(head)-titleRows+1, "more line"))
	}
	return slices.Concat(ink.Indent(mark, margin, head), body, f.outputRows(lines, summary.Kind == tool.Execute))
}

// outputRows keeps the end of a command's output, and the start of any other.
func (f *feed) outputRows(lines []string, tail bool) []string {
	var before, rows, after []string
	switch left := len(lines) - outputLines; {
	case left <= 1 || f.unfolded:
	case tail:
		lines, before = lines[left:], []string{more(left, "earlier line")}
	default:
		lines, after = lines[:outputLines], []string{more(left, "more line")}
	}
	width := f.inner() - 2
	for _, line := range lines {
		if f.unfolded {
			rows = append(rows, ink.Break(width, ink.Plain.Span(line))...)
		} else {
			rows = append(rows, ink.Wrap(width, ink.Faint.Span(ink.Clip(ink.Clean(line), titleRows*width)))...)
		}
	}
	return ink.Indent(outputBar(), outputBar(), slices.Concat(before, rows, after))
}
