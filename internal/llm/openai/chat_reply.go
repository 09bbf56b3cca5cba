package openai

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

type chatEvent struct {
	Choices []struct {
		Delta struct {
			Content          content    `json:"content"`
			Refusal          string     `json:"refusal"`
			ReasoningContent string     `json:"reasoning_content"` // llama.cpp, DeepSeek, xAI
			Reasoning        string     `json:"reasoning"`         // Ollama, vLLM, Groq, OpenRouter
			Details          []detail   `json:"reasoning_details"`
			Calls            []toolCall `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string    `json:"finish_reason"`
		Error        jsonx.Raw `json:"error"` // OpenRouter
	} `json:"choices"`
	Usage   chatUsage `json:"usage"`
	Timings struct {
		Cached int `json:"cache_n"` // llama.cpp
	} `json:"timings"`
	Groq struct {
		Usage chatUsage `json:"usage"`
	} `json:"x_groq"`
	Error jsonx.Raw `json:"error"`
	// A failure in the words of vLLM, or of the framework under a server. [DONE] may follow it.
	Message jsonx.Raw `json:"message"`
	Detail  jsonx.Raw `json:"detail"`
}

func (e *chatEvent) reportsFailure() bool {
	if len(e.Choices) > 0 {
		return remote.Reports(e.Error) || remote.Reports(e.Choices[0].Error)
	}
	return remote.Reports(e.Error) || e.Usage == chatUsage{} && (e.Message.Kind() == '"' || remote.Reports(e.Detail))
}

// content is a string or, from Mistral's reasoning models, a list of pieces.
type content struct{ text, thought string }

func (c *content) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, &c.text)
	}
	var pieces []struct {
		Text     string  `json:"text"`
		Thinking content `json:"thinking"`
	}
	err := json.UnmarshalDecode(dec, &pieces)
	for _, piece := range pieces {
		c.text, c.thought = c.text+piece.Text, c.thought+piece.Thinking.text
	}
	return err
}

// arguments is JSON text. Some builds of llama.cpp send the object itself.
type arguments string

func (a *arguments) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeStringOr('{', dec, (*string)(a))
}

// identifier is a string. Some servers send a number.
type identifier string

func (id *identifier) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeStringOr('0', dec, (*string)(id))
}

// decodeStringOr decodes a string, or takes a value of the other kind as it is written.
func decodeStringOr(other jsontext.Kind, dec *jsontext.Decoder, text *string) error {
	if dec.PeekKind() != other {
		return json.UnmarshalDecode(dec, text)
	}
	value, err := dec.ReadValue()
	*text = string(value)
	return err
}

// chatUsage has floats because some proxies write 10 as 10.0.
type chatUsage struct {
	Prompt        float64 `json:"prompt_tokens"`
	Completion    float64 `json:"completion_tokens"`
	Total         float64 `json:"total_tokens"`
	Cached        float64 `json:"cached_tokens"`           // Moonshot
	CacheHits     float64 `json:"prompt_cache_hit_tokens"` // DeepSeek
	NumCached     float64 `json:"num_cached_tokens"`       // Mistral
	PromptDetails struct {
		Cached float64 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning float64 `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

// counts goes by the total, because OpenAI counts reasoning within the
// completion and xAI beside it.
func (u chatUsage) counts() llm.Usage {
	generated := max(u.Total-u.Prompt, u.Completion)
	thoughts := min(u.CompletionDetails.Reasoning, generated)
	cached := cmp.Or(u.PromptDetails.Cached, u.CacheHits, u.NumCached, u.Cached)
	return llm.Usage{Input: int(u.Prompt), Cached: int(cached), Output: int(generated - thoughts), Thoughts: int(thoughts)}
}

type chatDecoder struct {
	capped        bool // the request limits the reply's length
	event         chatEvent
	think         thinkTags
	calls         []indexedCall
	details       []detail
	text, summary strings.Builder // of the last of the details
	signature     string          // Gemini's, of the first call
}

type indexedCall struct {
	index int
	*llm.Call
}

func (d *chatDecoder) Event(data []byte, reply *remote.Draft) error {
	if string(data) == "[DONE]" { // some servers never give a reason
		reply.Stop = cmp.Or(reply.Stop, llm.StopEnd)
		return nil
	}
	e := &d.event
	*e = chatEvent{Choices: e.Choices[:0]}
	if err := jsonx.Unmarshal(data, e); err != nil {
		return err
	}
	if e.reportsFailure() {
		return remote.ErrReported
	}
	if u := cmp.Or(e.Usage, e.Groq.Usage); u.Prompt+u.Completion > 0 {
		reply.Usage = u.counts()
		reply.Usage.Cached = cmp.Or(reply.Usage.Cached, e.Timings.Cached)
	}
	if len(e.Choices) == 0 {
		return nil
	}
	delta := &e.Choices[0].Delta
	reply.Add(llm.Part{Text: cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.Content.thought), Thought: true})
	if delta.Reasoning != "" && delta.ReasoningContent == "" {
		reply.Learned = shortReasoningName
	}
	d.think.add(delta.Content.text+delta.Refusal, reply)
	if delta.Refusal != "" {
		reply.Reason = "refusal"
	}
	for _, piece := range delta.Details {
		d.addDetail(piece, reply)
	}
	for _, fragment := range delta.Calls {
		call := d.callFor(fragment, reply)
		call.ID, call.Name = cmp.Or(call.ID, string(fragment.ID)), cmp.Or(call.Name, fragment.Function.Name)
		d.signature = cmp.Or(d.signature, fragment.Extra.Google.Signature)
		call.Args = append(call.Args, fragment.Function.Arguments...)
		reply.Count(len(fragment.Function.Arguments))
	}
	return finish(e.Choices[0].FinishReason, reply)
}

// addDetail joins the pieces of each block of reasoning, which its signature ends.
func (d *chatDecoder) addDetail(piece detail, reply *remote.Draft) {
	reply.Count(len(piece.Type) + len(piece.Text) + len(piece.Summary) + len(piece.Data) + len(piece.Signature))
	if piece.Format == geminiFormat {
		d.signature = cmp.Or(d.signature, piece.Data)
	}
	n := len(d.details)
	if n == 0 || piece.Data != "" || d.details[n-1].Type != piece.Type || d.details[n-1].Index != piece.Index || d.details[n-1].signed() {
		d.details = append(d.details, piece)
		d.text.Reset()
		d.summary.Reset()
	}
	d.text.WriteString(piece.Text)
	d.summary.WriteString(piece.Summary)
	last := &d.details[len(d.details)-1]
	last.Text, last.Summary, last.Signature = d.text.String(), d.summary.String(), piece.Signature
	last.ID, last.Format = cmp.Or(last.ID, piece.ID), cmp.Or(last.Format, piece.Format)
}

// callFor finds the call that a fragment continues, or starts one. Some servers
// give every call the index 0, or none, so a second name also starts a call.
func (d *chatDecoder) callFor(fragment toolCall, reply *remote.Draft) *llm.Call {
	for _, call := range slices.Backward(d.calls) {
		if call.index != fragment.Index {
			continue
		}
		renamed := fragment.Function.Name != "" && call.Name != ""
		if !renamed || (fragment.ID == "" || string(fragment.ID) == call.ID) && !restarts(call.Args, fragment.Function.Arguments) {
			return call.Call
		}
		break
	}
	call := new(llm.Call)
	d.calls = append(d.calls, indexedCall{fragment.Index, call})
	reply.Add(llm.Part{Call: call})
	return call
}

// restarts reports whether next begins an object although args is a whole one.
func restarts(args jsonx.Raw, next arguments) bool {
	return jsonx.Raw(next).Kind() == '{' && args.IsValid(jsonx.Options())
}

func finish(reason string, reply *remote.Draft) error {
	switch strings.ToLower(reason) {
	case "":
	case "length", "model_length", "max_tokens", "model_context_window_exceeded":
		reply.Stop = llm.StopMaxTokens
	case "content_filter", "refusal", "sensitive", "safety":
		reply.Stop, reply.Reason = llm.StopRefusal, reason
	case "error", "abort", "network_error", "insufficient_system_resource":
		return remote.Errorf(llm.Transient, "The model's reply ended with %q.", reason)
	case "tool_calls":
		reply.Stop, reply.LostCall = llm.StopEnd, true // unless one is found
	default: // servers have many words for a normal end
		reply.Stop = cmp.Or(reply.Stop, llm.StopEnd)
	}
	return nil
}

func (d *chatDecoder) End(reply *remote.Draft) error {
	d.think.flush(reply)
	if reply.Reason != "" {
		reply.Stop = llm.StopRefusal
	}
	// A model that used up its output on hidden reasoning also says nothing.
	const fewTokens = 16
	if reply.Stop == llm.StopMaxTokens && len(reply.Parts) == 0 && !d.capped && reply.Usage.Output+reply.Usage.Thoughts <= fewTokens {
		return reply.WindowFull()
	}
	if first := slices.IndexFunc(reply.Parts, func(p llm.Part) bool { return p.Call != nil }); first >= 0 {
		reply.Parts[first].Signature = d.signature
	}
	if slices.ContainsFunc(d.details, detail.signed) {
		details, err := jsonx.Marshal(d.details)
		reply.Add(llm.Part{Thought: true, Signature: string(details)})
		return err
	}
	return nil
}

// thinkTags takes the reasoning out of an answer that starts with <think>.
type thinkTags struct {
	state int
	held  string // it may be the start of a tag
}

const (
	beforeTag = iota
	insideTags
	afterTags
	inAnswer
)

func (t *thinkTags) add(text string, reply *remote.Draft) {
	const opening, closing = "<think>", "</think>"
	text, t.held = t.held+text, ""
	if t.state == beforeTag {
		start := strings.TrimLeft(text, " \t\r\n")
		switch thought, opens := strings.CutPrefix(start, opening); {
		case opens:
			t.state, text = insideTags, thought
		case strings.HasPrefix(opening, start) && len(text) < 64:
			t.held = text
			return
		default:
			t.state = inAnswer
		}
	}
	if t.state == insideTags {
		thought, answer, closed := strings.Cut(text, closing)
		if closed {
			t.state = afterTags
		} else if i := strings.LastIndexByte(thought, '<'); i >= 0 && strings.HasPrefix(closing, thought[i:]) {
			thought, t.held = thought[:i], thought[i:]
		}
		reply.Add(llm.Part{Text: thought, Thought: true})
		text = answer
	}
	if t.state == afterTags {
		if text = strings.TrimLeft(text, "\r\n"); text != "" {
			t.state = inAnswer
		}
	}
	reply.Add(llm.Part{Text: text})
}

func (t *thinkTags) flush(reply *remote.Draft) {
	if strings.TrimSpace(t.held) != "" {
		reply.Add(llm.Part{Text: t.held, Thought: t.state == insideTags})
	}
}
