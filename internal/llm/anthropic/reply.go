package anthropic

import (
	"cmp"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage usage `json:"usage"`
	} `json:"message"`
	Block piece     `json:"content_block"`
	Delta piece     `json:"delta"`
	Usage usage     `json:"usage"`
	Error jsonx.Raw `json:"error"`
}

// piece is the start of a block, more of one, or the end of the message.
type piece struct {
	Type        string    `json:"type"`
	Text        string    `json:"text"`
	Thinking    string    `json:"thinking"`
	Signature   string    `json:"signature"`
	Data        string    `json:"data"`
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Input       jsonx.Raw `json:"input"`
	JSON        string    `json:"partial_json"`
	StopReason  string    `json:"stop_reason"`
	StopDetails struct {
		Category string `json:"category"`
	} `json:"stop_details"`
}

// usage is cumulative, but an event may leave counts out.
type usage struct {
	Uncached int `json:"input_tokens"`
	Written  int `json:"cache_creation_input_tokens"`
	Read     int `json:"cache_read_input_tokens"`
	Output   int `json:"output_tokens"`
	Details  struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

func (u *usage) update(next usage) llm.Usage {
	u.Uncached, u.Written, u.Read = cmp.Or(next.Uncached, u.Uncached), cmp.Or(next.Written, u.Written), cmp.Or(next.Read, u.Read)
	u.Output, u.Details = cmp.Or(next.Output, u.Output), cmp.Or(next.Details, u.Details)
	thoughts := min(u.Details.Thinking, u.Output)
	return llm.Usage{Input: u.Uncached + u.Written + u.Read, Cached: u.Read, Output: u.Output - thoughts, Thoughts: thoughts}
}

type decoder struct {
	usage      usage
	open       map[int]*openBlock
	windowFull bool
}

type openBlock struct {
	signature []byte
	call      *llm.Call
	streamed  bool // the call's arguments come in deltas
}

func (d *decoder) Event(data []byte, reply *remote.Draft) error {
	if string(data) == "[DONE]" {
		return nil
	}
	var e event
	if err := jsonx.Unmarshal(data, &e); err != nil {
		return err
	}
	if remote.Reports(e.Error) {
		return remote.ErrReported
	}
	switch e.Type {
	case "message_start":
		reply.Usage = d.usage.update(e.Message.Usage)
	case "content_block_start":
		d.start(e.Index, &e.Block, reply)
	case "content_block_delta":
		d.extend(d.open[e.Index], &e.Delta, reply)
	case "content_block_stop":
		if b := d.open[e.Index]; b != nil && len(b.signature) > 0 {
			reply.Add(llm.Part{Thought: true, Signature: signedPrefix + string(b.signature)})
		}
		delete(d.open, e.Index)
	case "message_delta":
		reply.Usage = d.usage.update(e.Usage)
		return d.finish(&e.Delta, reply)
	case "message_stop":
		reply.Stop = cmp.Or(reply.Stop, llm.StopEnd)
	}
	return nil
}

func (d *decoder) start(index int, p *piece, reply *remote.Draft) {
	if d.open == nil {
		d.open = map[int]*openBlock{}
	}
	b := new(openBlock)
	d.open[index] = b
	reply.Count(len(p.ID) + len(p.Name))
	switch p.Type {
	case "tool_use":
		b.call = &llm.Call{ID: p.ID, Name: p.Name, Args: p.Input}
		reply.Add(llm.Part{Call: b.call})
	case "redacted_thinking":
		reply.Add(llm.Part{Thought: true, Signature: redactedPrefix + p.Data})
	case "text", "thinking":
		d.extend(b, p, reply)
	}
}

func (*decoder) extend(b *openBlock, p *piece, reply *remote.Draft) {
	reply.Add(llm.Part{Text: p.Thinking, Thought: true})
	reply.Add(llm.Part{Text: p.Text})
	if b == nil {
		return
	}
	reply.Count(len(p.Signature) + len(p.JSON))
	b.signature = append(b.signature, p.Signature...)
	if b.call != nil && p.JSON != "" {
		if !b.streamed {
			b.call.Args, b.streamed = nil, true
		}
		b.call.Args = append(b.call.Args, p.JSON...)
	}
}

func (d *decoder) finish(p *piece, reply *remote.Draft) error {
	switch p.StopReason {
	case "":
	case "max_tokens":
		reply.Stop = llm.StopMaxTokens
	case "model_context_window_exceeded":
		reply.Stop, d.windowFull = llm.StopMaxTokens, true
	case "refusal":
		reply.Stop, reply.Reason = llm.StopRefusal, cmp.Or(p.StopDetails.Category, p.StopReason)
	case "pause_turn": // to be sent again and continued, as a cut reply is
		return remote.Errorf(llm.Transient, "The model paused its reply.")
	case "schema_enforcement_failed":
		return remote.Errorf(llm.BadCall, "The model's reply did not fit its schema.")
	default:
		reply.Stop = llm.StopEnd
	}
	return nil
}

func (d *decoder) End(reply *remote.Draft) error {
	if d.windowFull && !reply.Answers() {
		return reply.WindowFull()
	}
	return nil
}
