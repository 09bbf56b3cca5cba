package policy

import (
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
	exactGrant  = "exact:"
)

const alwaysID = "proceed_always"

// DescribeGrant words a stored grant for the user, as one line. It returns ""
// for one that allows nothing, as two kinds of earlier versions do: "edits",
// which is now a mode, and "line:", which does not say in which folder.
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
		return fmt.Sprintf("ordinary uses of %q in the workspace", subject)
	case exactGrant:
		if dir, err := strconv.QuotedPrefix(subject); err == nil {
			return fmt.Sprintf("the command %.200q in %s", subject[len(dir):], dir)
		}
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

// exactChoice covers a line in one folder: rm -rf * is another matter in the next.
func exactChoice(dir, line string) Choice {
	return Choice{ID: alwaysID, Label: "Allow this exact command for this session", Grants: []string{exactGrant + strconv.Quote(dir) + line}}
}

// prefixesToGrant returns the prefixes that together cover a part which stays
// near, or nil if there are none.
func (p part) prefixesToGrant() []string {
	prefix := p.grantablePrefix()
	if prefix == "" {
		return nil
	}
	prefixes := []string{prefix}
	program := programName(p.words[p.assignments].text)
	if _, _, looks := lookFlags(program); !looks && !listed(program, "git rm") { // whose flags are known one by one
		for _, flag := range rewritingFlags(p.words) {
			prefixes = append(prefixes, prefix+" "+flag)
		}
	}
	return prefixes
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
		if len(command) > 1 && hasSubcommandGroups(program, command[1].text) {
			length = 3
		}
		// What follows docker run IMAGE is any command, on any mount.
		if listed(program, "docker podman kubectl") && slices.ContainsFunc(command, func(w word) bool { return w.text == "run" }) {
			return ""
		}
		if len(command) < length || strings.HasPrefix(command[length-1].text, "-") || strings.HasPrefix(command[length-1].text, "+") {
			return ""
		}
		// As in npx node, or uv run python.
		last := programName(command[length-1].text)
		if runsArguments(last) || isShell(last) || takesSubcommand(last) || length == 3 && (hasNoPlainUse(last) || listed(last, "rm mv cp sed")) {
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
