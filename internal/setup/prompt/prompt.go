// Package prompt writes the system prompt.
package prompt

import (
	"cmp"
	_ "embed"
	"fmt"
	"runtime"
	"strings"
	"time"
)

//go:embed system.md
var guidance string

// System is what a system prompt is made of. Nothing in it may differ between
// two processes that load one session, or the provider's prefix cache would miss.
type System struct {
	Role        string // in place of our own guidance
	Dir         string
	Directories []string // the workspace's other folders
	Started     time.Time
	Sections    []string // such as context files and skills
}

func (s System) String() string {
	var text strings.Builder
	text.WriteString(strings.TrimSpace(cmp.Or(s.Role, guidance)))
	fmt.Fprintf(&text, "\n\n# Environment\n- Project folder, where relative paths start: %s\n", s.Dir)
	if len(s.Directories) > 0 {
		fmt.Fprintf(&text, "- Also in the workspace: %s\n", strings.Join(s.Directories, ", "))
	}
	fmt.Fprintf(&text, "- System: %s/%s\n- This session began on %s.\n", runtime.GOOS, runtime.GOARCH, s.Started.UTC().Format(time.DateOnly))
	for _, section := range s.Sections {
		if section = strings.TrimSpace(section); section != "" {
			text.WriteString("\n" + section + "\n")
		}
	}
	return text.String()
}
