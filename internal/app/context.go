package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/setup/custom"
	"pollux/internal/setup/prompt"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// Sections implements [agent.Context].
func (p *project) Sections(role string) []session.Section {
	memory, _ := p.contextFiles(false)
	skills, fromClient := custom.AnnounceSkills(p.skills()), p.options.SystemPrompt
	appended := p.app.options.AppendPrompt
	switch {
	case role != "":
		fromClient, appended = "", ""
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
	return []session.Section{
		{Name: "Your guidance", Text: prompt.Guidance(role)},
		{Name: "Environment", Text: prompt.Environment(p.Dir, p.dirs)},
		{Name: "Skills", Text: strings.TrimSpace(skills)},
		{Name: "MCP servers", Text: strings.TrimSpace(p.servers.Instructions())},
		{Name: "Context files", Text: strings.TrimSpace(memory)},
		{Name: "The user's additions to your guidance", Text: strings.TrimSpace(fromClient + "\n\n" + appended)},
	}
}

// State implements [agent.Context].
func (p *project) State(ctx context.Context, told func(string) bool) []session.Section {
	const start = "The project as you come to it"
	repository := findRepository(p.Dir)
	sections := []session.Section{{Name: "Date", Text: time.Now().Format(time.DateOnly)}, {Name: "Git branch", Text: repository.branch()}}
	if dir := agent.Project(p.Dir); p.began != "" && p.began != dir {
		sections = append(sections, session.Section{Name: "Folder", Text: "This session began in " + p.began + " and now works in " + dir + ", where the files may differ."})
	} else {
		sections = append(sections, session.Section{Name: "Folder"})
	}
	if !told(start) {
		text := ""
		if p.Context.IncludeDirectoryTree {
			text = p.topOfTree(ctx)
		}
		// Git can run a repository's filters to compare its files.
		if p.Trust.Trusted {
			text += repository.changes(ctx, p.ChildEnv())
		}
		sections = append(sections, session.Section{Name: start, Text: strings.TrimSpace(text)})
	}
	return sections
}

// topOfTree lists the folder as the model's own tool would, with the same rules for what is hidden.
func (p *project) topOfTree(ctx context.Context) string {
	tools := p.builtIn()
	list := tools[slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == "list_directory" })]
	action, err := list.Prepare(ctx, jsonx.Raw(`{"dir_path":"."}`))
	if err != nil {
		return err.Error()
	}
	result, err := action.Run(ctx, new(tool.Env))
	if err != nil {
		return err.Error()
	}
	return firstLines(result.Output, 40)
}

func firstLines(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if len(lines) > n {
		lines = append(lines[:n], fmt.Sprintf("and %d more", len(lines)-n))
	}
	return strings.Join(lines, "\n")
}
