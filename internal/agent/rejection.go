package agent

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// blame looks for the input that a provider rejects, which it seldom names.
// Each suspect is left out of one attempt, and for good only if that attempt passes.
type blame struct {
	rejection *llm.Error
	suspects  []suspect // the first is being left out
}

// suspect is the records that leave something out. Without any, the request is simply repeated.
type suspect struct {
	records []*session.Record
	what    string // for the user
}

// rejects reports whether a failure may be due to something that a request holds.
func rejects(e *llm.Error) bool {
	return e.Class == llm.BadMedia || e.Class == llm.Invalid || e.Class == llm.Filtered || e.Class == llm.Fatal && e.Status == http.StatusBadRequest
}

// apply returns the conversation without the present suspect.
func (b *blame) apply(c *session.Conversation) *session.Conversation {
	if len(b.suspects) == 0 {
		return c
	}
	c = c.Snapshot()
	c.Add(b.suspects[0].records...)
	return c
}

// confirm leaves out for good the suspect that a request has just passed without.
func (b *blame) confirm(log *recorder) error {
	if len(b.suspects) == 0 || b.suspects[0].records == nil {
		return nil
	}
	if err := log.append(b.suspects[0].records...); err != nil {
		return err
	}
	log.warn(fmt.Sprintf("%s is now left out of requests. %s", b.suspects[0].what, b.rejection.Message))
	return nil
}

// nextSuspect reports whether there is another to try without.
func (l *loop) nextSuspect(ctx context.Context, b *blame, tools []*tool.Tool, rejection *llm.Error) bool {
	if b.rejection != nil {
		b.suspects = b.suspects[1:]
		return len(b.suspects) > 0
	}
	add := func(all []*session.Withheld) {
		for _, w := range all {
			if w != nil {
				b.suspects = append(b.suspects, suspect{[]*session.Record{session.NewNote(session.Note{Withheld: w})}, "Earlier input"})
			}
		}
	}
	b.rejection = rejection
	if renewal := l.renewal(ctx, tools); renewal != nil && rejection.Class != llm.BadMedia {
		b.suspects = append(b.suspects, suspect{renewal, "An earlier version of the instructions and tools"})
	}
	if history := l.log.context(); rejection.Class != llm.Fatal {
		add(suspectMedia(history, rejection))
		add(suspectWords(history, rejection))
		add([]*session.Withheld{withheld(false, view(l.log.ledger, refusedExchange))})
	}
	// A refusal that gives no cause may be a passing fault, which would make the first suspect look guilty.
	if len(b.suspects) > 0 && (rejection.Class == llm.Invalid || rejection.Status == http.StatusForbidden) {
		b.suspects = slices.Insert(b.suspects, 0, suspect{})
	}
	return len(b.suspects) > 0
}

// giveUp returns the failure of a turn whose request was refused without each suspect too.
func giveUp(log *recorder, rejection *llm.Error) error {
	_, prompt := splitPrompt(log.context())
	if attachment := withheld(true, prompt); rejection.Class == llm.BadMedia && attachment != nil {
		return cmp.Or(log.withhold(attachment), fmt.Errorf("%w (the attachment will be left out of later requests)", rejection))
	}
	return rejection
}

// refusedInput returns what to leave out after a refusal, because it would block
// later turns too. An answer that was stopped half-way may go better next time,
// so it and its input stay until the next turn is refused as well.
func (l *loop) refusedInput(reply *llm.Reply, message *session.Record) []*session.Record {
	input, earlier := unanswered(l.log.context()), view(l.log.ledger, refusedExchange)
	switch {
	case earlier != nil:
		l.log.warn("The last two answers were refused, so they and what they answered are now left out of requests.")
		return slices.Concat(earlier, input, []*session.Record{message})
	case blocked(reply):
		return input
	}
	return nil
}

// lastRefusal returns the index of the last turn's ending, if that was a refusal
// and no request has passed since. Otherwise it returns 0.
func lastRefusal(c *session.Conversation) int {
	for i, r := range slices.Backward(c.Records()) {
		if ends(r) && r.Note.Ended.Stop == session.Refusal {
			return i
		} else if ends(r) || r.Result() != nil {
			break
		}
	}
	return 0
}

func ends(r *session.Record) bool { return r.Note != nil && r.Note.Ended != nil }

// refusedExchange returns the answer that [lastRefusal] stopped half-way, with its input, or nil.
func refusedExchange(c *session.Conversation) (exchange []*session.Record) {
	for _, r := range slices.Backward(c.Records()[:lastRefusal(c)]) {
		if ends(r) || len(r.ToolCalls()) > 0 {
			break
		} else if r.Type == session.TypeModel || r.Type == session.TypeUser && exchange != nil {
			exchange = append(exchange, r)
		}
	}
	return exchange
}

// withheld names records, or those of them that have media. It is nil if there are none.
func withheld(mediaOnly bool, records []*session.Record) *session.Withheld {
	w := &session.Withheld{MediaOnly: mediaOnly}
	for _, r := range records {
		if !r.Joins && !r.IsBriefing() && (!mediaOnly || r.HasMedia()) {
			w.Messages = append(w.Messages, r.ID)
		}
	}
	if w.Messages == nil {
		return nil
	}
	return w
}

func suspectMedia(history []*session.Record, rejection *llm.Error) []*session.Withheld {
	earlier, _ := splitPrompt(history)
	input := unanswered(earlier)
	old, fresh := withheld(true, earlier[:len(earlier)-len(input)]), withheld(true, input)
	switch {
	case rejection.Class != llm.BadMedia || old == nil:
		return []*session.Withheld{fresh}
	case fresh == nil: // there may be too much of it by now, or another model accepted it
		return []*session.Withheld{old}
	}
	return []*session.Withheld{old, fresh, withheld(true, earlier)}
}

// singleSuspects is the most messages that are tried one by one.
const singleSuspects = 4

// suspectWords returns what to try without, the least first. The prompt being
// answered is never among it: an answer to part of it would mislead.
func suspectWords(history []*session.Record, rejection *llm.Error) (all []*session.Withheld) {
	earlier, prompt := splitPrompt(history)
	input := unanswered(earlier)
	accepted := earlier[:len(earlier)-len(input)]
	filtered, failedBefore := rejection.Class == llm.Filtered, prompt != nil && len(input) > 0
	if !filtered && !failedBefore {
		return nil
	}
	if w := withheld(false, input); w != nil && len(w.Messages) > 1 {
		for _, id := range w.Messages[:min(len(w.Messages), singleSuspects)] {
			all = append(all, &session.Withheld{Messages: []string{id}})
		}
	}
	all = append(all, withheld(false, input))
	n := len(accepted)
	if n == 0 || rejection.Class == llm.BadMedia {
		return all
	}
	// No request that passed has carried the model's own last message, or a new summary.
	if accepted[n-1].Type == session.TypeModel || filtered {
		all = append(all, withheld(false, accepted[n-1:]))
		if len(input) > 0 {
			all = append(all, withheld(false, earlier[n-1:]))
		}
	}
	// A filter that names itself, and refuses a second prompt, may be stricter than what passed the older messages.
	if filtered && rejection.Status != 0 && rejection.Otherwise == "" && failedBefore && n > 1 {
		notPrompts := slices.DeleteFunc(slices.Clone(earlier), (*session.Record).IsPrompt)
		all = append(all, withheld(false, notPrompts), withheld(false, earlier))
	}
	return all
}

// splitPrompt parts a history from the prompt that ends it, if one does, with what we have added to it.
func splitPrompt(history []*session.Record) (earlier, prompt []*session.Record) {
	i := len(history) - 1
	for i >= 0 && history[i].Hidden && history[i].Result() == nil {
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
