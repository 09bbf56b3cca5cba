package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/tool"
)

// caution returns why a person must see the action although it is allowed, or "".
func (p *Policy) caution(action *tool.Action) string {
	if action.Caution != "" {
		return action.Caution
	}
	for _, change := range action.Changes {
		// The folders above the workspace say nothing about a file in it.
		path := change.Path
		for _, root := range p.roots {
			if rel, err := filepath.Rel(root, change.Path); err == nil && filepath.IsLocal(rel) && len(rel) < len(path) {
				path = rel
			}
		}
		if slices.ContainsFunc(strings.Split(path, string(filepath.Separator)), makesCodeRun) {
			return fmt.Sprintf("A change to %s can make code run or change what the agent may do.", path)
		}
	}
	return ""
}

// makesCodeRun reports whether programs obey a file or folder of this name
// without being told to.
func makesCodeRun(name string) bool {
	// macOS and Windows ignore case; Windows also streams and final dots and spaces.
	name, _, _ = strings.Cut(name, ":")
	switch strings.ToLower(strings.TrimRight(name, ". ")) {
	case ".git", ".gemini", ".geminiignore", ".pollux", ".env", ".envrc", ".husky", ".gitconfig", ".ssh",
		".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile":
		return true
	}
	return false
}
