package agent

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// Requests only grow. The system prompt and the tools are stored with the
// session, and what changes later is told in messages.

// currentPrefix returns the system prompt and tools as they would be for a new session.
func (l *loop) currentPrefix(tools []*tool.Tool) *session.Prefix {
	role := ""
	if l.spec != nil {
		role = l.spec.Prompt
	}
	prefix := &session.Prefix{System: l.setup.Context.Sections(role)}
	for _, offered := range l.tools.declared(tools) {
		prefix.Tools = append(prefix.Tools, session.StoredTool(offered.ToolSpec))
	}
	return prefix
}

// settlePrefix stores a prefix if none will do, and tells the model what it does not know yet.
func (l *loop) settlePrefix(ctx context.Context, current *session.Prefix, tools []*tool.Tool) error {
	var records []*session.Record
	stored := view(l.log.ledger, (*session.Conversation).Prefix)
	if stored == nil || !canServe(stored.Tools, current.Tools) {
		stored, records = current, append(records, session.NewNote(session.Note{Prefix: current}))
	} else if !l.unsent {
		return nil
	}
	sections := slices.Concat(current.System, l.state(ctx, current, tools), descriptions(current, stored))
	return l.log.append(append(records, briefing(stored, view(l.log.ledger, (*session.Conversation).Told), sections, l.unsent)...)...)
}

// briefing returns the message, if any is needed, that brings the model up to date.
func briefing(prefix *session.Prefix, told map[string]string, sections []session.Section, joins bool) []*session.Record {
	text, digests := news(sectionsOf(prefix), told, sections)
	if text == "" {
		return nil
	}
	message := session.NewHidden(text)
	if joins {
		message.Content[0].Text = "\n\n" + message.Content[0].Text
	}
	message.Told, message.Joins = digests, joins
	return []*session.Record{message}
}

// renewal returns the records that rid requests of every earlier version of the
// system prompt and tools, or nil if they hold none. Without it, a context file
// or a tool that a server refuses would be sent long after the user has mended it.
func (l *loop) renewal(ctx context.Context, tools []*tool.Tool) []*session.Record {
	current, briefings := l.currentPrefix(tools), new(session.Withheld)
	sections := sectionsOf(current)
	outdated := !slices.Equal(sections, sectionsOf(view(l.log.ledger, (*session.Conversation).Prefix)))
	for _, r := range l.log.context() {
		if r.IsBriefing() {
			briefings.Messages = append(briefings.Messages, r.ID)
			outdated = outdated || slices.ContainsFunc(sections, func(s session.Section) bool { return r.Told[s.Name] != "" })
		}
	}
	if !outdated {
		return nil
	}
	notes := []*session.Record{session.NewNote(session.Note{Withheld: briefings}), session.NewNote(session.Note{Prefix: current})}
	return append(notes, briefing(current, nil, l.state(ctx, current, tools), true)...)
}

// canServe reports whether the declared tools will do for the wanted ones. A tool
// that has gone can stay declared, and one that the model can do without can wait.
func canServe(declared, wanted []session.StoredTool) bool {
	return !slices.ContainsFunc(wanted, func(want session.StoredTool) bool {
		i := slices.IndexFunc(declared, func(t session.StoredTool) bool { return t.Name == want.Name })
		if i < 0 {
			return !slices.Contains([]string{askName, enterPlanName, exitPlanName}, want.Name)
		}
		return !sameJSON(declared[i].Schema, want.Schema)
	})
}

func sameJSON(a, b jsonx.Raw) bool {
	if bytes.Equal(a, b) {
		return true
	}
	a, b = a.Clone(), b.Clone()
	return a.Canonicalize(jsonx.Options()) == nil && b.Canonicalize(jsonx.Options()) == nil && bytes.Equal(a, b)
}

const descriptionOf = "Description of the tool "

func sectionsOf(prefix *session.Prefix) []session.Section {
	return slices.Concat(prefix.System, descriptions(prefix, prefix))
}

// descriptions returns those of a prefix's tools that are also declared, as sections.
func descriptions(prefix, declared *session.Prefix) (sections []session.Section) {
	for _, t := range declared.Tools {
		if i := slices.IndexFunc(prefix.Tools, func(other session.StoredTool) bool { return other.Name == t.Name }); i >= 0 {
			t = prefix.Tools[i]
		}
		sections = append(sections, session.Section{Name: descriptionOf + t.Name, Text: t.Description})
	}
	return sections
}

// news words the sections that differ from what the model was last told of them,
// in a message or else in the prefix, and returns their digests.
func news(prefix []session.Section, told map[string]string, current []session.Section) (text string, digests map[string]string) {
	var words []string
	digests = map[string]string{}
	for _, section := range current {
		known, inMessage := told[section.Name]
		before := ""
		if i := slices.IndexFunc(prefix, func(s session.Section) bool { return s.Name == section.Name }); i >= 0 {
			before = prefix[i].Text
		}
		if inMessage && known == digest(section.Text) || !inMessage && before == section.Text {
			continue
		}
		digests[section.Name] = digest(section.Text)
		switch {
		case section.Text == "":
			words = append(words, "["+section.Name+": what you were told of this no longer holds]")
		case inMessage || before != "":
			words = append(words, "["+section.Name+", in place of what you were told before]\n"+section.Text)
		default:
			words = append(words, "["+section.Name+"]\n"+section.Text)
		}
	}
	return strings.Join(words, "\n"), digests
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// state returns the sections that never go in the system prompt, because they change.
func (l *loop) state(ctx context.Context, prefix *session.Prefix, tools []*tool.Tool) []session.Section {
	told := view(l.log.ledger, (*session.Conversation).Told)
	sections := append(l.setup.Context.State(ctx, func(name string) bool { return told[name] != "" }), l.tools.modeSections(tools)...)
	if skills := view(l.log.ledger, (*session.Conversation).DroppedSkills); len(skills) > 0 {
		// Instructions that fill the window would come back after every compaction.
		room := (l.requests.window(l.requests.info()) - estimatePrefix(prefix)) * bytesPerToken / 2
		for i, text := range slices.Backward(skills) {
			if len(text) > room {
				title, _, _ := strings.Cut(excerpt(text), "\n")
				skills[i] = title + "\n(Too long to repeat. Read the parts that you need with " + recallName + ".)"
			}
			room -= len(skills[i])
		}
		sections = append(sections, session.Section{Name: "Skills that are still active", Text: strings.Join(skills, "\n\n")})
	}
	return sections
}

func systemPrompt(prefix *session.Prefix) string {
	var texts []string
	for _, section := range prefix.System {
		if section.Text != "" {
			texts = append(texts, section.Text)
		}
	}
	return strings.Join(texts, "\n\n") + "\n"
}
