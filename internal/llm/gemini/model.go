// Package gemini is a client of streamGenerateContent, which the Gemini API,
// Vertex AI and gateways to them serve.
package gemini

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
)

// Service is a server of Gemini models.
type Service struct {
	Endpoint *remote.Endpoint
	Version  string // such as "v1beta"
	Parent   string // the resource that holds the models: "" for the Gemini API
	Origin   string
}

// Describe returns what is known of a model without asking its server.
func Describe(id, origin string) llm.Info {
	window := 1 << 20
	if strings.Contains(id, "gemma-4") {
		window = 256_000
	}
	return llm.Info{
		Name: id, ID: id, DisplayName: id, Origin: origin, InputTokens: window, OutputTokens: 1 << 16,
		ThinkingLevels: familyOf(id).levels, CanSearch: true,
	}
}

// Open returns the model that info describes.
func (s *Service) Open(info llm.Info) llm.Model {
	return &model{service: s, info: info, family: familyOf(info.ID), path: s.path(info.ID)}
}

func (s *Service) path(id string) string {
	segments := strings.Split(strings.TrimPrefix(id, "models/"), "/")
	switch segments[0] {
	case "projects", "tunedModels": // already a resource's full name
	case "publishers":
		segments = slices.Concat(strings.Split(strings.TrimSuffix(s.Parent, "publishers/google"), "/"), segments)
	default:
		segments = slices.Concat(strings.Split(s.Parent, "/"), []string{"models"}, segments)
	}
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return s.Version + "/" + strings.Join(segments, "/") + ":streamGenerateContent"
}

type model struct {
	service *Service
	info    llm.Info
	family  family
	path    string
	learner remote.Learner
}

func (m *model) Info() llm.Info { return m.info }

func (m *model) Warm(ctx context.Context) { m.service.Endpoint.Warm(ctx) }

func (m *model) Stream(ctx context.Context, req *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	return m.learner.Stream(ctx, m.service.Endpoint, m, req, onText)
}

// Prepare implements [remote.Dialogue].
func (m *model) Prepare(req *llm.Request, lessons remote.Lessons) (remote.Call, error) {
	body, err := m.encode(req, lessons.Stale(req.Messages, m.service.Origin))
	return remote.Call{Path: m.path, Query: "alt=sse", Body: body, Decoder: new(decoder)}, err
}

// Learn implements [remote.Dialogue]. Signatures stop being valid when the
// credential changes, and then give way to placeholders.
func (m *model) Learn(req *llm.Request, lessons remote.Lessons, refusal remote.Refusal) remote.Lessons {
	if refusal.BlamesSignature() {
		return lessons.WithStale(req.Messages, m.service.Origin)
	}
	return lessons
}
