package agent

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// SubagentSpec defines an agent that the model can hand a task to.
type SubagentSpec struct {
	Name, Description string
	Prompt            string   // "" for our own
	Tools             []string // names or patterns; nil for all
	ReadOnly          bool     // only tools that change nothing
	Model             string   // "" for the parent's
	Thinking          string   // a level; "" for the session's, unless Tuning has a budget
	Tuning            llm.Tuning
	Steps             int
	Timeout           time.Duration // 0 for none
	// Servers names its own MCP servers, whose tools it has besides Tools. Equip,
	// if set, starts them and adds them to a copy of the parent's set-up.
	Servers []string
	Equip   func(parent Setup) *Setup
}

func (s *SubagentSpec) allows(t *tool.Tool) bool {
	if t.MCP != nil && slices.Contains(s.Servers, t.MCP.Server) {
		return true
	}
	return (t.ReadOnly || !s.ReadOnly) && (s.Tools == nil || slices.ContainsFunc(s.Tools, func(pattern string) bool {
		matched, _ := path.Match(pattern, t.Name)
		return matched
	}))
}

// choose keeps the tools that the subagent may have. Those that lead to deferred ones stay as long as any of them does.
func (s *SubagentSpec) choose(tools []*tool.Tool) []*tool.Tool {
	deferred := slices.ContainsFunc(tools, func(t *tool.Tool) bool { return t.Deferred && s.allows(t) })
	return slices.DeleteFunc(tools, func(t *tool.Tool) bool {
		if t.Forward != nil || t.Name == "search_tools" {
			return !deferred
		}
		return !s.allows(t)
	})
}

//go:embed investigator.md
var investigatorPrompt string

func builtInSubagents() []SubagentSpec {
	return []SubagentSpec{
		{Name: "codebase_investigator", Description: "answers a question about the code, changing nothing", Prompt: investigatorPrompt, ReadOnly: true},
		{Name: "generalist", Description: "does a self-contained task with all of your tools"},
	}
}

type subagentArgs struct {
	Name   string `json:"agent_name"`
	Prompt string `json:"prompt"`
}

func (t *Turn) subagentTool(specs []SubagentSpec) *tool.Tool {
	var list strings.Builder
	for _, spec := range specs {
		fmt.Fprintf(&list, "\n- %s: %s", spec.Name, spec.Description)
	}
	invoke := tool.Definition[subagentArgs]{
		Name: "invoke_agent",
		Description: "Hands a task to a subagent, to keep long searches out of your context. " +
			"It sees only the prompt. The agents:" + list.String(),
		Schema: `{"type":"object","properties":{"agent_name":{"type":"string"},"prompt":{"type":"string"}},"required":["agent_name","prompt"]}`,
		Kind:   tool.Think,
		Describe: func(args subagentArgs) tool.Summary {
			return tool.Summary{Title: session.CleanTitle(args.Name + ": " + args.Prompt)}
		},
		Prepare: func(_ context.Context, args subagentArgs) (*tool.Action, error) {
			i := slices.IndexFunc(specs, func(s SubagentSpec) bool { return s.Name == args.Name })
			if i < 0 || strings.TrimSpace(args.Prompt) == "" {
				return nil, fmt.Errorf("give a prompt, and one of these as agent_name:%s", &list)
			}
			return &tool.Action{Run: func(ctx context.Context, env *tool.Env) (tool.Result, error) {
				return t.delegate(ctx, &specs[i], args.Prompt, env)
			}}, nil
		},
	}.Tool()
	invoke.OnlyReads = func(raw jsonx.Raw) bool {
		var args subagentArgs
		_ = jsonx.Unmarshal(raw, &args) // Prepare reports it
		return slices.ContainsFunc(specs, func(s SubagentSpec) bool {
			changes := func(t *tool.Tool) bool { return !t.ReadOnly }
			return s.Name == args.Name && s.Equip == nil && !slices.ContainsFunc(s.choose(slices.Clone(t.setup.Toolbox.Tools(t.loop.requests.info()))), changes)
		})
	}
	return invoke
}
