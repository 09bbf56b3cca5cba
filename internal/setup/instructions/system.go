package instructions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pollux/internal/fs/textfile"
)

// ErrUntrusted says that GEMINI_SYSTEM_MD names a file of an untrusted project.
// The session can go on with the built-in prompt.
var ErrUntrusted = errors.New("GEMINI_SYSTEM_MD is ignored: it names a file in a folder that is not trusted")

// System is the user's replacement for the built-in system prompt.
type System struct {
	Path string // empty when there is none
	text string
}

// LoadSystem reads the file that value, from GEMINI_SYSTEM_MD, names: a path, or
// true for the project's system.md.
func LoadSystem(value, dir, home string, trusted bool) (System, error) {
	value = strings.TrimSpace(value)
	path := locate(value, dir, home)
	switch strings.ToLower(value) {
	case "", "0", "false":
		return System{}, nil
	case "1", "true":
		path = filepath.Join(dir, ".pollux", "system.md")
		if _, err := os.Stat(path); err != nil {
			path = filepath.Join(dir, ".gemini", "system.md")
		}
	}
	// A full path is the user's own choice of file, wherever it is.
	if !trusted && locate(value, "", home) != path {
		return System{}, ErrUntrusted
	}
	text, err := textfile.Read(path)
	if err != nil {
		return System{}, fmt.Errorf("GEMINI_SYSTEM_MD: %w; create the file or unset the variable", err)
	}
	return System{Path: path, text: string(text)}, nil
}

// Text returns the prompt with Gemini CLI's placeholders filled in from the text
// that announces skills and subagents, and from the names of the tools.
func (s System) Text(skills, subagents string, tools []string) string {
	var list strings.Builder
	pairs := []string{"${AgentSkills}", skills, "${SubAgents}", subagents}
	for _, name := range tools {
		list.WriteString("- " + name + "\n")
		pairs = append(pairs, "${"+name+"_ToolName}", name)
	}
	pairs = append(pairs, "${AvailableTools}", strings.TrimSpace(list.String()))
	return strings.NewReplacer(pairs...).Replace(s.text)
}
