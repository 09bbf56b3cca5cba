package llmtest

import (
	"net/http"
	"time"

	"pollux/internal/wire/jsonx"
)

// Script answers one request. Returning before a finish reason was sent cuts
// the reply short.
type Script func(*Request, *Response)

// Say answers with text, one event for each chunk.
func Say(chunks ...string) Script {
	return func(_ *Request, w *Response) { w.Say(chunks...) }
}

// Think sends a thought and goes on with then.
func Think(thought string, then Script) Script {
	return func(r *Request, w *Response) {
		w.Think(thought)
		then(r, w)
	}
}

// Use calls one tool.
func Use(name string, args Args) Script { return UseAll(Call{Name: name, Args: args}) }

// UseAll calls tools side by side.
func UseAll(calls ...Call) Script {
	return func(_ *Request, w *Response) { w.Use(calls...) }
}

// Stall sends chunks of text, if any, and then nothing until the client hangs up.
func Stall(chunks ...string) Script {
	return func(_ *Request, w *Response) {
		w.Text(chunks...)
		<-w.Gone()
	}
}

// Cut sends chunks of text and ends the stream without a finish reason.
func Cut(chunks ...string) Script {
	return func(_ *Request, w *Response) { w.Text(chunks...) }
}

// Finish answers with text, which may be empty, and a finish reason such as
// "MAX_TOKENS" or "SAFETY".
func Finish(reason, text string) Script {
	return func(_ *Request, w *Response) { w.Send(reason, Part{Text: text}) }
}

// Fail answers with an API error. The details are Google's.
func Fail(status int, message string, details ...any) Script {
	return func(_ *Request, w *Response) { w.Fail(status, message, details...) }
}

// RateLimit answers 429 and asks for a wait.
func RateLimit(wait time.Duration) Script {
	return func(_ *Request, w *Response) {
		if _, ok := w.dialect.(gemini); !ok {
			w.HTTP.Header().Set("Retry-After", seconds(wait))
		}
		w.Fail(http.StatusTooManyRequests, "Too many requests.", detail("RetryInfo", "retryDelay", seconds(wait)+"s"))
	}
}

// DailyQuota answers as Gemini does when no request will pass until tomorrow.
func DailyQuota() Script {
	return Fail(http.StatusTooManyRequests, "You exceeded your current quota.",
		detail("QuotaFailure", "violations", []object{{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}}),
		detail("RetryInfo", "retryDelay", "20s"))
}

// Raw answers with exactly this status and body, such as a recording.
func Raw(status int, body string) Script {
	return func(_ *Request, w *Response) {
		if status == http.StatusOK {
			w.start()
		}
		w.HTTP.WriteHeader(status)
		w.write([]byte(body))
	}
}

// Response writes one reply.
type Response struct {
	HTTP http.ResponseWriter

	server  *Server
	request *Request
	dialect dialect
	gone    <-chan struct{}
	started bool
	calls   int
	written int // bytes of text
}

// Gone is closed when the client hangs up.
func (w *Response) Gone() <-chan struct{} { return w.gone }

// Text sends chunks of the answer without ending it.
func (w *Response) Text(chunks ...string) {
	for _, chunk := range chunks {
		w.Send("", Part{Text: chunk})
	}
}

// Think sends a thought.
func (w *Response) Think(thought string) { w.Send("", Part{Text: thought, Thought: true}) }

// Say sends chunks of the answer and ends it with the last.
func (w *Response) Say(chunks ...string) {
	if len(chunks) == 0 {
		w.Send("STOP")
		return
	}
	last := len(chunks) - 1
	w.Text(chunks[:last]...)
	w.Send("STOP", Part{Text: chunks[last]})
}

// Use ends the reply with calls.
func (w *Response) Use(calls ...Call) {
	for _, call := range calls {
		if call.Args == nil {
			call.Args = Args{}
		}
		w.Send("", Part{Call: &call})
	}
	w.Send("STOP", Part{})
}

// Send sends one event. Its finish reason, if any, is one of Gemini's, and is
// translated for the other APIs.
func (w *Response) Send(finish string, parts ...Part) {
	for _, p := range parts {
		w.written += len(p.Text)
	}
	w.dialect.send(w, finish, parts)
	if finish == "" {
		_ = http.NewResponseController(w.HTTP).Flush()
	}
}

// Fail sends an API error: as the response, or inside the stream once that has begun.
func (w *Response) Fail(status int, message string, details ...any) {
	w.dialect.fail(w, status, message, details)
}

// write ignores errors: clients hang up in mid-reply, which [Response.Gone] tells.
func (w *Response) write(data []byte) { _, _ = w.HTTP.Write(data) }

func (w *Response) start() {
	if !w.started {
		w.started = true
		w.HTTP.Header().Set("Content-Type", "text/event-stream")
	}
}

func (w *Response) event(v any) {
	w.start()
	w.write(append(append([]byte("data: "), encode(v)...), "\r\n\r\n"...))
}

// typed sends an event that names its type, both beside and inside its data.
func (w *Response) typed(kind string, event object) {
	w.start()
	w.write([]byte("event: " + kind + "\n"))
	event["type"] = kind
	w.event(event)
}

func (w *Response) failure(status int, body any) {
	if w.started {
		w.event(body)
		return
	}
	w.HTTP.Header().Set("Content-Type", "application/json")
	w.HTTP.WriteHeader(status)
	w.write(encode(body))
}

func (w *Response) outputTokens() int { return w.written/bytesPerToken + 1 }

type object = map[string]any

func encode(v any) []byte {
	data, err := jsonx.Marshal(v)
	if err != nil {
		panic("llmtest: a script's value is not JSON: " + err.Error())
	}
	return data
}
