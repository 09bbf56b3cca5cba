package remote

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"pollux/internal/llm"
)

// Lessons is what a server has taught a client, as sorted words of the form
// "name" or "name=value". Sessions store it, so a word never changes its meaning.
type Lessons string

// Value returns a word's value, and whether the word is there.
func (l Lessons) Value(name string) (string, bool) {
	for word := range strings.FieldsSeq(string(l)) {
		if key, value, _ := strings.Cut(word, "="); key == name {
			return value, true
		}
	}
	return "", false
}

// Has reports whether the word is there.
func (l Lessons) Has(name string) bool {
	_, ok := l.Value(name)
	return ok
}

// With adds words, each in the place of any of the same name.
func (l Lessons) With(words string) Lessons {
	for word := range strings.FieldsSeq(words) {
		name, _, _ := strings.Cut(word, "=")
		all := append(strings.Fields(string(l.without(name))), word)
		slices.Sort(all)
		l = Lessons(strings.Join(all, " "))
	}
	return l
}

func (l Lessons) without(name string) Lessons {
	named := func(word string) bool { return word == name || strings.HasPrefix(word, name+"=") }
	return Lessons(strings.Join(slices.DeleteFunc(strings.Fields(string(l)), named), " "))
}

// Takes reports whether the server has not refused a field.
func (l Lessons) Takes(field string) bool { return !l.Has("no-" + field) }

// Refusing notes that the server refuses a field.
func (l Lessons) Refusing(field string) Lessons { return l.With("no-" + field) }

// RefusingNamed notes each of the fields that a refusal names.
func (l Lessons) RefusingNamed(refusal Refusal, fields ...string) Lessons {
	for _, field := range fields {
		if refusal.Says(field) {
			l = l.Refusing(field)
		}
	}
	return l
}

// Tuning returns t without what the server has refused.
func (l Lessons) Tuning(t llm.Tuning) llm.Tuning {
	if !l.Takes("temperature") {
		t.Temperature = nil
	}
	if !l.Takes("top_p") {
		t.TopP = nil
	}
	if !l.Takes("top_k") {
		t.TopK = 0
	}
	return t
}

const staleWord = "stale"

// WithStale gives up the signatures that messages have so far. Servers seldom
// say which one they refuse, and Anthropic lets them go only from the front.
func (l Lessons) WithStale(messages []*llm.Message, origin string) Lessons {
	for _, m := range slices.Backward(messages) {
		if mark := signatureMark(m, origin); mark != "" {
			return l.With(staleWord + "=" + mark)
		}
	}
	return l
}

// Stale returns how many of the first messages are to be sent without signatures.
func (l Lessons) Stale(messages []*llm.Message, origin string) int {
	if mark, ok := l.Value(staleWord); ok {
		for i, m := range slices.Backward(messages) {
			if signatureMark(m, origin) == mark {
				return i + 1
			}
		}
	}
	return 0
}

func signatureMark(m *llm.Message, origin string) string {
	for _, p := range m.Parts {
		if p.Signature != "" && m.Origin == origin {
			return digest(p.Signature)
		}
	}
	return ""
}

// Refusal is a failure that a different request might avoid.
type Refusal struct {
	*llm.Error
	words string
}

// Says reports whether the server's message has any of the phrases, which are in lower case.
func (r Refusal) Says(phrases ...string) bool { return problem{text: r.words}.mentions(phrases...) }

// BlamesSignature reports a refusal of signed or encrypted reasoning: made under
// another key, by another model or for another history.
func (r Refusal) BlamesSignature() bool {
	return r.Says("thought signature", "thought_signature", "`signature`", "invalid signature", "different conversation", "redacted_thinking",
		"thinking block", "encrypted content", "encrypted_content", "not persisted", "of type 'reasoning'", "required 'reasoning' item")
}

// Dialogue is one API's side of [Learner.Stream].
type Dialogue interface {
	// Prepare encodes a request. It need not set the call's Request or OnText.
	Prepare(*llm.Request, Lessons) (Call, error)
	// Learn returns the lessons that may avoid a refusal, or the same ones.
	Learn(*llm.Request, Lessons, Refusal) Lessons
}

// Learner repeats a refused request for as long as each refusal teaches something.
type Learner struct{ known atomic.Pointer[Lessons] }

const maxLessonsAtOnce = 8

// Stream makes one attempt, as [llm.Model] describes.
func (l *Learner) Stream(ctx context.Context, e *Endpoint, d Dialogue, req *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	var lessons Lessons
	if known := l.known.Load(); known != nil {
		lessons = *known
	}
	lessons = lessons.With(string(req.Learned))
	shown := false
	for tried := []Lessons{lessons}; ; tried = append(tried, lessons) {
		call, err := d.Prepare(req, lessons)
		if err != nil {
			return nil, Errorf(llm.Invalid, "The request cannot be encoded: %v.", err)
		}
		call.Request, call.OnText = req, func(parts []llm.Part) error {
			shown = true
			return onText(parts)
		}
		reply, err := e.stream(ctx, call)
		if err == nil {
			reply.Learned = l.keep(req, lessons.With(string(reply.Learned)))
			return reply, nil
		}
		failure, ok := errors.AsType[*llm.Error](err)
		if !ok {
			return nil, err
		}
		if !refuses(failure) {
			failure.Learned = l.keep(req, lessons)
			return nil, err
		}
		next := d.Learn(req, lessons, Refusal{failure, strings.ToLower(failure.Message)})
		if slices.Contains(tried, next) || shown || len(tried) > maxLessonsAtOnce {
			return nil, err // what was tried did not help, so it is not kept
		}
		slog.Debug("repeating a refused request", "server", e.Name, "lessons", next)
		lessons = next
	}
}

func refuses(e *llm.Error) bool {
	switch e.Class {
	case llm.Invalid, llm.BadMedia, llm.BadReply, llm.Overflow:
		return true
	case llm.Fatal:
		return e.Status == http.StatusBadRequest || e.Status == http.StatusNotFound
	default:
		return false
	}
}

// keep remembers what holds for every conversation, and returns the news for this one.
func (l *Learner) keep(req *llm.Request, lessons Lessons) llm.Learned {
	l.known.Store(new(lessons.without(staleWord)))
	if llm.Learned(lessons) == req.Learned {
		return ""
	}
	return llm.Learned(lessons)
}
