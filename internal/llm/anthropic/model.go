// Package anthropic is a client of Anthropic's Messages API.
package anthropic

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
)

// Version is the value of the anthropic-version header, which every request needs.
const Version = "2023-06-01"

// family is what a request must know about a model.
type family struct {
	claude   bool
	adaptive bool // it takes an effort instead of a budget
	window   int
	output   int
	levels   []string
}

var patterns = sync.OnceValue(func() (p struct{ version, mostOutput *regexp.Regexp }) {
	p.version = regexp.MustCompile(`claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d)(?:\D|$))?`)
	p.mostOutput = regexp.MustCompile(`max_tokens: \d+ > (\d{1,7})`)
	return p
})

// familyOf goes by the version in the id, so that it also suits models that are
// newer than this code. Of other makers' models it assumes little.
func familyOf(id string) family {
	f := family{output: 32_000, levels: []string{"low", "medium", "high"}}
	match := patterns().version.FindStringSubmatch(id)
	if match == nil {
		return f
	}
	version, _ := strconv.ParseFloat(match[1]+"."+match[2], 64)
	f.claude, f.window = true, 200_000
	switch {
	case version >= 4.7:
		f.adaptive, f.window, f.output, f.levels = true, 1_000_000, 128_000, append(f.levels, "xhigh", "max")
	case version >= 4.6:
		f.adaptive, f.window, f.output, f.levels = true, 1_000_000, 128_000, append(f.levels, "max")
	case version >= 4.5:
		f.output = 64_000
	case version < 3.7:
		f.output, f.levels = 8192, nil
	}
	return f
}

// Describe returns what is known of a model without asking its server. The
// window is 0 unless the model is Claude.
func Describe(id string) (window int, levels []string) {
	f := familyOf(id)
	return f.window, f.levels
}

// New returns the model that info describes.
func New(endpoint *remote.Endpoint, info llm.Info) llm.Model {
	prefix := "v1/"
	if strings.HasSuffix(strings.TrimSuffix(endpoint.URL.Path, "/"), "/v1") {
		prefix = "" // Anthropic's own clients take an address without it, and OpenAI's with it
	}
	return &model{endpoint: endpoint, info: info, family: familyOf(info.ID), prefix: prefix}
}

type model struct {
	endpoint *remote.Endpoint
	info     llm.Info
	family   family
	prefix   string
	learner  remote.Learner
}

func (m *model) Info() llm.Info { return m.info }

func (m *model) Warm(ctx context.Context) { m.endpoint.Warm(ctx) }

// AskWindow serves [llm.AskWindow].
func (m *model) AskWindow(ctx context.Context) int {
	return m.endpoint.AskWindow(ctx, m.prefix+"models", m.info.ID)
}

func (m *model) Stream(ctx context.Context, req *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	return m.learner.Stream(ctx, m.endpoint, m, req, onText)
}

// Prepare implements [remote.Dialogue].
func (m *model) Prepare(req *llm.Request, lessons remote.Lessons) (remote.Call, error) {
	body, err := m.encode(req, lessons)
	return remote.Call{Path: m.prefix + "messages", Body: body, Decoder: new(decoder), TextCalls: !m.family.claude}, err
}

const outputLesson = "max_tokens"

// Learn implements [remote.Dialogue].
func (m *model) Learn(req *llm.Request, lessons remote.Lessons, refusal remote.Refusal) remote.Lessons {
	if most := patterns().mostOutput.FindStringSubmatch(refusal.Message); most != nil {
		return lessons.With(outputLesson + "=" + most[1])
	}
	switch {
	case refusal.Class == llm.Overflow:
		// Some servers keep room for all of max_tokens, which may be most of their window.
		if share := refusal.Limit / 4; share > 0 && share < m.maxTokens(req, lessons) && refusal.Says("max_tokens", "output tokens", "in the completion") {
			return lessons.With(outputLesson + "=" + strconv.Itoa(share))
		}
		return lessons
	case refusal.BlamesSignature():
		return lessons.WithStale(req.Messages, m.info.Origin)
	case refusal.Says("thinking.adaptive.display", "thinking.display"):
		return lessons.Refusing("display")
	case refusal.Says("effort", "output_config") && req.Thinking != "":
		return lessons.Refusing("effort-" + req.Thinking)
	case refusal.Says("adaptive", "not support thinking"):
		return lessons.Refusing("thinking")
	}
	return lessons.RefusingNamed(refusal, "cache_control", "temperature", "top_p", "top_k")
}
