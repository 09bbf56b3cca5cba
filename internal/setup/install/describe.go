package install

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
)

// summary is text in which nothing from a source can start a line of its own.
type summary struct{ strings.Builder }

func (s *summary) line(format string, args ...any) {
	s.WriteString(strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(fmt.Sprintf(format, args...)) + "\n")
}

// describeExtension says all that an extension runs, and adds to what the model is told.
func describeExtension(c *config.Config, source Source) string {
	var s summary
	e := c.Extensions[0]
	local := strings.NewReplacer(e.Dir, "${extensionPath}") // it lies in the stage for now
	s.line("Extension %s %s, from %s", e.Name, e.Version, strings.TrimSpace(source.String()+" "+source.Revision()))
	if source.Kind == kindLink {
		s.line("  It is linked: later changes to that folder take effect unasked")
	}
	for _, server := range c.MCPServers {
		s.line("  %s", local.Replace(describeServer(server)))
	}
	for _, group := range c.Hooks {
		for _, hook := range group.Hooks {
			s.line("  Runs on %s: %s", strings.TrimSpace(group.Event+" "+group.Matcher), local.Replace(assignments(hook.Env)+hook.Command))
		}
	}
	for _, file := range e.ContextFiles {
		if exists(file) {
			s.line("  Gives the model: %s", local.Replace(file))
		}
	}
	if len(c.Tools.Exclude) > 0 {
		s.line("  Takes away the tools: %s", strings.Join(c.Tools.Exclude, ", "))
	}
	commands, _ := custom.Commands(subfolder(e, "commands"), nil) // what cannot be read does not run
	for _, command := range commands {
		s.line("  Command /%s: %s", command.Name, command.Description)
	}
	skills, _ := custom.Skills(subfolder(e, "skills"), nil)
	for _, skill := range skills {
		s.line("  Skill %s: %s", skill.Name, skill.Description)
	}
	agents, _ := custom.Agents(subfolder(e, "agents"))
	for _, agent := range agents {
		s.line("  Subagent %s: %s", agent.Name, agent.Description)
		if agent.Servers != nil {
			s.line("    Starts MCP servers of its own: %s", agent.Servers)
		}
	}
	if policies, _ := os.ReadDir(filepath.Join(e.Dir, "policies")); len(policies) > 0 {
		s.line("  Policies, which can restrict tools")
	}
	for _, setting := range e.Settings {
		s.line("  Receives the variable %s", setting.EnvVar)
	}
	return s.String()
}

func describeServer(server config.MCPServer) string {
	if server.Transport != "stdio" {
		return strings.TrimSpace(fmt.Sprintf("Connects to the MCP server %s: %s %s", server.Name, server.URL, assignments(server.Headers)))
	}
	words := append([]string{server.Command}, server.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, unicode.IsSpace) {
			words[i] = strconv.Quote(word)
		}
	}
	if server.Dir != "" {
		words = append(words, fmt.Sprintf("(in %s)", server.Dir))
	}
	return fmt.Sprintf("Starts the MCP server %s: %s%s", server.Name, assignments(server.Env), strings.Join(words, " "))
}

func assignments(values map[string]string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text += fmt.Sprintf("%s=%q ", name, values[name])
	}
	return text
}

func subfolder(e config.Extension, name string) []custom.Dir {
	return []custom.Dir{{Path: filepath.Join(e.Dir, name)}}
}
