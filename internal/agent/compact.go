package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"pollux/internal/llm"
	"pollux/internal/session"
)

const (
	defaultCompactAt = 0.5
	defaultWindow    = 128 << 10
	overflowAttempts = 6

	// Shares of the size that history may reach: how much of its end a
	// compaction leaves alone, and how low shedding must get to save a summary.
	recentShare = 0.3
	enoughShare = 0.6

	bytesPerToken = 4
	mediaTokens   = 1500
	bulkyTokens   = 250
)

// estimate returns about how many tokens messages take.
func estimate(records ...*session.Record) int {
	bytes, media := 0, 0
	for _, r := range records {
		for _, part := range r.Content {
			switch {
			case part.Media != nil:
				media++
			case part.Call != nil:
				bytes += len(part.Call.Name) + len(part.Call.Args)
			case part.Result != nil:
				bytes += len(part.Result.Response.Output) + len(part.Result.Response.Error)
				media += len(part.Result.Media)
			case !part.Thought:
				bytes += len(part.Text)
			}
		}
	}
	return bytes/bytesPerToken + media*mediaTokens
}

// contextSize returns the provider's last count plus an estimate of what came since.
func contextSize(c *session.Conversation) int {
	since := 0
	for _, r := range slices.Backward(c.Records()) {
		if r.Note != nil && (r.Note.Compaction != nil || r.Note.Withheld != nil) {
			return estimate(c.Context()...)
		}
		if r.Usage.Input > 0 {
			return r.Usage.Input + r.Usage.Output + since
		}
		since += estimate(r)
	}
	return since
}

func (t *Turn) windowFor(model llm.Info) int {
	if t.windowOf == model.ID && t.window > 0 {
		return t.window
	}
	return cmp.Or(model.InputTokens, defaultWindow)
}

// allowance returns the size that history may reach.
func (t *Turn) allowance(model llm.Info) int {
	return int(float64(t.windowFor(model)) * cmp.Or(t.setup.Limits.CompactAt, defaultCompactAt))
}

// compactIfFull lets the turn go on when a summary fails, since the request may still fit.
func (t *Turn) compactIfFull(ctx context.Context, model llm.Model) error {
	allowance := t.allowance(model.Info())
	if t.cannotCompact || view(t.Session, contextSize) < allowance {
		return nil
	}
	history := view(t.Session, (*session.Conversation).Context)
	if t.promptIsTooLong(history, model.Info()) {
		return nil
	}
	_, err := t.compact(ctx, model, planCompaction(history, allowance, false), "")
	if err == nil || ctx.Err() != nil || errors.Is(err, errUnsaved) {
		return err
	}
	t.cannotCompact = true
	return t.show(Notice{Text: fmt.Sprintf("The conversation could not be shortened: %v", err), Warning: true})
}

// promptIsTooLong reports whether giving up the history would be in vain.
func (t *Turn) promptIsTooLong(history []*session.Record, model llm.Info) bool {
	return len(history) > 0 && history[len(history)-1].IsPrompt() && estimate(history[len(history)-1]) > t.windowFor(model)
}

// mendOverflow shortens the history by half or more, whatever our estimate says.
func (t *Turn) mendOverflow(ctx context.Context, model llm.Model, overflow error, attempt int) error {
	if e, ok := errors.AsType[*llm.Error](overflow); ok && e.Limit > 0 {
		t.window, t.windowOf = e.Limit, model.Info().ID
	}
	history := view(t.Session, (*session.Conversation).Context)
	if attempt <= overflowAttempts && !t.promptIsTooLong(history, model.Info()) {
		plan := planCompaction(history, min(t.allowance(model.Info()), estimate(history...)/2), true)
		if changed, err := t.compact(ctx, model, plan, ""); err != nil {
			return fmt.Errorf("the conversation no longer fits the model and could not be shortened; try again, another /model, or /rewind: %w", err)
		} else if changed {
			return nil
		}
	}
	// Only the newest input is left to blame.
	newest := withheld(false, t.unanswered())
	if newest == nil {
		return overflow
	}
	return cmp.Or(t.withhold(newest), fmt.Errorf("%w (this input will be left out of later requests; send less at a time)", overflow))
}

// Compact replaces the model's history with a summary, and returns about how
// many tokens it took before and takes now.
func (t *Turn) Compact(ctx context.Context, focus string) (before, after int, err error) {
	model, err := t.openModel()
	if err != nil {
		return 0, 0, err
	}
	history := view(t.Session, (*session.Conversation).Context)
	if _, err = t.compact(ctx, model, compactionPlan{old: history, trigger: "manual"}, focus); err != nil {
		return 0, 0, err
	}
	return estimate(history...), estimate(view(t.Session, (*session.Conversation).Context)...), nil
}

type compactionPlan struct {
	shed     []string
	old      []*session.Record // to summarise
	keepFrom string
	trigger  string // for hooks
}

// planCompaction decides how to bring history well under allowance. It sheds
// old bulk if that is enough, and otherwise summarises up to a message that is
// no result, so that a call and its result stay together. The latest exchange
// is touched only if it must shrink.
func planCompaction(history []*session.Record, allowance int, mustShrink bool) compactionPlan {
	split, recent := len(history), 0
	for i, r := range slices.Backward(history) {
		if recent += estimate(r); split < len(history) && float64(recent) > recentShare*float64(allowance) {
			break
		}
		if r.Result() == nil {
			split = i
		}
	}
	var plan compactionPlan
	size := estimate(history...)
	shed := func(records []*session.Record) {
		for _, r := range records {
			if tokens := estimate(r); r.Result() != nil && tokens > bulkyTokens {
				plan.shed, size = append(plan.shed, r.ID), size-tokens+bulkyTokens/2
			} else if r.HasMedia() {
				plan.shed, size = append(plan.shed, r.ID), size-min(tokens, mediaTokens)
			}
		}
	}
	shed(history[:split])
	if mustShrink && estimate(history[split:]...) > allowance && split+1 < len(history) {
		shed(history[split+1:])
	}
	enough := len(plan.shed) > 0 && float64(size) <= enoughShare*float64(allowance)
	// A lone summary is not worth summarising again.
	if worthwhile := split > 1 || split == 1 && !history[0].IsSummary(); !enough && worthwhile && split < len(history) {
		plan.old, plan.keepFrom = history[:split], history[split].ID
	}
	return plan
}

// compact carries out a plan by appending one record, or changes nothing.
func (t *Turn) compact(ctx context.Context, model llm.Model, plan compactionPlan, focus string) (changed bool, err error) {
	if len(plan.shed) == 0 && len(plan.old) == 0 {
		return false, nil
	}
	t.tell(t.setup.Hooks.PreCompress(ctx, cmp.Or(plan.trigger, "auto")))
	compaction := &session.Compaction{ID: session.NewRecordID(), KeepFrom: plan.keepFrom, Shed: plan.shed}
	if err := t.show(Compacting{ID: compaction.ID}); err != nil {
		return false, err
	}
	if compaction.Summary, err = t.summarise(ctx, model, plan.old, focus); err == nil {
		err = t.commit(session.NewNote(session.Note{Compaction: compaction}))
	}
	if err != nil {
		_ = t.show(Compacting{ID: compaction.ID, Failure: err})
	}
	return err == nil, err
}
