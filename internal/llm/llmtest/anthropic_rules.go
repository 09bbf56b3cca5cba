package llmtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"pollux/internal/wire/jsonx"
)

type anthropicRequest struct {
	Model     string `json:"model"`
	Stream    bool   `json:"stream"`
	MaxTokens int    `json:"max_tokens"`
	Thinking  struct {
		Type    string `json:"type"`
		Display string `json:"display"`
		Budget  int    `json:"budget_tokens"`
	} `json:"thinking"`
	Output struct {
		Effort string `json:"effort"`
	} `json:"output_config"`
	Temperature *float64 `json:"temperature"`
	TopP        *float64 `json:"top_p"`
	TopK        *int     `json:"top_k"`
	Tools       []struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Schema      object `json:"input_schema"`
	} `json:"tools"`
	System   []anthropicBlock `json:"system"`
	Messages []struct {
		Role    string           `json:"role"`
		Content []anthropicBlock `json:"content"`
	} `json:"messages"`
}

type anthropicBlock struct {
	Type      string  `json:"type"`
	Text      string  `json:"text,omitzero"`
	Thinking  *string `json:"thinking,omitzero"`
	Signature string  `json:"signature,omitzero"`
	Data      string  `json:"data,omitzero"`
	Source    struct {
		Type string `json:"type"`
		MIME string `json:"media_type"`
		Data string `json:"data"`
	} `json:"source,omitzero"`
	ID      string           `json:"id,omitzero"`
	Name    string           `json:"name,omitzero"`
	Input   Args             `json:"input,omitzero"`
	CallID  string           `json:"tool_use_id,omitzero"`
	Content []anthropicBlock `json:"content,omitzero"`
	IsError bool             `json:"is_error,omitzero"`
	Cache   jsonx.Raw        `json:"cache_control,omitzero"`
}

func (a *anthropic) parse(req *Request, options Options) *refusal {
	if options.Key != "" && req.Key != options.Key {
		return &refusal{status: http.StatusUnauthorized, message: "invalid x-api-key"}
	}
	var body anthropicRequest
	if err := json.Unmarshal([]byte(req.Body), &body, json.RejectUnknownMembers(true)); err != nil {
		return invalid("Extra inputs are not permitted: " + err.Error())
	}
	if req.Header.Get("Anthropic-Version") == "" || !body.Stream || body.Model == "" || body.MaxTokens < 1 || len(body.Messages) == 0 {
		return invalid("The request needs anthropic-version, stream, a model, max_tokens and messages.")
	}
	req.Model, req.Thinking = body.Model, body.Output.Effort
	if body.Thinking.Budget > 0 {
		req.Thinking = strconv.Itoa(body.Thinking.Budget)
	}
	for i, tool := range body.Tools {
		if !chatName().MatchString(tool.Name) || slices.Contains(req.Tools, tool.Name) || !isPlainObject(tool.Schema) {
			return invalid(fmt.Sprintf("tools.%d: needs a unique name that matches '^[a-zA-Z0-9_-]+$', and an input_schema of type object without oneOf, allOf or anyOf", i))
		}
		req.Tools = append(req.Tools, tool.Name)
	}
	if fault := a.read(&body, req); fault != "" {
		return invalid(fault)
	}
	if fault := cmp.Or(turnFault(req), body.thinkingFault(req)); fault != "" {
		return invalid(fault)
	}
	if mediaFault(req) != "" {
		return invalid("Could not process image")
	}
	if req.countTokens(); options.Window > 0 && req.Tokens > options.Window {
		return invalid(fmt.Sprintf("prompt is too long: %d tokens > %d maximum", req.Tokens, options.Window))
	}
	return nil
}

func isPlainObject(schema object) bool {
	return schema["type"] == "object" && schema["oneOf"] == nil && schema["allOf"] == nil && schema["anyOf"] == nil
}

// read follows the blocks in the order in which the model gets them.
func (a *anthropic) read(body *anthropicRequest, req *Request) (fault string) {
	a.prefix, a.seen = Signature(string(encode(body.Tools))), map[string]int{}
	tokens := 0
	extend := func(role string, b anthropicBlock) {
		marked := b.Cache != nil
		b.Cache = nil
		a.prefix, tokens = Signature(a.prefix+role+string(encode(b))), tokens+len(b.Text)/bytesPerToken+1
		if a.seen[a.prefix] = tokens; marked {
			a.marked = append(a.marked, a.prefix)
		}
	}
	for _, b := range body.System {
		req.System += b.Text
		extend("system", b)
	}
	for i, m := range body.Messages {
		role := map[string]string{"user": "user", "assistant": "model"}[m.Role]
		if role == "" || len(m.Content) == 0 {
			return fmt.Sprintf("messages.%d: all messages must have a role and non-empty content", i)
		}
		message, start := Message{Role: role}, a.prefix
		for j, b := range m.Content {
			part, fault := b.part()
			if part.Thought {
				fault = cmp.Or(fault, a.thoughtFault(req, start, part))
			} else {
				extend(role, b)
			}
			if fault != "" {
				return fmt.Sprintf("messages.%d.content.%d: %s", i, j, fault)
			}
			message.Parts = append(message.Parts, part)
		}
		req.Messages = append(req.Messages, message)
	}
	if len(a.marked) > 4 {
		return "A maximum of 4 blocks with cache_control may be provided."
	}
	return ""
}

// thoughtFault lets thinking be removed from the front, and allows no other change before it.
func (a *anthropic) thoughtFault(req *Request, prefix string, p Part) string {
	bound, before, _ := strings.Cut(p.Signature, ".")
	if bound != Signature(req.Key+prefix+p.Text) || a.previous != "" && before != Signature(a.previous) {
		return "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
	}
	a.previous = p.Signature
	return ""
}

func (b anthropicBlock) part() (p Part, fault string) {
	switch mime := b.Source.MIME; {
	case b.Type == "text" && strings.TrimSpace(b.Text) == "":
		return p, "text content blocks must contain non-whitespace text"
	case b.Type == "text":
		return Part{Text: b.Text}, ""
	case b.Type == "thinking" && b.Thinking != nil && b.Cache == nil:
		return Part{Text: *b.Thinking, Thought: true, Signature: b.Signature}, ""
	case b.Type == "image" && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mime), b.Type == "document" && mime == "application/pdf":
		return Part{Media: &Media{mime, b.Source.Data}}, ""
	case b.Type == "tool_use" && b.Input != nil && chatName().MatchString(b.ID) && chatName().MatchString(b.Name):
		return Part{Call: &Call{ID: b.ID, Name: b.Name, Args: b.Input}}, ""
	case b.Type != "tool_result":
		return p, "Input does not match any of the expected blocks: " + b.Type
	}
	p.Result = &Result{ID: b.CallID}
	for _, inner := range b.Content {
		switch part, fault := inner.part(); {
		case fault != "":
			return p, fault
		case part.Media != nil && b.IsError:
			return p, "all content must be type `text` if `is_error` is true"
		case part.Media != nil:
			p.Result.Media = append(p.Result.Media, *part.Media)
		case b.IsError:
			p.Result.Error += part.Text
		default:
			p.Result.Output += part.Text
		}
	}
	return p, ""
}

// turnFault matches results with calls, and gives them their names.
func turnFault(req *Request) string {
	var open []Call
	used := map[string]bool{}
	for i, m := range req.Messages {
		for j, call := range open {
			if j >= len(m.Parts) || m.Parts[j].Result == nil || m.Parts[j].Result.ID != call.ID {
				return fmt.Sprintf("messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s", i, call.ID)
			}
			m.Parts[j].Result.Name = call.Name
		}
		if len(m.Results()) != len(open) {
			return fmt.Sprintf("messages.%d: unexpected `tool_use_id` found in `tool_result` blocks", i)
		}
		open = m.Calls()
		for _, call := range open {
			if used[call.ID] {
				return fmt.Sprintf("messages.%d: `tool_use` ids must be unique", i)
			}
			used[call.ID] = true
		}
		if m.Parts[len(m.Parts)-1].Thought {
			return "The final block in an assistant message cannot be `thinking`."
		}
	}
	if req.Messages[len(req.Messages)-1].Role != "user" {
		return "The conversation must end with a user message."
	}
	return ""
}

func (r *anthropicRequest) thinkingFault(req *Request) string {
	budgets, most := strings.Contains(r.Model, "-4-5"), 128_000
	if budgets {
		most = 64_000
	}
	unsigned := false // the turn in progress began without thinking
	for _, m := range slices.Backward(req.Messages) {
		if m.Role == "model" && len(m.Calls()) == 0 {
			break
		}
		if m.Role == "model" {
			unsigned = !m.Parts[0].Thought
		}
	}
	switch kind := r.Thinking.Type; {
	case r.MaxTokens > most:
		return fmt.Sprintf("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", r.MaxTokens, most, r.Model)
	case budgets && (kind == "adaptive" || r.Output.Effort != ""):
		return "adaptive thinking is not supported on this model"
	case !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, r.Output.Effort):
		return "output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'"
	case kind == "enabled" && (r.Thinking.Budget < 1024 || r.Thinking.Budget >= r.MaxTokens):
		return "`thinking.budget_tokens` must be at least 1024 and less than `max_tokens`."
	case kind == "enabled" && unsigned:
		return "Expected `thinking` or `redacted_thinking`, but found `tool_use`."
	case kind != "" && (r.Temperature != nil || r.TopP != nil || r.TopK != nil):
		return "`temperature`, `top_p` and `top_k` must be unset when thinking is enabled."
	}
	return ""
}
