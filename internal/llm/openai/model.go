// Package openai is a client of Chat Completions, as OpenAI and the many
// servers that follow it speak it.
package openai

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
)

// New returns the model that info describes.
func New(endpoint *remote.Endpoint, info llm.Info) llm.Model {
	return &model{endpoint: endpoint, info: info}
}

// ThinkingLevels returns the values of reasoning_effort that servers agree on.
func ThinkingLevels() []string { return []string{"low", "medium", "high"} }

type model struct {
	endpoint *remote.Endpoint
	info     llm.Info
	opening  remote.Opening
	refused  atomic.Uint32 // fields
}

// fields is a set of the request fields that some servers need and others refuse.
type fields uint32

const (
	reasoningContent fields = 1 << iota
	reasoningEffort
	reasoningDetails
	streamOptions
)

func (m *model) Info() llm.Info { return m.info }

func (m *model) Warm(ctx context.Context) { m.endpoint.Warm(ctx) }

func (m *model) Stream(ctx context.Context, req *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	shown := false
	watch := func(parts []llm.Part) error {
		shown = true
		return onText(parts)
	}
	for omit := fields(m.refused.Load()); ; {
		body, err := m.encode(req, omit)
		if err != nil {
			return nil, remote.Errorf(llm.Invalid, "The request cannot be encoded: %v.", err)
		}
		reply, err := m.endpoint.Stream(ctx, remote.Call{Path: "chat/completions", Body: body, Request: req, Decoder: &decoder{tools: req.Tools}, OnText: watch})
		if err == nil {
			m.refused.Or(uint32(omit))
		}
		more := blamedFields(err) &^ omit
		if more == 0 || shown {
			return reply, err
		}
		omit |= more
	}
}

func blamedFields(err error) (blamed fields) {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Status != http.StatusBadRequest && e.Status != http.StatusUnprocessableEntity {
		return 0
	}
	for name, field := range map[string]fields{
		"reasoning_content": reasoningContent, "reasoning_details": reasoningDetails, "stream_options": streamOptions,
		"reasoning_effort": reasoningEffort, "reasoningEffort": reasoningEffort, "does not support thinking": reasoningEffort,
	} {
		if strings.Contains(e.Message, name) {
			blamed |= field
		}
	}
	return blamed
}
