package acp

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
	"pollux/internal/wire/termtext"
)

// sender is the connection's Notify or Queue.
type sender func(method string, params any) error

type notification struct {
	SessionID string `json:"sessionId"`
	Update    any    `json:"update"`
}

func (send sender) update(sessionID string, update any) error {
	return send("session/update", &notification{sessionID, update})
}

type chunk struct {
	Kind      string       `json:"sessionUpdate"`
	MessageID string       `json:"messageId,omitzero"`
	Content   contentBlock `json:"content"`
}

// textChunk is the notification of a chunk of text, which most updates are.
type textChunk struct{ sessionID, kind, messageID, text string }

func (c *textChunk) AppendJSON(dst []byte) []byte {
	dst = jsonx.AppendString(append(dst, `{"sessionId":`...), c.sessionID)
	dst = jsonx.AppendString(append(dst, `,"update":{"sessionUpdate":`...), c.kind)
	dst = jsonx.AppendString(append(dst, `,"messageId":`...), c.messageID)
	dst = jsonx.AppendString(append(dst, `,"content":{"type":"text","text":`...), c.text)
	return append(dst, "}}}"...)
}

func (send sender) text(sessionID, kind, messageID, text string) error {
	return send("session/update", &textChunk{sessionID, kind, messageID, text})
}

// wholeMessage replaces any earlier message with its id, so it can be sent again.
type wholeMessage struct {
	Kind      string         `json:"sessionUpdate"`
	MessageID string         `json:"messageId"`
	Content   []contentBlock `json:"content"`
	// These are set between a session and its subagent.
	Sender    string `json:"senderSessionId,omitzero"`
	Recipient string `json:"recipientSessionId,omitzero"`
}

func (c *chat) wholePrompt(sessionID string, prompt session.Prompt) *wholeMessage {
	message := &wholeMessage{Kind: "user_message", MessageID: prompt.ID}
	if parent := c.session.ID(); sessionID != parent {
		message.Kind, message.Sender, message.Recipient = "session_message", parent, sessionID
	}
	for _, block := range prompt.Blocks {
		message.Content = append(message.Content, blockContent(block))
	}
	return message
}

func (c *chat) updatePrompt(sessionID string, prompt session.Prompt, send sender) (err error) {
	if c.client.v2 {
		return send.update(sessionID, c.wholePrompt(sessionID, prompt))
	}
	const kind = "user_message_chunk"
	for _, block := range prompt.Blocks {
		if block.Media == nil && block.URI == "" {
			err = send.text(sessionID, kind, prompt.ID, block.Text)
		} else {
			err = send.update(sessionID, &chunk{kind, prompt.ID, blockContent(block)})
		}
		if err != nil {
			break
		}
	}
	return err
}

// toolCall is a tool_call, a tool_call_update, or the subject of a permission request.
type toolCall struct {
	Update       string          `json:"sessionUpdate,omitzero"`
	ID           string          `json:"toolCallId"`
	Status       string          `json:"status,omitzero"`
	Title        string          `json:"title,omitzero"`
	Name         string          `json:"name,omitzero"`
	Kind         tool.Kind       `json:"kind,omitzero"`
	Locations    []tool.Location `json:"locations,omitempty"`
	RawInput     jsonx.Raw       `json:"rawInput,omitzero"`
	Content      []callContent   `json:"content,omitempty"`
	Capabilities jsonx.Raw       `json:"capabilities,omitzero"`
	Meta         *callMeta       `json:"_meta,omitzero"`
}

type callContent struct {
	Type       string        `json:"type"`
	Content    *contentBlock `json:"content,omitzero"`
	Path       string        `json:"path,omitzero"`
	OldText    *string       `json:"oldText,omitzero"`
	NewText    *string       `json:"newText,omitzero"`
	Changes    []fileChange  `json:"changes,omitempty"`
	Patch      *patch        `json:"patch,omitzero"`
	TerminalID string        `json:"terminalId,omitzero"`
	SessionID  string        `json:"sessionId,omitzero"`
	Meta       struct {
		Kind string `json:"kind"`
	} `json:"_meta,omitzero"`
}

type planUpdate struct {
	Kind    string      `json:"sessionUpdate"`
	Entries []planEntry `json:"entries"`
}

type planUpdateV2 struct {
	Kind string `json:"sessionUpdate"`
	Plan struct {
		Type    string      `json:"type"`
		ID      string      `json:"planId"`
		Entries []planEntry `json:"entries"`
	} `json:"plan"`
}

type planEntry struct {
	Content  string `json:"content"`
	Priority string `json:"priority"`
	Status   string `json:"status"`
}

type compactionUpdate struct {
	Kind    string         `json:"sessionUpdate"`
	ID      string         `json:"compactionId"`
	Status  string         `json:"status"`
	Summary []contentBlock `json:"summary,omitempty"`
	Error   string         `json:"error,omitzero"`
}

type usageUpdate struct {
	Kind string `json:"sessionUpdate"`
	Used int    `json:"used"`
	Size int    `json:"size"`
}

type infoUpdate struct {
	Kind      string    `json:"sessionUpdate"`
	Title     string    `json:"title"`
	UpdatedAt time.Time `json:"updatedAt"`
}

type noticeUpdate struct {
	Kind     string `json:"sessionUpdate"`
	Severity string `json:"severity"`
	Title    string `json:"title"`
}

// update sends an event, live or replayed, to the session with the given id. It is the one mapping for both versions.
func (c *chat) update(id string, event session.Event, send sender) error {
	switch e := event.(type) {
	case session.Prompt:
		return c.updatePrompt(id, e, send)
	case session.Steered:
		if c.client.v2 { // which has acknowledged the words, while they still wait
			return c.updatePrompt(id, session.Prompt(e), send)
		}
	case session.Text:
		if e.Thought {
			return send.text(id, "agent_thought_chunk", e.MessageID+"-thought", e.Text)
		}
		return send.text(id, "agent_message_chunk", e.MessageID, e.Text)
	case session.CallStarted:
		call := announce(e)
		call.Update = "tool_call"
		if c.client.v2 {
			call.Update = "tool_call_update"
		}
		return send.update(id, call)
	case session.Rewritten:
		call := announce(session.CallStarted(e))
		call.Update, call.Status = "tool_call_update", ""
		return send.update(id, call)
	case agent.Resumed:
		return send.update(id, &toolCall{Update: "tool_call_update", ID: e.ID, Status: "pending"})
	case session.Subagent:
		return c.updateSubagent(e, send)
	case session.Ended:
		if e.Reason != "" {
			c.notice(id, agent.Notice{Text: e.Reason, Warning: true}, true)
		}
	case agent.CallRunning:
		call := &toolCall{Update: "tool_call_update", ID: e.ID, Status: "in_progress", Content: outputContent(e.Output)}
		if e.Terminal != "" {
			call.Content = []callContent{{Type: "terminal", TerminalID: e.Terminal}}
		}
		if c.client.v2 && id == c.session.ID() { // a subagent is stopped whole, by the call that started it
			call.Capabilities = jsonx.Raw(`{"cancel":{}}`)
		}
		return send.update(id, call)
	case session.CallEnded:
		return send.update(id, c.conclude(e))
	case session.Todos:
		return send.update(id, c.plan(e.Items))
	case agent.Compacting, session.Compacted:
		if c.client.Session.Compaction {
			return send.update(id, newCompactionUpdate(e))
		}
	case agent.Requested:
		if e.Context > 0 {
			return send.update(id, &usageUpdate{"usage_update", e.Context, e.Window})
		}
	case agent.Titled:
		return send.update(id, &infoUpdate{"session_info_update", e.Title, time.Now().UTC()})
	case agent.SettingsChanged:
		return c.announceSettings(send)
	case agent.Notice:
		c.notice(id, e, true)
	}
	return nil
}

// notice shows a notice as well as the client allows. Without the capability,
// a warning in a turn goes among the thoughts, where it is seen and cannot be
// taken for the answer.
func (c *chat) notice(id string, notice agent.Notice, inTurn bool) {
	severity := "info"
	if notice.Warning {
		severity = "warning"
	}
	send := sender(c.conn.Notify)
	if c.client.Session.Notices {
		_ = send.update(id, &noticeUpdate{"notice", severity, notice.Text})
		return
	}
	switch {
	case !notice.Warning:
		slog.Debug(notice.Text) // some editors report whatever is on standard error as an error
	case inTurn:
		_ = send.text(id, "agent_thought_chunk", session.NewRecordID(), "Pollux: "+notice.Text+"\n")
	default:
		c.log(notice.Text)
	}
}

func announce(e session.CallStarted) *toolCall {
	return &toolCall{ID: e.ID, Status: "pending", Title: e.Title, Name: e.Name, Kind: e.Kind, Locations: e.Locations, RawInput: e.Args}
}

func (c *chat) conclude(e session.CallEnded) *toolCall {
	call := &toolCall{Update: "tool_call_update", ID: e.ID, Status: "failed", Content: append(c.diffContent(e.Diffs), outputContent(e.Output)...)}
	if e.Status == session.Completed {
		call.Status = "completed"
	} else if e.Status == session.Interrupted && c.client.v2 {
		call.Status = "cancelled"
	}
	if c.client.v2 {
		call.Capabilities = jsonx.Raw("null")
	}
	return call
}

func markdownContent(text string) []callContent {
	if text == "" {
		return nil
	}
	return []callContent{{Type: "content", Content: new(textBlock(text))}}
}

// outputContent fences plain text, because editors draw content as Markdown.
func outputContent(text string) []callContent {
	if text == "" {
		return nil
	}
	return markdownContent(termtext.Fence(text))
}

func (c *chat) plan(todos []tool.Todo) any {
	var entries []planEntry
	for _, todo := range todos {
		entry := planEntry{Content: todo.Description, Priority: "medium", Status: todo.Status}
		// The protocol lacks these states.
		switch {
		case todo.Status == "cancelled" && !c.client.v2:
			entry.Content, entry.Status = entry.Content+" (cancelled)", "completed"
		case todo.Status == "blocked":
			entry.Content, entry.Status = entry.Content+" (blocked)", "pending"
		}
		entries = append(entries, entry)
	}
	if !c.client.v2 {
		return &planUpdate{"plan", entries}
	}
	update := &planUpdateV2{Kind: "plan_update"}
	update.Plan.Type, update.Plan.ID, update.Plan.Entries = "items", "todos", entries
	return update
}

func newCompactionUpdate(event session.Event) *compactionUpdate {
	update := &compactionUpdate{Kind: "compaction_update"}
	switch e := event.(type) {
	case session.Compacted:
		update.ID, update.Status = e.ID, "completed"
		if e.Summary != "" {
			update.Summary = []contentBlock{textBlock(e.Summary)}
		}
	case agent.Compacting:
		update.ID, update.Status = e.ID, "in_progress"
		if errors.Is(e.Failure, context.Canceled) {
			update.Status = "cancelled"
		} else if e.Failure != nil {
			update.Status, update.Error = "failed", e.Failure.Error()
		}
	}
	return update
}
