package app

import (
	"cmp"
	"context"
	"slices"

	"pollux/internal/agent"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
	"pollux/internal/tool"
	"pollux/internal/tool/mcp"
)

// subagent is one that the user has defined.
type subagent struct {
	custom.Agent
	servers []config.MCPServer
}

func (p *project) readSubagents() []subagent {
	defined, problems := custom.Agents(customDirs(p.AgentDirs))
	p.reportErrors(problems)
	var usable []subagent
	for _, a := range defined {
		servers, notices, err := p.SubagentServers(a.Path, a.Extension, a.Servers)
		if err != nil {
			p.report(err.Error())
			continue
		}
		for _, notice := range notices {
			p.report(notice.Text)
		}
		usable = append(usable, subagent{a, servers})
	}
	return usable
}

func (p *project) specOf(a subagent) agent.SubagentSpec {
	spec := agent.SubagentSpec{
		Name: a.Name, Description: a.Description, Prompt: a.Prompt, Tools: a.Tools, Model: a.Model, Steps: a.MaxTurns, Timeout: a.Timeout,
		Tuning: llm.Tuning{Temperature: a.Temperature},
	}
	for _, server := range a.servers {
		spec.Servers = append(spec.Servers, server.Name)
	}
	if len(a.servers) > 0 {
		spec.Equip = func(setup agent.Setup) *agent.Setup { return p.equip(setup, a.servers) }
	}
	return spec
}

// subagents implements [agent.Setup.Subagents]. The user's replace ours by name.
func (p *project) subagents(specs []agent.SubagentSpec) []agent.SubagentSpec {
	if !p.Agents.Enabled {
		return nil
	}
	for _, a := range p.agents() {
		specs = append(slices.DeleteFunc(specs, func(s agent.SubagentSpec) bool { return s.Name == a.Name }), p.specOf(a))
	}
	for i := range specs {
		s, override := &specs[i], p.Agents.Overrides[specs[i].Name]
		s.Model, s.Steps, s.Timeout = cmp.Or(override.Model, s.Model), cmp.Or(override.MaxTurns, s.Steps), cmp.Or(override.Timeout, s.Timeout)
		p.tune(s, override.Generation)
	}
	return slices.DeleteFunc(specs, func(s agent.SubagentSpec) bool { return p.Agents.Overrides[s.Name].Disabled })
}

// tune applies modelConfigs over a subagent's own temperature, and its entry in agents.overrides over both.
func (p *project) tune(s *agent.SubagentSpec, override config.Generation) {
	model, generation := p.ModelConfigs.Resolve(s.Model, s.Name, func(name string) string {
		if name == "" { // its parent's, which is tuned already
			return ""
		}
		return p.models().ID(name)
	})
	generation = override.Over(generation).Over(config.Generation{Temperature: s.Tuning.Temperature})
	s.Model, s.Thinking, s.Tuning = model, generation.ThinkingLevel, tuningOf(generation)
}

// equipped is a project as a subagent with MCP servers of its own sees it.
type equipped struct {
	*project
	own *mcp.Set
}

func (p *project) equip(setup agent.Setup, servers []config.MCPServer) *agent.Setup {
	e := equipped{p, mcp.Start(mcpServers(servers), p.mcpOptions())}
	setup.Toolbox, setup.Context, setup.Close = e, e, e.own.Close
	return &setup
}

func (e equipped) Wait(ctx context.Context) { e.own.Wait(ctx) }

func (e equipped) Tools(model llm.Info) []*tool.Tool {
	return append(e.builtInFor(model), e.own.ToolsOver(e.servers)...)
}

func (e equipped) Problems() []string { return append(e.project.Problems(), e.own.Problems()...) }

func (e equipped) Sections(role string) []session.Section {
	return append(e.project.Sections(role), session.Section{Name: "Your own MCP servers", Text: e.own.Instructions()})
}
