package llm

import (
	"cmp"
	"context"
	"slices"
)

// Tuned returns model under another name, with a thinking level and tuning for
// the requests that choose none themselves.
func Tuned(model Model, name, thinking string, tuning Tuning) Model {
	return &tuned{model, name, thinking, tuning}
}

type tuned struct {
	Model
	name, thinking string
	tuning         Tuning
}

func (t *tuned) Info() Info {
	info := t.Model.Info()
	if t.name != "" {
		info.Name, info.DisplayName, info.Description = t.name, t.name, "Currently "+info.ID
	}
	return info
}

func (t *tuned) AskWindow(ctx context.Context) int { return AskWindow(ctx, t.Model) }

func (t *tuned) Stream(ctx context.Context, req *Request, onText func([]Part) error) (*Reply, error) {
	r, own := *req, req.Tuning
	if !slices.Contains(t.Model.Info().ThinkingLevels, r.Thinking) && own.ThinkingBudget == nil {
		r.Thinking = t.thinking
	}
	r.Tuning = Tuning{
		Temperature: cmp.Or(own.Temperature, t.tuning.Temperature), TopP: cmp.Or(own.TopP, t.tuning.TopP), TopK: cmp.Or(own.TopK, t.tuning.TopK),
		OutputTokens: cmp.Or(own.OutputTokens, t.tuning.OutputTokens), ThinkingBudget: cmp.Or(own.ThinkingBudget, t.tuning.ThinkingBudget),
	}
	return t.Model.Stream(ctx, &r, onText)
}
