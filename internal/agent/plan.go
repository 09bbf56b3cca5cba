package agent

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/policy"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// The mode is told in the conversation, so that the model knows which of its
// turns were made under it.
const (
	planOnText = "\n\n(Plan mode is on: you can read and search, and cannot edit files or run commands. " +
		"If the work needs changes, present a concrete plan, through exit_plan_mode if you have it.)"
	planOffText = "\n\n(Plan mode is off: you can make changes again.)"
)

func (t *Turn) modeReminder() []llm.Part {
	if t.situation().Mode == policy.Plan {
		return []llm.Part{{Text: planOnText}}
	}
	told := func(part llm.Part) bool {
		return part.Text == planOnText || part.Result != nil && part.Result.Name == enterPlan
	}
	for _, r := range slices.Backward(t.Records()) {
		if slices.ContainsFunc(r.Content, told) {
			return []llm.Part{{Text: planOffText}}
		}
		if r.IsPrompt() {
			break
		}
	}
	return nil
}

const enterPlan = "enter_plan_mode"

func (t *Turn) enterPlanTool() *tool.Tool {
	return tool.Definition[struct{}]{
		Name:        enterPlan,
		Description: "Switches to plan mode, in which you only read, until the user approves your plan. Use it when they ask for a plan, or before a large change with real choices in it.",
		Schema:      `{"type":"object","properties":{"reason":{"type":"string"}}}`,
		Kind:        tool.SwitchMode,
		ReadOnly:    true,
		Describe:    func(struct{}) tool.Summary { return tool.Summary{Title: "Enter plan mode"} },
		Prepare: func(context.Context, struct{}) (*tool.Action, error) {
			return &tool.Action{Run: func(ctx context.Context, _ *tool.Env) (tool.Result, error) {
				if mode := t.situation().Mode; mode != policy.Plan {
					t.beforePlan = mode
				}
				err := t.SetMode(ctx, string(policy.Plan))
				return tool.Result{Output: strings.TrimSpace(planOnText)}, cmp.Or(err, t.AnnounceSettings())
			}}, nil
		},
	}.Tool()
}

type exitPlanArgs struct {
	Plan     string `json:"plan"`
	Filename string `json:"plan_filename"`
}

func (t *Turn) exitPlanTool() *tool.Tool {
	return tool.Definition[exitPlanArgs]{
		Name:        "exit_plan_mode",
		Description: "Puts your plan to the user. If they approve, plan mode ends and you carry it out.",
		Schema: `{"type":"object","properties":{"plan":{"type":"string","description":"The plan, in Markdown"},` +
			`"plan_filename":{"type":"string","description":"Instead, an existing file that holds it"}}}`,
		Kind:     tool.SwitchMode,
		Describe: func(exitPlanArgs) tool.Summary { return tool.Summary{Title: "Carry out this plan"} },
		Prepare: func(ctx context.Context, args exitPlanArgs) (*tool.Action, error) {
			if t.situation().Mode != policy.Plan {
				return nil, errors.New("plan mode is not on, so go ahead")
			}
			plan, err := t.planText(ctx, args)
			if err != nil {
				return nil, err
			}
			return &tool.Action{Detail: plan, Run: func(ctx context.Context, _ *tool.Env) (tool.Result, error) {
				return tool.Result{Output: "The user approved the plan. Plan mode is off: carry it out.", Display: plan}, t.leavePlan(ctx)
			}}, nil
		},
	}.Tool()
}

func (t *Turn) planText(ctx context.Context, args exitPlanArgs) (string, error) {
	if args.Plan == "" && args.Filename != "" {
		if !filepath.IsAbs(args.Filename) {
			args.Filename = filepath.Join(t.options.Dir, args.Filename)
		}
		data, _ := t.setup.Files().Read(ctx, args.Filename)
		args.Plan = string(data)
	}
	if strings.TrimSpace(args.Plan) == "" {
		return "", errors.New("there is no plan to show; give its text as plan")
	}
	return args.Plan, nil
}

// leavePlan returns to the mode before, for this process only: it may have come from a flag.
func (t *Turn) leavePlan(ctx context.Context) error {
	if err := t.note(ctx, session.Note{Mode: string(policy.Default)}); err != nil {
		return err
	}
	t.mu.Lock()
	t.mode, t.beforePlan = t.beforePlan, ""
	t.mu.Unlock()
	return t.AnnounceSettings()
}
