package policy

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const builtInTools = `activate_skill ask_user enter_plan_mode exit_plan_mode glob google_web_search grep_search invoke_agent
	list_background_processes list_directory list_mcp_resources read_background_output read_file read_mcp_resource
	replace run_shell_command web_fetch write_file write_todos
	write_to_process stop_process search_tools call_tool save_memory`

// misspellings names the restrictions that nearly name a built-in tool. They are
// no error, because a server that has yet to connect may have such a tool.
func misspellings(rules []rule) []string {
	var warnings []string
	for _, r := range rules {
		if r.verdict == Allow || r.server != "" {
			continue
		}
		for _, name := range r.tools {
			if meant := likelyTool(strings.ToLower(name)); meant != "" {
				warnings = append(warnings, fmt.Sprintf("%s: %q does not restrict %s; correct it if that is the tool you meant.", r.source, name, meant))
			}
		}
	}
	return warnings
}

// likelyTool returns the built-in tool that name is a slip for, if any.
func likelyTool(name string) string {
	if strings.Contains(name, "*") || strings.HasPrefix(name, "mcp_") {
		return ""
	}
	nearest, least := "", 1+min(max(len(name)/4, 1), 3)
	for candidate := range strings.FieldsSeq(builtInTools) {
		if distance := levenshtein.ComputeDistance(name, candidate); distance < least {
			nearest, least = candidate, distance
		}
	}
	if least == 0 {
		return ""
	}
	return nearest
}
