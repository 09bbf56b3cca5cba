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
	overflowAttempts = 6

	// Shares of the size that history may reach: how much of its end a
	// compaction leaves alone, and how low shedding must get to save a summary.
	recentShare = 0.3
	enoughShare = 0.6

	bulkyTokens = 250
)

// compactor keeps a conversation within its model's window.
type compactor struct {
	log      *recorder
	setup    *Setup
	requests *requester
	failed   bool // stops one failed summary from being tried on every step
}

// allowance returns the size that history may reach: a share of what the system
// prompt and tools leave of the window, since no compaction makes those smaller.
func (c *compactor) allowance(model llm.Info, fixed int) int {
	window := c.requests.window(model)
	return int(float64(max(window-fixed, window/4)) * cmp.Or(c.setup.Limits.CompactAt, defaultCompactAt))
}

// compactIfFull lets the turn go on when a summary fails, since the request may still fit.
func (c *compactor) compactIfFull(ctx context.Context, model llm.Model, fixed int) error {
	size := view(c.log.ledger, contextSize)
	full := func() bool { return !c.failed && size-fixed >= c.allowance(model.Info(), fixed) }
	if err := c.requests.askWindow(ctx, model, full()); err != nil || !full() {
		return err
	}
	history := c.log.context()
	if c.promptIsTooLong(history, model.Info()) {
		return nil
	}
	// The plan is in our estimates, which some languages and tokenisers exceed by far.
	scale := min(1, max(0.25, float64(estimate(history...))/float64(max(size-fixed, 1))))
	_, err := c.compact(ctx, planCompaction(history, int(float64(c.allowance(model.Info(), fixed))*scale), false), "")
	if err == nil || ctx.Err() != nil || errors.Is(err, errUnsaved) {
		return err
	}
	c.failed = true
	c.log.warn(fmt.Sprintf("The conversation could not be shortened: %v", err))
	return nil
}

// promptIsTooLong reports whether giving up the history would be in vain.
func (c *compactor) promptIsTooLong(history []*session.Record, model llm.Info) bool {
	_, prompt := splitPrompt(history)
	return estimate(prompt...) > c.requests.window(model)
}

// mendOverflow shortens the history by half or more, whatever our estimate says.
func (c *compactor) mendOverflow(ctx context.Context, model llm.Info, overflow error, attempt int) error {
	history := c.log.context()
	if attempt <= overflowAttempts && !c.promptIsTooLong(history, model) {
		fixed := estimatePrefix(view(c.log.ledger, (*session.Conversation).Prefix))
		plan := planCompaction(history, min(c.allowance(model, fixed), estimate(history...)/2), true)
		if changed, err := c.compact(ctx, plan, ""); err != nil {
			return fmt.Errorf("the conversation no longer fits the model and could not be shortened; try again, another /model, or /rewind: %w", err)
		} else if changed {
			return nil
		}
	}
	// Only the newest input is left to blame.
	newest := withheld(false, unanswered(history))
	if newest == nil {
		return overflow
	}
	return cmp.Or(c.log.withhold(newest), fmt.Errorf("%w (this input will be left out of later requests; send less at a time)", overflow))
}

// Compact replaces the model's history with a summary that pays most attention to Focus.
type Compact struct{ Focus string }

func (c Compact) do(ctx context.Context, t *Turn) (session.Ended, error) {
	_, _, err := t.Compact(ctx, c.Focus)
	return session.Ended{Stop: session.EndTurn}, err
}

// Compact returns about how many tokens the history took before and takes now.
func (t *Turn) Compact(ctx context.Context, focus string) (before, after int, err error) {
	if _, err := t.openModel(); err != nil {
		return 0, 0, err
	}
	history := t.context()
	if _, err = t.loop.compactor.compact(ctx, compactionPlan{old: history, trigger: "manual"}, focus); err != nil {
		return 0, 0, err
	}
	return estimate(history...), estimate(t.context()...), nil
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
		if r.Result() == nil && !r.Joins {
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
	worthwhile := slices.ContainsFunc(history[:split], func(r *session.Record) bool { return !r.IsSummary() && (!r.Hidden || r.Told == nil) })
	if !enough && worthwhile && split < len(history) {
		plan.old, plan.keepFrom = history[:split], history[split].ID
	}
	return plan
}

// compact carries out a plan by appending one record, or changes nothing.
func (c *compactor) compact(ctx context.Context, plan compactionPlan, focus string) (changed bool, err error) {
	if len(plan.shed) == 0 && len(plan.old) == 0 {
		return false, nil
	}
	c.log.tell(c.setup.Hooks.PreCompress(ctx, cmp.Or(plan.trigger, "auto")))
	compaction := &session.Compaction{ID: session.NewRecordID(), KeepFrom: plan.keepFrom, Shed: plan.shed}
	if err := c.log.show(Compacting{ID: compaction.ID}); err != nil {
		return false, err
	}
	if compaction.Summary, err = c.summarise(ctx, plan.old, focus); err == nil {
		err = c.log.note(session.Note{Compaction: compaction})
	}
	if err != nil {
		_ = c.log.show(Compacting{ID: compaction.ID, Failure: err})
	}
	return err == nil, err
}
