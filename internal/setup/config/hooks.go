package config

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// HookGroup is the hooks that one matcher selects for one event.
type HookGroup struct {
	Event      string // such as BeforeTool, in that spelling
	Matcher    string
	Sequential bool
	Hooks      []Hook
	File       string // where it is defined
	Line       int
}

// Hook is a shell command that runs on an event.
type Hook struct {
	Name    string // may be empty
	Command string
	Timeout time.Duration     // 0 if unset
	Env     map[string]string // added to [Config.ChildEnv]
}

func (l *loader) readHooks(n node) []HookGroup {
	var groups []HookGroup
	fields := []field{ // these have since moved to hooksConfig
		{"enabled", &l.extra.hooks}, {"disabled", union(&l.extra.disabledHooks)}, {"notifications", nil},
	}
	if n.doc.extension { // it has no say over the user's hooks
		fields = nil
	}
	for _, event := range []string{
		"SessionStart", "SessionEnd", "BeforeAgent", "AfterAgent", "BeforeModel", "AfterModel",
		"BeforeToolSelection", "BeforeTool", "AfterTool", "PreCompress", "Notification",
	} {
		fields = append(fields, field{event, func(n node) {
			for _, element := range n.elements() {
				groups = append(groups, l.readHookGroup(event, element))
			}
		}})
	}
	n.decode(fields, func(n node) { l.tell("%s: %s is ignored: there is no such event.", n.doc.path, n.key) })
	return groups
}

func (l *loader) readHookGroup(event string, n node) HookGroup {
	group := HookGroup{Event: event, File: n.doc.path, Line: lineAt(n.doc.text, n.value.StartOffset)}
	var hooks node
	n.decode([]field{{"matcher", &group.Matcher}, {"sequential", &group.Sequential}, {"hooks", &hooks}}, l.ignore)
	if !hooks.isSet() {
		n.reject(`needs a list of commands: "hooks": [{"type": "command", "command": "..."}]`)
		return group
	}
	for _, element := range hooks.elements() {
		var hook Hook
		var referenced map[string]string
		element.decode([]field{
			{"type", choice(new(string), "command")},
			{"name", &hook.Name}, {"env", &hook.Env}, {"description", nil},
			{"command", func(n node) { hook.Command, referenced = n.doc.expandCommand(n.literal()) }},
			{"timeout", duration(&hook.Timeout, time.Millisecond)},
		}, l.ignore)
		if strings.TrimSpace(hook.Command) == "" {
			element.reject("needs a command")
		}
		hook.Env = overlay(hook.Env, referenced)
		group.Hooks = append(group.Hooks, hook)
	}
	return group
}

// settleHooks drops the hooks that are switched off.
func (l *loader) settleHooks() {
	if !l.extra.hooks && len(l.Hooks) > 0 {
		l.note("No hooks run: hooksConfig.enabled is false.")
		l.Hooks = nil
	}
	for i, group := range l.Hooks {
		l.Hooks[i].Hooks = slices.DeleteFunc(group.Hooks, func(hook Hook) bool {
			disabled := slices.Contains(l.extra.disabledHooks, cmp.Or(hook.Name, hook.Command))
			if disabled {
				l.note("%s:%d: a %s hook does not run: it is in hooksConfig.disabled.", group.File, group.Line, group.Event)
			}
			return disabled
		})
	}
	l.Hooks = slices.DeleteFunc(l.Hooks, func(group HookGroup) bool { return len(group.Hooks) == 0 })
}
