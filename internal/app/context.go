package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pollux/internal/agent"
	"pollux/internal/fs/ignore"
	"pollux/internal/session"
	"pollux/internal/setup/custom"
	"pollux/internal/setup/prompt"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// treeBytes keeps the first request small, however the files are named.
const treeBytes = 500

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
			text = p.topOfTree(ctx, repository)
		}
		// Git can run a repository's filters to compare its files.
		if p.Trust.Trusted {
			text += repository.changes(ctx, p.ChildEnv(), p.hiddenFromModel)
		}
		sections = append(sections, session.Section{Name: start, Text: strings.TrimSpace(text)})
	}
	return sections
}

// topOfTree lists the folder as the model's own tool would, with the same rules for what is hidden.
func (p *project) topOfTree(ctx context.Context, r repository) string {
	tools := p.builtIn()
	list := tools[slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == "list_directory" })]
	args := `{"dir_path":"."}`
	if r.large() { // git's rules spare tracked files, so applying them would read the whole index
		args = `{"dir_path":".","ignore":[".git"],"file_filtering_options":{"respect_git_ignore":false}}`
	}
	action, err := list.Prepare(ctx, jsonx.Raw(args))
	if err != nil {
		return err.Error()
	}
	result, err := action.Run(ctx, new(tool.Env))
	if err != nil {
		return err.Error()
	}
	return firstLines(strings.Split(strings.TrimRight(result.Output, "\n"), "\n"), treeBytes, func(string) bool { return false })
}

// hiddenFromModel reports whether an ignore file other than git's covers a name in the project.
func (p *project) hiddenFromModel(name string) bool {
	options := ignore.Options{NoGit: true, NoGemini: !p.Context.RespectGeminiIgnore, Files: p.Context.CustomIgnoreFiles}
	top := strings.TrimSuffix(filepath.ToSlash(p.Dir), "/") + "/"
	_, hiddenBy := ignore.Above(top, top+name, options)
	return hiddenBy != ""
}

// firstLines joins as many lines as fit in size bytes, and counts the rest with those that it skips.
func firstLines(lines []string, size int, skip func(line string) bool) string {
	var kept []string
	for _, line := range lines {
		if size -= len(line) + 1; size < 0 {
			break
		}
		if !skip(line) {
			kept = append(kept, line)
		}
	}
	if rest := len(lines) - len(kept); rest > 0 {
		kept = append(kept, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(kept, "\n")
}
