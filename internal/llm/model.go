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

// AskWindow asks a model's server how many tokens its window holds, which costs
// a round trip or two. It returns 0 if the server does not tell, and at once
// unless [Info.WindowGuessed]. Ollama tells only after it has made a reply.
func AskWindow(ctx context.Context, model Model) int {
	if asker, ok := model.(interface{ AskWindow(context.Context) int }); ok && model.Info().WindowGuessed {
		return asker.AskWindow(ctx)
	}
	return 0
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
	WindowGuessed  bool // InputTokens is neither from settings nor known of the model: see [AskWindow]
	OutputTokens   int
	ThinkingLevels []string // in lower case, least first
	CanSearch      bool     // whether it honours [Request.Search]
}

// OriginGemini is the origin of the Gemini API's models.
const OriginGemini = "gemini"

// Request asks for the next message. Messages start and end with the user, who
// may write several in a row. Each message of calls is followed by one that
// holds all of their results.
type Request struct {
	System   string
	Messages []*Message
	Tools    []ToolSpec
	Thinking string // one of [Info.ThinkingLevels]; anything else means the default
	Search   bool   // ground the reply in a web search; excludes Tools
	Tuning   Tuning
	CacheKey string  // the same for requests that extend one another, such as a session's id
	Learned  Learned // the latest that this model gave in this conversation
	// Wasted, if set, is given what the server had counted of a reply that failed or was cancelled.
	Wasted func(Usage)
}

// Learned is what a provider found out about its server, such as the fields that
// it refuses. It is a short text without secrets, which only the provider reads.
// Kept with the session, it spares the next process the same refusals.
type Learned string

// Tuning overrides a model's defaults. What is unset, or unknown to the model's
// API, is not sent.
type Tuning struct {
	Temperature    *float64
	TopP           *float64
	TopK           int
	OutputTokens   int
	ThinkingBudget *int // in tokens, where [Request.Thinking] is no level; 0 is none and -1 the model's choice
}

// ToolSpec declares a tool to the model.
type ToolSpec struct {
	Name        string
	Description string
	Schema      jsonx.Raw // JSON Schema of the arguments
}

// Reply is a model's finished message.
type Reply struct {
	Parts  []Part // everything, including what onText was given
	Stop   Stop
	Reason string // the provider's own word for a refusal
	// LostCall means that the model seems to have meant a call which Parts lacks:
	// it was cut off, or is written as text that may only be an example.
	LostCall bool
	Usage    Usage
	Sources  []Source
	Learned  Learned // replaces [Request.Learned] unless it is ""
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
