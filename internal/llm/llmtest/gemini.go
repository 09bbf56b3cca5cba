package llmtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"pollux/internal/wire/jsonx"
)

type gemini struct{}

type geminiRequest struct {
	Contents []geminiContent `json:"contents"`
	System   geminiContent   `json:"systemInstruction"`
	Tools    []struct {
		Functions []geminiDeclaration `json:"functionDeclarations"`
		Search    *struct{}           `json:"googleSearch"`
	} `json:"tools"`
	Config struct {
		Thinking        geminiThinking `json:"thinkingConfig"`
		MaxOutputTokens int            `json:"maxOutputTokens"`
		Temperature     float64        `json:"temperature"`
		TopP            float64        `json:"topP"`
		TopK            float64        `json:"topK"`
	} `json:"generationConfig"`
}

type geminiDeclaration struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Parameters  jsonx.Raw `json:"parameters"`
	Schema      jsonx.Raw `json:"parametersJsonSchema"`
}

type geminiThinking struct {
	Include bool   `json:"includeThoughts"`
	Budget  *int   `json:"thinkingBudget"`
	Level   string `json:"thinkingLevel"`
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts,omitempty"`
}

type geminiPart struct {
	Text      *string         `json:"text,omitzero"`
	Thought   bool            `json:"thought,omitzero"`
	Media     *geminiBlob     `json:"inlineData,omitzero"`
	Call      *geminiCall     `json:"functionCall,omitzero"`
	Result    *geminiResponse `json:"functionResponse,omitzero"`
	Signature string          `json:"thoughtSignature,omitzero"`
}

type geminiBlob struct {
	MIME string `json:"mimeType"`
	Data string `json:"data"`
}

type geminiCall struct {
	ID   string `json:"id,omitzero"`
	Name string `json:"name"`
	Args Args   `json:"args"`
}

type geminiResponse struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Response object `json:"response"`
	Parts    []struct {
		Media geminiBlob `json:"inlineData"`
	} `json:"parts"`
}

func (gemini) parse(req *Request, options Options) *refusal {
	if options.Key != "" && req.Key != options.Key {
		if req.Header.Get("X-Goog-Api-Key") == "" {
			return &refusal{status: http.StatusUnauthorized, message: "Request had invalid authentication credentials."}
		}
		return &refusal{http.StatusBadRequest, "API key not valid. Please pass a valid API key.", []any{detail("ErrorInfo", "reason", "API_KEY_INVALID")}}
	}
	var body geminiRequest
	if err := json.Unmarshal([]byte(req.Body), &body, json.RejectUnknownMembers(true)); err != nil {
		return invalid("Invalid JSON payload received. " + err.Error())
	}
	req.System = body.System.message().Text()
	for _, content := range body.Contents {
		req.Messages = append(req.Messages, content.message())
	}
	for _, tool := range body.Tools {
		req.Search = req.Search || tool.Search != nil
		for _, f := range tool.Functions {
			req.Tools = append(req.Tools, f.Name)
		}
	}
	req.Thinking = strings.ToLower(body.Config.Thinking.Level)
	if budget := body.Config.Thinking.Budget; budget != nil {
		req.Thinking = strconv.Itoa(*budget)
	}
	req.countTokens()
	if fault := cmp.Or(body.partFault(req.Model), historyFault(req), signatureFault(req), body.toolFault(req),
		body.Config.Thinking.fault(req.Model), mediaFault(req)); fault != "" {
		return invalid(fault)
	}
	if options.Window > 0 && req.Tokens > options.Window {
		return invalid(fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", req.Tokens, options.Window))
	}
	return nil
}

func (c geminiContent) message() Message {
	m := Message{Role: c.Role}
	for _, p := range c.Parts {
		part := Part{Thought: p.Thought, Signature: p.Signature, Media: (*Media)(p.Media), Call: (*Call)(p.Call)}
		if p.Text != nil {
			part.Text = *p.Text
		}
		if r := p.Result; r != nil {
			part.Result = &Result{ID: r.ID, Name: r.Name}
			part.Result.Output, _ = r.Response["output"].(string)
			part.Result.Error, _ = r.Response["error"].(string)
			for _, inner := range r.Parts {
				part.Result.Media = append(part.Result.Media, Media(inner.Media))
			}
		}
		m.Parts = append(m.Parts, part)
	}
	return m
}

type geminiEvent struct {
	Candidates [1]struct {
		Content geminiContent `json:"content"`
		Finish  string        `json:"finishReason,omitzero"`
	} `json:"candidates"`
	Usage struct {
		Prompt     int `json:"promptTokenCount"`
		Candidates int `json:"candidatesTokenCount"`
		Total      int `json:"totalTokenCount"`
	} `json:"usageMetadata"`
}

func (gemini) send(w *Response, finish string, parts []Part) {
	content := geminiContent{Role: "model"}
	for _, p := range parts {
		part := geminiPart{Thought: p.Thought, Signature: p.Signature, Media: (*geminiBlob)(p.Media)}
		if p.Call != nil {
			part.Call = new(geminiCall(*p.Call))
			if part.Call.ID == "" && !isGemini2(w.request.Model) {
				part.Call.ID = fmt.Sprintf("call%d", w.server.calls.Add(1))
			}
			if w.calls++; w.calls == 1 {
				part.Signature = cmp.Or(p.Signature, Signature(w.request.Key))
			}
		} else if p.Media == nil {
			part.Text = &p.Text
		}
		content.Parts = append(content.Parts, part)
	}
	var event geminiEvent
	event.Candidates[0].Content, event.Candidates[0].Finish = content, finish
	event.Usage.Prompt, event.Usage.Candidates = w.request.Tokens, w.outputTokens()
	event.Usage.Total = event.Usage.Prompt + event.Usage.Candidates
	w.event(&event)
}

func (gemini) fail(w *Response, status int, message string, details []any) {
	name := map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 402: "RESOURCE_EXHAUSTED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
		429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
	}[status]
	w.failure(status, object{"error": object{"code": status, "message": message, "status": cmp.Or(name, "UNKNOWN"), "details": details}})
}

// Signature returns the thought signature that the server gives to, and
// accepts from, the holder of a key.
func Signature(key string) string {
	sum := sha256.Sum256([]byte(key))
	return base64.StdEncoding.EncodeToString(sum[:18])
}

func isGemini2(model string) bool { return strings.HasPrefix(model, "gemini-2") }

func detail(kind, name string, value any) object {
	return object{"@type": "type.googleapis.com/google.rpc." + kind, name: value}
}

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }
