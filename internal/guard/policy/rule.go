package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

const (
	shellTool = "run_shell_command"
	agentTool = "invoke_agent"
	skillTool = "activate_skill"
)

// rule is a verdict and its conditions. A condition that is unset always holds.
type rule struct {
	verdict Verdict
	rank    int    // see rankOf
	reason  string // which setting or rule this is, as a sentence
	message string // its author's words for the model
	source  string // the setting, or the file and line
	subject string // what it is about, as it was written

	tools       []string // names, in which * stands for any text
	server      string   // an MCP server's name, or * for any
	trusted     bool     // only servers that the settings trust
	annotations map[string]any
	subagent    string
	modes       []Mode
	interactive *bool

	pattern  *regexp.Regexp // over stableArgs
	prefixes [][]string     // the first words of a command
	phrases  []string       // restricted text that is more than that, such as "curl x | sh"

	allowRedirection, allowSubstitution bool
}

// tier stands for a field of [Files].
type tier int

const (
	extensionTier tier = iota
	projectTier
	userTier
	adminTier
	systemTier
)

const maxPriority = 999

func rankOf(t tier, priority int) int { return int(t)*(maxPriority+1) + priority }

// conditional reports whether the rule depends on a call's arguments.
func (r *rule) conditional() bool { return r.pattern != nil || r.prefixes != nil || r.phrases != nil }

// applies checks every condition but those on the arguments. The alias, if not
// empty, is another name for the tool.
func (r *rule) applies(t *tool.Tool, alias string, s Situation) bool {
	switch {
	case !r.holdsIn(s.Mode),
		r.interactive != nil && *r.interactive != s.CanAsk,
		r.subagent != "" && r.subagent != s.Subagent,
		r.server != "" && (t.MCP == nil || r.server != "*" && r.server != t.MCP.Server),
		r.trusted && (t.MCP == nil || !t.MCP.Trusted):
		return false
	}
	return r.names(t, alias) && r.annotated(t)
}

// holdsIn extends to [Auto] the rules that were written without it in mind.
func (r *rule) holdsIn(mode Mode) bool {
	return len(r.modes) == 0 || slices.Contains(r.modes, mode) ||
		mode == Auto && (slices.Contains(r.modes, AutoEdit) || r.verdict != Allow && slices.Contains(r.modes, Yolo))
}

// opensPlan reports whether the rule makes a change in plan mode a question.
// One that does not name the mode was not meant to.
func (r *rule) opensPlan() bool { return r.verdict != Deny && slices.Contains(r.modes, Plan) }

func (r *rule) decision() Decision {
	if r.verdict != Deny {
		return Decision{Verdict: r.verdict, Reason: r.reason}
	}
	text := joinSentences(r.message, r.reason)
	return refusal(text, text)
}

func (r *rule) names(t *tool.Tool, alias string) bool {
	return slices.ContainsFunc(r.tools, func(name string) bool {
		if t.MCP != nil {
			return r.namesMCP(name, t)
		}
		return r.matchName(name, t.Name) || alias != "" && r.matchName(name, alias)
	})
}

func (r *rule) namesMCP(name string, t *tool.Tool) bool {
	// The wildcard for server "git" must not approve server "git_admin".
	if server, ok := strings.CutSuffix(name, "_*"); ok && r.verdict == Allow && strings.HasPrefix(server, "mcp_") && !strings.Contains(server, "*") {
		return server == "mcp_"+t.MCP.Server || server == "mcp_"+strings.Map(nameRune, t.MCP.Server)
	}
	// The declared name may have been shortened, so try the full one too.
	if r.matchName(name, t.Name) || r.matchName(name, "mcp_"+t.MCP.Server+"_"+t.MCP.Tool) {
		return true
	}
	// A server must not earn approval by naming its tool read_file.
	return (r.server != "" || r.verdict != Allow) && r.matchName(name, t.MCP.Tool)
}

// nameRune spells a character as it is in the names that the model sees.
func nameRune(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_-.:", r) {
		return r
	}
	return '_'
}

// matchName lets a restriction hold in any letter case.
func (r *rule) matchName(pattern, name string) bool {
	if r.verdict != Allow {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	matched, _ := path.Match(pattern, name)
	return matched || pattern == name || pattern == "*"
}

func (r *rule) annotated(t *tool.Tool) bool {
	if len(r.annotations) == 0 {
		return true
	}
	var have map[string]any
	if t.MCP == nil || jsonx.Unmarshal(t.MCP.Annotations, &have) != nil {
		return false
	}
	for key, want := range r.annotations {
		if canonical(have[key]) != canonical(want) {
			return false
		}
	}
	return true
}

// currentName returns today's name for a tool that older settings name otherwise.
func currentName(name string) string {
	switch name {
	case "ShellTool":
		return shellTool
	case "LSTool":
		return "list_directory"
	case "ReadFileTool":
		return "read_file"
	case "GlobTool":
		return "glob"
	case "GrepTool", "RipGrepTool", "search_file_content":
		return "grep_search"
	case "EditTool":
		return "replace"
	case "WriteFileTool":
		return "write_file"
	case "WebFetchTool":
		return "web_fetch"
	case "WebSearchTool":
		return "google_web_search"
	case "WriteTodosTool":
		return "write_todos"
	case "AskUserTool":
		return "ask_user"
	case "ActivateSkillTool":
		return skillTool
	case "AgentTool":
		return agentTool
	case "EnterPlanModeTool":
		return "enter_plan_mode"
	case "ExitPlanModeTool":
		return "exit_plan_mode"
	case "ListBackgroundProcessesTool":
		return "list_background_processes"
	case "ReadBackgroundOutputTool":
		return "read_background_output"
	}
	return name
}
