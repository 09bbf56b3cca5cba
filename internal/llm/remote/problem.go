package remote

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
)

// problem is a server's description of a failure.
type problem struct {
	message string
	code    int    // the HTTP status that the body states
	text    string // the whole description in lower case, with its codes and details
}

// parseProblem reads the shapes in use: Google's and OpenAI's "error" object,
// the same inside an array, a "response" or a choice, an "error" string, and a bare "message" or "detail".
func parseProblem(data []byte) (problem, bool) {
	// These also hold the request's instructions or the answer, whose words must not count.
	type holder struct {
		Error jsonx.Raw `json:"error"`
	}
	var failed struct {
		Response holder   `json:"response"`
		Choices  []holder `json:"choices"`
	}
	_ = jsonx.Unmarshal(data, &failed) // the other shapes are read below
	for _, inner := range append(failed.Choices, failed.Response) {
		if Reports(inner.Error) {
			data = inner.Error
		}
	}
	p := problem{text: strings.ToLower(string(data))}
	p.read(bytes.TrimSpace(data), 0)
	return p, p.message != ""
}

func (p *problem) read(value jsonx.Raw, depth int) {
	var list []jsonx.Raw
	var object struct {
		Error    jsonx.Raw `json:"error"`
		Message  jsonx.Raw `json:"message"`
		Detail   jsonx.Raw `json:"detail"`
		Param    jsonx.Raw `json:"param"`
		Code     jsonx.Raw `json:"code"`
		Metadata struct {
			Raw string `json:"raw"` // OpenRouter's copy of its upstream's error
		} `json:"metadata"`
	}
	switch {
	case value.Kind() == '"':
		_ = jsonx.Unmarshal(value, &p.message)
	case depth > 3:
	case value.Kind() == '[' && jsonx.Unmarshal(value, &list) == nil && len(list) > 0:
		p.read(list[0], depth+1)
	case value.Kind() == '{' && jsonx.Unmarshal(value, &object) == nil:
		if code, _ := strconv.Atoi(strings.Trim(string(object.Code), `"`)); code >= 400 && code < 600 {
			p.code = code
		}
		for _, inner := range []jsonx.Raw{object.Error, object.Message, object.Detail} {
			if p.message == "" {
				p.read(inner, depth+1)
			}
		}
		if param := strings.Trim(string(object.Param), `"`); object.Param.Kind() == '"' && p.message != "" && !strings.Contains(p.message, param) {
			p.message += " (" + param + ")"
		}
		if object.Metadata.Raw != "" {
			p.message += ": " + object.Metadata.Raw
		}
	}
}

func (p problem) mentions(phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(p.text, phrase) {
			return true
		}
	}
	return false
}

// class decides by words before status, because servers disagree on statuses:
// Gemini answers a bad key with 400, and llama.cpp a bad image with 500.
func (p problem) class(status int, hasMedia bool) llm.Class {
	switch {
	case status == http.StatusPaymentRequired, status != http.StatusUnauthorized && p.spent():
		return llm.Quota
	case p.filtered() && slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusUnavailableForLegalReasons}, status):
		return llm.Filtered
	case status == http.StatusUnauthorized, p.mentions("api_key_invalid", "invalid_api_key", "api key not valid", "incorrect api key"),
		status == http.StatusForbidden && p.mentions("api key", `"api_key_`):
		return llm.Auth
	case p.mentions("request too large") && p.mentions("tokens per min"): // more than a minute's quota, so waiting is no use
		return llm.Overflow
	case status == http.StatusTooManyRequests:
		if p.mentions("perday", "daily", "per day", "per-day") || patterns().noQuota.MatchString(p.text) {
			return llm.Quota
		}
		return llm.Transient
	case p.overflows():
		return llm.Overflow
	case p.blamesModel(), p.blamesSetup():
		return llm.Fatal
	case hasMedia && p.blamesMedia(status):
		return llm.BadMedia
	case status == http.StatusRequestEntityTooLarge, p.mentions("payload size exceeds"):
		if hasMedia {
			return llm.BadMedia
		}
		return llm.Overflow
	case p.mentions("tool_use_failed", "failed to parse tool call", "error parsing tool call"):
		return llm.BadCall
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity, p.mentions("must alternate"):
		return llm.Invalid
	case status == http.StatusRequestTimeout, status == 499, // Google's CANCELLED
		status >= 500 && status != http.StatusNotImplemented && status != http.StatusHTTPVersionNotSupported:
		return llm.Transient
	}
	return llm.Fatal
}

// impliedStatus is for a failure in mid-stream, where Anthropic and OpenAI give only a word.
func (p problem) impliedStatus() int {
	switch {
	case p.mentions("authentication_error"):
		return http.StatusUnauthorized
	case p.mentions("rate_limit"):
		return http.StatusTooManyRequests
	case p.mentions(`"invalid_`, `"image_`, "unsupported_image"), p.filtered():
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// spent reports a lack of money, which no wait mends.
func (p problem) spent() bool {
	return p.mentions("insufficient_quota", "spending cap", "spend cap", "spending limit", "spend limit", "api usage limits", "credit balance",
		"credits are depleted", "prepayment credits", "insufficient credits", "insufficient balance", "billing_error", "billing_hard_limit", "key limit exceeded")
}

func (p problem) filtered() bool {
	return p.mentions("content filter", "content_filter", "content policy", "content_policy", "content management policy", "usage policy", "usage policies",
		"moderation", "flagged", "guardrail", "invalid_prompt", "policy_violation", "bio_policy", "data_inspection_failed", "content exists risk",
		"inappropriate content", "prohibited content", "prohibited_content", "safety filter", "safety system", "model armor", "prompt injection",
		"sensitive data", "sensitive information", "sensitive content", "data loss prevention", "firewall")
}

// blamesAccount reports a message about who asks, and not about what is asked.
func (p problem) blamesAccount() bool {
	return problem{text: strings.ToLower(p.message)}.mentions("key", "token", "credential", "permission", "authoriz", "authenticat",
		"account", "project", "billing", "region", "country", "access to")
}

func (p problem) overflows() bool {
	return p.mentions("input token count", "context_length_exceeded", "context length", "context window", "context size",
		"exceed_context_size", "maximum model length", "maximum prompt length", "prompt is too long", "input is too long",
		"reduce the length of the messages", "exceed context limit")
}

func (p problem) blamesMedia(status int) bool {
	refusal := status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || status == http.StatusUnsupportedMediaType
	return refusal && p.mentions("image", "audio", "video", "pdf", "the document ", "mime", "inline_data", "multimodal", "multi-modal", " vision") ||
		p.mentions("image input", "audio input", "failed to load image", "unsupported content")
}

func (p problem) blamesModel() bool {
	return p.mentions("model_not_found", "invalid model", "not a valid model", "model not found", "model name format", "model_decommissioned")
}

// blamesSetup reports a refusal that no change to the conversation would cure.
func (p problem) blamesSetup() bool {
	return p.mentions("failed_precondition", "thinking level", "thinking budget", "function declaration", "function_declarations",
		"functiondeclaration", "invalid function name", "invalid schema for function", "reference to undefined schema", "invalid resource field",
		"does not support tools", "--jinja", "--enable-auto-tool-choice", "unexpected endpoint", "no models loaded", "more system memory")
}

var patterns = sync.OnceValue(func() (p struct{ noQuota, window, wait *regexp.Regexp }) {
	p.noQuota = regexp.MustCompile(`limit: 0(?:[^.\d]|\.\D|$)`)
	p.window = regexp.MustCompile(`(?:tokens allowed|supports up to|(?:context|prompt|model) (?:length|size|window)(?: is| of)?(?: only)?|` +
		`configured limit of|n_ctx"?:|\(tpm\): limit) ?\(?(\d+)|(\d+) maximum`)
	p.wait = regexp.MustCompile(`(?:"retrydelay":\s*"|(?:retry|try again) in )((?:[\d.]+(?:ms|h|m|s))+)`)
	return p
})

// window returns the size of the context window that an overflow states, or 0.
func (p problem) window() int {
	match := patterns().window.FindStringSubmatch(p.text)
	if match == nil {
		return 0
	}
	tokens, _ := strconv.Atoi(cmp.Or(match[1], match[2]))
	return tokens
}

// wait returns the longest wait that the body or the headers ask for.
func (p problem) wait(header http.Header) (longest time.Duration) {
	asked := []string{header.Get("Retry-After") + "s", header.Get("Retry-After-Ms") + "ms"}
	for _, match := range patterns().wait.FindAllStringSubmatch(p.text, -1) {
		asked = append(asked, match[1])
	}
	for _, text := range asked {
		wait, _ := time.ParseDuration(text)
		longest = max(longest, wait)
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		longest = max(longest, time.Until(at))
	}
	return longest
}
