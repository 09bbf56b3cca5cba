package anthropic

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

// head is a request without its messages.
type head struct {
	Model     string   `json:"model"`
	Stream    bool     `json:"stream"`
	MaxTokens int      `json:"max_tokens"`
	Thinking  thinking `json:"thinking,omitzero"`
	Output    struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	Temperature *float64 `json:"temperature,omitzero"`
	TopP        *float64 `json:"top_p,omitzero"`
	TopK        int      `json:"top_k,omitzero"`
	Tools       []tool   `json:"tools,omitempty"`
	System      []block  `json:"system,omitempty"`
}

type thinking struct {
	Type    string `json:"type"`
	Display string `json:"display,omitzero"`
	Budget  int    `json:"budget_tokens,omitzero"`
}

type tool struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitzero"`
	Schema      jsonx.Raw `json:"input_schema"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type      string    `json:"type"`
	Text      string    `json:"text,omitzero"`
	Thinking  *string   `json:"thinking,omitzero"`
	Signature string    `json:"signature,omitzero"`
	Data      string    `json:"data,omitzero"`
	Source    source    `json:"source,omitzero"`
	ID        string    `json:"id,omitzero"`
	Name      string    `json:"name,omitzero"`
	Input     jsonx.Raw `json:"input,omitzero"`
	CallID    string    `json:"tool_use_id,omitzero"`
	Content   []block   `json:"content,omitzero"`
	IsError   bool      `json:"is_error,omitzero"`
	Cache     jsonx.Raw `json:"cache_control,omitzero"`
}

type source struct {
	Type string `json:"type"`
	MIME string `json:"media_type"`
	Data string `json:"data"`
}

// A thought's signature follows its text in a part of its own, after one of these.
const (
	signedPrefix   = "thinking:"
	redactedPrefix = "redacted:"
)

func (m *model) encode(req *llm.Request, lessons remote.Lessons) (remote.Body, error) {
	stale := lessons.Stale(req.Messages, m.info.Origin)
	mayThink := lessons.Takes("thinking") && (m.family.adaptive || !m.turnBeganUnsigned(req.Messages, stale))
	// Writing to the cache costs more than plain input, and a request without tools is never extended.
	cached := len(req.Tools) > 0 && lessons.Takes("cache_control")
	body, err := remote.NewBody(m.head(req, lessons, mayThink, cached), "messages", len(req.Messages))
	if err != nil {
		return nil, err
	}
	messages, err := llm.Encode(req.Messages, func(i int) dialect {
		d := dialect{ids: remote.IDsAt(req.Messages, i, m.info.Origin), marked: cached && i == len(req.Messages)-1}
		d.signatures = d.ids.Own && i >= stale
		return d
	}, dialect.encode)
	return body.Add(messages...).End(), err
}

// turnBeganUnsigned reports calls in progress that no thinking led to. Models
// that take a budget refuse to start thinking in the middle of those.
func (m *model) turnBeganUnsigned(messages []*llm.Message, stale int) (unsigned bool) {
	for i, message := range slices.Backward(messages) {
		if message.Role != llm.RoleModel {
			continue
		}
		if !slices.ContainsFunc(message.Parts, func(p llm.Part) bool { return p.Call != nil }) {
			break
		}
		unsigned = message.Origin != m.info.Origin || i < stale || !slices.ContainsFunc(message.Parts, func(p llm.Part) bool { return p.Signature != "" })
	}
	return unsigned
}

func (m *model) maxTokens(req *llm.Request, lessons remote.Lessons) int {
	tokens := cmp.Or(req.Tuning.OutputTokens, m.family.output)
	text, _ := lessons.Value(outputLesson)
	if most, _ := strconv.Atoi(text); most > 0 {
		return min(tokens, most)
	}
	return tokens
}

func (m *model) head(req *llm.Request, lessons remote.Lessons, mayThink, cached bool) *head {
	h := &head{Model: m.info.ID, Stream: true, MaxTokens: m.maxTokens(req, lessons)}
	level := ""
	if slices.Contains(m.family.levels, req.Thinking) {
		level = req.Thinking
	}
	switch {
	case !mayThink || m.family.levels == nil:
	case m.family.adaptive:
		h.Thinking.Type = "adaptive"
		if lessons.Takes("display") {
			h.Thinking.Display = "summarized"
		}
		if lessons.Takes("effort-" + level) {
			h.Output.Effort = level
		}
	default:
		const least = 1024
		if budget := min(m.budget(level, req.Tuning.ThinkingBudget), h.MaxTokens*3/4); budget >= least {
			h.Thinking = thinking{Type: "enabled", Budget: budget}
		}
	}
	if t := lessons.Tuning(req.Tuning); h.Thinking.Type == "" { // thinking excludes them
		h.Temperature, h.TopP, h.TopK = t.Temperature, t.TopP, t.TopK
	}
	for _, spec := range req.Tools {
		h.Tools = append(h.Tools, tool{remote.WireName(spec.Name), spec.Description, remote.ObjectSchema(spec.Schema)})
	}
	// This mark serves other sessions, and this one after a compaction.
	if h.System = appendText(nil, req.System); cached && len(h.System) > 0 {
		h.System[0].Cache = jsonx.Raw(remote.CacheMark)
	}
	return h
}

func (m *model) budget(level string, chosen *int) int {
	switch {
	case level == "low":
		return 1024
	case level == "high":
		return 24576
	case level == "" && chosen != nil && *chosen >= 0:
		return *chosen
	case level == "" && !m.family.claude:
		return 0
	}
	return 8192
}

// dialect is all that a message's encoding depends on.
type dialect struct {
	ids        remote.CallIDs
	signatures bool
	marked     bool // the cache is to reach this message's end
}

func (d dialect) encode(m *llm.Message) ([]byte, error) {
	out := message{Role: "user"}
	if m.Role == llm.RoleModel {
		out.Role, out.Content = "assistant", d.assistant(m.Parts)
	} else {
		out.Content = d.user(m.Parts)
	}
	if n := len(out.Content); n == 0 || out.Content[n-1].Signature != "" || out.Content[n-1].Data != "" {
		out.Content = appendText(out.Content, remote.Nothing) // a message cannot end with thinking either
	}
	if d.marked {
		out.Content[len(out.Content)-1].Cache = jsonx.Raw(remote.CacheMark)
	}
	return jsonx.Marshal(&out)
}

func (d dialect) assistant(parts []llm.Part) (blocks []block) {
	var thought strings.Builder
	calls := 0
	for _, p := range llm.Join(parts) {
		switch {
		case p.Call != nil:
			blocks = append(blocks, block{Type: "tool_use", ID: d.ids.ID(p.Call.ID, calls), Name: remote.WireName(p.Call.Name), Input: remote.Arguments(p.Call.Args)})
			calls++
		case !p.Thought:
			blocks = appendText(blocks, p.Text)
		case p.Signature == "":
			thought.WriteString(p.Text)
			continue
		case d.signatures && strings.HasPrefix(p.Signature, signedPrefix):
			blocks = append(blocks, block{Type: "thinking", Thinking: new(thought.String() + p.Text), Signature: p.Signature[len(signedPrefix):]})
		case d.signatures && strings.HasPrefix(p.Signature, redactedPrefix):
			blocks = append(blocks, block{Type: "redacted_thinking", Data: p.Signature[len(redactedPrefix):]})
		}
		thought.Reset()
	}
	return blocks
}

func (d dialect) user(parts []llm.Part) []block {
	var results, rest []block // results must come first
	for _, p := range parts {
		switch r := p.Result; {
		case r != nil:
			content := appendText(nil, remote.ResultText(r.Response))
			for _, inner := range r.Media {
				if inner.Media != nil {
					content = append(content, mediaBlock(inner.Media))
				}
			}
			// A result that is marked as an error may hold only text.
			failed := r.Response.Error != "" && len(content) == 1
			results = append(results, block{Type: "tool_result", CallID: d.ids.ID(r.ID, len(results)), Content: content, IsError: failed})
		case p.Media != nil:
			rest = append(rest, mediaBlock(p.Media))
		default:
			rest = appendText(rest, p.Text)
		}
	}
	return append(results, rest...)
}

// appendText leaves out blank text, which the API refuses.
func appendText(blocks []block, text string) []block {
	if strings.TrimSpace(text) == "" {
		return blocks
	}
	return append(blocks, block{Type: "text", Text: text})
}

func mediaBlock(m *llm.Media) block {
	switch {
	case remote.IsImage(m):
		return block{Type: "image", Source: source{"base64", m.MIME, m.Data}}
	case m.MIME == "application/pdf":
		return block{Type: "document", Source: source{"base64", m.MIME, m.Data}}
	}
	return block{Type: "text", Text: remote.LeftOut(m)}
}
