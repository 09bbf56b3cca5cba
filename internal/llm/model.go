package llm

import (
	"context"

	"pollux/internal/wire/jsonx"
)

// Catalog knows the models that the user's providers offer. Neither method
// uses the network.
type Catalog interface {
	// Open resolves an alias or id; "" means the default. Missing credentials
	// give an [*Error] of class [Auth] that says how to supply them.
	Open(name string) (Model, error)
	List() []Info
}

// Model is one model at one provider. It is safe for concurrent use.
type Model interface {
	Info() Info
	// Stream makes one attempt at a reply; retrying is the caller's business.
	//
	// Whenever it is about to wait for the network it passes the text and
	// thoughts that arrived since last time to onText, so a slow consumer gets
	// larger batches. What arrives together with the reply's end is only in
	// the Reply. An error from onText ends the attempt and is returned as is.
	//
	// Without an error, the Reply is whole: it has text or calls, unless its
	// Stop explains why not. Other errors are an [*Error] or the context's.
	Stream(ctx context.Context, req *Request, onText func([]Part) error) (*Reply, error)
	// Warm opens the connection that the next Stream will use.
	Warm(ctx context.Context)
}

// Info describes a model.
type Info struct {
	Name        string // what the user selects it by
	ID          string // what the provider calls it
	DisplayName string
	Description string
	// Origin is shared by the models that accept one another's signatures and
	// call ids. It is [OriginGemini] for the Gemini API.
	Origin         string
	InputTokens    int
	OutputTokens   int
	ThinkingLevels []string // in lower case, least first
	CanSearch      bool     // whether it honours [Request.Search]
}

// OriginGemini is the origin of the Gemini API's models.
const OriginGemini = "gemini"

// Request asks for the next message. Messages alternate, starting and ending
// with the user, and each message of calls is followed by all of their results.
type Request struct {
	System   string
	Messages []*Message
	Tools    []ToolSpec
	Thinking string // one of [Info.ThinkingLevels]; anything else means the default
	Search   bool   // ground the reply in a web search; excludes Tools
}

// ToolSpec declares a tool to the model.
type ToolSpec struct {
	Name        string
	Description string
	Schema      jsonx.Raw // JSON Schema of the arguments
}

// Reply is a model's finished message.
type Reply struct {
	Parts   []Part // everything, including what onText was given
	Stop    Stop
	Reason  string // the provider's own word for a refusal
	Usage   Usage
	Sources []Source
}

// Stop says why a reply ended.
type Stop string

const (
	StopEnd       Stop = "end"
	StopMaxTokens Stop = "max_tokens"
	StopRefusal   Stop = "refusal" // the prompt or the answer was blocked
)

// Usage counts tokens. Input includes Cached; Output leaves out Thoughts.
type Usage struct {
	Input    int `json:"input,omitzero"`
	Cached   int `json:"cached,omitzero"`
	Output   int `json:"output,omitzero"`
	Thoughts int `json:"thoughts,omitzero"`
}

// Total is every token of the request and its reply.
func (u Usage) Total() int { return u.Input + u.Output + u.Thoughts }

// Plus returns the sum of both.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.Output + v.Output, u.Thoughts + v.Thoughts}
}

// Source is a page that a grounded reply rests on.
type Source struct{ Title, URL string }
