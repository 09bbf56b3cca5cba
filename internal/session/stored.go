package session

import (
	"reflect"
	"slices"
	"time"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
)

// storedRecord is a [Record] as a line of a log. Gemini CLI reads these too, and
// sends their content to its API, so a part may have no field which that refuses.
type storedRecord struct {
	ID       string       `json:"id,omitzero"`
	Time     time.Time    `json:"timestamp,omitzero"`
	Type     Type         `json:"type,omitzero"`
	Content  []storedPart `json:"content,omitzero"`
	Model    string       `json:"model,omitzero"`
	RewindTo string       `json:"$rewindTo,omitzero"`
	Meta     *Meta        `json:"pollux,omitzero"`
	Opaque   []opaque     `json:"$opaque,omitempty"`
	Note     *Note        `json:"$pollux,omitzero"`
}

type storedPart struct {
	Text      *string       `json:"text,omitzero"`
	Thought   bool          `json:"thought,omitzero"`
	Media     *llm.Media    `json:"inlineData,omitzero"`
	Call      *storedCall   `json:"functionCall,omitzero"`
	Result    *storedResult `json:"functionResponse,omitzero"`
	Signature string        `json:"thoughtSignature,omitzero"`
}

type storedCall struct {
	ID   string    `json:"id,omitzero"`
	Name string    `json:"name"`
	Args jsonx.Raw `json:"args"`
}

type storedResult struct {
	ID       string `json:"id,omitzero"`
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output,omitzero"`
		Error  string `json:"error,omitzero"`
	} `json:"response"`
	Media []storedPart `json:"parts,omitempty"`
}

// opaque is another provider's signature, kept where Gemini CLI will not take it for Gemini's.
type opaque struct {
	Part    int    `json:"part"`
	Alone   bool   `json:"alone,omitzero"` // the part has nothing else, and is not in the content
	Thought bool   `json:"thought,omitzero"`
	Data    string `json:"data"`
}

func (r *Record) stored() *storedRecord {
	s := &storedRecord{ID: r.ID, Time: r.Time, Type: r.Type, Model: r.Model, RewindTo: r.RewindTo, Note: r.Note}
	if !reflect.ValueOf(&r.Meta).Elem().IsZero() {
		s.Meta = &r.Meta
	}
	if r.Content != nil {
		s.Content = make([]storedPart, 0, len(r.Content))
	}
	for i, part := range r.Content {
		if part.Signature != "" && !r.fromGemini() {
			o := opaque{Part: i, Data: part.Signature, Thought: part.Thought}
			part.Signature = ""
			o.Alone = part == llm.Part{Thought: part.Thought}
			if s.Opaque = append(s.Opaque, o); o.Alone {
				continue
			}
		}
		s.Content = append(s.Content, storePart(part))
	}
	return s
}

func (r *Record) fromGemini() bool { return r.Origin == llm.OriginGemini || r.Origin == "" }

func storePart(part llm.Part) storedPart {
	s := storedPart{Thought: part.Thought, Media: part.Media, Signature: part.Signature}
	// The API refuses a part without data, so a lone signature has an empty text.
	if part.Text != "" || part.Signature != "" && part.Media == nil && part.Call == nil && part.Result == nil {
		s.Text = &part.Text
	}
	if call := part.Call; call != nil {
		s.Call = &storedCall{call.ID, call.Name, call.Args}
	}
	if result := part.Result; result != nil {
		s.Result = &storedResult{ID: result.ID, Name: result.Name}
		s.Result.Response.Output, s.Result.Response.Error = result.Response.Output, result.Response.Error
		for _, media := range result.Media {
			s.Result.Media = append(s.Result.Media, storePart(media))
		}
	}
	return s
}

// fill completes a record whose Meta was decoded in place.
func (s *storedRecord) fill(r *Record) {
	r.ID, r.Time, r.Type, r.Model, r.RewindTo, r.Note = s.ID, s.Time, s.Type, s.Model, s.RewindTo, s.Note
	r.Content = partsOf(s.Content)
	for _, o := range s.Opaque {
		switch {
		case o.Part < 0 || o.Part > len(r.Content):
		case o.Alone:
			r.Content = slices.Insert(r.Content, o.Part, llm.Part{Thought: o.Thought, Signature: o.Data})
		case o.Part < len(r.Content):
			r.Content[o.Part].Signature = o.Data
		}
	}
}

func partsOf(stored []storedPart) []llm.Part {
	if stored == nil {
		return nil
	}
	parts := make([]llm.Part, len(stored))
	for i, s := range stored {
		part := &parts[i]
		*part = llm.Part{Thought: s.Thought, Media: s.Media, Signature: s.Signature}
		if s.Text != nil {
			part.Text = *s.Text
		}
		if call := s.Call; call != nil {
			part.Call = &llm.Call{ID: call.ID, Name: call.Name, Args: call.Args}
		}
		if result := s.Result; result != nil {
			part.Result = &llm.Result{ID: result.ID, Name: result.Name, Response: llm.Response(result.Response), Media: partsOf(result.Media)}
		}
	}
	return parts
}
