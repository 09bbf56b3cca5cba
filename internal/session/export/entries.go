package export

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// call is a tool call together with its ending.
type call struct {
	session.CallStarted
	session.CallEnded
	subagent string // the name of the one that made it, if any
}

// prompt is what the user said. A slash command has no number, and nor have words that steer a turn.
type prompt struct {
	session.Prompt
	turn   int
	images []session.Block // that it named, which the model got besides its blocks
}

// continuation is the heading of what an interrupted turn did after a slash command was answered.
type continuation string

// entries returns the transcript as prompt, continuation, *call, and the events Text, Compacted and Ended.
func (s *Source) entries() iter.Seq[any] {
	waiting := s.Turn.Steering
	return func(yield func(any) bool) {
		turns, reply, answered := 0, "", false
		for step := range s.steps() {
			numbers := map[string]int{} // as Fork counts them
			for _, r := range step {
				if r.StartsTurn() {
					turns++
					numbers[r.ID] = turns
				}
			}
			// Words that a later step delivers are shown there.
			step = slices.DeleteFunc(step, func(r *session.Record) bool {
				return r.Note != nil && r.Note.Accepted != nil && r.Note.Accepted.Steers &&
					!slices.ContainsFunc(waiting, func(a *session.Accepted) bool { return a.ID == r.Note.Accepted.ID })
			})
			for _, entry := range fold(session.NewConversation(&session.Log{Header: s.Header, Records: step}).Replay(s.ctx, s.store)) {
				if p, ok := entry.(session.Prompt); ok {
					entry, reply = prompt{p, numbers[p.ID], namedImages(step, p.ID)}, session.ReplyID(p.ID)
				} else if _, ends := entry.(session.Ended); answered && !ends && !yield(continuation(fmt.Sprintf("Turn %d, continued", turns))) {
					return
				}
				text, isText := entry.(session.Text)
				answered = isText && text.MessageID == reply
				if !yield(entry) {
					return
				}
			}
		}
	}
}

// fold makes one *call of each call's events. Of a subagent it keeps the calls, since its report is the output of the call that started it.
func fold(events iter.Seq[session.Event]) (entries []any) {
	type key struct{ session, call string }
	calls, delegating := map[key]*call{}, map[string]bool{}
	for event := range events {
		var by session.Delegated
		if step, ok := event.(session.Subagent); ok {
			by, event, delegating[step.CallID] = step.Delegated, step.Event, true
		}
		switch e := event.(type) {
		case session.CallStarted:
			calls[key{by.SessionID, e.ID}] = &call{CallStarted: e, subagent: by.Name}
			entries = append(entries, calls[key{by.SessionID, e.ID}])
		case session.Rewritten:
			if c := calls[key{by.SessionID, e.ID}]; c != nil {
				c.CallStarted = session.CallStarted(e)
			}
		case session.CallEnded:
			if by.SessionID == "" && delegating[e.ID] {
				e.Diffs = nil // the subagent's own calls have them
			}
			calls[key{by.SessionID, e.ID}].CallEnded = e
		case session.Prompt, session.Text, session.Compacted, session.Ended:
			if by.SessionID == "" {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

func namedImages(step []*session.Record, id string) (images []session.Block) {
	for _, r := range step {
		for _, part := range r.Content {
			if r.ID == id && isImage(part.Media) && !slices.ContainsFunc(r.Blocks(), func(b session.Block) bool { return b.Media == part.Media }) {
				images = append(images, session.Block{Media: part.Media})
			}
		}
	}
	return images
}

func isImage(media *llm.Media) bool { return media != nil && strings.HasPrefix(media.MIME, "image/") }

func (p prompt) heading() string {
	heading := "Command"
	if p.turn > 0 {
		heading = fmt.Sprint("Turn ", p.turn)
	} else if p.Steers {
		heading = "During the turn"
	} else if !strings.HasPrefix(strings.TrimSpace(p.text()), "/") {
		heading = "Not sent"
	}
	if !p.Time.IsZero() {
		heading += " · " + date(p.Time)
	}
	return heading
}

// endingText says how a turn ended that did not end as usual.
func endingText(e session.Ended) string {
	switch e.Stop {
	case session.Cancelled:
		return "The turn was cancelled or cut off."
	case session.Errored:
		return "The turn failed: " + e.Reason
	}
	return "The turn stopped: " + cmp.Or(e.Reason, string(e.Stop))
}

func (p prompt) text() string {
	labels := make([]string, len(p.Blocks))
	for i, block := range p.Blocks {
		labels[i] = block.Label()
	}
	return strings.Join(labels, "\n")
}

func date(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// title is the first prompt that stands: an export must not give away a rewound one.
func (s *Source) title() string {
	return cmp.Or(session.CleanTitle(s.Settings.Title), s.first, "Untitled")
}

func (s *Source) subtitle() string {
	text, tokens := "Session "+s.Header.ID+" · "+date(s.Header.Started), 0
	for _, usage := range s.Usage() {
		tokens += usage.Total()
	}
	if tokens > 0 {
		text += fmt.Sprint(" · ", tokens, " tokens")
	}
	return text
}

const compactedText = "The model's context was shortened here."

// heading names a call and, unless it completed, says how it ended.
func (c *call) heading() string {
	heading := c.Title
	if c.subagent != "" {
		heading = c.subagent + ": " + heading
	}
	if c.Status != session.Completed {
		heading += " (" + string(c.Status) + ")"
	}
	return heading
}

// arguments returns them as JSON, or "" if a diff says it better.
func (c *call) arguments() string {
	text, err := jsonx.Indent(c.Args)
	if err != nil || len(c.Diffs) > 0 || string(text) == "{}" {
		return ""
	}
	return string(text)
}

// unified returns a change in the format of diff -u.
func unified(d session.Diff) string {
	from := d.Path
	if d.Created {
		from = "/dev/null"
	}
	return d.Unified(from, d.Path)
}
