package geminicli

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// record is a line of a JSONL file. The first of these that is set gives its
// kind: RewindTo, Patch, ID, Set, SessionID.
type record struct {
	RewindTo string `json:"$rewindTo"`
	Patch    *struct {
		RemoveIDs []string `json:"removeIds"`
	} `json:"$patch"`
	message
	Set *metadata `json:"$set"`
	metadata
}

// metadata is a header, or an update to one.
type metadata struct {
	SessionID   string `json:"sessionId"`
	ProjectHash string `json:"projectHash"`
	StartTime   string `json:"startTime"`
	LastUpdated string `json:"lastUpdated"`
	Kind        string `json:"kind"`
	Summary     string `json:"summary"`
	// Messages makes an update a checkpoint: the model's whole context.
	Messages []*message `json:"messages"`
}

// isTouch reports whether r only says when the session last changed.
func (r *record) isTouch() bool {
	set := r.Set
	return set != nil && set.LastUpdated != "" && set.Messages == nil && set.SessionID == "" && set.Summary == ""
}

type message struct {
	ID        string       `json:"id"`
	Timestamp string       `json:"timestamp"`
	Type      session.Type `json:"type"`
	Content   content      `json:"content"`
	Display   content      `json:"displayContent"` // what was typed, before @files were expanded
	Model     string       `json:"model"`
	Thoughts  []struct {
		Subject     string `json:"subject"`
		Description string `json:"description"`
	} `json:"thoughts"`
	Tokens    tokens      `json:"tokens"`
	ToolCalls []*toolCall `json:"toolCalls"`
	// Meta is set when Gemini CLI has imported a log of ours.
	Meta struct {
		Shown   []session.Shown  `json:"shown"`
		Hidden  bool             `json:"hidden"`
		Origin  string           `json:"origin"`
		Usage   llm.Usage        `json:"usage"`
		Outcome *session.Outcome `json:"outcome"`
	} `json:"pollux"`

	// summary makes this the mark of a compression, which stands for all
	// messages before it.
	summary string
}

// tokens are counts that any server may have supplied. An odd one must not cost the message.
type tokens llm.Usage

func (t *tokens) UnmarshalJSON(data []byte) error {
	_ = jsonx.Unmarshal(data, (*llm.Usage)(t))
	return nil
}

type functionCall struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Args jsonx.Raw `json:"args"`
}

func (c functionCall) call() llm.Call { return llm.Call{ID: c.ID, Name: c.Name, Args: c.Args} }

type toolCall struct {
	functionCall
	Result    content   `json:"result"`
	Status    string    `json:"status"`
	Timestamp string    `json:"timestamp"`
	Display   jsonx.Raw `json:"resultDisplay"`
}

type part struct {
	Text      string        `json:"text"`
	Thought   bool          `json:"thought"`
	Signature string        `json:"thoughtSignature"`
	Media     *llm.Media    `json:"inlineData"`
	Call      *functionCall `json:"functionCall"`
	Response  *response     `json:"functionResponse"`
	File      *struct {
		URI string `json:"fileUri"`
	} `json:"fileData"`
}

type response struct {
	ID    string    `json:"id"`
	Name  string    `json:"name"`
	Body  jsonx.Raw `json:"response"`
	Parts []part    `json:"parts"`
}

// content is stored as a string, a part, or an array of both.
type content []part

func (c *content) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return c.decodePart(dec)
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != ']' {
		if err := c.decodePart(dec); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func (c *content) decodePart(dec *jsontext.Decoder) error {
	var p part
	var into any = &p
	if dec.PeekKind() == '"' {
		into = &p.Text
	}
	err := json.UnmarshalDecode(dec, into)
	if p.File != nil {
		p.Text, p.File = "["+p.File.URI+"]", nil
	}
	if p != (part{}) {
		*c = append(*c, p)
	}
	return err
}

func (c content) text() string {
	if len(c) == 1 && !c[0].Thought {
		return c[0].Text
	}
	var text strings.Builder
	for _, p := range c {
		if !p.Thought {
			text.WriteString(p.Text)
		}
	}
	return text.String()
}

// What Gemini CLI writes in the user's name or the model's.
const (
	bootstrapPrefix = "<session_context>"
	acknowledgement = "Got it. Thanks for the additional context!"
	placeholder     = "[The previous response was interrupted before it completed.]"
)

var scaffoldingPrefixes = [...]string{
	bootstrapPrefix,
	"<hook_context>",
	"System: ",
	"Here is the user's editor context as a JSON object.",
	"Here is a summary of changes in the user's editor context, in JSON format.",
}

// typed returns a user message as its author saw it.
func (m *message) typed() content {
	if len(m.Display) > 0 {
		return m.Display
	}
	return m.Content
}

func (m *message) isBootstrap() bool {
	return m.Type == session.TypeUser && strings.HasPrefix(strings.TrimSpace(m.Content.text()), bootstrapPrefix)
}

func (m *message) hasResponses() bool {
	return m.Type == session.TypeUser && slices.ContainsFunc(m.Content, func(p part) bool { return p.Response != nil })
}

// isInput reports whether m is a prompt, or scaffolding in the place of one.
func (m *message) isInput() bool {
	return m.Type == session.TypeUser && !m.hasResponses() &&
		slices.ContainsFunc(m.Content, func(p part) bool { return p.Media != nil || strings.TrimSpace(p.Text) != "" })
}

func (m *message) isPrompt() bool {
	if !m.isInput() || m.Meta.Hidden {
		return false
	}
	text := strings.TrimSpace(m.typed().text())
	return !slices.ContainsFunc(scaffoldingPrefixes[:], func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func (m *message) isAnswer() bool {
	return m.Type == session.TypeModel && !m.Meta.Hidden && !m.isCanned(placeholder) && m.Content.text() != ""
}

// isCanned reports whether Gemini CLI put text in the model's mouth.
func (m *message) isCanned(text string) bool {
	return m.Type == session.TypeModel && m.Model == "" && m.Content.text() == text
}

func (m *message) time() time.Time { return parseTime(m.Timestamp) }

// parseTime returns the zero time for a missing date, which Gemini CLI allows.
func parseTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	if t = t.UTC(); t.Year() < 0 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}
