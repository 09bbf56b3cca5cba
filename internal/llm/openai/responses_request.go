package openai

import (
	"cmp"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

// responsesHead is a request of Responses without its input.
type responsesHead struct {
	Model     string   `json:"model"`
	Stream    bool     `json:"stream"`
	Store     bool     `json:"store"`
	Include   []string `json:"include,omitempty"`
	CacheKey  string   `json:"prompt_cache_key,omitzero"`
	Reasoning struct {
		Effort  string `json:"effort,omitzero"`
		Summary string `json:"summary,omitzero"`
	} `json:"reasoning,omitzero"`
	Temperature  *float64   `json:"temperature,omitzero"`
	TopP         *float64   `json:"top_p,omitzero"`
	MaxOutput    int        `json:"max_output_tokens,omitzero"`
	Instructions string     `json:"instructions,omitzero"`
	Tools        []function `json:"tools,omitempty"`
}

type function struct {
	Type        string    `json:"type"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitzero"`
	Parameters  jsonx.Raw `json:"parameters"`
	Strict      bool      `json:"strict"` // left out, it would make every parameter required
}

// item is a piece of input or output.
//
// A reply keeps its items in signatures, as JSON: reasoning whole, in a thought;
// a call's label on the call; a message's label in an empty part after its text.
type item struct {
	label
	Role      string     `json:"role,omitzero"`
	Content   []piece    `json:"content,omitzero"`
	Summary   []piece    `json:"summary,omitzero"`
	Encrypted string     `json:"encrypted_content,omitzero"`
	CallID    identifier `json:"call_id,omitzero"`
	Name      string     `json:"name,omitzero"`
	Arguments arguments  `json:"arguments,omitzero"`
	Output    toolOutput `json:"output,omitzero"`
}

type label struct {
	Type   string     `json:"type"`
	ID     identifier `json:"id,omitzero"`
	Status string     `json:"status,omitzero"`
	Phase  string     `json:"phase,omitzero"`
}

type toolOutput any // a string or a []piece

type piece struct {
	Type        string    `json:"type"`
	Text        string    `json:"text,omitzero"`
	Refusal     string    `json:"refusal,omitzero"`
	Annotations jsonx.Raw `json:"annotations,omitzero"`
	ImageURL    string    `json:"image_url,omitzero"`
	Detail      string    `json:"detail,omitzero"`
	FileName    string    `json:"filename,omitzero"`
	FileData    string    `json:"file_data,omitzero"`
}

func (m *model) encodeResponses(req *llm.Request, lessons remote.Lessons) (remote.Body, error) {
	body, err := remote.NewBody(m.responsesHead(req, lessons), "input", len(req.Messages))
	if err != nil {
		return nil, err
	}
	stale := lessons.Stale(req.Messages, m.info.Origin)
	messages, err := llm.Encode(req.Messages, func(i int) responsesDialect {
		d := responsesDialect{ids: remote.IDsAt(req.Messages, i, m.info.Origin)}
		d.reasoning = d.ids.Own && i >= stale
		return d
	}, responsesDialect.encode)
	return body.Add(messages...).End(), err
}

func (m *model) responsesHead(req *llm.Request, lessons remote.Lessons) *responsesHead {
	const longestKey = 64
	t := lessons.Tuning(req.Tuning)
	h := &responsesHead{Model: m.info.ID, Stream: true, Instructions: req.System, Temperature: t.Temperature, TopP: t.TopP, MaxOutput: t.OutputTokens}
	if lessons.Takes("prompt_cache_key") {
		h.CacheKey = req.CacheKey[max(len(req.CacheKey)-longestKey, 0):]
	}
	if reasons := len(m.info.ThinkingLevels) > 0 && lessons.Takes("include"); reasons {
		h.Include, h.Reasoning.Effort = []string{"reasoning.encrypted_content"}, m.effort(req, lessons)
		if lessons.Takes("reasoning.summary") {
			h.Reasoning.Summary = "auto"
		}
	}
	for _, spec := range req.Tools {
		h.Tools = append(h.Tools, function{Type: "function", Name: remote.WireName(spec.Name), Description: spec.Description, Parameters: remote.ObjectSchema(spec.Schema)})
	}
	return h
}

// responsesDialect is all that a message's encoding depends on.
type responsesDialect struct {
	ids       remote.CallIDs
	reasoning bool
}

func (d responsesDialect) encode(m *llm.Message) ([]byte, error) {
	if m.Role == llm.RoleModel {
		return items(d.output(m.Parts))
	}
	return items(d.input(m.Parts))
}

// output returns items, and reasoning as the JSON in which it came.
func (d responsesDialect) output(parts []llm.Part) (out []any) {
	var text strings.Builder
	reasoned, calls := false, 0
	// The server refuses an item's id without the reasoning that led to the item.
	relabel := func(l label, kind string) label {
		if l.Type = kind; !reasoned {
			l.ID = ""
		}
		return l
	}
	flush := func(l label) {
		if text.Len() > 0 {
			l.Status = cmp.Or(l.Status, "completed")
			content := []piece{{Type: "output_text", Text: text.String(), Annotations: jsonx.Raw("[]")}}
			out = append(out, item{label: relabel(l, "message"), Role: "assistant", Content: content})
			text.Reset()
		}
	}
	for _, p := range parts {
		var kept item
		if d.ids.Own && p.Signature != "" && jsonx.Unmarshal([]byte(p.Signature), &kept) != nil {
			kept = item{} // it is of another API
		}
		switch {
		case p.Call != nil:
			flush(label{})
			args := arguments(remote.ArgumentText(p.Call.Args))
			out = append(out, item{label: relabel(kept.label, "function_call"), CallID: identifier(d.ids.ID(p.Call.ID, calls)), Name: remote.WireName(p.Call.Name), Arguments: args})
			calls++
		case kept.Type == "reasoning":
			// Nothing is stored on the server, so an item that has only an id cannot go back.
			if reasoned = d.reasoning && (kept.Encrypted != "" || len(kept.Content) > 0); reasoned {
				out = append(out, jsonx.Raw(p.Signature))
			}
		case !p.Thought:
			if text.WriteString(p.Text); kept.Type == "message" {
				flush(kept.label)
			}
		}
	}
	if text.Len() == 0 && !slices.ContainsFunc(out, func(v any) bool { _, ok := v.(item); return ok }) {
		text.WriteString(remote.Nothing)
	}
	flush(label{})
	return out
}

func (d responsesDialect) input(parts []llm.Part) (out []item) {
	var content []piece
	for _, p := range parts {
		switch {
		case p.Result != nil:
			out = append(out, item{label: label{Type: "function_call_output"}, CallID: identifier(d.ids.ID(p.Result.ID, len(out))), Output: outputOf(p.Result)})
		case p.Media != nil:
			content = append(content, mediaPiece(p.Media))
		case p.Text != "":
			content = append(content, piece{Type: "input_text", Text: p.Text})
		}
	}
	if len(content) == 0 && len(out) > 0 {
		return out
	}
	if len(content) == 0 {
		content = []piece{{Type: "input_text", Text: remote.Nothing}}
	}
	return append(out, item{label: label{Type: "message"}, Role: "user", Content: content})
}

func outputOf(r *llm.Result) toolOutput {
	pieces := []piece{{Type: "input_text", Text: remote.ResultText(r.Response)}}
	for _, p := range r.Media {
		if p.Media != nil {
			pieces = append(pieces, mediaPiece(p.Media))
		}
	}
	if len(pieces) == 1 {
		return pieces[0].Text
	}
	return pieces
}

func mediaPiece(m *llm.Media) piece {
	switch {
	case remote.IsImage(m):
		return piece{Type: "input_image", ImageURL: dataURL(m), Detail: "auto"}
	case m.MIME == "application/pdf":
		return piece{Type: "input_file", FileName: pdfName, FileData: dataURL(m)}
	}
	return piece{Type: "input_text", Text: remote.LeftOut(m)}
}
