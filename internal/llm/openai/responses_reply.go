package openai

import (
	"cmp"
	"slices"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

type responsesEvent struct {
	Type     string    `json:"type"`
	Delta    jsonx.Raw `json:"delta"` // not text in every kind of event
	Item     jsonx.Raw `json:"item"`
	Response response  `json:"response"`
	Error    jsonx.Raw `json:"error"`
}

type response struct {
	Output     []jsonx.Raw `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached int `json:"cached_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

type responsesDecoder struct {
	streamed   bool               // text has come since the last message ended
	anyDone    bool               // an item has ended
	summarised bool               // the last text was of a summary
	unsigned   map[identifier]int // reasoning that came without encrypted content: its part, by id
}

func (d *responsesDecoder) Event(data []byte, reply *remote.Draft) error {
	if string(data) == "[DONE]" {
		return nil
	}
	var e responsesEvent
	if err := jsonx.Unmarshal(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || e.Type == "response.failed" || remote.Reports(e.Error) {
		return remote.ErrReported
	}
	switch e.Type {
	case "response.output_text.delta":
		d.streamed, d.summarised = true, false
		return addDelta(e.Delta, false, reply)
	case "response.refusal.delta":
		d.streamed, reply.Reason = true, "refusal"
		return addDelta(e.Delta, false, reply)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.summarised = true
		return addDelta(e.Delta, true, reply)
	case "response.reasoning_summary_part.added":
		if d.summarised {
			reply.Add(llm.Part{Text: "\n\n", Thought: true})
		}
	case "response.function_call_arguments.delta":
		reply.Count(len(e.Delta) / 4) // only so that an endless call ends: its item brings the arguments
	case "response.output_item.done":
		d.anyDone = true
		return d.addItem(e.Item, reply)
	case "response.completed", "response.incomplete":
		return d.finish(&e.Response, e.Type == "response.completed", reply)
	}
	return nil
}

func addDelta(delta jsonx.Raw, thought bool, reply *remote.Draft) error {
	p := llm.Part{Thought: thought}
	err := jsonx.Unmarshal(delta, &p.Text)
	reply.Add(p)
	return err
}

// readItem returns an empty item for the kinds that were not asked for, whose fields may have other types.
func readItem(data jsonx.Raw) (it item, err error) {
	if err = jsonx.Unmarshal(data, &it.label); err != nil || !slices.Contains([]string{"reasoning", "message", "function_call"}, it.Type) {
		return item{}, err
	}
	err = jsonx.Unmarshal(data, &it)
	return it, err
}

func (d *responsesDecoder) addItem(data jsonx.Raw, reply *remote.Draft) error {
	it, err := readItem(data)
	if err != nil {
		return err
	}
	signature, err := jsonx.Marshal(it.label)
	switch it.Type {
	case "reasoning":
		if it.Encrypted == "" {
			if d.unsigned == nil {
				d.unsigned = map[identifier]int{}
			}
			d.unsigned[it.ID] = len(reply.Parts)
		}
		reply.Add(llm.Part{Thought: true, Signature: string(data)})
	case "message":
		for _, p := range it.Content {
			if p.Refusal != "" {
				reply.Reason = "refusal"
			}
			if !d.streamed {
				reply.Add(llm.Part{Text: p.Text + p.Refusal})
			}
		}
		d.streamed = false
		reply.Add(llm.Part{Signature: string(signature)})
	case "function_call":
		reply.Add(llm.Part{Call: &llm.Call{ID: string(it.CallID), Name: it.Name, Args: jsonx.Raw(it.Arguments)}, Signature: string(signature)})
	}
	return err
}

func (d *responsesDecoder) finish(r *response, whole bool, reply *remote.Draft) error {
	for _, data := range r.Output {
		it, err := readItem(data)
		if err == nil && !d.anyDone {
			err = d.addItem(data, reply)
		}
		if err != nil {
			return err
		}
		// Azure may encrypt reasoning only here.
		if i, ok := d.unsigned[it.ID]; ok && it.Encrypted != "" {
			reply.Parts[i].Signature = string(data)
		}
	}
	u := r.Usage
	thoughts := min(u.OutputDetails.Reasoning, u.Output)
	reply.Usage = llm.Usage{Input: u.Input, Cached: u.InputDetails.Cached, Output: u.Output - thoughts, Thoughts: thoughts}
	switch {
	case reply.Reason != "", r.Incomplete.Reason == "content_filter":
		reply.Stop, reply.Reason = llm.StopRefusal, cmp.Or(reply.Reason, r.Incomplete.Reason)
	case whole && r.Incomplete.Reason == "":
		reply.Stop = llm.StopEnd
	default:
		reply.Stop = llm.StopMaxTokens
	}
	return nil
}

func (*responsesDecoder) End(*remote.Draft) error { return nil }
