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
	suspects  []*session.Withheld // the first is on trial
}

func (b *blame) history(c *session.Conversation) []*llm.Message {
	if len(b.suspects) > 0 {
		c = session.NewConversation(&session.Log{Records: append(c.Records(), session.NewNote(session.Note{Withheld: b.suspects[0]}))})
	}
	return c.History()
}

// mendRejection returns nil if there is another suspect to try without. The
// prompt being answered is never one: an answer to part of it would mislead.
func (t *Turn) mendRejection(b *blame, rejection error) error {
	context, input := view(t.Session, (*session.Conversation).Context), t.unanswered()
	accepted := context[:len(context)-len(input)]
	var prompt []*session.Record
	if n := len(input); n > 0 && input[n-1].IsPrompt() {
		input, prompt = input[:n-1], input[n-1:]
	}
	blamesMedia := llm.ClassOf(rejection) == llm.BadMedia
	if b.rejection != nil {
		b.suspects = b.suspects[1:]
	} else {
		b.rejection, b.suspects = rejection, []*session.Withheld{withheld(true, input)}
		if old := withheld(true, accepted); blamesMedia && old != nil {
			// There may be too much of it by now, or another model accepted it.
			b.suspects = []*session.Withheld{old}
			if fresh := withheld(true, input); fresh != nil {
				b.suspects = append(b.suspects, fresh, withheld(true, slices.Concat(accepted, input)))
			}
		}
		if prompt != nil {
			b.suspects = append(b.suspects, withheld(false, input)) // it failed in an earlier turn too
		}
		b.suspects = slices.DeleteFunc(b.suspects, func(w *session.Withheld) bool { return w == nil })
	}
	if len(b.suspects) > 0 {
		return nil
	}
	if attachment := withheld(true, prompt); blamesMedia && attachment != nil {
		return cmp.Or(t.withhold(attachment), fmt.Errorf("%w (the attachment will be left out of later requests)", rejection))
	}
	return rejection
}

// convict withholds the suspect that a request has just passed without.
func (t *Turn) convict(b *blame) error {
	if len(b.suspects) == 0 {
		return nil
	}
	if err := t.withhold(b.suspects[0]); err != nil {
		return err
	}
	return t.show(Notice{Text: fmt.Sprintf("Earlier input is now left out of requests. %v", b.rejection), Warning: true})
}

// unanswered returns the input that no model has accepted yet.
func (t *Turn) unanswered() []*session.Record {
	context := view(t.Session, (*session.Conversation).Context)
	start := len(context)
	for start > 0 && context[start-1].Type == session.TypeUser && !context[start-1].IsSummary() {
		start--
	}
	return context[start:]
}

// withheld names records, or those of them that have media. It is nil if there are none.
func withheld(mediaOnly bool, records []*session.Record) *session.Withheld {
	w := &session.Withheld{MediaOnly: mediaOnly}
	for _, r := range records {
		if !mediaOnly || r.HasMedia() {
			w.Messages = append(w.Messages, r.ID)
		}
	}
	if w.Messages == nil {
		return nil
	}
	return w
}

func (t *Turn) withhold(w *session.Withheld) error {
	if w == nil {
		return nil
	}
	return t.commit(session.NewNote(session.Note{Withheld: w}))
}
