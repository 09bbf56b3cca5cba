package llmtest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"pollux/internal/wire/jsonx"
)

// chat is OpenAI's Chat Completions.
type chat struct{}

type chatRequest struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
	Tools    []struct {
		Type     string `json:"type"`
		Function struct {
			Name        string `json:"name"`
			Description string `json:"description"`
			Parameters  object `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
	Stream  bool `json:"stream"`
	Options struct {
		Usage bool `json:"include_usage"`
	} `json:"stream_options"`
	Effort        string  `json:"reasoning_effort"`
	Temperature   float64 `json:"temperature"`
	TopP          float64 `json:"top_p"`
	MaxTokens     int     `json:"max_tokens"`
	MaxCompletion int     `json:"max_completion_tokens"`
}

type chatMessage struct {
	Role    string    `json:"role"`
	Content jsonx.Raw `json:"content"`
	CallID  string    `json:"tool_call_id"`
	Calls   []struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
		Extra jsonx.Raw `json:"extra_content"`
	} `json:"tool_calls"`
	// These and extra_content are not OpenAI's, but servers that send them take them back.
	Reasoning string    `json:"reasoning_content"`
	ShortName string    `json:"reasoning"`
	Details   jsonx.Raw `json:"reasoning_details"`
}

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url"`
	Audio struct {
		Data   string `json:"data"`
		Format string `json:"format"`
	} `json:"input_audio"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file"`
	Cache jsonx.Raw `json:"cache_control"` // OpenRouter's
}

var chatName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]{1,64}$`) })

func (chat) parse(req *Request, options Options) *refusal {
	if options.Key != "" && req.Key != options.Key {
		return &refusal{status: http.StatusUnauthorized, message: "Incorrect API key provided: " + req.Key}
	}
	var body chatRequest
	if err := json.Unmarshal([]byte(req.Body), &body, json.RejectUnknownMembers(true)); err != nil {
		return invalid("Unrecognized request argument supplied: " + err.Error())
	}
	if !body.Stream || body.Model == "" || len(body.Messages) == 0 || body.Tools != nil && len(body.Tools) == 0 {
		return invalid("The request needs stream, a model and messages, and tools may not be an empty array.")
	}
	req.Model, req.Thinking = body.Model, body.Effort
	for i, tool := range body.Tools {
		if tool.Type != "function" || !chatName().MatchString(tool.Function.Name) || slices.Contains(req.Tools, tool.Function.Name) {
			return invalid(fmt.Sprintf("Invalid 'tools[%d].function.name': expected a unique string that matches '^[a-zA-Z0-9_-]+$'.", i))
		}
		req.Tools = append(req.Tools, tool.Function.Name)
	}
	var open []Call
	for i, m := range body.Messages {
		var fault string
		if open, fault = m.addTo(req, open); fault != "" {
			return invalid(fmt.Sprintf("Invalid 'messages[%d]': %s", i, fault))
		}
	}
	if len(open) > 0 {
		return invalid(unansweredCalls)
	}
	if mediaFault(req) != "" {
		return invalid("You uploaded an unsupported image. Please make sure your image is valid.")
	}
	if req.countTokens(); options.Window > 0 && req.Tokens > options.Window {
		return invalid(fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", options.Window, req.Tokens))
	}
	return nil
}

const unansweredCalls = "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'."

// addTo appends the message to the request and returns the calls left unanswered.
func (m chatMessage) addTo(req *Request, open []Call) (_ []Call, fault string) {
	parts, fault := m.parts()
	message := Message{Role: "user", Parts: parts}
	switch {
	case fault != "":
		return nil, fault
	case m.Role == "tool":
		if len(open) == 0 || open[0].ID != m.CallID {
			return nil, "messages with role 'tool' must be a response to a preceding message with 'tool_calls'."
		}
		if req.Messages[len(req.Messages)-1].Role == "model" {
			req.Messages = append(req.Messages, Message{Role: "user"})
		}
		last := &req.Messages[len(req.Messages)-1]
		last.Parts = append(last.Parts, Part{Result: &Result{ID: m.CallID, Name: open[0].Name, Output: message.Text()}})
		return open[1:], ""
	case len(open) > 0:
		return nil, unansweredCalls
	case m.Role == "system":
		req.System += message.Text()
		return nil, ""
	case m.Role == "assistant":
		message.Role = "model"
	case m.Role != "user":
		return nil, "unknown role " + m.Role
	}
	if thought := m.Reasoning + m.ShortName; thought != "" {
		message.Parts = slices.Insert(message.Parts, 0, Part{Text: thought, Thought: true})
	}
	for _, c := range m.Calls {
		call := Call{ID: c.ID, Name: c.Function.Name}
		if c.ID == "" || len(c.ID) > 40 || slices.ContainsFunc(open, func(o Call) bool { return o.ID == c.ID }) {
			return nil, "the id of a tool call must be unique and 1 to 40 characters long."
		}
		if c.Type != "function" || !chatName().MatchString(call.Name) || json.Unmarshal([]byte(c.Function.Arguments), &call.Args) != nil {
			return nil, "a tool call needs the type 'function', a valid name and arguments in JSON."
		}
		open, message.Parts = append(open, call), append(message.Parts, Part{Call: &call})
	}
	req.Messages = append(req.Messages, message)
	return open, ""
}

func (m chatMessage) parts() (parts []Part, fault string) {
	var text string
	var list []chatPart
	switch {
	case m.Content.Kind() == '"' && json.Unmarshal(m.Content, &text) == nil:
		return []Part{{Text: text}}, ""
	case m.Content.Kind() != '[' && len(m.Calls) > 0:
		return nil, ""
	case json.Unmarshal(m.Content, &list, json.RejectUnknownMembers(true)) != nil || len(list) == 0:
		return nil, "content must be a string or an array of parts."
	}
	for _, p := range list {
		mime, data, isData := strings.Cut(strings.TrimPrefix(p.Image.URL+p.File.Data, "data:"), ";base64,")
		switch {
		case p.Type == "text":
			parts = append(parts, Part{Text: p.Text})
		case m.Role != "user":
			return nil, "Image URLs are only allowed for messages with role 'user'."
		case p.Type == "input_audio" && (p.Audio.Format == "wav" || p.Audio.Format == "mp3"):
			parts = append(parts, Part{Media: &Media{"audio/" + p.Audio.Format, p.Audio.Data}})
		case isData && (p.Type == "image_url" && strings.HasPrefix(mime, "image/") || p.Type == "file" && p.File.Name != ""):
			parts = append(parts, Part{Media: &Media{mime, data}})
		default:
			return nil, "unsupported content part of type " + p.Type
		}
	}
	return parts, ""
}

func (chat) send(w *Response, finish string, parts []Part) {
	delta := func(delta object) { w.event(object{"choices": []object{{"index": 0, "delta": delta}}}) }
	for _, p := range parts {
		switch {
		case p.Call != nil:
			// Arguments come in fragments, and only the first names the call.
			id := cmp.Or(p.Call.ID, fmt.Sprintf("call_%d", w.server.calls.Add(1)))
			args := []rune(string(encode(p.Call.Args)))
			delta(object{"tool_calls": []object{{"index": w.calls, "id": id, "type": "function", "function": object{"name": p.Call.Name, "arguments": ""}}}})
			for fragment := range slices.Chunk(args, len(args)/3+1) {
				delta(object{"tool_calls": []object{{"index": w.calls, "function": object{"arguments": string(fragment)}}}})
			}
			w.calls++
		case p.Thought:
			delta(object{"reasoning_content": p.Text})
		default:
			delta(object{"content": p.Text})
		}
	}
	if finish == "" {
		return
	}
	reason := cmp.Or(map[string]string{"STOP": "stop", "MAX_TOKENS": "length", "SAFETY": "content_filter"}[finish], finish)
	if reason == "stop" && w.calls > 0 {
		reason = "tool_calls"
	}
	w.event(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}})
	input, output := w.request.Tokens, w.outputTokens()
	w.event(object{"choices": []object{}, "usage": object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}})
	w.write([]byte("data: [DONE]\n\n"))
}

func (chat) fail(w *Response, status int, message string, _ []any) {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	w.failure(status, object{"error": object{"message": message, "type": kind, "param": nil, "code": nil}})
}
