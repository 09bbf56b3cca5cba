package remote

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
	"pollux/internal/wire/sse"
)

// After the finish reason come usage and the end of the body, which frees the
// connection for the next request. They are not worth a long wait.
const lingering = 2 * time.Second

const maxEvent = 2 * maxReplyBytes // escapes make it longer than what it holds

// Decoder turns one API's events into a reply.
type Decoder interface {
	// Event adds to the reply. It sets Stop on seeing a finish reason. An error
	// other than an [*llm.Error] means that the event is a failure's description
	// or is unreadable.
	Event(data []byte, reply *Draft) error
	// End completes a reply whose Stop is set.
	End(reply *Draft) error
}

// ErrReported is a [Decoder]'s result for an event that describes a failure.
var ErrReported = errors.New("the server reported a failure")

// stream reads a reply. As the event reader's source it learns when that has
// run out of events, which is the moment to pass text on.
type stream struct {
	*attempt
	body      io.Reader
	mediaType string
	watchdog  *time.Timer
	stall     time.Duration

	reply   Draft
	written textCalls
}

func (s *stream) read(ctx context.Context) (*llm.Reply, error) {
	reply, err := s.readEvents(ctx)
	if err != nil && s.Request.Wasted != nil {
		s.Request.Wasted(s.reply.Usage)
	}
	return reply, err
}

func (s *stream) readEvents(ctx context.Context) (*llm.Reply, error) {
	err := sse.Read(s, maxEvent, s.event)
	_, classed := errors.AsType[*llm.Error](err)
	switch {
	case s.consumerErr != nil:
		return nil, s.consumerErr
	case classed:
	case s.reply.Stop != "":
		return s.finish()
	case errors.Is(err, sse.ErrTooLarge):
		err = errTooLong()
	case ctx.Err() != nil:
		return nil, s.stalled(s.stall)
	case err == nil && s.unstreamed():
		err = s.notAStream(s.mediaType)
	default:
		err = s.cut()
	}
	// What the caller has seen of a failed reply must not depend on how it was split into packets.
	if class := llm.ClassOf(err); class != llm.BadReply && class != llm.BadCall && s.reply.checkLimits() == nil && s.pass() != nil {
		return nil, s.consumerErr
	}
	return nil, err
}

// unstreamed reports a body of another type from which no reply could be read,
// such as the JSON of a server that does not stream. Asking again is no use.
func (s *stream) unstreamed() bool {
	return len(s.reply.Parts) == 0 && s.mediaType != "" && !strings.HasPrefix(s.mediaType, "text/event-stream")
}

func (s *stream) cut() error {
	return Errorf(llm.Transient, "The reply from %s broke off before its end.", s.Name)
}

func (s *stream) Read(p []byte) (int, error) {
	limit := lingering
	if s.reply.Stop == "" {
		limit = s.stall
		if err := s.pass(); err != nil {
			return 0, err
		}
	}
	// Only time spent waiting for the server counts, not a slow consumer's.
	s.watchdog.Reset(limit)
	defer s.watchdog.Stop()
	return s.body.Read(p)
}

func (s *stream) event(data []byte) error {
	err := s.Decoder.Event(data, &s.reply)
	if err == nil {
		err = s.reply.checkLimits()
	}
	if _, classed := errors.AsType[*llm.Error](err); classed || err == nil {
		return s.tidy(err)
	}
	if p, ok := parseProblem(data); ok {
		return s.classify(p, 0, nil)
	}
	switch {
	case s.reply.Stop != "":
		return nil
	case s.unstreamed():
		return s.notAStream(s.mediaType)
	case jsonx.Raw(data).IsValid():
		return Errorf(llm.BadReply, "The reply from %s has an unknown shape: %s.", s.Name, s.quote(err.Error()))
	}
	return s.cut()
}

// tidy treats a decoder's error as the server's words, since it may hold some.
func (s *stream) tidy(err error) error {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		e.Message = s.quote(e.Message)
	}
	return err
}

// pass gives the consumer the text that it has not had.
func (s *stream) pass() error {
	if texts := s.freshText(); len(texts) > 0 {
		s.consumerErr = s.OnText(texts)
	}
	return s.consumerErr
}

func (s *stream) freshText() []llm.Part {
	fresh := s.reply.Parts[s.reply.passed:]
	s.reply.passed = len(s.reply.Parts)
	texts := make([]llm.Part, 0, len(fresh))
	for _, p := range fresh {
		if s.seeksCalls() && !p.Thought {
			p.Text = s.written.clear(p.Text)
		}
		if p.Text != "" {
			texts = append(texts, llm.Part{Text: p.Text, Thought: p.Thought})
		}
	}
	return texts
}

func (s *stream) seeksCalls() bool { return s.TextCalls && len(s.Request.Tools) > 0 }

func (s *stream) finish() (*llm.Reply, error) {
	reply := &s.reply
	if err := s.Decoder.End(reply); err != nil {
		return nil, s.tidy(err)
	}
	if s.seeksCalls() && reply.Stop == llm.StopEnd && !reply.HasCalls() {
		s.freshText()
		s.written.extract(reply, s.Request.Tools)
	}
	reply.LostCall = !reply.HasCalls() && (reply.LostCall || endsWithCall(llm.Text(reply.Parts), s.Request.Tools, s.TextCalls))
	if err := reply.checkLimits(); err != nil {
		return nil, err
	}
	reply.settleCalls(s.Request.Tools)
	reply.Parts = llm.Join(reply.Parts)
	if reply.Stop == llm.StopEnd && !reply.Answers() {
		if s.unstreamed() {
			return nil, s.notAStream(s.mediaType)
		}
		return nil, Errorf(llm.Empty, "The model's reply was empty: it held no answer and no tool call.")
	}
	return new(reply.Reply), nil
}

// Reports tells whether an event's "error" member holds anything.
func Reports(member jsonx.Raw) bool { return member.Kind() == '{' || member.Kind() == '"' }
