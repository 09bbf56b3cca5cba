package llmtest

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Each function here returns the message with which the Gemini API refuses a
// request, or "".

func (r *geminiRequest) partFault(model string) string {
	if len(r.Contents) == 0 {
		return "* GenerateContentRequest.contents: contents is not specified"
	}
	for i, c := range r.Contents {
		if c.Role != "user" && c.Role != "model" {
			return "Please use a valid role: user, model."
		}
		if len(c.Parts) == 0 {
			return fmt.Sprintf("* GenerateContentRequest.contents[%d].parts: contents.parts must not be empty.", i)
		}
		for j, p := range c.Parts {
			switch {
			case count(p.Text != nil, p.Media != nil, p.Call != nil, p.Result != nil) != 1:
				return fmt.Sprintf("* GenerateContentRequest.contents[%d].parts[%d].data: required oneof field 'data' must have one initialized field", i, j)
			case p.Text != nil && *p.Text == "" && p.Signature == "":
				return "Unable to submit request because it has an empty text parameter. Add a value to the parameter and try again"
			case p.Result != nil && p.Result.Response == nil:
				return fmt.Sprintf("* GenerateContentRequest.contents[%d].parts[%d].function_response.response: required", i, j)
			case p.Result != nil && len(p.Result.Parts) > 0 && isGemini2(model):
				return "Multimodal function responses are not supported for this model."
			}
		}
	}
	return ""
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

func historyFault(req *Request) string {
	var open []Call
	for i, m := range req.Messages {
		results := m.Results()
		switch {
		case len(results) > 0 && (len(open) == 0 || m.Role != "user"):
			return "Please ensure that function response turn comes immediately after a function call turn."
		case len(results) != len(open), len(results) > 0 && m.Text() != "":
			return "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn."
		}
		for j, result := range results {
			// The real service answers this with an empty reply, which is harder to notice.
			if result.ID != open[j].ID || result.Name != open[j].Name {
				return fmt.Sprintf("Function response %s (id %q) does not match the call %s (id %q).", result.Name, result.ID, open[j].Name, open[j].ID)
			}
		}
		if open = m.Calls(); len(open) > 0 && (i == 0 || m.Role != "model" || req.Messages[i-1].Role != "user") {
			return "Please ensure that function call turn comes immediately after a user turn or after a function response turn."
		}
	}
	if len(req.Messages) > 0 && req.Messages[len(req.Messages)-1].Role != "user" {
		return "Requests ending with a model turn are not supported."
	}
	return ""
}

func signatureFault(req *Request) string {
	accepted := []string{"", "skip_thought_signature_validator", Signature(req.Key)}
	missing := ""
	for i, m := range req.Messages {
		if m.Role == "user" && len(m.Results()) == 0 {
			missing = "" // only the current turn is checked
		}
		if slices.ContainsFunc(m.Parts, func(p Part) bool { return !slices.Contains(accepted, p.Signature) }) {
			return "Corrupted thought signature."
		}
		first := slices.IndexFunc(m.Parts, func(p Part) bool { return p.Call != nil })
		if first >= 0 && m.Parts[first].Signature == "" && !isGemini2(req.Model) {
			missing = fmt.Sprintf("Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly, "+
				"and missing thought_signature may lead to degraded model performance. Additional data, function call `default_api:%s` , position %d.",
				m.Parts[first].Call.Name, i+1)
		}
	}
	return missing
}

var geminiName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w.:-]{0,63}$`) })

func (r *geminiRequest) toolFault(req *Request) string {
	if len(req.Tools) > 512 {
		return "At most 512 function declarations can be specified."
	}
	if req.Search && len(req.Tools) > 0 {
		return "Please enable tool_config.include_server_side_tool_invocations to use Built-in tools with Function calling."
	}
	seen := map[string]bool{}
	for i, tool := range r.Tools {
		if len(tool.Functions) == 0 && tool.Search == nil {
			return fmt.Sprintf("* GenerateContentRequest.tools[%d].tool_type: required one_of 'tool_type' must have one initialized field", i)
		}
		for _, f := range tool.Functions {
			switch {
			case !geminiName().MatchString(f.Name):
				return "Invalid function name. Must start with a letter or an underscore. Got: " + f.Name
			case seen[f.Name]:
				return "Duplicate function declaration found: " + f.Name
			case f.Parameters != nil && f.Schema != nil:
				return "parameters_json_schema must not be set when parameters is set."
			case f.Schema != nil && f.Schema.Kind() != '{':
				return "parameters_json_schema must describe an object in function " + f.Name
			case strings.Contains(string(f.Parameters), `"additionalProperties"`):
				return `Invalid JSON payload received. Unknown name "additionalProperties" at 'tools[0].function_declarations[0].parameters': Cannot find field.`
			}
			seen[f.Name] = true
		}
	}
	return ""
}

func (t geminiThinking) fault(model string) string {
	levels, budgets := "low medium high", [2]int{0, 32768}
	switch {
	case strings.HasPrefix(model, "gemini-2.5-pro"):
		levels, budgets = "", [2]int{128, 32768}
	case strings.HasPrefix(model, "gemini-2.5-flash-lite"):
		levels, budgets = "", [2]int{512, 24576}
	case strings.HasPrefix(model, "gemini-2.5-flash"):
		levels, budgets = "", [2]int{0, 24576}
	case model == "gemini-4-hydrogen", model == "gemini-4-neon":
		levels += " xhigh"
	case strings.HasPrefix(model, "gemini-3.6-flash"), strings.HasPrefix(model, "gemini-3.5-flash"), strings.HasPrefix(model, "gemini-3-flash"):
		levels += " minimal"
	}
	switch {
	case t.Level != "" && t.Budget != nil:
		return "You can only set only one of thinking budget and thinking level."
	case t.Level != "" && levels == "":
		return "Thinking level is not supported for this model."
	case t.Level != "" && !slices.Contains(strings.Fields(levels), strings.ToLower(t.Level)):
		return "Thinking level " + strings.ToUpper(t.Level) + " is not supported for this model. Please retry with other thinking level."
	case t.Budget != nil && *t.Budget != -1 && (*t.Budget < budgets[0] || *t.Budget > budgets[1]):
		return fmt.Sprintf("The thinking budget %d is invalid. Please choose a value between %d and %d.", *t.Budget, budgets[0], budgets[1])
	}
	return ""
}

// mediaFault takes an image to be sound if it starts as its format should.
func mediaFault(req *Request) string {
	marks := map[string]string{"image/png": "\x89PNG", "image/jpeg": "\xff\xd8\xff", "image/webp": "WEBP", "image/heic": "ftyp", "image/heif": "ftyp"}
	for _, m := range req.media() {
		data, err := base64.StdEncoding.DecodeString(m.Data)
		mark, known := marks[m.MIME]
		switch {
		case err != nil:
			return "Invalid value at 'contents.parts.inline_data.data' (TYPE_BYTES), Base64 decoding failed"
		case known && !strings.Contains(string(data[:min(len(data), 12)]), mark):
			return "Provided image is not valid."
		case !known && strings.HasPrefix(m.MIME, "image/"):
			return "Request contains an invalid argument."
		}
	}
	return ""
}
