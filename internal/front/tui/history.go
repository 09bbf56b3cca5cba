package tui

import (
	"context"
	"slices"

	"pollux/internal/session"
)

// historySessions is how many earlier sessions lend their prompts.
const historySessions = 10

// history is the prompts that Up and Down go through. It has no file: prompts
// are kept in sessions and nowhere else, so deleting a session deletes them.
type history struct {
	texts  []string // oldest first
	back   int      // how far the editor is from the present
	draft  string   // what it held there
	loaded bool     // the earlier sessions have been read
}

func (h *history) add(texts ...string) {
	h.texts, h.back = slices.Compact(append(h.texts, texts...)), 0
}

func (h *history) prepend(texts []string) { h.texts = append(slices.Compact(texts), h.texts...) }

// step goes back, or forward if steps is negative, and returns the text there.
func (h *history) step(steps int, current string) (string, bool) {
	back := h.back + steps
	if back < 0 || back > len(h.texts) {
		return "", false
	}
	if h.back == 0 {
		h.draft = current
	}
	if h.back = back; back == 0 {
		return h.draft, true
	}
	return h.texts[len(h.texts)-back], true
}

func promptTexts(prompts []*session.Record) []string {
	texts := make([]string, len(prompts))
	for i, prompt := range prompts {
		texts[i] = asWords(labels(prompt.Blocks()))
	}
	return texts
}

// earlierPrompts returns what it can read of a folder's latest other sessions.
func earlierPrompts(ctx context.Context, store session.Reader, dir, current string) []string {
	listing, _ := store.List(ctx, session.Query{Project: dir, Limit: historySessions})
	var texts []string
	for _, s := range slices.Backward(listing.Sessions) {
		if s.ID == current {
			continue
		}
		if log, err := store.Recent(ctx, session.Ref{ID: s.ID, Project: dir}); err == nil {
			texts = append(texts, promptTexts(session.NewConversation(log).Prompts())...)
		}
	}
	return texts
}

// choices returns each prompt once, the latest first.
func (h *history) choices() (all []choice) {
	seen := map[string]bool{}
	for _, text := range slices.Backward(h.texts) {
		if !seen[text] {
			all, seen[text] = append(all, choice{label: text}), true
		}
	}
	return all
}
