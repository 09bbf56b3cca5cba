package gemini

import (
	"cmp"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

// head is a request without its contents.
type head struct {
	System *content `json:"systemInstruction,omitzero"`
	Tools  []tool   `json:"tools,omitempty"`
	Config struct {
		Thinking     thinkingConfig `json:"thinkingConfig,omitzero"`
		Temperature  *float64       `json:"temperature,omitzero"`
		TopP         *float64       `json:"topP,omitzero"`
		TopK         int            `json:"topK,omitzero"`
		OutputTokens int            `json:"maxOutputTokens,omitzero"`
	} `json:"generationConfig,omitzero"`
}

type tool struct {
	Functions []declaration `json:"functionDeclarations,omitempty"`
	Search    *struct{}     `json:"googleSearch,omitzero"`
}

type declaration struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitzero"`
	Schema      jsonx.Raw `json:"parametersJsonSchema,omitzero"`
}

type content struct {
	Role  llm.Role `json:"role,omitzero"`
	Parts []part   `json:"parts"`
}

type part struct {
	Text      *string `json:"text,omitzero"`
	Thought   bool    `json:"thought,omitzero"`
	Media     *blob   `json:"inlineData,omitzero"`
	Call      *call   `json:"functionCall,omitzero"`
	Result    *result `json:"functionResponse,omitzero"`
	Signature string  `json:"thoughtSignature,omitzero"`
}

type blob struct {
	MIME string `json:"mimeType"`
	Data string `json:"data"`
}

type call struct {
	ID   string    `json:"id,omitzero"`
	Name string    `json:"name"`
	Args jsonx.Raw `json:"args"`
}

type result struct {
	ID       string `json:"id,omitzero"`
	Name     string `json:"name"`
	Response struct {
		Output *string `json:"output,omitzero"`
		Error  string  `json:"error,omitzero"`
	} `json:"response"`
	Parts []part `json:"parts,omitempty"`
}

// encode sends the first stale messages without their signatures.
func (m *model) encode(req *llm.Request, stale int) (remote.Body, error) {
	body, err := remote.NewBody(m.head(req), "contents", len(req.Messages))
	if err != nil {
		return nil, err
	}
	messages, err := llm.Encode(req.Messages, func(i int) dialect {
		d := dialect{nestedMedia: m.family.nestedMedia, ids: req.Messages[i].Origin == m.service.Origin}
		d.signatures = d.ids && i >= stale
		return d
	}, dialect.encode)
	return body.Add(messages...).End(), err
}

func (m *model) head(req *llm.Request) *head {
	h := new(head)
	if req.System != "" {
		h.System = &content{Parts: []part{{Text: &req.System}}}
	}
	if req.Search {
		h.Tools = []tool{{Search: new(struct{})}}
	} else if len(req.Tools) > 0 {
		functions := make([]declaration, len(req.Tools))
		for i, spec := range req.Tools {
			functions[i] = declaration(spec)
		}
		h.Tools = []tool{{Functions: functions}}
	}
	h.Config.Thinking = m.family.thinking(req.Thinking, req.Tuning.ThinkingBudget)
	t := req.Tuning
	h.Config.Temperature, h.Config.TopP, h.Config.TopK, h.Config.OutputTokens = t.Temperature, t.TopP, t.TopK, t.OutputTokens
	return h
}

// dialect is all that a message's encoding depends on.
type dialect struct{ nestedMedia, ids, signatures bool }

func (d dialect) encode(m *llm.Message) ([]byte, error) {
	var parts, media []part
	firstCall := true
	for _, p := range m.Parts {
		out := part{Thought: p.Thought, Media: (*blob)(p.Media)}
		if d.signatures {
			out.Signature = p.Signature
		}
		switch {
		case p.Call != nil:
			out.Call = &call{ID: d.id(p.Call.ID), Name: p.Call.Name, Args: remote.Arguments(p.Call.Args)}
			if firstCall {
				out.Signature, firstCall = cmp.Or(out.Signature, remote.PlaceholderSignature), false
			}
		case p.Result != nil:
			out.Result, media = d.result(p.Result, media)
		case p.Media != nil:
		case out.Signature == "" && (p.Thought || p.Text == ""):
			continue // the signatures carry the model's reasoning; summaries of it only cost tokens
		default:
			out.Text = &p.Text
		}
		parts = append(parts, out)
	}
	if len(parts) == 0 {
		parts = []part{{Text: new(remote.Nothing)}}
	}
	return jsonx.Marshal(&content{Role: m.Role, Parts: append(parts, media...)})
}

// result encodes r, and appends to beside the media that cannot go inside it.
func (d dialect) result(r *llm.Result, beside []part) (*result, []part) {
	out := &result{ID: d.id(r.ID), Name: r.Name}
	if out.Response.Error = r.Response.Error; r.Response.Output != "" || r.Response.Error == "" {
		out.Response.Output = &r.Response.Output
	}
	for _, p := range r.Media {
		switch {
		case p.Media == nil:
		case d.nestedMedia && slices.Contains([]string{"image/png", "image/jpeg", "image/webp", "application/pdf"}, p.Media.MIME):
			out.Parts = append(out.Parts, part{Media: (*blob)(p.Media)})
		default:
			beside = append(beside, part{Media: (*blob)(p.Media)})
		}
	}
	return out, beside
}

// id returns a call's id if this server issued it.
func (d dialect) id(id string) string {
	if !d.ids || strings.HasPrefix(id, llm.LocalIDPrefix) {
		return ""
	}
	return id
}
