package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"pollux/internal/fs/textfile"
)

func (f Files) read() ([]rule, error) {
	var rules []rule
	hasSystem := false
	for i, places := range slices.Backward([][]string{f.Extension, f.Project, f.User, f.Admin, f.System}) {
		from := tier(i)
		if from == adminTier && hasSystem {
			from = userTier
		}
		for _, place := range places {
			paths, err := filesAt(place)
			if err != nil {
				return nil, fmt.Errorf("reading policies: %w", err)
			}
			for _, path := range paths {
				more, err := readFile(path, from)
				if err != nil {
					return nil, err
				}
				rules, hasSystem = append(rules, more...), hasSystem || from == systemTier
			}
		}
	}
	return rules, nil
}

func readFile(path string, from tier) ([]rule, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("reading policies: %w", err)
	}
	return parseFile(path, text, from)
}

func filesAt(place string) ([]string, error) {
	info, err := os.Stat(place)
	switch {
	case textfile.Absent(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return []string{place}, nil
	}
	entries, err := os.ReadDir(place)
	var paths []string
	for _, entry := range entries {
		// Emacs and macOS leave .#NAME.toml and ._NAME.toml beside the real file.
		litter := strings.HasPrefix(entry.Name(), ".#") || strings.HasPrefix(entry.Name(), "._")
		if strings.EqualFold(filepath.Ext(entry.Name()), ".toml") && !entry.IsDir() && !litter {
			paths = append(paths, filepath.Join(place, entry.Name()))
		}
	}
	return paths, err
}

// policyFile is decoded strictly, since a misspelt condition would widen its rule.
type policyFile struct {
	remarks
	Rules    []fileRule       `toml:"rule"`
	Checkers []map[string]any `toml:"safety_checker"`
}

// remarks are keys that people add for the reader, which Gemini CLI passes over.
type remarks struct {
	ID, Name, Title, Description, Comment, Note, Notes, Reason, Version any
}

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

func parseFile(path string, text []byte, from tier) ([]rule, error) {
	var file policyFile
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file); err != nil {
		return nil, decodeError(path, err)
	}
	place := tablePlaces(path, text)
	for i, checker := range file.Checkers {
		// The file tools always keep to the workspace, which is all that this one checks.
		if c, _ := checker["checker"].(map[string]any); c["type"] != "in-process" || c["name"] != "allowed-path" {
			return nil, fmt.Errorf("%s: Pollux cannot run this safety_checker; replace it with a rule or a BeforeTool hook", place("safety_checker", i))
		}
	}
	var rules []rule
	for i, written := range file.Rules {
		r, err := written.compile(from, place("rule", i))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place("rule", i), err)
		}
		if from != extensionTier || r.verdict != Allow {
			rules = append(rules, r)
		}
	}
	return rules, nil
}

func decodeError(path string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("%s:%d: unknown key %q; correct or remove it", path, line, strings.Join(first.Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		cause := strings.TrimPrefix(err.Error(), "toml: ")
		if key := malformed.Key(); len(key) > 0 && strings.Contains(cause, "struct field") {
			cause = key[len(key)-1] + " has a value of the wrong type"
		}
		return fmt.Errorf("%s:%d: %s", path, line, cause)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// tablePlaces returns a function that gives FILE:LINE for the i-th [[name]].
func tablePlaces(path string, text []byte) func(name string, i int) string {
	lines := map[string][]int{}
	var parser unstable.Parser
	parser.Reset(text)
	for line, counted := 1, uint32(0); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.ArrayTable {
			key := node.Child()
			line += bytes.Count(text[counted:key.Raw.Offset], []byte("\n"))
			counted = key.Raw.Offset
			name := strings.ToLower(string(key.Data))
			lines[name] = append(lines[name], line)
		}
	}
	return func(name string, i int) string {
		if i >= len(lines[name]) { // written as an inline array
			return fmt.Sprintf("%s (%s %d)", path, name, i+1)
		}
		return fmt.Sprintf("%s:%d", path, lines[name][i])
	}
}

func (f fileRule) compile(from tier, place string) (rule, error) {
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
	err := f.compileArguments(&r)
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

func (f fileRule) compileArguments(r *rule) error {
	prefixes, err := stringList("commandPrefix", f.CommandPrefix)
	if err != nil {
		return err
	}
	if prefixes != nil && f.CommandRegex != "" || f.ArgsPattern != "" && (prefixes != nil || f.CommandRegex != "") {
		return errors.New("a rule takes only one of argsPattern, commandPrefix and commandRegex")
	}
	for _, prefix := range prefixes {
		if err := r.addPrefix(prefix); err != nil {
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
