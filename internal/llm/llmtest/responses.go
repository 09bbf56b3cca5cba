package llmtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"pollux/internal/wire/jsonx"
)

// responses is OpenAI's Responses API, without storage. It serves one request.
type responses struct {
	encrypts bool
	reasoned string // the id of the latest reasoning item of the model's message
	output   []object
	open     string // the type of the item that is being sent
	text     string
}

type responsesRequest struct {
	Model     string   `json:"model"`
	Stream    bool     `json:"stream"`
	Store     *bool    `json:"store"`
	Include   []string `json:"include"`
	CacheKey  string   `json:"prompt_cache_key"`
	Reasoning struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary"`
	} `json:"reasoning"`
	Temperature  float64 `json:"temperature"`
	TopP         float64 `json:"top_p"`
	MaxOutput    int     `json:"max_output_tokens"`
	Instructions string  `json:"instructions"`
	Tools        []struct {
		Type        string `json:"type"`
		Name        string `json:"name"`
		Description string `json:"description"`
		Parameters  object `json:"parameters"`
		Strict      *bool  `json:"strict"`
	} `json:"tools"`
	Input []responsesItem `json:"input"`
}

type responsesItem struct {
	Type      string           `json:"type"`
	ID        string           `json:"id"`
	Status    string           `json:"status"`
	Phase     string           `json:"phase"`
	Role      string           `json:"role"`
	Content   []responsesPiece `json:"content"`
	Summary   []responsesPiece `json:"summary"`
	Encrypted string           `json:"encrypted_content"`
	CallID    string           `json:"call_id"`
	Name      string           `json:"name"`
	Arguments string           `json:"arguments"`
	Output    jsonx.Raw        `json:"output"`
}

type responsesPiece struct {
	Type        string `json:"type"`
	Text        string `json:"text"`
	Annotations []any  `json:"annotations"`
	ImageURL    string `json:"image_url"`
	Detail      string `json:"detail"`
	FileName    string `json:"filename"`
	FileData    string `json:"file_data"`
}

func (r *responses) parse(req *Request, options Options) *refusal {
	if options.Key != "" && req.Key != options.Key {
		return &refusal{status: http.StatusUnauthorized, message: "Incorrect API key provided: " + req.Key}
	}
	var body responsesRequest
	if err := json.Unmarshal([]byte(req.Body), &body, json.RejectUnknownMembers(true)); err != nil {
		return invalid("Unknown parameter: " + err.Error())
	}
	if !body.Stream || body.Model == "" || len(body.Input) == 0 || body.Store == nil || *body.Store || len(body.CacheKey) > 64 {
		return invalid("The request needs stream, a model, input, store set to false, and a cache key of at most 64 characters.")
	}
	req.Model, req.Thinking, req.System = body.Model, body.Reasoning.Effort, body.Instructions
	if r.encrypts = slices.Contains(body.Include, "reasoning.encrypted_content"); r.encrypts && strings.HasPrefix(body.Model, "gpt-4") {
		return invalid("Encrypted content is not supported with this model.")
	}
	for i, tool := range body.Tools {
		if tool.Type != "function" || !chatName().MatchString(tool.Name) || slices.Contains(req.Tools, tool.Name) || !isPlainObject(tool.Parameters) || tool.Strict == nil {
			return invalid(fmt.Sprintf("Invalid 'tools[%d]': expected a function with a unique, valid name, an object's schema and strict.", i))
		}
		req.Tools = append(req.Tools, tool.Name)
	}
	for i, item := range body.Input {
		if fault := r.add(req, item); fault != "" {
			return invalid(fmt.Sprintf("Invalid 'input[%d]': %s", i, fault))
		}
	}
	r.reasoned = ""
	if turnFault(req) != "" {
		return invalid("Each function call needs its own call_id and one tool output, and each reasoning item its following item.")
	}
	if mediaFault(req) != "" {
		return invalid("The image data you provided does not represent a valid image.")
	}
	if req.countTokens(); options.Window > 0 && req.Tokens > options.Window {
		return invalid(fmt.Sprintf("Your input exceeds the context window of %d tokens.", options.Window))
	}
	return nil
}

// add appends an item to the request. The model's items in a row are one message, as are results.
func (r *responses) add(req *Request, item responsesItem) (fault string) {
	role, joins := "model", true
	var parts []Part
	switch item.Type {
	case "reasoning":
		if item.Encrypted == "" {
			return "Item with id '" + item.ID + "' not found. Items are not persisted when `store` is set to false."
		}
		if item.Encrypted != Signature(req.Key+req.Model+item.ID) || item.Summary == nil {
			return "The encrypted content for item " + item.ID + " could not be verified."
		}
		r.reasoned, parts = item.ID, []Part{{Thought: true, Signature: item.Encrypted}}
		for _, piece := range item.Summary {
			parts[0].Text += piece.Text
		}
	case "function_call":
		parts = []Part{{Call: &Call{ID: item.CallID, Name: item.Name}}}
		if item.CallID == "" || len(item.CallID) > 64 || !chatName().MatchString(item.Name) || json.Unmarshal([]byte(item.Arguments), &parts[0].Call.Args) != nil {
			return "a function call needs a call_id, a valid name and arguments in JSON."
		}
	case "function_call_output":
		role, parts = "user", []Part{{Result: &Result{ID: item.CallID}}}
		fault = readOutput(item.Output, parts[0].Result)
	case "message":
		if item.Role == "user" {
			role, joins = "user", false
		}
		parts, fault = readPieces(item.Content, map[string]string{"user": "input_text", "assistant": "output_text"}[item.Role])
	default:
		return "unknown type " + item.Type
	}
	if _, needs, tied := strings.Cut(item.ID, "_after_"); tied && needs != r.reasoned {
		return "Item '" + item.ID + "' was provided without its required 'reasoning' item."
	}
	if n := len(req.Messages); !joins || n == 0 || req.Messages[n-1].Role != role {
		req.Messages = append(req.Messages, Message{Role: role})
	}
	last := &req.Messages[len(req.Messages)-1]
	last.Parts = append(last.Parts, parts...)
	return fault
}

func readOutput(output jsonx.Raw, result *Result) (fault string) {
	if json.Unmarshal(output, &result.Output) == nil {
		return ""
	}
	var pieces []responsesPiece
	_ = json.Unmarshal(output, &pieces) // what is no list has no pieces, which is a fault
	parts, fault := readPieces(pieces, "input_text")
	for _, p := range parts {
		if result.Output += p.Text; p.Media != nil {
			result.Media = append(result.Media, *p.Media)
		}
	}
	return fault
}

func readPieces(pieces []responsesPiece, textType string) (parts []Part, fault string) {
	for _, p := range pieces {
		mime, data, isData := strings.Cut(strings.TrimPrefix(p.ImageURL+p.FileData, "data:"), ";base64,")
		switch {
		case p.Type == textType:
			parts = append(parts, Part{Text: p.Text})
		case isData && textType == "input_text" && (p.Type == "input_image" && p.Detail != "" || p.Type == "input_file" && p.FileName != ""):
			parts = append(parts, Part{Media: &Media{mime, data}})
		default:
			return nil, "Invalid value: '" + p.Type + "'."
		}
	}
	if parts == nil {
		return nil, "content may not be empty."
	}
	return parts, ""
}

func (r *responses) send(w *Response, finish string, parts []Part) {
	if !w.started {
		w.typed("response.created", object{"response": object{"status": "in_progress", "output": []any{}, "usage": nil}})
	}
	for _, p := range parts {
		kind, event := "message", "response.output_text.delta"
		if p.Thought {
			kind, event = "reasoning", "response.reasoning_summary_text.delta"
		}
		switch {
		case p.Call != nil:
			r.end(w)
			id, args := cmp.Or(p.Call.ID, fmt.Sprintf("call_%d", w.server.calls.Add(1))), string(encode(p.Call.Args))
			w.typed("response.function_call_arguments.delta", object{"delta": args})
			r.done(w, object{"type": "function_call", "id": r.id(w, "fc"), "status": "completed", "call_id": id, "name": p.Call.Name, "arguments": args})
			w.calls++
		case p.Text != "":
			if r.open != kind {
				r.end(w)
			}
			r.open, r.text = kind, r.text+p.Text
			w.typed(event, object{"delta": p.Text})
		}
	}
	if finish == "" {
		return
	}
	r.end(w)
	status, response := "completed", object{"id": "resp_1", "output": r.output, "usage": object{"input_tokens": w.request.Tokens, "output_tokens": w.outputTokens(), "total_tokens": w.request.Tokens + w.outputTokens()}}
	if finish != "STOP" {
		reason := cmp.Or(map[string]string{"MAX_TOKENS": "max_output_tokens", "SAFETY": "content_filter"}[finish], finish)
		status, response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	response["status"] = status
	w.typed("response."+status, object{"response": response})
}

// id names an item, and the reasoning that it may not be sent back without.
func (r *responses) id(w *Response, kind string) string {
	id := fmt.Sprintf("%s_%d", kind, w.server.calls.Add(1))
	if r.reasoned != "" && kind != "rs" {
		id += "_after_" + r.reasoned
	}
	return id
}

func (r *responses) end(w *Response) {
	switch r.open {
	case "message":
		content := []object{{"type": "output_text", "text": r.text, "annotations": []any{}}}
		r.done(w, object{"type": "message", "id": r.id(w, "msg"), "role": "assistant", "status": "completed", "phase": "commentary", "content": content})
	case "reasoning":
		r.reasoned = r.id(w, "rs")
		item := object{"type": "reasoning", "id": r.reasoned, "summary": []object{{"type": "summary_text", "text": r.text}}}
		if r.encrypts {
			item["encrypted_content"] = Signature(w.request.Key + w.request.Model + r.reasoned)
		}
		r.done(w, item)
	}
	r.open, r.text = "", ""
}

func (r *responses) done(w *Response, item object) {
	w.typed("response.output_item.done", object{"output_index": len(r.output), "item": item})
	r.output = append(r.output, item)
}

func (*responses) fail(w *Response, status int, message string, details []any) {
	if w.started {
		w.typed("response.failed", object{"response": object{"status": "failed", "error": object{"code": "server_error", "message": message}}})
		return
	}
	chat{}.fail(w, status, message, details)
}
