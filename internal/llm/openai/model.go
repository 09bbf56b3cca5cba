// Package openai is a client of Chat Completions and of Responses, as OpenAI
// and the many servers that follow it speak them.
package openai

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
)

// API is one of OpenAI's two.
type API int

const (
	Either API = iota // Chat Completions, until the server asks for Responses
	Chat
	Responses
)

// What servers teach, besides the fields that they refuse.
const (
	useResponses       = "responses"
	alternateRoles     = "alternate"
	reasoningRequired  = "reasoning-required"
	shortReasoningName = "reasoning-name" // it is "reasoning", not "reasoning_content"
)

// Describe returns what is known of a model without asking its server. The
// window is 0 unless the model is one of OpenAI's own.
func Describe(id string) (window int, levels []string) {
	levels = []string{"low", "medium", "high"} // the ones that servers agree on
	switch version := gptVersion(id); {
	case version >= 5.6:
		return 272_000, append(levels, "xhigh", "max") // more is accepted, at a higher price
	case version >= 5.2:
		return 272_000, append(levels, "xhigh")
	case version >= 5:
		return 272_000, levels
	case version == 4.1:
		return 1_047_576, nil
	case strings.HasPrefix(id, "gpt-4o"):
		return 128_000, nil
	}
	return 0, levels
}

func gptVersion(id string) (version float64) {
	fmt.Sscanf(id, "gpt-%f", &version) //nolint:errcheck // no version is version 0
	return version
}

// New returns the model that info describes.
func New(endpoint *remote.Endpoint, info llm.Info, api API) llm.Model {
	return &model{endpoint: endpoint, info: info, api: api}
}

type model struct {
	endpoint *remote.Endpoint
	info     llm.Info
	api      API
	learner  remote.Learner
}

func (m *model) Info() llm.Info { return m.info }

func (m *model) Warm(ctx context.Context) { m.endpoint.Warm(ctx) }

// AskWindow serves [llm.AskWindow].
func (m *model) AskWindow(ctx context.Context) int {
	return m.endpoint.AskWindow(ctx, "models", m.info.ID)
}

func (m *model) Stream(ctx context.Context, req *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	return m.learner.Stream(ctx, m.endpoint, m, req, onText)
}

func (m *model) speaksResponses(lessons remote.Lessons) bool {
	withdrawn, asked := lessons.Value(useResponses)
	return m.api == Responses || m.api == Either && asked && withdrawn == ""
}

// Prepare implements [remote.Dialogue].
func (m *model) Prepare(req *llm.Request, lessons remote.Lessons) (remote.Call, error) {
	textCalls := gptVersion(m.info.ID) == 0
	if m.speaksResponses(lessons) {
		body, err := m.encodeResponses(req, lessons)
		return remote.Call{Path: "responses", Body: body, Decoder: new(responsesDecoder), TextCalls: textCalls}, err
	}
	body, err := m.encodeChat(req, lessons)
	return remote.Call{Path: "chat/completions", Body: body, Decoder: &chatDecoder{capped: req.Tuning.OutputTokens > 0}, TextCalls: textCalls}, err
}

// effort returns the level to send. A refusal holds for one level, since models differ in which they have.
func (m *model) effort(req *llm.Request, lessons remote.Lessons) string {
	if slices.Contains(m.info.ThinkingLevels, req.Thinking) && lessons.Takes("effort-"+req.Thinking) {
		return req.Thinking
	}
	return ""
}

// Learn implements [remote.Dialogue].
func (m *model) Learn(req *llm.Request, lessons remote.Lessons, refusal remote.Refusal) remote.Lessons {
	chat := !m.speaksResponses(lessons)
	switch {
	case refusal.Class == llm.Overflow, refusal.Class == llm.BadReply:
		return lessons
	case chat && m.api == Either && refusal.Says("/responses", "responses api", "responses endpoint"):
		return lessons.With(useResponses)
	case !chat && m.api == Either && refusal.Status == http.StatusNotFound && !refusal.BlamesSignature() && remote.Lessons(req.Learned).Has(useResponses):
		return lessons.With(useResponses + "=no") // another server has taken its place
	case !chat && refusal.Says("encrypted content is not supported"):
		return lessons.Refusing("include")
	case refusal.BlamesSignature():
		return lessons.WithStale(req.Messages, m.info.Origin)
	case m.effort(req, lessons) != "" && refusal.Says("reasoning_effort", "reasoningeffort", "reasoning.effort", "does not support thinking"):
		return lessons.Refusing("effort-" + req.Thinking)
	case !chat:
		return lessons.RefusingNamed(refusal, "reasoning.summary", "prompt_cache_key", "temperature", "top_p")
	case refusal.Says("must alternate", "after role 'tool'", "successive user"):
		return lessons.With(alternateRoles)
	case refusal.Says("reasoning_content") && refusal.Says("passed back", "missing", "required"):
		return lessons.With(reasoningRequired)
	case refusal.Says("reasoning_content", "'reasoning'", `"reasoning"`, "assistant.reasoning"):
		lessons = lessons.Refusing("reasoning")
	case refusal.Says("max_completion_tokens"):
		lessons = lessons.Refusing("max_tokens")
	}
	return lessons.RefusingNamed(refusal, "reasoning_details", "stream_options", "cache_control", "temperature", "top_p", "top_k")
}
