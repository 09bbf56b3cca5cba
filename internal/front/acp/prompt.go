package acp

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/jsonrpc"
)

const keyLimit = 255 // characters

// promptParams are those of session/prompt and _session/steering.
type promptParams struct {
	SessionID string         `json:"sessionId"`
	Prompt    []contentBlock `json:"prompt"`
	Key       *string        `json:"idempotencyKey"`
	Meta      struct {
		Key      *string `json:"idempotencyKey"` // version 1 has no field for it
		Steering struct {
			IdleBehavior string `json:"idleBehavior"`
		} `json:"steering"`
	} `json:"_meta"`
}

func (p *promptParams) toAgent() (prompt agent.Prompt, err error) {
	if len(p.Prompt) == 0 {
		return prompt, invalid("the prompt is empty")
	}
	if key := cmp.Or(p.Key, p.Meta.Key); key != nil {
		if n := utf8.RuneCountInString(*key); n < 1 || n > keyLimit {
			return prompt, invalid("an idempotencyKey has 1 to %d characters, and this one has %d", keyLimit, n)
		}
		prompt.Key = *key
	}
	prompt.Blocks = make([]session.Block, len(p.Prompt))
	for i, block := range p.Prompt {
		if prompt.Blocks[i], err = block.toSession(); err != nil {
			return prompt, err
		}
	}
	return prompt, nil
}

type insertedResult struct {
	MessageID string `json:"messageId"`
}

// prompt is answered at the end of the turn in version 1, and once it is saved in version 2.
func (s *server) prompt(r *jsonrpc.Request, p promptParams) error {
	prompt, err := p.toAgent()
	if err != nil {
		return err
	}
	if s.client.v2 {
		result := func(messageID string, _ bool) any { return insertedResult{messageID} }
		return s.deliver(&delivery{request: r, sessionID: p.SessionID, prompt: prompt, result: result})
	}
	return s.submit(r, p.SessionID, host.Run{Work: prompt}, func(result host.Result, err error) {
		s.reply(r, newPromptResult(result.Outcome), err)
	})
}

type steeringResult struct {
	Outcome string `json:"outcome"`
}

func (s *server) steer(r *jsonrpc.Request, p promptParams) error {
	prompt, err := p.toAgent()
	if err != nil {
		return err
	}
	whenIdle := p.Meta.Steering.IdleBehavior
	if whenIdle != "" && whenIdle != "promptRequired" {
		return invalid("there is no idleBehavior %q; use promptRequired, or leave it out to begin a turn", whenIdle)
	}
	result := func(_ string, beganTurn bool) any {
		if beganTurn {
			return steeringResult{"startedNewTurn"}
		}
		return steeringResult{"injected"}
	}
	return s.deliver(&delivery{request: r, sessionID: p.SessionID, prompt: prompt, onlySteers: whenIdle != "", result: result})
}

type promptResult struct {
	StopReason session.Stop `json:"stopReason"`
	Usage      *turnUsage   `json:"usage,omitzero"`
	Meta       struct {
		Quota *quota `json:"quota,omitzero"`
	} `json:"_meta,omitzero"`
}

type turnUsage struct {
	Input    int `json:"inputTokens"`
	Output   int `json:"outputTokens"`
	Cached   int `json:"cachedReadTokens"`
	Thoughts int `json:"thoughtTokens"`
	Total    int `json:"totalTokens"`
}

type quota struct {
	Model      string     `json:"model,omitzero"`
	TokenCount tokenCount `json:"token_count"`
	ModelUsage []quota    `json:"model_usage,omitempty"`
}

type tokenCount struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

func newPromptResult(outcome agent.Outcome) *promptResult {
	result := &promptResult{StopReason: outcome.Stop}
	if outcome.Stop == session.Cancelled {
		return result
	}
	var sum llm.Usage
	var models []quota
	for _, model := range slices.Sorted(maps.Keys(outcome.Usage)) {
		usage := outcome.Usage[model]
		sum = sum.Plus(usage)
		models = append(models, quota{Model: model, TokenCount: tokenCount{usage.Input, usage.Output}})
	}
	result.Usage = &turnUsage{sum.Input, sum.Output, sum.Cached, sum.Thoughts, sum.Total()}
	result.Meta.Quota = &quota{TokenCount: tokenCount{sum.Input, sum.Output}, ModelUsage: models}
	return result
}
