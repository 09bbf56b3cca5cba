// Package prompt writes the system prompt.
package prompt

import (
	"cmp"
	_ "embed"
	"runtime"
	"strings"
)

//go:embed system.md
var guidance string

// Guidance returns a role, or else our own guidance.
func Guidance(role string) string { return strings.TrimSpace(cmp.Or(role, guidance)) }

// Environment says where the model works.
func Environment(dir string, others []string) string {
	text := "# Environment\n- Project folder, where relative paths start: " + dir
	if len(others) > 0 {
		text += "\n- Also in the workspace: " + strings.Join(others, ", ")
	}
	return text + "\n- System: " + runtime.GOOS + "/" + runtime.GOARCH
}
