package export

import (
	"io"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// JSONL writes a conversation as a log that the --session-file of Pollux or of
// Gemini CLI resumes.
func JSONL(w io.Writer, c *session.Conversation) error {
	header := c.Header
	header.HeaderMeta = session.HeaderMeta{Version: session.Version}
	var records []*session.Record
	var open []*llm.Call
	// Gemini CLI 0.53 would send an unanswered call as it is, and be refused.
	closeCalls := func() {
		for _, call := range open {
			result := session.NewInterrupted(call, "")
			result.Time = records[len(records)-1].Time
			records = append(records, result)
		}
	}
	for _, r := range Portable(c) {
		switch result := r.Result(); {
		case r.Type == session.TypeUser && result != nil:
			i := slices.IndexFunc(open, func(call *llm.Call) bool { return call.ID == result.ID && call.Name == result.Name })
			if i < 0 {
				continue // damage took its call
			}
			open = slices.Delete(open, i, i+1)
		case r.Type == session.TypeUser || r.Type == session.TypeModel:
			closeCalls()
			open = r.ToolCalls()
			guardPrompt(r)
		}
		records = append(records, r)
	}
	closeCalls()
	return session.EncodeLog(w, header, records)
}

// guardPrompt puts an invisible character before a prompt such as "/etc/hosts
// is wrong", which Gemini CLI would take for a command and leave out.
func guardPrompt(r *session.Record) {
	text := strings.TrimSpace(llm.Text(r.Content))
	if !r.IsPrompt() || !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "?") {
		return
	}
	blocks := r.Blocks()
	r.Content, r.Shown = slices.Concat([]llm.Part{{Text: "\u200b"}}, r.Content), nil
	for _, block := range blocks {
		r.Shown = append(r.Shown, session.Shown{Block: block})
	}
}
