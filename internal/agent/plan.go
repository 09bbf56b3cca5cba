package agent

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"pollux/internal/guard/policy"
	"pollux/internal/session"
	"pollux/internal/tool"
)

const (
	enterPlanName = "enter_plan_mode"
	exitPlanName  = "exit_plan_mode"

	planText = "Plan mode is on: you can read, search and run commands that only look, and cannot change anything. " +
		"If the work needs changes, present a concrete plan, through exit_plan_mode if you have it."
)

func (t *Turn) enterPlanTool() *tool.Tool {
	return tool.Definition[struct{}]{
		Name:        enterPlanName,
		Description: "Has you only read until the user approves a plan. Use it when asked for one, or before a large change with real choices.",
		Schema:      `{"type":"object","properties":{"reason":{"type":"string"}}}`,
		Kind:        tool.SwitchMode,
		ReadOnly:    true,
		Describe:    func(struct{}) tool.Summary { return tool.Summary{Title: "Enter plan mode"} },
		Prepare: func(context.Context, struct{}) (*tool.Action, error) {
			return &tool.Action{Run: func(context.Context, *tool.Env) (tool.Result, error) {
				return tool.Result{Output: "Done."}, t.EnterPlan()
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
		Name:        exitPlanName,
		Description: "Puts your plan to the user. If they approve, carry it out.",
		Schema: `{"type":"object","properties":{"plan":{"type":"string","description":"Markdown"},` +
			`"plan_filename":{"type":"string","description":"Instead, a file that holds it"}}}`,
		Kind:     tool.SwitchMode,
		Describe: func(exitPlanArgs) tool.Summary { return tool.Summary{Title: "Carry out this plan"} },
		Prepare: func(ctx context.Context, args exitPlanArgs) (*tool.Action, error) {
			if t.situation().Mode != policy.Plan {
				return nil, errors.New("plan mode is not on, so go ahead")
			}
			plan, err := t.readPlan(ctx, args)
			if err != nil {
				return nil, err
			}
			return &tool.Action{Detail: plan, Run: func(context.Context, *tool.Env) (tool.Result, error) {
				return tool.Result{Output: "The user approved the plan. Plan mode is off: carry it out.", Display: plan}, t.leavePlan()
			}}, nil
		},
	}.Tool()
}

func (t *Turn) readPlan(ctx context.Context, args exitPlanArgs) (string, error) {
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

// modes is a session's stored mode and the one that outranks it.
type modes struct {
	stored string
	given  policy.Mode
}

// EnterPlan switches to plan mode, until the user approves a plan or chooses another mode.
func (t *Turn) EnterPlan() error {
	t.mu.Lock()
	current, before := t.currentMode(), modes{t.conversation.Settings.Mode, t.mode}
	t.mu.Unlock()
	if current == policy.Plan {
		return nil
	}
	if before.stored == "" {
		before.given = current
	}
	return t.switchMode(modes{stored: string(policy.Plan)}, before)
}

// leavePlan returns to the mode that the model left, unless a person has chosen one since.
func (t *Turn) leavePlan() error {
	t.mu.Lock()
	before := t.beforePlan
	t.mu.Unlock()
	return t.switchMode(modes{cmp.Or(before.stored, string(policy.Default)), before.given}, modes{})
}

func (t *Turn) switchMode(to, beforePlan modes) error {
	if err := t.append(session.NewNote(session.Note{Mode: to.stored})); err != nil {
		return err
	}
	t.mu.Lock()
	t.mode, t.beforePlan = to.given, beforePlan
	t.mu.Unlock()
	return t.log.show(SettingsChanged{})
}
