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

// settlePrefix returns the prefix to send, after telling the model what it does not know yet.
func (l *loop) settlePrefix(ctx context.Context, current *session.Prefix, tools []*tool.Tool) (*session.Prefix, error) {
	var records []*session.Record
	stored := view(l.log.ledger, (*session.Conversation).Prefix)
	if stored == nil || !canServe(stored.Tools, current.Tools) {
		stored, records = current, append(records, session.NewNote(session.Note{Prefix: current}))
	} else if !l.unsent {
		return stored, nil
	}
	sections := slices.Concat(current.System, l.state(ctx, tools))
	if text, told := news(sectionsOf(stored), view(l.log.ledger, (*session.Conversation).Told), append(sections, descriptions(current, stored)...)); text != "" {
		briefing := session.NewHidden(text)
		briefing.Told, briefing.Joins = told, l.unsent
		if l.unsent {
			briefing.Content[0].Text = "\n\n" + briefing.Content[0].Text
		}
		records = append(records, briefing)
	}
	return stored, l.log.append(records...)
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
func (l *loop) state(ctx context.Context, tools []*tool.Tool) []session.Section {
	told := view(l.log.ledger, (*session.Conversation).Told)
	sections := append(l.setup.Context.State(ctx, func(name string) bool { return told[name] != "" }), l.tools.modeSections(tools)...)
	if skills := view(l.log.ledger, droppedSkills); skills != "" {
		sections = append(sections, session.Section{Name: "Skills that are still active", Text: skills})
	}
	return sections
}

const skillTool = "activate_skill"

// droppedSkills returns the instructions of the active skills that compaction has taken from the history.
func droppedSkills(c *session.Conversation) string {
	texts := func(records []*session.Record) (texts []string) {
		for _, r := range records {
			if result := r.Result(); result != nil && result.Name == skillTool && result.Response.Output != "" && !slices.Contains(texts, result.Response.Output) {
				texts = append(texts, result.Response.Output)
			}
		}
		return texts
	}
	if !wasCompacted(c) {
		return ""
	}
	kept := texts(c.Context())
	return strings.Join(slices.DeleteFunc(texts(recallable(c.Records())), func(text string) bool { return slices.Contains(kept, text) }), "\n\n")
}

func wasCompacted(c *session.Conversation) bool {
	return slices.ContainsFunc(c.Records(), func(r *session.Record) bool { return r.Note != nil && r.Note.Compaction != nil })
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
