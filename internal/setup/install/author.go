package install

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/setup/custom"
)

//go:embed templates
var templates embed.FS

// Templates returns the names that [NewExtension] takes.
func Templates() (names []string) {
	entries, _ := templates.ReadDir("templates") // it is compiled in
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// NewExtension starts an extension in a new folder, after which it is named. The template may be "".
func NewExtension(dir, template string) error {
	if template != "" && !slices.Contains(Templates(), template) {
		return fmt.Errorf("there is no template %q; there are %s", template, strings.Join(Templates(), ", "))
	}
	name := filepath.Base(dir)
	if exists(dir) {
		return fmt.Errorf("%s already exists", dir)
	} else if !regexp.MustCompile(`^[a-zA-Z0-9-]+$`).MatchString(name) {
		return fmt.Errorf("an extension is named after its folder, and %q is not made of letters, digits and dashes", name)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if files, err := fs.Sub(templates, "templates/"+template); template != "" {
		if err = cmp.Or(err, os.CopyFS(dir, files)); err != nil {
			return err
		}
	}
	manifest, err := os.ReadFile(filepath.Join(dir, manifestName))
	if textfile.Absent(err) {
		manifest = []byte("{\n  \"name\": \"NAME\",\n  \"version\": \"1.0.0\"\n}\n")
	} else if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestName), bytes.ReplaceAll(manifest, []byte("NAME"), []byte(name)), 0o666)
}

// Validate returns what an extension holds, what in it is ignored, and as an
// error what is broken.
func Validate(dir string) (summary string, ignored []string, err error) {
	source, err := ParseLink(dir)
	if err != nil {
		return "", nil, err
	}
	c, err := inspect(source.Location)
	if err != nil {
		return "", nil, err
	}
	for _, notice := range c.Notices {
		ignored = append(ignored, notice.Text)
	}
	e := c.Extensions[0]
	commands, faults := custom.Commands(subfolder(e, "commands"), nil)
	for _, command := range commands {
		faults = append(faults, command.Check())
	}
	_, skillFaults := custom.Skills(subfolder(e, "skills"), nil)
	_, agentFaults := custom.Agents(subfolder(e, "agents"))
	for _, file := range e.ContextFiles {
		if !exists(file) && file != filepath.Join(e.Dir, "GEMINI.md") {
			faults = append(faults, fmt.Errorf("the context file %s is missing", file))
		}
	}
	for _, server := range c.MCPServers {
		if server.Command == "" && server.URL == "" {
			faults = append(faults, fmt.Errorf("MCP server %s has neither a command nor a url", server.Name))
		}
	}
	source.Kind = kindLocal
	return describeExtension(c, source), ignored, errors.Join(slices.Concat(faults, skillFaults, agentFaults)...)
}
