// Package llm is the contract between the agent and any model provider.
package llm

import (
	"strings"
	"sync/atomic"

	"pollux/internal/wire/jsonx"
)

// Role says who wrote a message.
type Role string

const (
	RoleUser  Role = "user"
	RoleModel Role = "model"
)

// Message is one turn of a request's history. It does not change once built.
type Message struct {
	Role  Role
	Parts []Part
	// Origin is the [Info.Origin] of the model that wrote the message or, for
	// tool results, that made the calls. Signatures and call ids mean something
	// only there.
	Origin string

	encoded atomic.Pointer[encoding]
}

// UserText returns a user message of plain text.
func UserText(text string) *Message {
	return &Message{Role: RoleUser, Parts: []Part{{Text: text}}}
}

// Part is text, media, a call or a result. Providers and the session log each
// have a form of their own for it.
type Part struct {
	Text    string
	Thought bool
	Media   *Media
	Call    *Call
	Result  *Result
	// Signature is the provider's own data, such as signed or encrypted reasoning.
	// It may be all that a part has, and its place among the parts matters.
	Signature string
}

// Media is an image, a sound or a document.
type Media struct {
	MIME string `json:"mimeType"`
	Data string `json:"data"` // base64, as every interface carries it
}

// LocalIDPrefix starts the id of a call that its server sent without one.
// Gemini must not be sent ids that it did not issue.
const LocalIDPrefix = "pollux_"

// Call is the model's request to run a tool.
type Call struct {
	ID   string
	Name string
	Args jsonx.Raw // always an object
	// Malformed is what the model wrote, if no arguments could be read from it.
	// Such a call has empty Args and must not run: the model is told instead.
	Malformed string
}

// Result answers the call with the same ID and Name.
type Result struct {
	ID       string
	Name     string
	Response Response
	Media    []Part
}

// Response holds a tool's output or its error.
type Response struct {
	Output string
	Error  string
}

// Join returns parts with neighbouring text of one kind made into one part.
// A signed part is never joined with another.
func Join(parts []Part) []Part {
	var joined []Part
	for len(parts) > 0 {
		part, run := parts[0], 1
		for run < len(parts) && Joinable(part, parts[run]) {
			run++
		}
		if run > 1 {
			var text strings.Builder
			for _, p := range parts[:run] {
				text.WriteString(p.Text)
			}
			part.Text = text.String()
		}
		joined, parts = append(joined, part), parts[run:]
	}
	return joined
}

// Joinable reports whether both are plain text of one kind.
func Joinable(a, b Part) bool {
	return a.Thought == b.Thought && a.isPlain() && b.isPlain()
}

func (p Part) isPlain() bool {
	return p.Signature == "" && p.Media == nil && p.Call == nil && p.Result == nil
}

// Text returns the text of parts, without thoughts.
func Text(parts []Part) string {
	var text strings.Builder
	for _, p := range parts {
		if !p.Thought {
			text.WriteString(p.Text)
		}
	}
	return text.String()
}
