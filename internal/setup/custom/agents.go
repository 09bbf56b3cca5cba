package custom

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"pollux/internal/wire/jsonx"
)

// Agent is the definition of a subagent.
type Agent struct {
	Name, Description string // one line each
	Path              string
	Prompt            string // its system prompt
	// Tools are names, or the patterns *, mcp_* and mcp_SERVER_*.
	// Nil means all of its parent's, and empty means none.
	Tools       []string
	Model       string   // empty for its parent's
	Temperature *float64 // nil for the model's own
	MaxTurns    int
	Timeout     time.Duration
	// Servers is its own MCP servers, if any, as a JSON object like that in the settings.
	Servers   jsonx.Raw
	Extension string // the one that it belongs to, if any
}

var errOtherAgent = errors.New("it is written for another agent")

// Agents returns the subagents in dirs, by name.
func Agents(dirs []Dir) ([]Agent, []error) {
	var skipped problems
	agents := map[string]Agent{}
	for _, dir := range dirs {
		for _, entry := range skipped.entries(dir.Path) {
			if _, ok := cutExt(entry.Name(), ".md"); !ok || entry.IsDir() || strings.HasPrefix(entry.Name(), "_") {
				continue
			}
			path := filepath.Join(dir.Path, entry.Name())
			agent, err := readAgent(path, dir)
			switch {
			case err == nil:
				agents[agent.Name] = agent
			case errors.Is(err, errOtherAgent) && dir.Extension != "": // it serves several, which is no fault
				slog.Debug("passed over", "file", path, "why", err)
			default:
				skipped.skip(path, err)
			}
		}
	}
	return byName(agents), skipped
}

func readAgent(path string, dir Dir) (Agent, error) {
	head, body, err := readMarkdown(path)
	if err != nil {
		return Agent{}, err
	}
	fields, err := strictHeader(head)
	if err != nil {
		return Agent{}, err
	}
	if strings.EqualFold(fields.text("kind"), "remote") || fields["agent_card_url"] != nil {
		return Agent{}, errors.New("Pollux runs only local subagents") //nolint:staticcheck // a name
	}
	agent := Agent{Path: path, Extension: dir.Extension, Prompt: dir.expand(string(body)), MaxTurns: 30, Timeout: 10 * time.Minute}
	if agent.Name, agent.Description, err = fields.identity(); err != nil {
		return Agent{}, err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if err := agent.set(key, fields); err != nil {
			return Agent{}, lineError{fields[key].Line, fmt.Errorf("%s %w", key, err)}
		}
	}
	return agent, nil
}

// set refuses a key that it does not know, which may be meant to restrict.
func (a *Agent) set(key string, fields header) error {
	text := fields.text(key)
	switch key {
	case "description", "display_name", "kind":
	case "temperature":
		temperature, err := strconv.ParseFloat(text, 64)
		if err != nil || !(temperature >= 0 && temperature <= 2) {
			return errors.New("must be a number from 0 to 2")
		}
		a.Temperature = &temperature
	case "mcp_servers", "mcpservers":
		return a.setServers(fields[key])
	case "name":
		if strings.ContainsFunc(text, func(r rune) bool { return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			return errors.New("may hold only letters, digits, - and _")
		}
	case "model":
		switch strings.ToLower(text) {
		case "sonnet", "opus", "haiku":
			return fmt.Errorf("is %s: %w", text, errOtherAgent)
		case "inherit":
		default:
			a.Model = text
		}
	case "color", "disallowedtools", "permissionmode":
		return fmt.Errorf("is Claude Code's: %w", errOtherAgent)
	case "tools":
		return a.setTools(fields[key], text)
	case "max_turns", "timeout_mins":
		count, err := strconv.Atoi(text)
		if err != nil || count < 1 || count > 1_000_000 {
			return errors.New("must be a whole number from 1 to 1000000")
		}
		if key == "max_turns" {
			a.MaxTurns = count
		} else {
			a.Timeout = time.Duration(count) * time.Minute
		}
	default:
		return errors.New("is not one of name, description, tools, mcp_servers, model, temperature, max_turns and timeout_mins")
	}
	return nil
}

func (a *Agent) setTools(node *yaml.Node, text string) error {
	a.Tools = []string{}
	if node.Kind == yaml.ScalarNode {
		a.Tools = append(a.Tools, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
	} else if node.Decode(&a.Tools) != nil {
		return errors.New("must be a list of tool names")
	}
	for i, name := range a.Tools {
		if !isToolName(name) {
			return fmt.Errorf("names %q: %w", name, errOtherAgent)
		}
		if name == "search_file_content" { // its name in older versions of Gemini CLI
			a.Tools[i] = "grep_search"
		}
	}
	return nil
}

// isToolName tells our tools from other agents', such as Read, edit and mcp__server__tool.
func isToolName(name string) bool {
	if rest, ok := strings.CutPrefix(name, "mcp_"); ok {
		return !strings.HasPrefix(rest, "_")
	}
	return name == strings.ToLower(name) && (strings.ContainsAny(name, "_*") || name == "glob" || name == "replace")
}

func (a *Agent) setServers(node *yaml.Node) (err error) {
	keepAsText(node)
	var servers map[string]any
	if node.Decode(&servers) != nil {
		return errors.New("must give each server's settings under its name")
	}
	a.Servers, err = jsonx.Marshal(servers)
	return err
}

// keepAsText stops an argument such as 1.10 from becoming the number 1.1.
func keepAsText(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepAsText(child)
	}
}
