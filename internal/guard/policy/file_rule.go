package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type fileRule struct {
	remarks

	Decision    string
	Priority    int
	DenyMessage string

	ToolName, CommandPrefix   any // a string or a list of them
	MCPName, Subagent         string
	ArgsPattern, CommandRegex string
	ToolAnnotations           map[string]any
	Modes                     []string
	Interactive               *bool

	AllowRedirection, AllowCommandSubstitution bool

	OldDenyMessage       string `toml:"deny_message"`
	OldAllowRedirection  bool   `toml:"allow_redirection"`
	OldAllowSubstitution bool   `toml:"allow_command_substitution"`
}

func (f fileRule) compile(from tier, place string, split splitter) (rule, error) {
	r := rule{
		rank:              rankOf(from, f.Priority),
		source:            place,
		server:            f.MCPName,
		annotations:       f.ToolAnnotations,
		subagent:          f.Subagent,
		interactive:       f.Interactive,
		allowRedirection:  f.AllowRedirection || f.OldAllowRedirection,
		allowSubstitution: f.AllowCommandSubstitution || f.OldAllowSubstitution,
	}
	switch strings.ToLower(f.Decision) {
	case "allow":
		r.verdict = Allow
	case "ask_user":
		r.verdict, r.reason = Ask, "The policy rule at "+place+" requires approval."
	case "deny":
		r.verdict, r.reason = Deny, "The policy rule at "+place+" forbids this."
		r.message = cmp.Or(f.DenyMessage, f.OldDenyMessage)
	default:
		return r, fmt.Errorf("decision is %q; it must be allow, deny or ask_user", f.Decision)
	}
	if f.Priority < 0 || f.Priority > maxPriority {
		return r, fmt.Errorf("priority is %d; it must be from 0 to %d", f.Priority, maxPriority)
	}
	for _, name := range f.Modes {
		mode, err := ParseMode(name)
		if err != nil {
			return r, err
		}
		r.modes = append(r.modes, mode)
	}
	if err := f.compileTools(&r); err != nil {
		return r, err
	}
	err := f.compileArguments(&r, split)
	r.subject = f.subject(r)
	return r, err
}

func (f fileRule) compileTools(r *rule) error {
	names, err := stringList("toolName", f.ToolName)
	if err != nil {
		return err
	}
	for _, name := range names {
		if strings.Contains(name, "(") {
			return fmt.Errorf("toolName %q has parentheses; name a command with commandPrefix", name)
		}
		r.tools = append(r.tools, currentName(name))
	}
	aboutCommands := f.CommandPrefix != nil || f.CommandRegex != ""
	switch {
	case aboutCommands && (names == nil || slices.Contains(r.tools, shellTool) || slices.Contains(r.tools, "*")):
		r.tools = []string{shellTool}
	case aboutCommands:
		return errors.New("commandPrefix and commandRegex are only for " + shellTool + "; use argsPattern")
	case names == nil && f.MCPName != "":
		r.tools = []string{"*"}
	case names == nil:
		return errors.New(`toolName is missing; "*" means every tool`)
	}
	return nil
}

func (f fileRule) compileArguments(r *rule, split splitter) error {
	prefixes, err := stringList("commandPrefix", f.CommandPrefix)
	if err != nil {
		return err
	}
	if prefixes != nil && f.CommandRegex != "" || f.ArgsPattern != "" && (prefixes != nil || f.CommandRegex != "") {
		return errors.New("a rule takes only one of argsPattern, commandPrefix and commandRegex")
	}
	for _, prefix := range prefixes {
		if err := r.addPrefix(prefix, split); err != nil {
			return err
		}
	}
	pattern := f.ArgsPattern
	if f.CommandRegex != "" {
		// The match already begins at the command, where ^ could never hold.
		pattern = `\x00"command":"(?:` + strings.TrimPrefix(f.CommandRegex, "^") + ")"
		if body, ok := strings.CutSuffix(pattern, "$)"); ok && !strings.HasSuffix(body, `\`) {
			pattern = body + `"\x00)`
		}
	}
	if pattern != "" {
		if r.pattern, err = regexp.Compile(pattern); err != nil {
			return fmt.Errorf("patterns use RE2 syntax: %w", err)
		}
	}
	return nil
}

// stringList returns nil for a key that is absent.
func stringList(key string, value any) ([]string, error) {
	if value == nil {
		return nil, nil
	}
	items, _ := value.([]any)
	if len(items) == 0 {
		items = []any{value}
	}
	var list []string
	for _, item := range items {
		text, _ := item.(string)
		if text = strings.TrimSpace(text); text == "" {
			return nil, fmt.Errorf("%s must be a string or a list of strings, and not empty", key)
		}
		list = append(list, text)
	}
	return list, nil
}

// subject words what the rule is about.
func (f fileRule) subject(r rule) string {
	words := []string{strings.Join(r.tools, ", ")}
	prefixes, _ := stringList("", f.CommandPrefix)
	for _, condition := range [][2]string{
		{"of the server", f.MCPName}, {"starting with", strings.Join(prefixes, " or ")}, {"matching", f.ArgsPattern + f.CommandRegex},
		{"by the subagent", f.Subagent}, {"in mode", strings.Join(f.Modes, " or ")},
	} {
		if condition[1] != "" {
			words = append(words, condition[:]...)
		}
	}
	if len(f.ToolAnnotations) > 0 {
		words = append(words, "marked", canonical(f.ToolAnnotations))
	}
	if f.Interactive != nil {
		words = append(words, fmt.Sprintf("if interactive is %t", *f.Interactive))
	}
	return strings.Join(words, " ")
}
