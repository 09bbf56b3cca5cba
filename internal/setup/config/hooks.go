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
			if n.doc.extension && !strings.HasSuffix(n.key, "."+event) { // as Cursor's sessionStart
				l.noSuchEvent(n)
				return
			}
			for _, element := range n.elements() {
				l.readHookPart(event, func() { groups = append(groups, l.readHookGroup(event, element)...) })
			}
		}})
	}
	n.decode(fields, l.noSuchEvent)
	return groups
}

// noSuchEvent is quiet about an extension, which often serves several agents.
func (l *loader) noSuchEvent(n node) {
	l.note("%s: %s is ignored: there is no such event.", n.doc.path, n.key)
	l.Notices[len(l.Notices)-1].Tell = !n.doc.extension
}

// readHookPart runs read, whose fault stops the start only if the hook may be a guard.
func (l *loader) readHookPart(event string, read func()) {
	fault := l.try(read)
	switch {
	case fault == nil:
	case event == "SessionStart" || event == "SessionEnd" || event == "PreCompress" || event == "Notification":
		l.tell("A hook is skipped: %v", fault)
	default:
		l.fail(fault)
	}
}

// readHookGroup returns a list of one group, or of none if it is at fault.
func (l *loader) readHookGroup(event string, n node) []HookGroup {
	group := HookGroup{Event: event, File: n.doc.path, Line: lineAt(n.doc.text, n.value.StartOffset)}
	var hooks node
	n.decode([]field{{"matcher", &group.Matcher}, {"sequential", &group.Sequential}, {"hooks", &hooks}}, l.ignore)
	if !hooks.isSet() {
		n.reject(`needs a list of commands: "hooks": [{"type": "command", "command": "..."}]`)
	}
	if l.err != nil {
		return nil
	}
	for _, element := range hooks.elements() {
		l.readHookPart(event, func() {
			if hook, ours := l.readHook(element); ours && l.err == nil {
				group.Hooks = append(group.Hooks, hook)
			}
		})
	}
	return []HookGroup{group}
}

// readHook returns false for a hook that is written for another agent.
func (l *loader) readHook(n node) (hook Hook, ours bool) {
	var kind string
	var referenced map[string]string
	n.decode([]field{
		{"type", &kind}, {"name", &hook.Name}, {"env", &hook.Env}, {"description", nil},
		{"command", func(n node) { hook.Command, referenced = n.doc.expandCommand(n.literal()) }},
		{"timeout", duration(&hook.Timeout, time.Millisecond)},
	}, l.ignore)
	switch kind = strings.ToLower(kind); {
	case kind == "prompt" || kind == "agent" || kind == "http" || kind == "mcp_tool",
		n.doc.extension && (kind == "" || containsAny(hook.Command, "$CLAUDE_PLUGIN_ROOT/", "${CLAUDE_PLUGIN_ROOT}/")):
		l.note("%s:%d: a hook does not run: it is written for another agent.", n.doc.path, lineAt(n.doc.text, n.value.StartOffset))
		l.Notices[len(l.Notices)-1].Tell = !n.doc.extension
		return hook, false
	case kind != "" && kind != "command":
		n.reject(`must have the type "command"`)
	case strings.TrimSpace(hook.Command) == "":
		n.reject("needs a command")
	}
	hook.Env = overlay(hook.Env, referenced)
	return hook, true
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
