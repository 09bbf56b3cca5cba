package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
	"pollux/internal/setup/instructions"
	"pollux/internal/setup/prompt"
)

func instructionOptions(settings *config.Config, dirs []string) instructions.Options {
	options := instructions.Options{Names: settings.Context.FileNames, Home: settings.Homes.User, UserDirs: settings.Homes.Dirs()}
	for _, extension := range settings.Extensions {
		options.Extensions = append(options.Extensions, instructions.Extension{Dir: extension.Dir, Files: extension.ContextFiles})
	}
	if settings.Trust.Trusted {
		options.Projects = []instructions.Project{{Dir: settings.Dir, Root: settings.Root}}
		for _, dir := range dirs {
			options.Projects = append(options.Projects, instructions.Project{Dir: dir, Root: dir})
		}
	}
	return options
}

func (p *project) loadSystem() (err error) {
	p.system, err = instructions.LoadSystem(p.Getenv("GEMINI_SYSTEM_MD"), p.Dir, p.Homes.User, p.Trust.Trusted)
	if errors.Is(err, instructions.ErrUntrusted) {
		p.report(err.Error())
	} else if err != nil {
		return exitError{exitConfig, err}
	}
	return nil
}

// contextFiles returns the context files that apply from the start.
func (p *project) contextFiles(reload bool) (text string, files []string) {
	set := p.memory.Load()
	if set == nil || reload {
		set = new(instructions.Load(instructionOptions(p.Config, p.dirs)))
		p.reportErrors(set.Problems)
		p.memory.Store(set)
	}
	return set.Text, set.Files
}

// System implements [agent.Context].
func (p *project) System(role string) string {
	memory, _ := p.contextFiles(false)
	skills, fromClient := custom.AnnounceSkills(p.skills()), p.options.SystemPrompt
	switch {
	case role != "":
		fromClient = ""
	case p.options.ReplacePrompt:
		role, fromClient = fromClient, ""
	case p.system.Path != "":
		var agents, tools []string
		for _, a := range p.agents() {
			agents = append(agents, "- "+a.Name+": "+a.Description)
		}
		for _, t := range p.builtIn() {
			tools = append(tools, t.Name)
		}
		role, skills = p.system.Text(skills, strings.Join(agents, "\n"), tools), ""
	}
	return prompt.System{
		Role: role, Dir: p.Dir, Directories: p.dirs, Started: p.started,
		Sections: []string{skills, p.servers.Instructions(), memory, fromClient},
	}.String()
}

// Attachments implements [agent.Context].
func (p *project) Attachments(ctx context.Context, blocks []session.Block) []llm.Part {
	var parts []llm.Part
	for _, block := range blocks {
		switch {
		case block.URI == "":
			parts = append(parts, p.files().Mentions(ctx, block.Text[block.Piped:])...)
		case block.Link && strings.HasPrefix(block.URI, "file:"):
			attached, err := p.files().Attach(ctx, block.URI)
			if err != nil {
				attached = []llm.Part{{Text: fmt.Sprintf("\n(%s could not be attached: %v)", block.URI, err)}}
			}
			parts = append(parts, attached...)
		}
	}
	return parts
}

// Instructions implements [agent.Context].
func (p *project) Instructions(paths, given []string) (string, []string) {
	if len(paths) == 0 {
		return "", nil
	}
	_, general := p.contextFiles(false)
	set := instructions.ForPaths(instructionOptions(p.Config, p.dirs), paths, slices.Concat(general, given))
	p.reportErrors(set.Problems)
	return set.Text, set.Files
}
