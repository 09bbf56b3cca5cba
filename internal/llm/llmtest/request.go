package llmtest

import (
	"net/http"
	"slices"
	"strings"
)

const (
	bytesPerToken  = 4
	tokensPerMedia = 258
)

// Request is what a client sent, in the same shape for every API.
type Request struct {
	Path   string
	Header http.Header
	Key    string // the API key or bearer token
	Body   string

	Model    string
	System   string
	Messages []Message
	Tools    []string // the declared names
	Thinking string   // the level in lower case, or the budget
	Search   bool
	Tokens   int // the size that the server reports
}

// Message is one turn. The results of one step are one message from the user.
type Message struct {
	Role  string // "user" or "model"
	Parts []Part
}

// Part is a piece of a message or of a reply.
type Part struct {
	Text      string
	Thought   bool
	Signature string
	Media     *Media
	Call      *Call
	Result    *Result
}

// Args are the arguments of a call.
type Args = map[string]any

// Call asks for a tool. A reply's calls get an ID if the real model gives one.
type Call struct {
	ID   string
	Name string
	Args Args
}

// Result is a tool's answer. Chat Completions has no Error apart from Output.
type Result struct {
	ID     string
	Name   string
	Output string
	Error  string
	Media  []Media
}

// Media is inline data, in base64.
type Media struct{ MIME, Data string }

// Text returns the message's text, without thoughts.
func (m Message) Text() string {
	var text strings.Builder
	for _, p := range m.Parts {
		if !p.Thought {
			text.WriteString(p.Text)
		}
	}
	return text.String()
}

// Results returns the message's tool results.
func (m Message) Results() []Result {
	var results []Result
	for _, p := range m.Parts {
		if p.Result != nil {
			results = append(results, *p.Result)
		}
	}
	return results
}

// Calls returns the message's tool calls.
func (m Message) Calls() []Call {
	var calls []Call
	for _, p := range m.Parts {
		if p.Call != nil {
			calls = append(calls, *p.Call)
		}
	}
	return calls
}

// Prompt returns the text of the latest user message that has any.
func (r *Request) Prompt() string {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == "user" && m.Text() != "" {
			text, _, briefed := strings.Cut(m.Text(), briefingMark)
			if briefed {
				return strings.TrimSuffix(text, "\n\n") // Chat Completions joins parts with it
			}
			return text
		}
	}
	return ""
}

// Results returns the tool results that end the request, if any do.
func (r *Request) Results() []Result {
	if len(r.Messages) == 0 {
		return nil
	}
	return r.Messages[len(r.Messages)-1].Results()
}

// ResultText returns the output or error of each of [Request.Results], joined by newlines.
func (r *Request) ResultText() string {
	var texts []string
	for _, result := range r.Results() {
		texts = append(texts, result.Output+result.Error)
	}
	return strings.Join(texts, "\n")
}

// briefingMark starts what the agent adds to a prompt about the date, the mode and the like.
const briefingMark = "\n\nSystem: ["

// Transcript returns a line for each message, such as "user: Hello",
// "model: [call read_file]" and "user: [result read_file]". It leaves out briefings.
func (r *Request) Transcript() []string {
	lines := make([]string, len(r.Messages))
	for i, m := range r.Messages {
		lines[i] = m.Role + ": "
		for _, p := range m.Parts {
			switch {
			case p.Call != nil:
				lines[i] += "[call " + p.Call.Name + "]"
			case p.Result != nil:
				lines[i] += "[result " + p.Result.Name + "]"
			case p.Media != nil:
				lines[i] += "[" + p.Media.MIME + "]"
			case m.Role == "user":
				text, _, briefed := strings.Cut(p.Text, briefingMark)
				if briefed {
					text = strings.TrimSuffix(text, "\n\n") // Chat Completions joins parts with it
				}
				lines[i] += text
			case !p.Thought:
				lines[i] += p.Text
			}
		}
	}
	return lines
}

func (r *Request) media() []Media {
	var all []Media
	for _, m := range r.Messages {
		for _, p := range m.Parts {
			if p.Media != nil {
				all = append(all, *p.Media)
			} else if p.Result != nil {
				all = append(all, p.Result.Media...)
			}
		}
	}
	return all
}

func (r *Request) countTokens() {
	size := len(r.Body)
	for _, m := range r.media() {
		size += tokensPerMedia*bytesPerToken - len(m.Data)
	}
	r.Tokens = size / bytesPerToken
}
