package session

import (
	"slices"
	"strconv"

	"pollux/internal/llm"
)

const interruptedText = "Interrupted: this call did not finish. It may have had some or all of its effect, so check before repeating it."

// CallID returns the id by which clients know a message's nth call.
func CallID(message *Record, n int) string { return message.ID + "-" + strconv.Itoa(n) }

// ToolCalls returns the calls in a message.
func (r *Record) ToolCalls() []*llm.Call {
	var calls []*llm.Call
	for _, part := range r.Content {
		if part.Call != nil && r.Type != TypeUser {
			calls = append(calls, part.Call)
		}
	}
	return calls
}

// NewResult returns the record that answers a call.
func NewResult(call *llm.Call, response llm.Response, media []llm.Media, outcome Outcome) *Record {
	result := &llm.Result{ID: call.ID, Name: call.Name, Response: response}
	for i := range media {
		result.Media = append(result.Media, llm.Part{Media: &media[i]})
	}
	if outcome.Display != "" && outcome.Display == response.Output+response.Error {
		outcome.Display, outcome.Echo = "", true
	}
	r := NewMessage(TypeUser)
	r.Content, r.Outcome = []llm.Part{{Result: result}}, &outcome
	return r
}

// NewInterrupted returns the result of a call that was cut short after giving output.
func NewInterrupted(call *llm.Call, output string) *Record {
	text := interruptedText
	if output != "" {
		text += "\nIts last output:\n" + output
	}
	return NewResult(call, llm.Response{Error: text}, nil, Outcome{Status: Interrupted, Display: output})
}

// batch pairs the calls of the latest model message with their results.
type batch struct {
	message *Record
	calls   []*llm.Call
	results []*Record // nil where the call is unanswered
}

func newBatch(message *Record) batch {
	calls := message.ToolCalls()
	return batch{message, calls, make([]*Record, len(calls))}
}

// answer files a result and returns its call's index, or -1 if damage took the call.
func (b *batch) answer(r *Record) int {
	result := r.Result()
	for i, call := range b.calls {
		if b.results[i] == nil && call.ID == result.ID && call.Name == result.Name {
			b.results[i] = r
			return i
		}
	}
	return -1
}

func (b *batch) complete() bool { return !slices.Contains(b.results, nil) }
