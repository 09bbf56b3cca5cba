package gemini

import (
	"cmp"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
)

type event struct {
	Candidates []candidate `json:"candidates"`
	Feedback   struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage struct {
		Prompt     int `json:"promptTokenCount"`
		ToolPrompt int `json:"toolUsePromptTokenCount"`
		Cached     int `json:"cachedContentTokenCount"`
		Candidates int `json:"candidatesTokenCount"`
		Thoughts   int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
	Error jsonx.Raw `json:"error"`
}

type candidate struct {
	Content struct {
		Parts []part `json:"parts"`
	} `json:"content"`
	FinishReason  string `json:"finishReason"`
	FinishMessage string `json:"finishMessage"`
	Grounding     struct {
		Chunks []struct {
			Web struct {
				Title string `json:"title"`
				URL   string `json:"uri"`
			} `json:"web"`
		} `json:"groundingChunks"`
	} `json:"groundingMetadata"`
}

type decoder struct{ event event }

func (d *decoder) Event(data []byte, reply *remote.Draft) error {
	e := &d.event
	*e = event{Candidates: e.Candidates[:0]}
	if err := jsonx.Unmarshal(data, e); err != nil {
		return err
	}
	if remote.Reports(e.Error) {
		return remote.ErrReported
	}
	// Usage is cumulative, but Vertex AI leaves the counts out of all but the last event.
	if u := e.Usage; u.Prompt+u.Candidates > 0 {
		reply.Usage = llm.Usage{Input: u.Prompt + u.ToolPrompt, Cached: u.Cached, Output: u.Candidates, Thoughts: u.Thoughts}
	}
	if reason := e.Feedback.BlockReason; reason != "" && !strings.HasSuffix(reason, "_UNSPECIFIED") {
		reply.Stop, reply.Reason = llm.StopRefusal, reason
	}
	if len(e.Candidates) == 0 {
		return nil
	}
	return e.Candidates[0].addTo(reply)
}

func (*decoder) End(*remote.Draft) error { return nil }

func (c *candidate) addTo(reply *remote.Draft) error {
	for _, p := range c.Content.Parts {
		out := llm.Part{Thought: p.Thought, Media: (*llm.Media)(p.Media), Signature: p.Signature}
		if p.Text != nil {
			out.Text = *p.Text
		}
		if p.Call != nil {
			out.Call = &llm.Call{ID: p.Call.ID, Name: p.Call.Name, Args: p.Call.Args}
		}
		reply.Add(out)
	}
	for _, chunk := range c.Grounding.Chunks {
		if source := llm.Source(chunk.Web); source.URL != "" && !slices.Contains(reply.Sources, source) {
			reply.Sources = append(reply.Sources, source)
		}
	}
	return c.finish(reply)
}

func (c *candidate) finish(reply *remote.Draft) error {
	class := llm.Fatal
	switch reason := c.FinishReason; reason {
	case "", "FINISH_REASON_UNSPECIFIED":
		return nil
	case "STOP":
		reply.Stop = cmp.Or(reply.Stop, llm.StopEnd)
		return nil
	case "MAX_TOKENS", "CONTINUATION":
		reply.Stop = llm.StopMaxTokens
		return nil
	case "UNEXPECTED_TOOL_CALL":
		if reply.HasCalls() { // of a tool that was not declared, as the model will be told
			reply.Stop = llm.StopEnd
			return nil
		}
		class = llm.BadCall
	case "MALFORMED_FUNCTION_CALL":
		class = llm.BadCall
	case "MALFORMED_RESPONSE", "MISSING_THOUGHT_SIGNATURE":
		class = llm.BadReply
	default:
		blocks := []string{"SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "MODEL_ARMOR"}
		if slices.Contains(blocks, reason) || strings.HasPrefix(reason, "IMAGE_") {
			reply.Stop, reply.Reason = llm.StopRefusal, reason
			return nil
		}
	}
	return remote.Errorf(class, "The model's reply ended with %s. %s", c.FinishReason, c.FinishMessage)
}
