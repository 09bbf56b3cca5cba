package slash

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"pollux/internal/agent"
	"pollux/internal/session"
)

func stats(ctx context.Context, turn *agent.Turn, _ string) (string, error) {
	whole, err := turn.Whole(ctx)
	if err != nil {
		return "", err
	}
	usage := whole.Usage()
	calls, failed := 0, 0
	for _, r := range whole.Records() {
		calls += len(r.ToolCalls())
		if r.Outcome != nil && r.Outcome.Status != session.Completed {
			failed++
		}
	}
	status := turn.Status()
	items := []string{
		fmt.Sprintf("Prompts: %d", len(whole.Prompts())),
		fmt.Sprintf("Tool calls: %d, of which %d did not succeed", calls, failed),
		fmt.Sprintf("Context: about %d of %d tokens", status.Context, status.Model.InputTokens),
	}
	for _, model := range slices.Sorted(maps.Keys(usage)) {
		u := usage[model]
		items = append(items, fmt.Sprintf("%s: %d tokens in (%d cached, %d%%), %d out, %d of thought", model, u.Input, u.Cached, 100*u.Cached/max(u.Input, 1), u.Output, u.Thoughts))
	}
	return list("This session:", items, ""), nil
}
