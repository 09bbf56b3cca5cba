package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
	"pollux/internal/setup/install"
	"pollux/internal/tool/mcp"
)

// Checkup receives the sections of a report on the set-up, each as soon as it is known.
type Checkup interface {
	Section(title string, lines ...string)
	// Result is a section that has failed if err is not nil.
	Result(title, text string, err error)
}

// Check reports on a folder's set-up, and returns what would stop a session from starting.
func (a *App) Check(ctx context.Context, dir string, c Checkup) error {
	p, err := a.newProject(agent.Options{Dir: dir})
	if err != nil {
		return err
	}
	p.servers = p.startServers()
	defer p.close()

	trust := "not trusted"
	if p.Trust.Trusted {
		trust = "trusted"
	}
	c.Section("Folder", p.Dir, trust+", because "+p.Trust.Reason)
	model, err := describeModel(p)
	c.Result("Model", model, err)
	c.Section("Files read", slices.Concat(p.Files, policyFiles(p.Policies), []string{p.system.Path})...)
	_, memory := p.contextFiles(false)
	c.Section("Context files", slices.Clone(memory)...)
	p.listCustom(c)

	p.servers.Wait(ctx)
	var unconnected error
	if slices.ContainsFunc(p.servers.Status(), func(s mcp.Status) bool { return s.State != mcp.Connected }) {
		unconnected = errors.New("not every server is connected")
	}
	c.Result("MCP servers", strings.Join(p.serverStates(), "\n"), unconnected)
	_, policyErr := p.newPolicy()
	_, sandboxErr := p.confinement()
	p.report(p.ignored()...)
	c.Section("Ignored", p.problems...)
	c.Section("Other agents' files", describeEach(install.FindOthers(p.Config, memory), describeFind)...)
	return errors.Join(policyErr, sandboxErr)
}

func describeFind(find install.Find) string {
	text := find.Path + " holds " + find.Holds + "."
	if len(find.Changes) > 0 {
		text += " To use them: pollux adopt " + find.Path
	}
	return strings.Join(append([]string{text}, describeEach(find.Problems, error.Error)...), "\n  ")
}

func describeModel(p *project) (string, error) {
	name := cmp.Or(p.app.options.Model, p.Model.Name)
	model, err := p.models().Open(name)
	if err != nil {
		return name, err
	}
	credential, err := p.models().Credential(name)
	text := model.Info().ID + "\n" + p.describeCredential(name)
	if file := p.EnvFile(credential.Source); file != "" {
		text += "\n" + credential.Source + " comes from " + file
	}
	return text, err
}

func policyFiles(p config.Policies) []string {
	return slices.DeleteFunc(slices.Concat(p.Extension, p.Project, p.User, p.Admin, p.System), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

func (p *project) listCustom(c Checkup) {
	builtIn := reservedNames(p.builtInCommands())
	commands, problems := custom.Commands(customDirs(p.CommandDirs), builtIn)
	p.reportErrors(problems)
	c.Section("Extensions", describeEach(p.Extensions, func(e config.Extension) string { return e.Name + "  " + e.Dir })...)
	c.Section("Commands", describeEach(commands, func(command custom.Command) string {
		if err := command.Check(); err != nil {
			p.report(err.Error())
			return ""
		}
		return "/" + command.Name + "  " + command.Path
	})...)
	c.Section("Skills", describeEach(p.skills(), func(s custom.Skill) string { return s.Name + "  " + s.Dir })...)
	c.Section("Subagents", describeEach(p.agents(), func(a subagent) string {
		if p.Agents.Overrides[a.Name].Disabled {
			p.report("Subagent " + a.Name + " is not used: agents.overrides disables it.")
			return ""
		}
		return a.Name + "  " + a.Path
	})...)
	// A hook's command is not shown, since a variable may have put a secret in it.
	c.Section("Hooks", describeEach(p.Hooks, func(g config.HookGroup) string {
		return fmt.Sprintf("%s  %s:%d", strings.TrimSpace(g.Event+" "+g.Matcher), g.File, g.Line)
	})...)
}

func describeEach[T any](items []T, describe func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = describe(item)
	}
	return lines
}
