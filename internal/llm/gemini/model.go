// Package gemini is a client of streamGenerateContent, which the Gemini API,
// Vertex AI and gateways to them serve.
package gemini

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
)

// Service is a server of Gemini models.
type Service struct {
	Endpoint *remote.Endpoint
	Version  string // such as "v1beta"
	Parent   string // the resource that holds the models: "" for the Gemini API
	Origin   string

	mu       sync.RWMutex
	rejected map[string]bool // signatures from requests that the server called corrupted
}

// Describe returns what is known of a model without asking its server.
func Describe(id, origin string) llm.Info {
	return llm.Info{
		Name: id, ID: id, DisplayName: id, Origin: origin, InputTokens: 1 << 20, OutputTokens: 1 << 16,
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
	opening remote.Opening
}

func (m *model) Info() llm.Info { return m.info }

func (m *model) Warm(ctx context.Context) { m.service.Endpoint.Warm(ctx) }

func (m *model) Stream(ctx context.Context, req *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	shown := false
	reply, err := m.attempt(ctx, req, func(parts []llm.Part) error {
		shown = true
		return onText(parts)
	})
	// Signatures stop being valid when the credential changes. The server does
	// not say which it means, so all of them give way to placeholders.
	if blamesSignature(err) && m.service.reject(req.Messages) && !shown {
		return m.attempt(ctx, req, onText)
	}
	return reply, err
}

func (m *model) attempt(ctx context.Context, req *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	body, err := m.encode(req)
	if err != nil {
		return nil, remote.Errorf(llm.Invalid, "The request cannot be encoded: %v.", err)
	}
	return m.service.Endpoint.Stream(ctx, remote.Call{Path: m.path, Query: "alt=sse", Body: body, Request: req, Decoder: new(decoder), OnText: onText})
}

func blamesSignature(err error) bool {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Class == llm.Transient {
		return false
	}
	message := strings.ReplaceAll(strings.ToLower(e.Message), "_", " ")
	return strings.Contains(message, "thought signature")
}

// reject stops sending the messages' signatures, and reports whether that changes anything.
func (s *Service) reject(messages []*llm.Message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rejected == nil {
		s.rejected = map[string]bool{}
	}
	before := len(s.rejected)
	for _, m := range messages {
		for _, p := range m.Parts {
			if p.Signature != "" && m.Origin == s.Origin {
				s.rejected[p.Signature] = true
			}
		}
	}
	return len(s.rejected) > before
}
