package agent

import (
	"slices"

	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/tool"
)

// Tools returns the tools that the model is offered.
func (t *Turn) Tools() []*tool.Tool { return t.offered(t.allTools()) }

func (t *Turn) offered(tools []*tool.Tool) []*tool.Tool {
	situation := t.situation()
	return slices.DeleteFunc(slices.Clone(tools), func(candidate *tool.Tool) bool {
		return t.setup.Policy.Hidden(candidate, situation) != ""
	})
}

// allTools includes those that the policy hides, so that a call to one can be told why.
func (t *Turn) allTools() []*tool.Tool {
	tools := t.setup.Toolbox.Tools(t.modelInfo())
	if t.spec != nil {
		return slices.DeleteFunc(slices.Clone(tools), func(candidate *tool.Tool) bool { return !t.spec.allows(candidate) })
	}
	if t.own == nil {
		t.own = []*tool.Tool{todosTool()}
		if specs := t.setup.Subagents(builtInSubagents()); len(specs) > 0 {
			t.own = append(t.own, t.subagentTool(specs))
		}
		if t.options.CanApprove && !t.setup.NoPlanning {
			t.own = append(t.own, t.enterPlanTool(), t.exitPlanTool())
		}
		if t.options.CanAsk {
			t.own = append(t.own, t.askTool())
		}
	}
	return slices.Concat(t.own, tools)
}

func (t *Turn) situation() policy.Situation {
	t.root.mu.Lock()
	defer t.root.mu.Unlock()
	situation := policy.Situation{
		Mode: t.root.currentMode(), CanAsk: t.options.CanApprove, Grants: t.root.conversation.Settings.Grants,
	}
	if t.spec != nil {
		situation.Subagent = t.spec.Name
	}
	return situation
}

func findTool(tools []*tool.Tool, name string) *tool.Tool {
	if i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

func describe(tools []*tool.Tool, call *llm.Call) tool.Summary {
	found := findTool(tools, call.Name)
	if found == nil {
		return tool.Summary{}
	}
	summary := found.Describe(call.Args)
	summary.Kind = found.Kind
	return summary
}

func (t *Turn) showProblems() {
	for _, problem := range t.setup.Toolbox.Problems() {
		_ = t.root.show(Notice{Text: problem, Warning: true})
	}
}
