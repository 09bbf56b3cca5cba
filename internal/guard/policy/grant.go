package policy

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pollux/internal/tool"
)

// Grants are stored in session logs, so their spelling must not change.
const (
	toolGrant   = "tool:"
	serverGrant = "server:"
	hostGrant   = "host:"
	folderGrant = "folder:"
	prefixGrant = "prefix:"
	lineGrant   = "line:"
)

const alwaysID = "proceed_always"

// DescribeGrant words a stored grant for the user, as one line. It returns ""
// for one that allows nothing, such as the "edits" of earlier versions.
func DescribeGrant(grant string) string {
	kind, subject, _ := strings.Cut(grant, ":")
	switch kind + ":" {
	case toolGrant:
		if server, err := strconv.QuotedPrefix(subject); err == nil {
			return fmt.Sprintf("the tool %q of the MCP server %s", subject[len(server):], server)
		}
		return fmt.Sprintf("the tool %q", subject)
	case serverGrant:
		return fmt.Sprintf("every tool of the MCP server %q", subject)
	case hostGrant:
		return fmt.Sprintf("fetching from %q", subject)
	case folderGrant:
		return fmt.Sprintf("reading in %q", subject)
	case prefixGrant:
		return fmt.Sprintf("commands that start with %q", subject)
	case lineGrant:
		return fmt.Sprintf("one exact command, whose SHA-256 starts with %.8q", subject)
	}
	return ""
}

// toolChoices returns the grants that would each cover a call that is not a command.
func toolChoices(call Call) []Choice {
	switch t := call.Tool; {
	case t.MCP != nil:
		return []Choice{
			{ID: "proceed_always_tool", Label: "Allow " + t.MCP.Tool + " for this session", Grants: []string{toolGrant + strconv.Quote(t.MCP.Server) + t.MCP.Tool}},
			{ID: "proceed_always_server", Label: "Allow all tools of " + t.MCP.Server + " for this session", Grants: []string{serverGrant + t.MCP.Server}},
		}
	case t.Kind == tool.Edit:
		return []Choice{{ID: alwaysID, Label: "Allow all edits: switch to Auto Edit mode", Mode: AutoEdit}}
	case len(call.Action.Hosts) > 0:
		return []Choice{choiceOfEach(hostGrant, "", call.Action.Hosts)}
	case t.Kind == tool.Execute || t.Kind == tool.Fetch:
		return nil // the whole tool is too much to give away
	default:
		return []Choice{{ID: alwaysID, Label: "Allow " + t.Name + " for this session", Grants: []string{toolGrant + t.Name}}}
	}
}

func choiceOfEach(kind, action string, items []string) Choice {
	items = slices.Compact(slices.Sorted(slices.Values(items)))
	choice := Choice{ID: alwaysID, Label: "Allow " + action + strings.Join(items, ", ") + " for this session"}
	for _, item := range items {
		choice.Grants = append(choice.Grants, kind+item)
	}
	return choice
}

func exactChoice(line string) Choice {
	return Choice{ID: alwaysID, Label: "Allow this exact command for this session", Grants: []string{fmt.Sprintf("%s%x", lineGrant, sha256.Sum256([]byte(line)))}}
}

// grantablePrefix returns the first words of a command that say what it does,
// or "" if no prefix would stop short of allowing anything at all.
func (p part) grantablePrefix() string {
	if p.redirects || p.assignments == len(p.words) {
		return ""
	}
	command := p.words[p.assignments:]
	length := 1
	switch program := programName(command[0].text); {
	case runsArguments(program) || obeysArguments(program):
		return ""
	case takesSubcommand(program) || isShell(program):
		length = 2
		if len(command) > 1 && slices.Contains([]string{"run", "exec", "x", "dlx", "tool", "-m"}, command[1].text) {
			length = 3
		}
		if len(command) < length || strings.HasPrefix(command[length-1].text, "-") || strings.HasPrefix(command[length-1].text, "+") {
			return ""
		}
		// As in npx node, or uv run python.
		if last := programName(command[length-1].text); runsArguments(last) || isShell(last) || takesSubcommand(last) {
			return ""
		}
	}
	var texts []string
	for _, w := range p.words[:p.assignments+length] {
		if w.varies || w.text == "" || strings.ContainsAny(w.text, " \t\n") {
			return ""
		}
		texts = append(texts, w.text)
	}
	return strings.Join(texts, " ")
}
