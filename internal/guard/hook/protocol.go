package hook

import (
	"bytes"
	"cmp"
	"maps"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
)

// textLimit bounds each piece of text that a hook hands to the user or the model.
const textLimit = 128 << 10

// input is what a hook reads on its standard input.
type input struct {
	SessionID      string `json:"session_id"`
	TranscriptPath string `json:"transcript_path"`
	Cwd            string `json:"cwd"`
	Event          string `json:"hook_event_name"`
	Timestamp      string `json:"timestamp"`

	Source  string `json:"source,omitzero"`
	Reason  string `json:"reason,omitzero"`
	Trigger string `json:"trigger,omitzero"`

	Prompt   *string `json:"prompt,omitzero"`
	Response *string `json:"prompt_response,omitzero"`
	Retrying *bool   `json:"stop_hook_active,omitzero"`

	ToolName     string        `json:"tool_name,omitzero"`
	ToolInput    jsonx.Raw     `json:"tool_input,omitzero"`
	ToolResponse *toolResponse `json:"tool_response,omitzero"`
	MCP          mcpContext    `json:"mcp_context,omitzero"`

	NotificationType string     `json:"notification_type,omitzero"`
	Message          string     `json:"message,omitzero"`
	Details          permission `json:"details,omitzero"`

	LLMRequest  modelRequest   `json:"llm_request,omitzero"`
	LLMResponse *modelResponse `json:"llm_response,omitzero"`
}

type toolResponse struct {
	Content string     `json:"llmContent"`
	Display string     `json:"returnDisplay"`
	Error   *toolError `json:"error,omitzero"`
}

type toolError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

type mcpContext struct {
	Server string `json:"server_name"`
	Tool   string `json:"tool_name"`
}

type permission struct {
	Type     string `json:"type"`
	Title    string `json:"title"`
	Command  string `json:"command,omitzero"`
	FilePath string `json:"filePath,omitzero"`
	Server   string `json:"serverName,omitzero"`
	Tool     string `json:"toolName,omitzero"`
}

// answer is what one hook said.
type answer struct {
	Decision      string   `json:"decision"`
	Continue      *bool    `json:"continue"`
	Reason        string   `json:"reason"`
	StopReason    string   `json:"stopReason"`
	SystemMessage string   `json:"systemMessage"`
	Specific      specific `json:"hookSpecificOutput"`

	hook    string // its label
	broken  bool   // it could not run, and denies for that
	warning string
}

type tailCall struct {
	Name string    `json:"name"`
	Args jsonx.Raw `json:"args"`
}

type specific struct {
	AdditionalContext string               `json:"additionalContext"`
	ClearContext      bool                 `json:"clearContext"`
	ToolInput         map[string]jsonx.Raw `json:"tool_input"`
	TailCall          *tailCall            `json:"tailToolCallRequest"`
	Request           modelRequest         `json:"llm_request"`
	Response          *modelResponse       `json:"llm_response"`
	ToolConfig        *toolConfig          `json:"toolConfig"`
}

// after returns the input with a hook's changes made.
func (in input) after(s specific) input {
	switch {
	case in.Event == beforeAgent && s.AdditionalContext != "":
		in.Prompt = new(*in.Prompt + "\n\n" + s.AdditionalContext)
	case in.Event == beforeTool && len(s.ToolInput) > 0:
		args := map[string]jsonx.Raw{}
		_ = jsonx.Unmarshal(in.ToolInput, &args) // a call's arguments are always an object
		maps.Copy(args, s.ToolInput)
		in.ToolInput, _ = jsonx.Marshal(args) // every value has just been parsed
	case in.Event == beforeModel:
		in.LLMRequest = in.LLMRequest.with(s.Request)
	case in.Event == afterModel && s.Response.usable():
		in.LLMResponse = s.Response
	}
	return in
}

// combine lets any refusal win, joins texts, and makes changes in order.
func combine(in input, answers []answer) Outcome {
	var o Outcome
	var reasons, contexts []string
	changed := in
	for _, a := range answers {
		blocks, asks, stops := a.blocks(), a.asks(), a.stops()
		o.Blocked, o.Ask, o.Stop = o.Blocked || blocks, o.Ask || asks, o.Stop || stops
		if blocks {
			o.blockers = append(o.blockers, a.hook)
		}
		if blocks || asks || stops {
			reasons = appendText(reasons, cmp.Or(a.StopReason, a.Reason))
		}
		contexts = appendText(contexts, a.Specific.AdditionalContext)
		o.Messages = appendText(o.Messages, a.SystemMessage)
		o.Warnings = appendText(o.Warnings, a.warning)
		o.ClearContext = o.ClearContext || a.Specific.ClearContext
		if call := a.Specific.TailCall; call != nil {
			o.TailCall = &llm.Call{Name: call.Name, Args: jsonx.Raw("{}")}
			if isObject(call.Args) {
				o.TailCall.Args = call.Args
			}
		}
		o.model.add(a.Specific)
		changed = changed.after(a.Specific)
	}
	o.Reason = strings.Join(reasons, "\n")
	if o.Reason == "" && (o.Blocked || o.Stop) {
		o.Reason = "a " + in.Event + " hook refused, and gave no reason"
	}
	if len(contexts) > 0 {
		text := strings.ReplaceAll(strings.Join(contexts, "\n"), "</hook_context", "&lt;/hook_context")
		o.Context = "<hook_context>" + text + "</hook_context>"
	}
	if !bytes.Equal(changed.ToolInput, in.ToolInput) {
		o.Input = changed.ToolInput
	}
	return o
}

func appendText(texts []string, text string) []string {
	if text == "" {
		return texts
	}
	if len(text) > textLimit {
		text = text[:textLimit] + "\n[the rest is left out]"
	}
	return append(texts, strings.ToValidUTF8(text, "\uFFFD"))
}
