package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/setup/config"
	"pollux/internal/sys/realpath"
	"pollux/internal/wire/jsonx"
)

// Find is a file or folder of another agent's, with what of it is not yet in use.
type Find struct {
	Path     string // in the project, with forward slashes
	Holds    string // such as "MCP servers"
	Changes  []Change
	Problems []error // the parts that cannot be carried over
}

// Change carries over one server, command, subagent or file of rules.
type Change struct {
	Name, File string // what, and where it is saved
	Apply      func() error
}

// project is where the finds are looked for and go.
type project struct {
	*config.Config
	contextFiles []string
}

// FindOthers returns what a project has set up for other agents, and how it would
// be carried over into .pollux, where nothing is replaced. The context files are
// those that the model is already given, with their links resolved.
func FindOthers(settings *config.Config, contextFiles []string) []Find {
	p := project{settings, contextFiles}
	var finds []Find
	for _, kind := range []struct {
		holds string
		read  func(*Find, string) error
		paths []string
	}{
		{"MCP servers", p.servers, []string{".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json"}},
		{"instructions", p.rules, []string{"CLAUDE.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md", ".cursorrules", ".windsurfrules"}},
		{"commands", p.markdownFolder("commands", ".toml", convertCommand), []string{".claude/commands"}},
		{"subagents", p.markdownFolder("agents", ".md", convertAgent), []string{".claude/agents"}},
		{"settings", byHand, []string{".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", "opencode.json"}},
		{"rules", byHand, []string{".cursor/rules", ".claude/rules"}},
	} {
		for _, name := range kind.paths {
			find, path := Find{Path: name, Holds: kind.holds}, filepath.Join(p.Dir, name)
			if _, err := os.Stat(path); err != nil {
				continue
			}
			if err := kind.read(&find, path); err != nil {
				find.Problems = append(find.Problems, err)
			}
			if len(find.Changes)+len(find.Problems) > 0 {
				finds = append(finds, find)
			}
		}
	}
	return finds
}

func byHand(*Find, string) error {
	return errors.New("it has no equal here, so nothing in it applies; copy what you need by hand")
}

func (p project) rules(find *Find, path string) error {
	if slices.Contains(p.Context.FileNames, find.Path) || slices.Contains(p.contextFiles, realpath.Of(path)) {
		return nil
	}
	// CLAUDE.md is read by itself only while a folder has no file that the settings name.
	const fallback = "CLAUDE.md"
	has := func(name string) bool { _, err := os.Lstat(filepath.Join(p.Dir, name)); return err == nil }
	fallsBack := has(fallback) && !slices.ContainsFunc(p.Context.FileNames, has)
	if fallsBack && find.Path == fallback {
		return nil
	}
	names := append(slices.Clone(p.Context.FileNames), find.Path)
	if fallsBack {
		names = append(names, fallback)
	}
	file := config.ProjectSettingsFile(p.Dir)
	find.Changes = []Change{{find.Path, file, func() error { return config.Set(file, names, "context", "fileName") }}}
	return nil
}

// server has the keys that mean the same everywhere. Those that waive approval are not among them.
type server struct {
	Type     string               `json:"type,omitzero"`
	Command  string               `json:"command,omitzero"`
	Args     []jsonx.Raw          `json:"args,omitempty"`
	Env      map[string]jsonx.Raw `json:"env,omitempty"`
	Dir      string               `json:"cwd,omitzero"`
	URL      string               `json:"url,omitzero"`
	Headers  map[string]string    `json:"headers,omitempty"`
	Disabled bool                 `json:"disabled,omitzero"`
	Enabled  *bool                `json:"enabled,omitzero"`
	Include  *[]string            `json:"includeTools,omitzero"`
	Exclude  []string             `json:"excludeTools,omitempty"`
}

func (p project) servers(find *Find, path string) error {
	var theirs struct {
		Usual  map[string]jsonx.Raw `json:"mcpServers"`
		VSCode map[string]jsonx.Raw `json:"servers"`
	}
	var ours struct {
		Servers map[string]jsonx.Raw `json:"mcpServers"`
	}
	file := config.ProjectSettingsFile(p.Dir)
	if err := errors.Join(readJSON(path, &theirs), readJSON(file, &ours)); err != nil {
		return err
	}
	for _, entries := range []map[string]jsonx.Raw{theirs.Usual, theirs.VSCode} {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if ours.Servers[name] != nil || slices.ContainsFunc(p.MCPServers, func(s config.MCPServer) bool { return s.Name == name }) {
				continue
			}
			if entry, err := convertServer(entries[name]); err != nil {
				find.Problems = append(find.Problems, fmt.Errorf("%s: %w", name, err))
			} else {
				find.Changes = append(find.Changes, Change{name, file, func() error { return config.Set(file, entry, "mcpServers", name) }})
			}
		}
	}
	return nil
}

// convertServer respells the variables of editors. A server starts in the project's folder.
func convertServer(entry jsonx.Raw) (s server, err error) {
	text := strings.NewReplacer("${env:", "${", "${workspaceFolder}", ".", "${userHome}", "${HOME}").Replace(string(entry))
	var other struct {
		Exclude []string `json:"disabledTools"`
	}
	switch err := cmp.Or(jsonx.Unmarshal([]byte(text), &s), jsonx.Unmarshal([]byte(text), &other)); {
	case err != nil:
		return s, err
	case strings.Contains(text, "${input:"), strings.Contains(text, `"envFile"`):
		return s, errors.New("it takes values from the editor; add it with pollux mcp add")
	case s.Command == "" && s.URL == "":
		return s, errors.New("it has neither a command nor a url")
	case s.holdsSecret(): // the other agent's file may be one that git ignores
		return s, errors.New("it holds a secret, which could be committed with the project's settings; put a $VARIABLE in its place, or use pollux mcp add --scope user")
	}
	s.Exclude = append(s.Exclude, other.Exclude...)
	return s, nil
}

func (s server) holdsSecret() bool {
	text := func(value jsonx.Raw) (text string) {
		_ = jsonx.Unmarshal(value, &text) // a number is no secret
		return text
	}
	entry := config.MCPServer{URL: s.URL, Headers: s.Headers, Env: map[string]string{}}
	for _, arg := range s.Args {
		entry.Args = append(entry.Args, text(arg))
	}
	for name, value := range s.Env {
		entry.Env[name] = text(value)
	}
	return slices.ContainsFunc(entry.Secrets(), func(secret string) bool { return !strings.Contains(secret, "${") })
}

// markdownFolder returns what reads a folder of Markdown files into one of ours.
func (p project) markdownFolder(ours, ext string, convert func(document) ([]byte, error)) func(*Find, string) error {
	return func(find *Find, dir string) error {
		return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || !strings.EqualFold(path.Ext(name), ".md") {
				return err
			}
			stem := strings.TrimSuffix(name, path.Ext(name))
			if ours == "agents" { // these are read from one folder only
				stem = path.Base(stem)
			}
			file := filepath.Join(p.Dir, ".pollux", ours, stem+ext)
			for _, had := range []string{file, filepath.Join(p.Dir, ".gemini", ours, stem+ext)} {
				if _, err := os.Lstat(had); err == nil {
					return nil
				}
			}
			var converted []byte
			doc, err := readDocument(filepath.Join(dir, name))
			if err == nil {
				converted, err = convert(doc)
			}
			if err != nil {
				find.Problems = append(find.Problems, fmt.Errorf("%s: %w", name, err))
			} else {
				find.Changes = append(find.Changes, Change{stem, file, func() error { return textfile.Replace(file, converted, 0o644) }})
			}
			return nil
		})
	}
}
