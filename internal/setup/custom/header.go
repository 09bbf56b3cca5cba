package custom

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"pollux/internal/fs/textfile"
)

// maxHeader bounds the YAML at the top of a skill or subagent.
const maxHeader = 64 << 10

// header is that YAML, by lower-case key. Its lines count from the top of the file.
type header map[string]*yaml.Node

// readMarkdown splits a file into the header between two lines of "---", and the body.
func readMarkdown(path string) (head string, body []byte, err error) {
	text, err := textfile.Read(path)
	if err != nil {
		return "", nil, err
	}
	at, fences := 0, 0
	for line := range bytes.Lines(text) {
		if trimmed := bytes.TrimRight(line, " \t\n"); string(trimmed) == "---" {
			fences++
		} else if len(trimmed) > 0 && fences == 0 {
			break
		}
		if at > maxHeader {
			return "", nil, fmt.Errorf("its header is longer than %d KiB, or has no closing ---", maxHeader>>10)
		}
		if fences == 2 {
			return string(text[:at]), bytes.TrimSpace(text[at+len(line):]), nil
		}
		at += len(line)
	}
	return "", nil, errors.New("it must start with a name and a description between two lines of ---")
}

func strictHeader(text string) (header, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	fields := header{}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return fields, nil
	}
	for pairs := document.Content[0].Content; len(pairs) >= 2; pairs = pairs[2:] {
		value := pairs[1]
		if value.Alias != nil {
			value = value.Alias
		}
		fields[strings.ToLower(pairs[0].Value)] = value
	}
	return fields, nil
}

// looseHeader takes each "key:" at the margin, and the lines indented below it, as
// text. "description: Use when: ..." is not YAML, but many skills have it and
// Gemini CLI accepts it.
func looseHeader(text string) header {
	values, key := map[string][]string{}, ""
	for line := range strings.Lines(text) {
		if line[0] != ' ' && line[0] != '\t' && line[0] != '\n' {
			key, line, _ = strings.Cut(line, ":")
			key = strings.ToLower(strings.TrimSpace(key))
		}
		if line = strings.TrimSpace(line); strings.Trim(line, ">|+-") != "" {
			values[key] = append(values[key], line)
		}
	}
	fields := header{}
	for key, lines := range values {
		value := strings.Join(lines, " ")
		node := &yaml.Node{Kind: yaml.ScalarNode, Value: value}
		if quote := value[:1]; (quote == `"` || quote == "'") && strings.HasSuffix(value[1:], quote) {
			node.Value, node.Style = value[1:len(value)-1], yaml.DoubleQuotedStyle
		}
		fields[key] = node
	}
	return fields
}

// isProse reports whether a value from [looseHeader] is free of YAML's syntax.
func (h header) isProse(key string) bool {
	node := h[key]
	return node != nil && node.Style == 0 && strings.IndexFunc(node.Value, unicode.IsLetter) == 0 && !strings.Contains(node.Value, "#")
}

// text returns a key's value on one line, or "" if it has no single value.
func (h header) text(key string) string {
	if node := h[key]; node != nil && node.Tag != "!!null" {
		return oneLine(node.Value)
	}
	return ""
}

// identity returns the two keys that every header needs.
func (h header) identity() (name, description string, err error) {
	if name, description = h.text("name"), h.text("description"); name == "" || description == "" {
		err = errors.New("its header needs both a name and a description")
	}
	return name, description, err
}
