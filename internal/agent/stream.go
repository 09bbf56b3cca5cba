package agent

import (
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// stream saves and shows one attempt at a message as it arrives.
type stream struct {
	turn    *Turn
	info    llm.Info
	message *session.Record
	cut     string // the text of the attempts before
	echo    echo
	shown   []llm.Part
}

func newStream(t *Turn, info llm.Info, cut string) *stream {
	message := session.NewMessage(session.TypeModel)
	message.Model, message.Origin = info.ID, info.Origin
	return &stream{turn: t, info: info, message: message, cut: cut, echo: echo{cut: cut}}
}

func (s *stream) show(parts []llm.Part) error {
	piece := *s.message
	for _, part := range llm.Join(parts) {
		if text := s.echo.filter(part).Text; text != "" {
			piece.Content = append(piece.Content, llm.Part{Text: text, Thought: part.Thought})
		}
	}
	if len(piece.Content) == 0 {
		return nil
	}
	if err := s.turn.draft(&piece); err != nil {
		return err
	}
	s.shown = append(s.shown, piece.Content...)
	return s.turn.show(s.turn.transcriber.Events(&piece)...)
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
	if err := s.turn.append(s.message); err != nil {
		return err
	}
	seen := map[bool]int{} // bytes of thought, and of answer
	for _, part := range s.shown {
		seen[part.Thought] += len(part.Text)
	}
	var rest []session.Event
	for _, event := range s.turn.transcriber.Events(s.message) {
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
	return s.turn.show(rest...)
}

func (s *stream) withoutEcho(parts []llm.Part) []llm.Part {
	var kept []llm.Part
	e := echo{cut: s.cut}
	for _, part := range llm.Join(parts) {
		if part = e.filter(part); part != (llm.Part{Thought: part.Thought}) {
			kept = append(kept, part)
		}
	}
	return kept
}

// echo drops the text of a cut answer from a model that was asked to continue
// and starts over instead.
type echo struct{ cut, held string }

func (e *echo) filter(part llm.Part) llm.Part {
	if e.cut == "" || part.Thought || part.Text == "" {
		return part
	}
	e.held += part.Text
	part.Text = ""
	if !strings.HasPrefix(e.cut, e.held) {
		part.Text = strings.TrimPrefix(e.held, e.cut)
		*e = echo{}
	}
	return part
}
