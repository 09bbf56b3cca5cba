package openai

import (
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

// chatHead is a request of Chat Completions without its messages.
type chatHead struct {
	Model   string `json:"model"`
	Stream  bool   `json:"stream"`
	Options struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	Effort        string   `json:"reasoning_effort,omitzero"`
	Temperature   *float64 `json:"temperature,omitzero"`
	TopP          *float64 `json:"top_p,omitzero"`
	TopK          int      `json:"top_k,omitzero"`
	MaxTokens     int      `json:"max_tokens,omitzero"`
	MaxCompletion int      `json:"max_completion_tokens,omitzero"`
	Tools         []tool   `json:"tools,omitempty"`
}

type tool struct {
	Type     string      `json:"type"`
	Function declaration `json:"function"`
}

type declaration struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitzero"`
	Parameters  jsonx.Raw `json:"parameters"`
}

type message struct {
	Role             string     `json:"role"`
	Content          any        `json:"content"` // a string or a []part
	ReasoningContent *string    `json:"reasoning_content,omitzero"`
	Reasoning        string     `json:"reasoning,omitzero"`
	Details          jsonx.Raw  `json:"reasoning_details,omitzero"`
	Calls            []toolCall `json:"tool_calls,omitempty"`
	CallID           string     `json:"tool_call_id,omitzero"`
}

// detail is how OpenRouter carries signed reasoning. A message's details are
// kept, as a JSON array, in the signature of a thought.
type detail struct {
	Type      string     `json:"type"`
	Format    string     `json:"format,omitzero"`
	Index     int        `json:"index"`
	ID        identifier `json:"id,omitzero"`
	Text      string     `json:"text,omitzero"`
	Summary   string     `json:"summary,omitzero"`
	Data      string     `json:"data,omitzero"`
	Signature string     `json:"signature,omitzero"`
}

func (d detail) signed() bool { return d.Data != "" || d.Signature != "" }

const geminiFormat = "google-gemini-v1"

type toolCall struct {
	Index    int        `json:"index,omitzero"` // only in replies
	ID       identifier `json:"id"`
	Type     string     `json:"type"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	// How Google's own server of this API carries a signature.
	Extra struct {
		Google struct {
			Signature string `json:"thought_signature"`
		} `json:"google"`
	} `json:"extra_content,omitzero"`
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitzero"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Audio struct {
		Data   string `json:"data"`
		Format string `json:"format"`
	} `json:"input_audio,omitzero"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file,omitzero"`
	Cache jsonx.Raw `json:"cache_control,omitzero"`
}

// chatDialect is all that a message's encoding depends on.
type chatDialect struct {
	ids        remote.CallIDs
	signatures bool
	gemini     bool // it needs signatures through this API too
	claude     bool // it takes reasoning only with a signature
	cached     bool // the server caches only up to marks, which need content in parts
	marked     bool
	reasoning  reasoningField
	details    bool
	alternate  bool // the template wants the assistant to speak before the user does again
	afterUser  bool // the message before is the user's or a tool's
}

// reasoningField says how a server wants its model's reasoning back.
type reasoningField int

const (
	asReasoningContent reasoningField = iota
	asReasoning
	onEveryMessage // as reasoning_content, even if empty
	notAtAll
)

func (m *model) chatDialect(req *llm.Request, lessons remote.Lessons) chatDialect {
	id := strings.ToLower(m.info.ID)
	d := chatDialect{
		gemini: strings.Contains(id, "gemini-"), claude: strings.Contains(id, "claude"),
		details: lessons.Takes("reasoning_details"), alternate: lessons.Has(alternateRoles),
	}
	d.cached = d.claude && len(req.Tools) > 0 && lessons.Takes("cache_control")
	switch {
	case lessons.Has(reasoningRequired):
		d.reasoning = onEveryMessage
	case !lessons.Takes("reasoning"):
		d.reasoning = notAtAll
	case lessons.Has(shortReasoningName):
		d.reasoning = asReasoning
	case strings.HasPrefix(id, "deepseek-") && !strings.ContainsAny(id, "/:"): // as DeepSeek's own API names them
		d.reasoning = onEveryMessage
	}
	return d
}

func (m *model) encodeChat(req *llm.Request, lessons remote.Lessons) (remote.Body, error) {
	common := m.chatDialect(req, lessons)
	body, err := m.startChat(req, lessons, common)
	if err != nil {
		return nil, err
	}
	stale := lessons.Stale(req.Messages, m.info.Origin)
	messages, err := llm.Encode(req.Messages, func(i int) chatDialect {
		d := common
		d.ids = remote.IDsAt(req.Messages, i, m.info.Origin)
		d.signatures = d.ids.Own && i >= stale
		d.marked = d.cached && i == len(req.Messages)-1
		d.afterUser = d.alternate && i > 0 && req.Messages[i-1].Role == llm.RoleUser
		return d
	}, chatDialect.encode)
	return body.Add(messages...).End(), err
}

func (m *model) startChat(req *llm.Request, lessons remote.Lessons, d chatDialect) (remote.Body, error) {
	t := lessons.Tuning(req.Tuning)
	h := &chatHead{Model: m.info.ID, Stream: true, Effort: m.effort(req, lessons), Temperature: t.Temperature, TopP: t.TopP, TopK: t.TopK}
	h.Options.IncludeUsage = lessons.Takes("stream_options")
	if lessons.Takes("max_tokens") {
		h.MaxTokens = t.OutputTokens
	} else {
		h.MaxCompletion = t.OutputTokens
	}
	for _, spec := range req.Tools {
		h.Tools = append(h.Tools, tool{"function", declaration{remote.WireName(spec.Name), spec.Description, remote.ObjectSchema(spec.Schema)}})
	}
	body, err := remote.NewBody(h, "messages", len(req.Messages)+1)
	if err != nil || req.System == "" {
		return body, err
	}
	system, err := jsonx.Marshal(&message{Role: "system", Content: d.content([]part{{Type: "text", Text: req.System}}, d.cached)})
	return body.Add(system), err
}

// encode returns one or more messages, separated by commas.
func (d chatDialect) encode(m *llm.Message) ([]byte, error) {
	if m.Role == llm.RoleModel {
		return jsonx.Marshal(d.assistant(m.Parts))
	}
	return items(d.user(m.Parts))
}

// items encodes a list without its brackets.
func items[T any](list []T) ([]byte, error) {
	data, err := jsonx.Marshal(list)
	if err != nil {
		return nil, err
	}
	return data[1 : len(data)-1], nil
}

func (d chatDialect) assistant(parts []llm.Part) message {
	out := message{Role: "assistant", Content: llm.Text(parts)}
	var reasoning strings.Builder
	var signature string
	for _, p := range parts {
		switch {
		case p.Call != nil:
			call := toolCall{ID: identifier(d.ids.ID(p.Call.ID, len(out.Calls))), Type: "function"}
			call.Function.Name, call.Function.Arguments = remote.WireName(p.Call.Name), arguments(remote.ArgumentText(p.Call.Args))
			if out.Calls = append(out.Calls, call); len(out.Calls) == 1 {
				signature = p.Signature
			}
		case p.Thought && d.ids.Own:
			reasoning.WriteString(p.Text)
			if details := jsonx.Raw(p.Signature); d.signatures && d.details && details.Kind() == '[' && details.IsValid() {
				out.Details = details
			}
		}
	}
	switch {
	case d.reasoning == onEveryMessage:
		out.ReasoningContent = new(reasoning.String())
	case len(out.Calls) == 0 || reasoning.Len() == 0 || d.claude && out.Details == nil:
		// Models that think between calls need those thoughts back, and no others.
	case d.reasoning == asReasoning:
		out.Reasoning = reasoning.String()
	case d.reasoning == asReasoningContent:
		out.ReasoningContent = new(reasoning.String())
	}
	if d.gemini && len(out.Calls) > 0 {
		d.sign(&out, signature)
	}
	if len(out.Calls) == 0 && out.Content == "" {
		out.Content = remote.Nothing
	}
	return out
}

// sign puts a signature on a message's first call, in each place where a server may look.
func (d chatDialect) sign(m *message, signature string) {
	if !d.signatures || signature == "" || signature[0] == '{' { // the last is of the Responses API
		signature = remote.PlaceholderSignature
	}
	m.Calls[0].Extra.Google.Signature = signature
	if d.details && m.Details == nil {
		m.Details, _ = jsonx.Marshal([]detail{{Type: "reasoning.encrypted", Format: geminiFormat, ID: m.Calls[0].ID, Data: signature}})
	}
}

func (d chatDialect) user(parts []llm.Part) []message {
	var results []*llm.Result
	var content []part
	for _, p := range parts {
		switch r := p.Result; {
		case r != nil:
			results = append(results, r)
			// A tool's message can hold only text, so its media follows from the user.
			for _, inner := range r.Media {
				if inner.Media != nil {
					content = append(content, part{Type: "text", Text: "From the " + r.Name + " call:"}, mediaPart(inner.Media))
				}
			}
		case p.Media != nil:
			content = append(content, mediaPart(p.Media))
		case p.Text != "":
			content = append(content, part{Type: "text", Text: p.Text})
		}
	}
	var messages []message
	for i, r := range results {
		text := []part{{Type: "text", Text: remote.ResultText(r.Response)}}
		last := i == len(results)-1 && len(content) == 0
		messages = append(messages, message{Role: "tool", CallID: d.ids.ID(r.ID, i), Content: d.content(text, d.marked && last)})
	}
	if len(content) == 0 && len(results) > 0 {
		return messages
	}
	if d.afterUser || d.alternate && len(results) > 0 {
		messages = append(messages, d.assistant([]llm.Part{{Text: "(No reply.)"}}))
	}
	return append(messages, message{Role: "user", Content: d.content(content, d.marked)})
}

// content returns a string where one will do: not every server takes parts.
func (d chatDialect) content(parts []part, marked bool) any {
	if len(parts) == 0 {
		parts = []part{{Type: "text", Text: remote.Nothing}}
	}
	if marked {
		parts[len(parts)-1].Cache = jsonx.Raw(remote.CacheMark)
	}
	if d.cached || slices.ContainsFunc(parts, func(p part) bool { return p.Type != "text" }) {
		return parts
	}
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.Text
	}
	return strings.Join(texts, "\n\n")
}

func mediaPart(m *llm.Media) (p part) {
	switch {
	case remote.IsImage(m):
		p.Type, p.Image.URL = "image_url", dataURL(m)
	case m.MIME == "audio/wav", m.MIME == "audio/x-wav":
		p.Type, p.Audio.Format, p.Audio.Data = "input_audio", "wav", m.Data
	case m.MIME == "audio/mp3", m.MIME == "audio/mpeg":
		p.Type, p.Audio.Format, p.Audio.Data = "input_audio", "mp3", m.Data
	case m.MIME == "application/pdf":
		p.Type, p.File.Name, p.File.Data = "file", pdfName, dataURL(m)
	default:
		p.Type, p.Text = "text", remote.LeftOut(m)
	}
	return p
}

const pdfName = "document.pdf"

func dataURL(m *llm.Media) string { return "data:" + m.MIME + ";base64," + m.Data }
