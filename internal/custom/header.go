package custom

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"pollux/internal/textfile"
)

// maxHeader bounds the YAML at the top of a skill or subagent.
const maxHeader = 64 << 10

// header is that YAML, by lower-case key. Its lines count from the top of the file.
type header map[string]*yaml.Node

// readMarkdown splits a file into the header between two lines of "---", and the body.
func readMarkdown(path string) (header, string, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, "", err
	}
	text, at, fences := string(data), 0, 0
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimRight(line, " \t\n"); trimmed == "---" {
			fences++
		} else if trimmed != "" && fences == 0 {
			break
		}
		if at > maxHeader {
			return nil, "", fmt.Errorf("its header is longer than %d KiB, or has no closing ---", maxHeader>>10)
		}
		if fences == 2 {
			fields, err := parseHeader(text[:at])
			return fields, strings.TrimSpace(text[at+len(line):]), err
		}
		at += len(line)
	}
	return nil, "", errors.New("it must start with a name and a description between two lines of ---")
}

func parseHeader(text string) (header, error) {
	var document yaml.Node
	err := yaml.Unmarshal([]byte(text), &document)
	if err != nil && yaml.Unmarshal([]byte(quoteDescription(text)), &document) != nil {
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

// quoteDescription turns the description into a block, in which a colon is only a
// colon. "description: Use when: ..." is not YAML, but Gemini CLI accepts it.
func quoteDescription(text string) string {
	const key = "description:"
	var out strings.Builder
	for line := range strings.Lines(text) {
		if len(line) > len(key) && strings.EqualFold(line[:len(key)], key) && len(strings.TrimSpace(line[len(key):])) > len(">-") {
			line = key + " >-\n " + strings.TrimLeft(line[len(key):], " \t")
		}
		out.WriteString(line)
	}
	return out.String()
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
