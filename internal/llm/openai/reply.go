package openai

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

type event struct {
	Choices []struct {
		Delta struct {
			Content          content    `json:"content"`
			Refusal          string     `json:"refusal"`
			ReasoningContent string     `json:"reasoning_content"` // llama.cpp, DeepSeek, xAI
			Reasoning        string     `json:"reasoning"`         // Ollama, vLLM, Groq, OpenRouter
			Details          []detail   `json:"reasoning_details"`
			Calls            []toolCall `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage   usage `json:"usage"`
	Timings struct {
		Cached int `json:"cache_n"` // llama.cpp
	} `json:"timings"`
	Error jsonx.Raw `json:"error"`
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
	if dec.PeekKind() != '{' {
		return json.UnmarshalDecode(dec, (*string)(a))
	}
	object, err := dec.ReadValue()
	*a = arguments(object)
	return err
}

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	Total         int `json:"total_tokens"`
	PromptDetails struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

// counts goes by the total, because OpenAI counts reasoning within the
// completion and xAI beside it.
func (u usage) counts() llm.Usage {
	generated := max(u.Total-u.Prompt, u.Completion)
	thoughts := min(u.CompletionDetails.Reasoning, generated)
	return llm.Usage{Input: u.Prompt, Cached: u.PromptDetails.Cached, Output: generated - thoughts, Thoughts: thoughts}
}

type decoder struct {
	tools     []llm.ToolSpec
	event     event
	calls     []*partialCall
	signature string // of the first call
}

type partialCall struct {
	index    int
	id, name string
	args     []byte
}

func (d *decoder) Event(data []byte, reply *llm.Reply) error {
	if string(data) == "[DONE]" {
		return nil
	}
	e := &d.event
	*e = event{Choices: e.Choices[:0]}
	if err := jsonx.Unmarshal(data, e); err != nil {
		return err
	}
	if remote.Reports(e.Error) {
		return remote.ErrReported
	}
	if e.Usage.Prompt+e.Usage.Completion > 0 {
		reply.Usage = e.Usage.counts()
		reply.Usage.Cached = cmp.Or(reply.Usage.Cached, e.Timings.Cached)
	}
	if len(e.Choices) == 0 {
		return nil
	}
	delta := &e.Choices[0].Delta
	if thought := cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.Content.thought); thought != "" {
		reply.Parts = append(reply.Parts, llm.Part{Text: thought, Thought: true})
	}
	if text := delta.Content.text + delta.Refusal; text != "" {
		reply.Parts = append(reply.Parts, llm.Part{Text: text})
	}
	if delta.Refusal != "" {
		reply.Reason = "refusal"
	}
	for _, detail := range delta.Details {
		if detail.Format == geminiFormat {
			d.signature = cmp.Or(d.signature, detail.Data)
		}
	}
	for _, fragment := range delta.Calls {
		call := d.callFor(fragment)
		call.id, call.name = cmp.Or(call.id, fragment.ID), cmp.Or(call.name, fragment.Function.Name)
		d.signature = cmp.Or(d.signature, fragment.Extra.Google.Signature)
		call.args = append(call.args, fragment.Function.Arguments...)
	}
	return finish(e.Choices[0].FinishReason, reply)
}

// callFor finds the call that a fragment continues, or starts one. Some servers
// give every call the index 0, or none, so a second name also starts a call.
func (d *decoder) callFor(fragment toolCall) *partialCall {
	for _, call := range slices.Backward(d.calls) {
		if call.index != fragment.Index {
			continue
		}
		renamed := fragment.Function.Name != "" && call.name != ""
		if !renamed || (fragment.ID == "" || fragment.ID == call.id) && !restarts(call.args, fragment.Function.Arguments) {
			return call
		}
		break
	}
	d.calls = append(d.calls, &partialCall{index: fragment.Index})
	return d.calls[len(d.calls)-1]
}

// restarts reports whether next begins an object although args is a whole one.
func restarts(args jsonx.Raw, next arguments) bool {
	return jsonx.Raw(next).Kind() == '{' && args.IsValid(jsonx.Options())
}

func finish(reason string, reply *llm.Reply) error {
	switch reason {
	case "":
	case "stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn":
		reply.Stop = cmp.Or(reply.Stop, llm.StopEnd)
	case "length", "model_length":
		reply.Stop = llm.StopMaxTokens
	case "content_filter":
		reply.Stop, reply.Reason = llm.StopRefusal, reason
	case "error", "abort", "insufficient_system_resource":
		return remote.Errorf(llm.Transient, "The model's reply ended with %q.", reason)
	default:
		return remote.Errorf(llm.Fatal, "The model's reply ended with %q.", reason)
	}
	return nil
}

func (d *decoder) End(reply *llm.Reply) error {
	if reply.Reason != "" {
		reply.Stop = llm.StopRefusal
	}
	issued := map[string]bool{}
	for _, partial := range d.calls {
		call := &llm.Call{Name: d.toolName(partial.name), Args: bytes.TrimSpace(partial.args)}
		if reply.Stop == llm.StopEnd && (len(call.Args) == 0 || string(call.Args) == "null") {
			call.Args = remote.Arguments(nil)
		}
		if call.Name == "" || call.Args.Kind() != '{' || !call.Args.IsValid(jsonx.Options()) {
			if reply.Stop != llm.StopEnd {
				continue // it was cut off, as Stop explains
			}
			return remote.Errorf(llm.BadReply, "The model's call of the tool %q was malformed.", call.Name)
		}
		if !issued[partial.id] { // results are told apart by id, so a repeated one is none
			call.ID, issued[partial.id] = partial.id, true
		}
		reply.Parts = append(reply.Parts, llm.Part{Call: call, Signature: d.signature})
		d.signature = ""
	}
	return nil
}

// toolName undoes [wireName].
func (d *decoder) toolName(name string) string {
	for _, spec := range d.tools {
		if wireName(spec.Name) == name {
			return spec.Name
		}
	}
	return name
}
