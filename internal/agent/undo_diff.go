package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"pollux/internal/fs/checkpoint"
	"pollux/internal/guard/secret"
	"pollux/internal/session"
	"pollux/internal/wire/linediff"
	"pollux/internal/wire/termtext"
)

// longestDiff bounds the lines that are shown. Files beyond it are only named.
const longestDiff = 200 << 10

// Diff returns Markdown of what one prompt's turn changed, or with nil the whole session.
func (t *Turn) Diff(ctx context.Context, prompt *session.Record) (string, error) {
	w := t.newWorkspace() // its own, as a turn may be running
	whole, err := t.Whole(ctx)
	if err != nil {
		return "", err
	}
	records := spanOfTurn(whole, prompt)
	records.here = true
	history, err := w.history(ctx, records)
	if err != nil {
		return "", err
	}
	if unclosed(records.all[:records.to]) {
		history.gaps = append(history.gaps, checkpoint.Gap{Path: w.dir, Reason: checkpoint.Interrupted})
	}
	var patch strings.Builder
	var others []string
	reader := w.vault.Reader()
	for _, goal := range w.goals(history) {
		name := w.short(filepath.Join(goal.Root, goal.Path))
		lines, remark, err := describeChange(ctx, reader, goal, plainName(name), longestDiff-patch.Len())
		if err != nil {
			return "", err
		}
		if patch.WriteString(lines); remark != "" {
			others = append(others, codeName(name)+": "+remark)
		}
	}
	var fenced string
	if patch.Len() > 0 {
		fenced = strings.Replace(termtext.Fence(t.setup.Context.Mask(patch.String())), "\n", "diff\n", 1)
	}
	text := paragraphs(fenced, section("Changed, with no lines to show:", others), gapSection("Not followed:", w.shortGaps(history.gaps)))
	if text == "" {
		return "No file was changed.", nil
	}
	return text, nil
}

// spanOfTurn ends at the next prompt or rewind.
func spanOfTurn(c *session.Conversation, prompt *session.Record) span {
	if prompt == nil {
		return spanFrom(c, 0)
	}
	s := spanFrom(c, c.IndexOf(prompt.ID))
	for i := s.from; i < s.to; i++ {
		if r := s.all[i]; r.StartsTurn() && r.ID != prompt.ID {
			s.to = max(c.IndexOf(r.ID), s.from)
			if s.to == s.from { // one that a redo appended again
				s.to = i
			}
		} else if files := filesOf(r); files != nil && files.Restoring {
			s.to = i
		}
	}
	return s
}

// describeChange returns a unified diff of at most room bytes, a remark on what that cannot show, or both.
func describeChange(ctx context.Context, reader *checkpoint.Reader, goal checkpoint.Goal, name string, room int) (lines, remark string, err error) {
	before, after := goal.Want, goal.Left
	if before.Kind == after.Kind && before.Mode != after.Mode && min(before.Mode, after.Mode) != 0 {
		remark = fmt.Sprintf("mode %o, was %o", after.Mode.Perm(), before.Mode.Perm())
	}
	states := []checkpoint.State{before, after}
	switch {
	case before.Same(after):
		return "", remark, nil
	case after.Kind == checkpoint.Link:
		remark = "now a link to " + codeName(after.Target)
	case before.Kind == checkpoint.Link:
		remark = "no longer a link"
	}
	switch {
	case before.Kind != checkpoint.File && after.Kind != checkpoint.File:
		return "", remark, nil // a folder shows in its files
	case before.Key != "" || after.Key != "" || secret.IsFile(filepath.Join(goal.Root, goal.Path)):
		return "", "it holds secrets", nil
	case room <= 0:
		return "", "too long to show", nil
	}
	texts, labels := make([]string, 2), []string{"a/" + name, "b/" + name}
	for i, state := range states {
		if state.Kind != checkpoint.File {
			labels[i] = "/dev/null"
			continue
		}
		data, err := reader.Load(ctx, state.Content)
		if errors.Is(err, checkpoint.ErrLost) {
			return "", checkpoint.Lost.Explain(), nil
		} else if err != nil {
			return "", "", err
		} else if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			return "", fmt.Sprintf("not UTF-8 text; %d bytes, was %d", after.Size, before.Size), nil
		}
		texts[i] = string(data)
	}
	switch lines = linediff.Unified(labels[0], labels[1], texts[0], texts[1], linediff.Context).String(); {
	case len(lines) > room:
		return "", "too long to show", nil
	case lines == "" && before.Kind != checkpoint.File:
		remark = "a new, empty file"
	case lines == "" && remark == "":
		remark = "deleted"
	}
	return lines, remark, nil
}
