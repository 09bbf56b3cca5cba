package agent

import (
	"cmp"
	"fmt"
	"slices"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// blame looks for the input that a provider rejects, which it seldom names.
// Each suspect is left out of one attempt, and for good only if that attempt passes.
type blame struct {
	rejection error
	suspects  []*session.Withheld // the first is being left out
}

func (b *blame) history(c *session.Conversation) []*llm.Message {
	if len(b.suspects) > 0 {
		c = session.NewConversation(&session.Log{Records: append(c.Records(), session.NewNote(session.Note{Withheld: b.suspects[0]}))})
	}
	return c.History()
}

// withheld names records, or those of them that have media. It is nil if there are none.
func withheld(mediaOnly bool, records []*session.Record) *session.Withheld {
	w := &session.Withheld{MediaOnly: mediaOnly}
	for _, r := range records {
		if !r.Joins && (!mediaOnly || r.HasMedia()) {
			w.Messages = append(w.Messages, r.ID)
		}
	}
	if w.Messages == nil {
		return nil
	}
	return w
}

// next returns nil if there is another suspect to try without. The prompt
// being answered is never one: an answer to part of it would mislead.
func (b *blame) next(log *recorder, rejection error) error {
	history := log.context()
	if b.rejection != nil {
		b.suspects = b.suspects[1:]
	} else {
		b.rejection, b.suspects = rejection, suspects(history, llm.ClassOf(rejection))
	}
	if len(b.suspects) > 0 {
		return nil
	}
	_, prompt := splitPrompt(history)
	if attachment := withheld(true, prompt); llm.ClassOf(rejection) == llm.BadMedia && attachment != nil {
		return cmp.Or(log.withhold(attachment), fmt.Errorf("%w (the attachment will be left out of later requests)", rejection))
	}
	return rejection
}

// suspects returns what to try without, the least first.
func suspects(history []*session.Record, class llm.Class) []*session.Withheld {
	earlier, prompt := splitPrompt(history)
	input := unanswered(earlier)
	accepted := earlier[:len(earlier)-len(input)]
	all := []*session.Withheld{withheld(true, input)}
	if old := withheld(true, accepted); class == llm.BadMedia && old != nil {
		// There may be too much of it by now, or another model accepted it.
		all = []*session.Withheld{old}
		if fresh := withheld(true, input); fresh != nil {
			all = append(all, fresh, withheld(true, earlier))
		}
	}
	if prompt != nil || class == llm.Filtered {
		all = append(all, withheld(false, input)) // with a prompt, it failed in an earlier turn too
	}
	// No request that passed has carried the model's own last message.
	if n := len(accepted); n > 0 && accepted[n-1].Type == session.TypeModel && (class == llm.Filtered || class == llm.Invalid && prompt != nil && len(input) > 0) {
		all = append(all, withheld(false, accepted[n-1:]))
		if len(input) > 0 {
			all = append(all, withheld(false, earlier[n-1:]))
		}
	} else if n > 0 && accepted[n-1].IsSummary() && class == llm.Filtered {
		all = append(all, withheld(false, earlier))
	}
	return slices.DeleteFunc(all, func(w *session.Withheld) bool { return w == nil })
}

// withholdSuspect leaves out for good the suspect that a request has just passed without.
func (b *blame) withholdSuspect(log *recorder) error {
	if len(b.suspects) == 0 {
		return nil
	}
	if err := log.withhold(b.suspects[0]); err != nil {
		return err
	}
	log.warn(fmt.Sprintf("Earlier input is now left out of requests. %v", b.rejection))
	return nil
}

// splitPrompt parts a history from the prompt that ends it, if one does, with its briefing.
func splitPrompt(history []*session.Record) (earlier, prompt []*session.Record) {
	i := len(history) - 1
	for i >= 0 && history[i].Joins {
		i--
	}
	if i < 0 || !history[i].IsPrompt() {
		return history, nil
	}
	return history[:i], history[i:]
}

// unanswered returns the input that no model has accepted yet.
func unanswered(history []*session.Record) []*session.Record {
	start := len(history)
	for start > 0 && history[start-1].Type == session.TypeUser && !history[start-1].IsSummary() {
		start--
	}
	return history[start:]
}

func (r *recorder) withhold(w *session.Withheld) error {
	if w == nil {
		return nil
	}
	return r.note(session.Note{Withheld: w})
}
