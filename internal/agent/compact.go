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
	// Less than this is not worth a summary, or the loss of the provider's cache.
	leastGain = 0.25

	mostExcess = 4 // of a provider's count over our estimate, as far as we believe it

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
	size, info := view(c.log.ledger, contextSize), model.Info()
	full := func(fixed int) bool { return !c.failed && size-fixed >= c.allowance(info, fixed) }
	if err := c.requests.askWindow(ctx, model, full(fixed)); err != nil || !full(fixed) {
		return err
	}
	// Some languages and tokenisers exceed our estimates by far, in the system prompt too.
	history := c.log.context()
	excess := min(max(float64(size)/float64(fixed+estimate(history...)+1), 1), mostExcess)
	fixed = int(float64(fixed) * excess)
	if !full(fixed) || c.promptIsTooLong(history, info) {
		return nil
	}
	_, err := c.compact(ctx, planCompaction(history, int(float64(c.allowance(info, fixed))/excess), size > c.requests.window(info)), "")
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
	fixed := estimatePrefix(view(c.log.ledger, (*session.Conversation).Prefix))
	noRoom := fmt.Errorf("%w (the instructions, context files and tools alone take about %d tokens; "+
		"shorten the context files, turn off MCP servers or give the model a larger window)", overflow, fixed)
	if fixed*3/4 > c.requests.window(model) {
		return noRoom
	}
	if attempt <= overflowAttempts && !c.promptIsTooLong(history, model) {
		plan := planCompaction(history, min(c.allowance(model, fixed), estimate(history...)/2), true)
		if changed, err := c.compact(ctx, plan, ""); err != nil {
			return fmt.Errorf("the conversation no longer fits the model and could not be shortened; try again, another /model, or /rewind: %w", err)
		} else if changed {
			return nil
		}
	}
	newest := slices.DeleteFunc(slices.Clone(unanswered(history)), (*session.Record).IsBriefing)
	if estimate(newest...) < fixed/10 {
		return noRoom
	}
	return cmp.Or(c.log.withhold(withheld(false, newest)), fmt.Errorf("%w (this input will be left out of later requests; send less at a time)", overflow))
}

// Compact replaces the model's history with a summary that pays most attention to focus.
// It returns about how many tokens the history took before and takes now.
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
	saved := 0
	shed := func(records []*session.Record) {
		for _, r := range records {
			if tokens := estimate(r); r.Result() != nil && tokens > bulkyTokens {
				plan.shed, saved = append(plan.shed, r.ID), saved+tokens-bulkyTokens/2
			} else if r.HasMedia() {
				plan.shed, saved = append(plan.shed, r.ID), saved+min(tokens, mediaTokens)
			}
		}
	}
	// A summary and the briefings would come back.
	old := slices.DeleteFunc(slices.Clone(history[:split]), func(r *session.Record) bool { return r.IsSummary() || r.IsBriefing() })
	shed(old)
	gain, least := estimate(old...)-saved, int(leastGain*float64(allowance))
	if mustShrink && estimate(history[split:]...) > allowance && split+1 < len(history) {
		shed(history[split+1:])
	}
	enough := len(plan.shed) > 0 && float64(estimate(history...)-saved) <= enoughShare*float64(allowance)
	switch {
	case !enough && len(old) > 0 && split < len(history) && (gain > least || mustShrink && len(plan.shed) == 0):
		plan.old, plan.keepFrom = history[:split], history[split].ID
	case saved < least && !mustShrink:
		return compactionPlan{}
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
