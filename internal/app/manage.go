package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
	"pollux/internal/tool/mcp"
)

// subcommand answers a slash command, given the words after its own name.
type subcommand struct {
	names string // separated by spaces
	// It has one of these. One that only shows something can run beside a turn.
	show func(turn *agent.Turn) (string, error)
	run  func(ctx context.Context, operand string) (string, error)
}

// setupCommands returns the slash commands that show the set-up. Each of Gemini
// CLI's subcommands works, or says what does its job here.
func (p *project) setupCommands() []agent.Command {
	const restart = "it is read when Pollux starts, so exit and run `pollux --resume`"
	const settings = " in ~/.pollux/settings.json"
	return []agent.Command{
		withSubcommands("mcp", "Show the MCP servers, start them again, or sign in to one", "list | desc | reload | auth NAME",
			showing("list ls nodesc nodescription", p.showServers),
			showing("desc description schema", p.showServerTools),
			subcommand{names: "reload refresh", run: p.reloadServers},
			subcommand{names: "auth", run: p.beginSignIn},
			refused("enable", "run `pollux mcp enable NAME`, then `/mcp reload`"),
			refused("disable", "run `pollux mcp disable NAME`, then `/mcp reload`"),
			refused("add remove", "run `pollux mcp add` or `pollux mcp remove`, then `/mcp reload`")),
		withSubcommands("skills", "List the skills", "",
			showing("list nodesc all", p.showSkills),
			refused("reload refresh", restart),
			inShell("skills", "link"), inShell("skills", "enable"), inShell("skills", "disable"),
			inShell("skills", "install"), inShell("skills", "uninstall")),
		withSubcommands("agents", "List your subagents", "",
			showing("list", p.showAgents),
			refused("reload refresh", restart),
			refused("enable disable", "set agents.overrides.NAME.enabled"+settings),
			refused("config", "edit the subagent's file, or agents.overrides.NAME"+settings)),
		withSubcommands("hooks", "List the hooks", "",
			showing("list panel show", p.showHooks),
			refused("enable disable", "edit the list hooksConfig.disabled"+settings),
			refused("enable-all enableall disable-all disableall", "set hooksConfig.enabled"+settings)),
		withSubcommands("policies", "List the policy rules", "", subcommand{names: "list", show: showPolicies}),
		withSubcommands("extensions", "List the extensions", "",
			showing("list", p.showExtensions),
			refused("reload restart", restart),
			refused("explore", "browse https://geminicli.com/extensions, then run `pollux extensions install URL`"),
			refused("uninstall delete", "run `pollux extensions uninstall NAME` in a shell"),
			inShell("extensions", "install"), inShell("extensions", "link"), inShell("extensions", "update"),
			inShell("extensions", "enable"), inShell("extensions", "disable"), inShell("extensions", "config")),
	}
}

// withSubcommands returns a command whose first subcommand is the default.
func withSubcommands(name, description, hint string, subcommands ...subcommand) agent.Command {
	find := func(args string) (found subcommand, word, operand string) {
		word, operand, _ = strings.Cut(strings.Join(strings.Fields(args), " "), " ")
		for _, s := range subcommands {
			if word == "" || slices.Contains(strings.Fields(s.names), strings.ToLower(word)) {
				return s, word, operand
			}
		}
		return refused("", fmt.Sprintf("`%s` works", strings.TrimSpace("/"+name+" "+hint))), word, operand
	}
	run := func(ctx context.Context, turn *agent.Turn, args string) (reply agent.Reply, err error) {
		found, word, operand := find(args)
		if found.show != nil {
			reply.Text, err = found.show(turn)
		} else {
			reply.Text, err = found.run(ctx, operand)
		}
		if err != nil {
			err = fmt.Errorf("/%s %s: %w", name, word, err)
		}
		return reply, err
	}
	shows := func(args string) bool {
		found, _, _ := find(args)
		return found.show != nil
	}
	return agent.Command{Name: name, Description: description, Hint: hint, Yields: name != "mcp", Shows: shows, Run: run}
}

func showing(names string, show func() string) subcommand {
	return subcommand{names: names, show: func(*agent.Turn) (string, error) { return show(), nil }}
}

func refused(names, instead string) subcommand {
	return subcommand{names: names, show: func(*agent.Turn) (string, error) {
		return "", fmt.Errorf("a session cannot do that; %s", instead)
	}}
}

func inShell(command, name string) subcommand {
	return refused(name, fmt.Sprintf("run `pollux %s %s` in a shell", command, name))
}

func bullets[T any](heading string, items []T, describe func(T) string, otherwise string) string {
	if len(items) == 0 {
		return otherwise
	}
	var out strings.Builder
	out.WriteString(heading + "\n")
	for _, item := range items {
		out.WriteString("\n- " + describe(item))
	}
	return out.String()
}

func (p *project) showServers() string {
	return bullets("MCP servers:", p.servers.Status(), mcp.Status.String, "No MCP server is set up. `pollux mcp add` adds one.")
}

func (p *project) showServerTools() string {
	var lines []string
	for _, t := range p.serverTools() {
		if t.MCP != nil {
			summary, _, _ := strings.Cut(strings.TrimSpace(t.Description), "\n")
			lines = append(lines, fmt.Sprintf("`%s`: %.200s", t.Name, summary))
		}
	}
	return p.showServers() + bullets("\n\nTheir tools:", lines, strings.TrimSpace, "")
}

// reloadServers also takes in what `pollux mcp` has changed since the start.
func (p *project) reloadServers(ctx context.Context, _ string) (string, error) {
	settings, err := p.app.Config(p.Dir)
	if err != nil {
		return "", err
	}
	p.servers.Restart(p.serversOf(settings))
	p.servers.Wait(ctx)
	return p.showServers(), ctx.Err()
}

func (p *project) beginSignIn(ctx context.Context, name string) (string, error) {
	if name == "" {
		return p.showServers() + "\n\n`/mcp auth NAME` signs in to one.", nil
	}
	page, err := p.servers.BeginSignIn(ctx, name)
	if err != nil {
		return "", err
	}
	link := strings.NewReplacer("<", "%3C", ">", "%3E", " ", "%20").Replace(page)
	return "Open this page within ten minutes, and keep this session open. The server connects once you have signed in.\n\n<" + link + ">", nil
}

func (p *project) showSkills() string {
	return bullets("Skills:", p.skills(), func(s custom.Skill) string {
		return fmt.Sprintf("%s: %s (`%s`)", s.Name, s.Description, s.Dir)
	}, "No skill is in use. `pollux skills install` adds one.") + bullets("\n\nDisabled:", p.Skills.Disabled, strings.TrimSpace, "")
}

func (p *project) showAgents() string {
	if !p.Agents.Enabled {
		return "Subagents are off: experimental.enableAgents is false."
	}
	return bullets("Subagents, besides the built-in ones:", p.agents(), func(a subagent) string {
		if p.Agents.Overrides[a.Name].Disabled {
			return a.Name + ": disabled by agents.overrides"
		}
		return fmt.Sprintf("%s: %s (`%s`)", a.Name, a.Description, a.Path)
	}, "There are only the built-in subagents. A file in `.pollux/agents` defines another.")
}

// showHooks leaves out the commands, since a variable may have put a secret in one.
func (p *project) showHooks() string {
	return bullets("Hooks:", p.Hooks, func(g config.HookGroup) string {
		words := []string{"`" + strings.TrimSpace(g.Event+" "+g.Matcher) + "`"}
		for _, hook := range g.Hooks {
			if hook.Name != "" {
				words = append(words, hook.Name)
			}
		}
		return fmt.Sprintf("%s (`%s:%d`)", strings.Join(words, " "), g.File, g.Line)
	}, "No hook is in use.")
}

func showPolicies(turn *agent.Turn) (string, error) {
	return bullets("Rules, the strongest first:", turn.Policy().Describe(), strings.TrimSpace, "No rule is set, so the mode decides."), nil
}

func (p *project) showExtensions() string {
	unused := slices.Sorted(maps.Keys(p.UnusedExtensions))
	return bullets("Extensions:", p.Extensions, func(e config.Extension) string {
		return fmt.Sprintf("%s (`%s`)", strings.TrimSpace(e.Name+" "+e.Version), e.Dir)
	}, "No extension is in use. `pollux extensions install` adds one.") +
		bullets("\n\nNot in use:", unused, func(name string) string { return name + ": " + p.UnusedExtensions[name] }, "")
}
