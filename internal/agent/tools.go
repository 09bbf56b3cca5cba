package agent

import (
	"slices"
	"strings"

	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// toolset is the tools of one conversation.
type toolset struct {
	turn  *Turn
	log   *ledger
	setup *Setup
	spec  *SubagentSpec
	model func() llm.Info
	own   []*tool.Tool // those that act on the turn itself
}

// Tools returns the tools that the model can use now.
func (t *Turn) Tools() []*tool.Tool {
	situation := t.situation()
	return slices.DeleteFunc(t.loop.tools.all(), func(candidate *tool.Tool) bool {
		return t.setup.Policy.Screen(candidate, situation).Verdict == policy.Deny
	})
}

// all includes those that the policy hides, so that a call to one can be told why.
func (s *toolset) all() []*tool.Tool {
	tools := slices.Clone(s.setup.Toolbox.Tools(s.model()))
	if s.spec != nil {
		tools = s.spec.choose(tools)
	} else if s.own == nil {
		s.own = s.turn.ownTools()
	}
	if view(s.log, (*session.Conversation).Compacted) {
		tools = append(tools, recallTool(s.log))
	}
	return slices.Concat(s.own, tools)
}

func (t *Turn) ownTools() []*tool.Tool {
	own := []*tool.Tool{todosTool()}
	if specs := t.setup.Subagents(builtInSubagents()); len(specs) > 0 {
		own = append(own, t.subagentTool(specs))
	}
	if t.options.CanApprove && !t.setup.NoPlanning {
		own = append(own, t.enterPlanTool(), t.exitPlanTool())
	}
	if t.options.CanAsk {
		own = append(own, t.askTool())
	}
	return own
}

// declared returns the tools that a request lists, which no mode changes.
func (s *toolset) declared(tools []*tool.Tool) []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t *tool.Tool) bool { return t.Deferred || !s.offered(t) })
}

func (s *toolset) offered(t *tool.Tool) bool {
	if s.spec != nil && t.Deferred && !s.spec.allows(t) {
		return false
	}
	return s.setup.Policy.Offered(t, policy.Situation{CanAsk: s.turn.options.CanApprove, Subagent: s.subagent()})
}

func (s *toolset) subagent() string {
	if s.spec == nil {
		return ""
	}
	return s.spec.Name
}

func (s *toolset) situation() policy.Situation {
	situation := s.turn.situation()
	situation.Subagent = s.subagent()
	return situation
}

// modeSections tell the model what it may do now.
func (s *toolset) modeSections(tools []*tool.Tool) []session.Section {
	situation := s.situation()
	text := modeText(situation)
	var refused []string
	declared := s.declared(tools)
	for _, t := range declared {
		if s.setup.Policy.Screen(t, situation).Verdict == policy.Deny {
			refused = append(refused, t.Name)
		}
	}
	if prefix := view(s.log, (*session.Conversation).Prefix); prefix != nil {
		for _, t := range prefix.Tools {
			if findTool(declared, t.Name) == nil {
				refused = append(refused, t.Name)
			}
		}
	}
	if len(refused) > 0 {
		text += " You cannot use these tools now: " + strings.Join(refused, ", ") + "."
	}
	return []session.Section{{Name: "Mode", Text: text}, {Name: "Commands", Text: s.setup.Context.Confinement(situation)}}
}

func modeText(situation policy.Situation) string {
	switch {
	case situation.Mode == policy.Plan:
		return planText
	case situation.Mode == policy.Yolo:
		return "Your calls run without approval."
	case !situation.CanAsk:
		return "Nobody is here to ask, so a call that needs approval is refused."
	case situation.Mode == policy.Auto:
		return "Edits, and commands inside the sandbox, run without approval."
	case situation.Mode == policy.AutoEdit:
		return "Edits run without approval. The user is asked about commands that do more than look."
	}
	return "The user is asked about edits, and about commands that do more than look."
}

func findTool(tools []*tool.Tool, name string) *tool.Tool {
	if i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

// describe announces a call as it will run.
func describe(tools []*tool.Tool, call *llm.Call) tool.Summary {
	summary, _ := recovered(func() (tool.Summary, error) {
		found, args, err := resolve(tools, call.Name, call.Args)
		if found == nil {
			return tool.Summary{}, err
		}
		summary := found.Describe(args)
		summary.Kind = found.Kind
		return summary, nil
	})
	return summary
}

// resolve returns the tool that a call means, and its arguments as the tool takes them.
func resolve(tools []*tool.Tool, name string, args jsonx.Raw) (*tool.Tool, jsonx.Raw, error) {
	found := findTool(tools, name)
	if found == nil || found.MCP != nil {
		return found, args, nil
	}
	if found.Forward == nil {
		fitted, err := tool.Arguments(found.Schema, args)
		return found, fitted, err
	}
	name, forwarded, err := found.Forward(args)
	if target := findTool(tools, name); err == nil && target != nil && (target.MCP != nil || target.Deferred) {
		return target, forwarded, nil
	}
	return found, args, err // its own Prepare says what is wrong
}
