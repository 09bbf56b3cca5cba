package session

import (
	"maps"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// What the model reads where its history was repaired. Changing these costs
// every stored session one miss in the provider's prefix cache.
const (
	continueText = "Your last message was cut off. Continue from exactly where it stopped, repeating nothing."
	lostText     = "(The start of this conversation is missing.)"
	withheldText = "(Left out, because the model's API rejected it.)"
	shedText     = "\n(The rest was dropped to save space. If it is needed, fetch it again in smaller parts.)"
	summaryText  = "The earlier part of this conversation was replaced by this summary:\n\n"

	shedKeeps = 400 // bytes
)

// History returns the messages for the next request. Whatever the log went
// through, they satisfy [llm.Request], and they extend the previous request's
// unless a compaction, rewind or rejection came between.
func (c *Conversation) History() []*llm.Message {
	h := *c.built()
	h.messages = slices.Clip(h.messages)
	h.closeBatch()
	if h.lastRole() == llm.RoleModel {
		h.push(llm.UserText(continueText))
	}
	return h.messages
}

func (c *Conversation) built() *history {
	if c.history == nil {
		c.history = new(history)
		for _, r := range c.Context() {
			c.history.add(r)
		}
		for _, r := range c.live {
			if r.Note != nil && r.Note.Prefix != nil {
				c.history.prefix = r.Note.Prefix
			} else if r.Note != nil && r.Note.Compaction != nil {
				c.history.prefix = nil
			}
		}
	}
	return c.history
}

// Instructions returns the context files that the history holds.
func (c *Conversation) Instructions() []string { return slices.Clip(c.built().instructions) }

// Seen returns what the history shows the model of files, oldest first.
func (c *Conversation) Seen() []tool.Sight { return slices.Clip(c.built().seen) }

// Prefix returns what requests start with. It is nil before the first, and after a compaction.
func (c *Conversation) Prefix() *Prefix { return c.built().prefix }

// Told returns the digest of each section that the history's messages hold, by name.
func (c *Conversation) Told() map[string]string { return maps.Clone(c.built().told) }

// Context returns the messages that the model still gets, as it gets them:
// the latest summary first, and without what was shed or withheld.
func (c *Conversation) Context() []*Record { return c.contextUpTo(len(c.live)) }

// Compacted reports whether the model's history has been shortened.
func (c *Conversation) Compacted() bool { return c.lastCompaction() >= 0 }

func (c *Conversation) lastCompaction() int {
	for i, r := range slices.Backward(c.live) {
		if r.Note != nil && r.Note.Compaction != nil {
			return i
		}
	}
	return -1
}

func (c *Conversation) contextUpTo(end int) []*Record {
	records := c.live[len(c.base.Ending):end]
	context := append(make([]*Record, 0, len(c.base.Context)+len(records)), c.base.Context...)
	stale := 0 // how many messages were written under another history
	for _, r := range records {
		switch {
		case r.isMessage():
			context = append(context, r)
		case r.Note == nil:
		case r.Note.Compaction != nil:
			context = compact(context, r.Note.Compaction)
			stale = len(context)
		case r.Note.Withheld != nil:
			context = slices.DeleteFunc(context, func(m *Record) bool { return m.IsBriefing() && slices.Contains(r.Note.Withheld.Messages, m.ID) })
			rewrite(context, r.Note.Withheld.Messages, r.Note.Withheld.apply)
			stale = len(context)
		case r.Note.Prefix != nil:
			stale = len(context)
		}
	}
	for i, r := range context[:stale] {
		context[i] = r.unsigned()
	}
	return context
}

// unsigned returns a message without the signatures that are bound to the exact
// history before them, as all but Gemini's may be.
func (r *Record) unsigned() *Record {
	if r.fromGemini() || !slices.ContainsFunc(r.Content, func(p llm.Part) bool { return p.Signature != "" }) {
		return r
	}
	changed := *r
	changed.Content = slices.Clone(r.Content)
	for i := range changed.Content {
		changed.Content[i].Signature = ""
	}
	return &changed
}

// Unanswered returns the last message, and the indexes of those of its calls that have no result.
func (c *Conversation) Unanswered() (message *Record, calls []int) {
	open := c.built().open
	for i := range open.calls {
		if open.results[i] == nil {
			calls = append(calls, i)
		}
	}
	return open.message, calls
}

// IsSummary reports whether r is the first message of a compacted [Conversation.Context].
func (r *Record) IsSummary() bool {
	return r.Hidden && len(r.Content) == 1 && strings.HasPrefix(r.Content[0].Text, summaryText)
}

// IsBriefing reports whether r only tells the model of changes to its instructions, tools or surroundings.
func (r *Record) IsBriefing() bool { return r.Hidden && r.Told != nil }

func compact(context []*Record, c *Compaction) []*Record {
	rewrite(context, c.Shed, shed)
	start := len(context)
	if c.KeepFrom != "" {
		start = indexOf(context, c.KeepFrom)
	}
	if c.Summary == "" || start < 0 {
		return context
	}
	summary := &Record{ID: c.ID, Type: TypeUser, Content: []llm.Part{{Text: summaryText + c.Summary}}, Meta: Meta{Hidden: true}}
	return append([]*Record{summary}, context[start:]...)
}

// rewrite replaces the named records with copies whose parts went through change.
func rewrite(context []*Record, ids []string, change func(llm.Part) llm.Part) {
	named := make(map[string]bool, len(ids))
	for _, id := range ids {
		named[id] = true
	}
	for i, r := range context {
		if named[r.ID] {
			changed := *r
			changed.Content = slices.Clone(r.Content)
			changed.Instructions, changed.Saw, changed.Told = nil, nil, nil
			for j, part := range r.Content {
				changed.Content[j] = change(part)
			}
			context[i] = &changed
		}
	}
}

func shed(part llm.Part) llm.Part {
	if part.Media != nil {
		return llm.Part{Text: "[" + part.Media.MIME + "]" + shedText}
	}
	return changeResponse(part, func(text string) string {
		return strings.ToValidUTF8(text[:min(len(text), shedKeeps)], "") + shedText
	})
}

func (w *Withheld) apply(part llm.Part) llm.Part {
	if part.Call != nil && !w.MediaOnly {
		return llm.Part{Call: &llm.Call{ID: part.Call.ID, Name: part.Call.Name, Args: jsonx.Raw("{}")}}
	}
	if part.Media != nil || part.Result == nil && !w.MediaOnly {
		return llm.Part{Text: withheldText}
	}
	return changeResponse(part, func(text string) string {
		if w.MediaOnly {
			return text + "\n" + withheldText
		}
		return withheldText
	})
}

// changeResponse returns a result with its text changed and without its media.
func changeResponse(part llm.Part, change func(string) string) llm.Part {
	if part.Result == nil {
		return part
	}
	result := *part.Result
	text := &result.Response.Output
	if result.Response.Error != "" {
		text = &result.Response.Error
	}
	*text, result.Media = change(*text), nil
	return llm.Part{Result: &result}
}

// history builds messages from records, repairing as it goes.
type history struct {
	messages     []*llm.Message
	open         batch
	instructions []string
	seen         []tool.Sight
	told         map[string]string
	prefix       *Prefix
}

func (h *history) add(r *Record) {
	h.instructions, h.seen = append(h.instructions, r.Instructions...), append(h.seen, r.Saw...)
	if h.told == nil {
		h.told = map[string]string{}
	}
	maps.Copy(h.told, r.Told)
	if r.Result() != nil {
		if h.open.answer(r) >= 0 && h.open.complete() {
			h.closeBatch()
		}
		return
	}
	message := &llm.Message{Role: llm.RoleUser, Parts: r.Content, Origin: r.Origin}
	if r.Type == TypeModel {
		message.Role = llm.RoleModel
	}
	unfit := func(p llm.Part) bool {
		return p.Result != nil || p.Call != nil && r.Type != TypeModel || p.Signature == "" && !says(p) && p.Text == ""
	}
	if slices.ContainsFunc(r.Content, unfit) {
		message.Parts = slices.DeleteFunc(slices.Clone(r.Content), unfit)
	}
	if !slices.ContainsFunc(message.Parts, says) {
		return
	}
	h.closeBatch()
	if last := len(h.messages) - 1; r.Joins && h.lastRole() == llm.RoleUser && h.messages[last].Parts[0].Result == nil {
		message.Parts, h.messages = slices.Concat(h.messages[last].Parts, message.Parts), slices.Clip(h.messages[:last])
	}
	h.push(message)
	h.open = newBatch(r)
}

// says reports whether a part is enough to make a message.
func says(p llm.Part) bool { return p.Call != nil || p.Media != nil || p.Text != "" && !p.Thought }

// closeBatch adds the open calls' results in the order of the calls.
func (h *history) closeBatch() {
	if len(h.open.calls) == 0 {
		return
	}
	results := &llm.Message{Role: llm.RoleUser, Origin: h.open.message.Origin}
	for i, r := range h.open.results {
		if r == nil {
			r = NewInterrupted(h.open.calls[i], "")
		}
		results.Parts = append(results.Parts, r.Content[0])
	}
	h.push(results)
	h.open = batch{}
}

// push puts a message of the user's before each of the model's.
func (h *history) push(message *llm.Message) {
	switch last := h.lastRole(); {
	case last == "" && message.Role == llm.RoleModel:
		h.messages = append(h.messages, llm.UserText(lostText))
	case last == message.Role && last == llm.RoleModel:
		h.messages = append(h.messages, llm.UserText(continueText))
	}
	h.messages = append(h.messages, message)
}

func (h *history) lastRole() llm.Role {
	if len(h.messages) == 0 {
		return ""
	}
	return h.messages[len(h.messages)-1].Role
}
