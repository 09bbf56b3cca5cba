package app

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/app/slash"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
	"pollux/internal/tool"
	"pollux/internal/tool/mcp"
)

func customDirs(sources []config.Source) []custom.Dir {
	var dirs []custom.Dir
	for _, s := range sources {
		dirs = append(dirs, custom.Dir(s))
	}
	return dirs
}

func (p *project) prepareCustom() {
	p.skills = sync.OnceValue(func() []custom.Skill {
		skills, problems := custom.Skills(customDirs(p.SkillDirs), p.Skills.Disabled)
		p.reportErrors(problems)
		return skills
	})
	p.agents = sync.OnceValue(p.readSubagents)
	p.commands = sync.OnceValue(func() []agent.Command {
		commands := p.builtInCommands()
		theirs, problems := custom.Commands(customDirs(p.CommandDirs), reservedNames(commands))
		p.reportErrors(problems)
		for _, command := range theirs {
			commands = append(commands, p.customCommand(command))
		}
		return commands
	})
}

func (p *project) builtInCommands() []agent.Command {
	shared := slash.Commands(slash.Sources{
		Version: p.app.options.Version, Credential: p.describeCredential, Memory: p.contextFiles, Ignored: p.ignored,
		Remember: func(ctx context.Context, note string) error { return p.notes().Save(ctx, note, "") },
		Store:    func() (session.Reader, error) { return p.app.Store() },
	})
	return append(shared, p.setupCommands()...)
}

// reservedNames returns the names that no other command may take.
func reservedNames(commands []agent.Command) []string {
	var names []string
	for _, command := range commands {
		if !command.Yields {
			names = append(names, command.Name)
		}
	}
	return names
}

// customTools returns the tools for the user's skills and the model's notes.
func (p *project) customTools() []*tool.Tool {
	tools := []*tool.Tool{p.notes().Tool()}
	if skills := p.skills(); len(skills) > 0 {
		tools = append(tools, custom.ActivateSkill(skills).Tool())
	}
	return tools
}

// allCommands adds the servers' prompts, which come and go.
func (p *project) allCommands() []agent.Command {
	commands := slices.Clip(p.commands())
	for _, prompt := range p.servers.Prompts() {
		if slices.ContainsFunc(commands, func(c agent.Command) bool { return c.Name == prompt.Name && !c.Yields }) {
			prompt.Name = prompt.Server + "." + prompt.Name
		}
		commands = append(commands, promptCommand(prompt))
	}
	return commands
}

func (p *project) customCommand(command custom.Command) agent.Command {
	run := func(ctx context.Context, turn *agent.Turn, args string) (agent.Reply, error) {
		var saw []tool.Sight
		attach := func(ctx context.Context, path string) ([]llm.Part, error) {
			attached, err := p.attachPath(ctx, path)
			p.report(attached.Missed...)
			saw = append(saw, attached.Saw...)
			return attached.Parts, err
		}
		host := custom.Host{Attach: attach, Run: turn.Shell, Warn: func(err error) { p.report(err.Error()) }}
		parts, err := command.Expand(ctx, args, host)
		return agent.Reply{Prompt: parts, Saw: saw}, err
	}
	return agent.Command{Name: command.Name, Description: command.Description, Hint: "arguments", Run: run}
}

func promptCommand(prompt mcp.Prompt) agent.Command {
	run := func(ctx context.Context, _ *agent.Turn, args string) (agent.Reply, error) {
		blocks, err := prompt.Expand(ctx, args)
		return agent.Reply{Prompt: session.NewPrompt(blocks).Content}, err
	}
	return agent.Command{Name: prompt.Name, Description: cmp.Or(prompt.Description, "A prompt from "+prompt.Server), Hint: prompt.Hint, Run: run}
}

func (p *project) ignored() []string {
	var texts []string
	for _, notice := range p.Notices {
		texts = append(texts, notice.Text)
	}
	return texts
}
