package policy

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"pollux/internal/llm"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// callCase is one call being decided.
type callCase struct {
	Call
	Situation
	policy       *Policy
	rules        []*rule           // those about this tool in this situation, strongest first
	args         map[string]string // each argument as canonical JSON, once a pattern needs them
	secrets      []string          // the secret files that it would touch
	obeyedPlaces func() []string
	allowedBy    []*rule // the rules that allow it, or parts of it
}

func newCase(p *Policy, call Call, s Situation) *callCase {
	c := &callCase{Call: call, Situation: s, policy: p, secrets: slices.Clone(call.Action.Secrets)}
	c.obeyedPlaces = sync.OnceValue(p.obeyedTargets)
	// A rule may name a subagent as if it were a tool.
	var target struct {
		Agent string `json:"agent_name"`
	}
	if call.Tool.Name == agentTool {
		_ = jsonx.Unmarshal(call.Args, &target) // Prepare has accepted them
	}
	// What is typed into a program may be a command, so restrictions on those hold.
	shell := &tool.Tool{ToolSpec: llm.ToolSpec{Name: shellTool}}
	for i := range p.rules {
		r := &p.rules[i]
		if r.applies(call.Tool, target.Agent, s) || call.Action.Command != "" && r.verdict != Allow && r.applies(shell, "", s) {
			c.rules = append(c.rules, r)
		}
	}
	return c
}

func (c *callCase) granted(grants ...string) bool {
	for _, grant := range grants {
		if !slices.Contains(c.Grants, grant) {
			return false
		}
	}
	return len(grants) > 0
}

// stableArgs returns the text that Gemini CLI matches argsPattern against: JSON
// with sorted keys, and a NUL on both sides of each top-level member. A command
// that is not empty stands in for the call's own.
func (c *callCase) stableArgs(command string) string {
	if c.args == nil {
		var values map[string]any
		_ = jsonx.Unmarshal(c.Args, &values) // anything but an object has no members
		c.args = make(map[string]string, len(values))
		for name, value := range values {
			c.args[name] = canonical(value)
		}
	}
	if command != "" {
		c.args["command"] = canonical(command)
	}
	var members []string
	for _, name := range slices.Sorted(maps.Keys(c.args)) {
		members = append(members, "\x00"+canonical(name)+":"+c.args[name]+"\x00")
	}
	return "{" + strings.Join(members, ",") + "}"
}

// canonical encodes a value that was decoded from JSON or TOML.
func canonical(value any) string {
	text, _ := jsonx.Marshal(value)
	return string(text)
}
