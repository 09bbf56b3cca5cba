package openai

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

// head is a request without its messages.
type head struct {
	Model   string `json:"model"`
	Stream  bool   `json:"stream"`
	Options struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	Effort string `json:"reasoning_effort,omitzero"`
	Tools  []tool `json:"tools,omitempty"`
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
	Role      string     `json:"role"`
	Content   any        `json:"content"` // a string or a []part
	Reasoning string     `json:"reasoning_content,omitzero"`
	Details   []detail   `json:"reasoning_details,omitempty"`
	Calls     []toolCall `json:"tool_calls,omitempty"`
	CallID    string     `json:"tool_call_id,omitzero"`
}

// detail is how OpenRouter carries the signature of a Gemini model's call.
type detail struct {
	Type   string `json:"type"`
	Format string `json:"format"`
	ID     string `json:"id"`
	Data   string `json:"data"`
}

const geminiFormat = "google-gemini-v1"

type toolCall struct {
	Index    int    `json:"index,omitzero"` // only in replies
	ID       string `json:"id"`
	Type     string `json:"type"`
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
}

func (m *model) encode(req *llm.Request, omit fields) (remote.Body, error) {
	body, err := m.opening.Start(req, uint32(omit), func() (remote.Body, error) { return m.start(req, omit) })
	if err != nil {
		return nil, err
	}
	foreign := dialect{signed: strings.Contains(m.info.ID, "gemini-"), omit: omit & (reasoningContent | reasoningDetails)}
	own := foreign
	own.own = true
	foreignName, ownName := foreign.String(), own.String()
	for _, message := range req.Messages {
		d, name := foreign, foreignName
		if message.Origin == m.info.Origin {
			d, name = own, ownName
		}
		data, err := message.Encoded(name, d.encode)
		if err != nil {
			return nil, err
		}
		body = body.Add(data)
	}
	return body.End(), nil
}

func (m *model) start(req *llm.Request, omit fields) (remote.Body, error) {
	h := &head{Model: m.info.ID, Stream: true}
	h.Options.IncludeUsage = omit&streamOptions == 0
	if omit&reasoningEffort == 0 && slices.Contains(m.info.ThinkingLevels, req.Thinking) {
		h.Effort = req.Thinking
	}
	for _, spec := range req.Tools {
		h.Tools = append(h.Tools, tool{"function", declaration{wireName(spec.Name), spec.Description, withProperties(spec.Schema)}})
	}
	body, err := remote.NewBody(h, "messages")
	if err != nil || req.System == "" {
		return body, err
	}
	system, err := jsonx.Marshal(&message{Role: "system", Content: req.System})
	return body.Add(system), err
}

// withProperties completes the schema of a tool that takes nothing, which
// OpenAI and LM Studio otherwise refuse.
func withProperties(schema jsonx.Raw) jsonx.Raw {
	if bytes.Contains(schema, []byte(`"properties"`)) {
		return schema
	}
	members := map[string]jsonx.Raw{"type": jsonx.Raw(`"object"`), "properties": jsonx.Raw("{}")}
	_ = jsonx.Unmarshal(remote.Arguments(schema), &members) // what cannot be read adds nothing
	completed, _ := jsonx.Marshal(members)
	return completed
}

// dialect is all that a message's encoding depends on.
type dialect struct {
	own    bool // this model wrote the message
	signed bool // it is a Gemini model, which needs signatures through this API too
	omit   fields
}

func (d dialect) String() string { return fmt.Sprint("openai", d.own, d.signed, d.omit) }

// encode returns one or more messages, separated by commas.
func (d dialect) encode(m *llm.Message) ([]byte, error) {
	messages := d.user
	if m.Role == llm.RoleModel {
		messages = d.assistant
	}
	list, err := jsonx.Marshal(messages(m.Parts))
	if err != nil {
		return nil, err
	}
	return list[1 : len(list)-1], nil
}

func (d dialect) assistant(parts []llm.Part) []message {
	out := message{Role: "assistant", Content: llm.Text(parts)}
	var reasoning strings.Builder
	for _, p := range parts {
		if p.Thought {
			reasoning.WriteString(p.Text)
		}
		if p.Call != nil {
			call := toolCall{ID: d.id(p.Call.ID, len(out.Calls)), Type: "function"}
			call.Function.Name, call.Function.Arguments = wireName(p.Call.Name), argumentText(p.Call.Args)
			if out.Calls = append(out.Calls, call); d.signed && len(out.Calls) == 1 {
				d.sign(&out, p.Signature)
			}
		}
	}
	// Models that think between calls need those thoughts back, and no others.
	if len(out.Calls) > 0 && d.own && d.omit&reasoningContent == 0 {
		out.Reasoning = reasoning.String()
	}
	if len(out.Calls) == 0 && out.Content == "" {
		out.Content = remote.Nothing
	}
	return []message{out}
}

// argumentText spells arguments as the session log does, so that a loaded
// session sends the same bytes as a live one.
func argumentText(args jsonx.Raw) arguments {
	text, err := jsonx.Marshal(remote.Arguments(args))
	if err != nil {
		return "{}"
	}
	return arguments(text)
}

// sign puts a signature on a message's first call, in each place where a server may look.
func (d dialect) sign(m *message, signature string) {
	if !d.own || signature == "" {
		signature = remote.PlaceholderSignature
	}
	m.Calls[0].Extra.Google.Signature = signature
	if d.omit&reasoningDetails == 0 {
		m.Details = []detail{{Type: "reasoning.encrypted", Format: geminiFormat, ID: m.Calls[0].ID, Data: signature}}
	}
}

func (d dialect) user(parts []llm.Part) []message {
	var messages []message
	var content []part
	for _, p := range parts {
		switch r := p.Result; {
		case r != nil:
			messages = append(messages, message{Role: "tool", CallID: d.id(r.ID, len(messages)), Content: resultText(r.Response)})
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
	if len(content) > 0 || len(messages) == 0 {
		messages = append(messages, message{Role: "user", Content: plainest(content)})
	}
	return messages
}

// plainest returns a string where one will do: not every server takes parts.
func plainest(content []part) any {
	texts := make([]string, len(content))
	for i, p := range content {
		if texts[i] = p.Text; p.Type != "text" {
			return content
		}
	}
	if len(texts) == 0 {
		return remote.Nothing
	}
	return strings.Join(texts, "\n\n")
}

func resultText(r llm.Response) string {
	switch {
	case r.Error != "" && r.Output != "":
		return r.Output + "\nError: " + r.Error
	case r.Error != "":
		return "Error: " + r.Error
	case r.Output != "":
		return r.Output
	}
	return remote.Nothing
}

func mediaPart(m *llm.Media) (p part) {
	switch m.MIME {
	case "image/png", "image/jpeg", "image/webp", "image/gif":
		p.Type, p.Image.URL = "image_url", "data:"+m.MIME+";base64,"+m.Data
	case "audio/wav", "audio/x-wav":
		p.Type, p.Audio.Format, p.Audio.Data = "input_audio", "wav", m.Data
	case "audio/mp3", "audio/mpeg":
		p.Type, p.Audio.Format, p.Audio.Data = "input_audio", "mp3", m.Data
	case "application/pdf":
		p.Type, p.File.Name, p.File.Data = "file", "document.pdf", "data:"+m.MIME+";base64,"+m.Data
	default:
		p.Type, p.Text = "text", "(Left out: "+m.MIME+" data, which this model's API does not take.)"
	}
	return p
}

// id returns the id that the server issued for the call at index, or else one
// of nine letters and digits, which is all that Mistral's templates accept.
func (d dialect) id(id string, index int) string {
	if d.own && id != "" && !strings.HasPrefix(id, llm.LocalIDPrefix) {
		return id
	}
	return digest(fmt.Sprint(index, " ", id))
}

// wireName returns a tool's name within OpenAI's rules, which unlike Gemini's
// allow no dot or colon.
func wireName(name string) string {
	const longest = 64
	safe := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	if safe == name && name != "" && len(name) <= longest {
		return name
	}
	suffix := "_" + digest(name)
	return safe[:min(len(safe), longest-len(suffix))] + suffix
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base32.StdEncoding.EncodeToString(sum[:])[:9]
}
