package install

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"pollux/internal/fs/textfile"
)

// document is a command or subagent of Claude Code's.
type document struct {
	header map[string]string // a list is joined by commas
	body   string
}

// readDocument takes the header a key at a time, since as a whole it is often not YAML.
func readDocument(path string) (document, error) {
	text, err := textfile.Read(path)
	doc := document{map[string]string{}, strings.TrimSpace(string(text))}
	rest, opened := strings.CutPrefix(doc.body, "---\n")
	head, body, closed := strings.Cut(rest, "\n---")
	if !opened || !closed {
		return doc, err
	}
	doc.body = strings.TrimSpace(body)
	for _, entry := range regexp.MustCompile(`(?m)^([\w-]+):(.*(?:\n(?:[ \t-].*)?$)*)`).FindAllStringSubmatch(head, -1) {
		var list []string
		value := strings.TrimSpace(entry[2]) // it stays if it is not YAML either
		if yaml.Unmarshal([]byte(entry[2]), &list) == nil {
			value = strings.Join(list, ",")
		} else if scalar := ""; yaml.Unmarshal([]byte(entry[2]), &scalar) == nil {
			value = strings.TrimSpace(scalar)
		}
		doc.header[entry[1]] = value
	}
	return doc, nil
}

// convertCommand drops allowed-tools, so a command's shell lines are asked about as any other's.
func convertCommand(doc document) ([]byte, error) {
	if part := regexp.MustCompile(`\$\d|\$ARGUMENTS\[|[!@]\{`).FindString(doc.body); part != "" {
		return nil, fmt.Errorf("its %s would mean something else here; write the command by hand", part)
	}
	prompt := regexp.MustCompile("(^|\\s)!`([^`]+)`").ReplaceAllString(doc.body, "$1!{$2}")
	return toml.Marshal(struct {
		Description string `toml:"description,omitempty"`
		Prompt      string `toml:"prompt,multiline"`
	}{doc.header["description"], strings.ReplaceAll(prompt, "$ARGUMENTS", "{{args}}")})
}

// convertAgent never gives a subagent more than it had: a tool with no equal is
// left out, and a restriction with none refuses the file. It runs on its parent's model.
func convertAgent(doc document) ([]byte, error) {
	for _, key := range []string{"disallowedTools", "permissionMode", "hooks"} {
		if _, has := doc.header[key]; has {
			return nil, fmt.Errorf("its %s has no equal here; write the subagent by hand", key)
		}
	}
	header := struct {
		Name, Description string
		Tools             *[]string `yaml:",omitempty,flow"`
		MaxTurns          int       `yaml:"max_turns,omitempty"`
	}{Name: doc.header["name"], Description: doc.header["description"]}
	if header.Name == "" || header.Description == "" {
		return nil, errors.New("its header needs both a name and a description")
	}
	header.MaxTurns, _ = strconv.Atoi(doc.header["maxTurns"])
	if tools, limited := doc.header["tools"]; limited && tools != "*" {
		header.Tools = new(convertTools(tools))
	}
	head, err := yaml.Marshal(header)
	return fmt.Appendf(nil, "---\n%s---\n%s\n", head, doc.body), err
}

func convertTools(list string) (tools []string) {
	equals := map[string]string{
		"Read": "read_file", "Write": "write_file", "Edit": "replace", "MultiEdit": "replace", "Glob": "glob", "Grep": "grep_search",
		"LS": "list_directory", "Bash": "run_shell_command", "WebFetch": "web_fetch", "WebSearch": "google_web_search",
	}
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); equals[name] != "" {
			tools = append(tools, equals[name])
		} else if strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") == 2 {
			tools = append(tools, strings.ReplaceAll(name, "__", "_"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(tools)))
}
