package agent

import (
	"cmp"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// stream saves and shows one attempt at a message as it arrives.
type stream struct {
	log      *recorder
	drone    *drone // nil if the model may repeat itself
	info     llm.Info
	message  *session.Record
	cuts     []string // the text of each attempt before
	echo     echo
	shown    []llm.Part
	received int // bytes of text and thought
}

func newStream(log *recorder, info llm.Info, cuts []string, allowLoops bool) *stream {
	message := session.NewMessage(session.TypeModel)
	message.Model, message.Origin = info.ID, info.Origin
	s := &stream{log: log, info: info, message: message, cuts: cuts, echo: newEcho(cuts)}
	if !allowLoops {
		s.drone = new(drone)
	}
	return s
}

func (s *stream) show(parts []llm.Part) error {
	piece := *s.message
	var endless error
	for _, part := range llm.Join(parts) {
		s.received += len(part.Text)
		if part.Text, endless = s.drone.cut(part.Text); part.Text != "" {
			if text := s.echo.filter(part).Text; text != "" {
				piece.Content = append(piece.Content, llm.Part{Text: text, Thought: part.Thought})
			}
		}
		if endless != nil {
			break
		}
	}
	if len(piece.Content) == 0 {
		return endless
	}
	if err := s.log.draft(&piece); err != nil {
		return err
	}
	s.shown = append(s.shown, piece.Content...)
	return cmp.Or(s.log.show(s.log.events(&piece)...), endless)
}

// showRest treats what came together with a reply's end as streamed, if it is long enough to be endless.
func (s *stream) showRest(reply *llm.Reply) error {
	var rest []llm.Part
	skip, size := s.received, 0
	for _, part := range reply.Parts {
		n := min(skip, len(part.Text))
		skip, size = skip-n, size+len(part.Text)-n
		rest = append(rest, llm.Part{Text: part.Text[n:], Thought: part.Thought})
	}
	if s.drone == nil || size < longestPhrase {
		return nil
	}
	return s.show(rest)
}

// keepShown ends the message with what the user has seen of it.
func (s *stream) keepShown() error {
	s.message.Content = llm.Join(s.shown)
	return s.finish()
}

// finish saves the message and shows what was not shown yet.
func (s *stream) finish() error {
	if len(s.message.Content) == 0 {
		return nil
	}
	if err := s.log.append(s.message); err != nil {
		return err
	}
	seen := map[bool]int{} // bytes of thought, and of answer
	for _, part := range s.shown {
		seen[part.Thought] += len(part.Text)
	}
	var rest []session.Event
	for _, event := range s.log.events(s.message) {
		if text, ok := event.(session.Text); ok {
			n := min(seen[text.Thought], len(text.Text))
			seen[text.Thought] -= n
			if text.Text = text.Text[n:]; text.Text == "" {
				continue
			}
			event = text
		}
		rest = append(rest, event)
	}
	return s.log.show(rest...)
}

func (s *stream) withoutEcho(parts []llm.Part) []llm.Part {
	var kept []llm.Part
	e := newEcho(s.cuts)
	for _, part := range llm.Join(parts) {
		if part = e.filter(part); part != (llm.Part{Thought: part.Thought}) {
			kept = append(kept, part)
		}
	}
	return kept
}

// fellShort reports whether a reply only began to repeat what was cut off.
func (s *stream) fellShort(reply *llm.Reply) bool {
	text, cut := llm.Text(reply.Parts), strings.Join(s.cuts, "")
	return len(text) < len(cut) && strings.HasPrefix(cut, text) && reply.Stop == llm.StopEnd &&
		!slices.ContainsFunc(reply.Parts, func(p llm.Part) bool { return p.Call != nil })
}

// echo drops the text of a cut answer from a model that was asked to continue
// and instead starts over, at the beginning or at an earlier cut.
type echo struct {
	starts []string // what was shown from each of those points on, longest first
	held   string
}

// restartLength is how much of the beginning shows that a model has started over.
const restartLength = 10

func newEcho(cuts []string) echo {
	var e echo
	for i := range cuts {
		e.starts = append(e.starts, strings.Join(cuts[i:], ""))
	}
	return e
}

func (e *echo) filter(part llm.Part) llm.Part {
	if len(e.starts) == 0 || part.Thought || part.Text == "" {
		return part
	}
	e.held += part.Text
	if slices.ContainsFunc(e.starts, func(start string) bool { return strings.HasPrefix(start, e.held) }) {
		part.Text = ""
		return part
	}
	part.Text = e.held
	if i := slices.IndexFunc(e.starts, func(start string) bool { return strings.HasPrefix(e.held, start) }); i >= 0 {
		part.Text = e.held[len(e.starts[i]):]
	} else if len(e.held) >= restartLength && strings.HasPrefix(e.starts[0], e.held[:restartLength]) {
		part.Text = "\n\n" + e.held // in other words, which cannot be joined on
	}
	*e = echo{}
	return part
}
