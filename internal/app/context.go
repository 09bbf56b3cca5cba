package app

import (
	"strings"

	"pollux/internal/setup/custom"
	"pollux/internal/setup/prompt"
)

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
