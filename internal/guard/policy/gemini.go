package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// isGeminis reports whether a policy file lies where Gemini CLI keeps its own.
// Such a file must not allow more here than there: its owner has never seen it do so.
func isGeminis(path string, from tier) bool {
	folder := filepath.Dir(path)
	if filepath.Base(folder) == "policies" {
		folder = filepath.Dir(folder)
	}
	return from == systemTier || filepath.Base(folder) == ".gemini"
}

// idleInGemini returns a notice if an allow rule does nothing in Gemini CLI
// 0.72. It is the same for all the rules of a file that is at fault.
func idleInGemini(path, source string, from tier, file, rule map[string]any) string {
	const remedy = "Files in .pollux/policies have no such limit."
	if why := whyFileIsIdle(path, from, file); why != "" {
		return fmt.Sprintf("%s: its allow rules are ignored, as in Gemini CLI, %s. %s", path, why, remedy)
	}
	if why := whyRuleIsIdle(rule); why != "" {
		return fmt.Sprintf("%s: this allow rule is ignored, as in Gemini CLI, %s. %s", source, why, remedy)
	}
	return ""
}

func whyFileIsIdle(path string, from tier, file map[string]any) string {
	if from == projectTier {
		return "which does not read a project's policies"
	}
	if filepath.Ext(path) != ".toml" {
		return "which reads only files that end in .toml"
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() && filepath.Base(filepath.Dir(path)) == "policies" {
		return "which passes over a link in a folder of policies"
	}
	rules, ok := file["rule"].([]any)
	if !ok {
		return "where the table must be spelt [[rule]]"
	}
	for i, item := range rules {
		table, _ := item.(map[string]any)
		if fault := schemaFault(table); fault != "" {
			return fmt.Sprintf("which skips the whole file because its rule %d %s", i+1, fault)
		}
	}
	return ""
}

// schemaFault is stricter than Pollux about what a rule must have, and in which letter case.
func schemaFault(rule map[string]any) string {
	if priority, ok := rule["priority"].(int64); !ok || priority < 0 || priority > maxPriority {
		return "has no priority from 0 to 999"
	}
	if rule["toolName"] == nil {
		return "has no toolName"
	}
	if decision, _ := rule["decision"].(string); !listed(decision, "allow deny ask_user") {
		return "has no decision in lower case"
	}
	modes, _ := rule["modes"].([]any)
	for _, mode := range modes {
		if name, _ := mode.(string); !listed(name, "default autoEdit yolo plan") {
			return fmt.Sprintf("has the mode %q", name)
		}
	}
	return ""
}

func whyRuleIsIdle(rule map[string]any) string {
	// The pattern is matched inside the arguments' JSON.
	pattern, _ := rule["commandRegex"].(string)
	if strings.HasPrefix(pattern, "^") {
		return "where a commandRegex that starts with ^ never matches"
	}
	if strings.HasSuffix(pattern, "$") && !strings.HasSuffix(pattern, `\$`) && !strings.HasSuffix(pattern, ".*$") {
		return "where a commandRegex that ends with $ never matches"
	}
	names, _ := stringList("", rule["toolName"])
	for _, name := range names {
		if name != currentName(name) && name != "search_file_content" {
			return fmt.Sprintf("which knows no tool %q", name)
		}
		wholeServer := strings.HasPrefix(name, "mcp_") && strings.Index(name, "*") == len(name)-1 && strings.HasSuffix(name, "_*")
		if name != "*" && !wholeServer && strings.ContainsAny(name, "*?[") {
			return fmt.Sprintf("where %q is not a wildcard", name)
		}
	}
	return ""
}
