package export

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// JSONL writes a log that the --session-file of Pollux or of Gemini CLI resumes.
func (s *Source) JSONL(w io.Writer) error {
	header := s.Header
	header.HeaderMeta = session.HeaderMeta{Version: session.Version}
	out := bufio.NewWriter(w)
	err := session.EncodeLog(out, header, nil)
	write := func(records []*session.Record) {
		lines, failure := session.AppendLines(out.AvailableBuffer(), records...)
		_, _ = out.Write(lines) // Flush reports a failure
		err = cmp.Or(err, failure)
	}
	for step := range s.steps() {
		write(answered(portable(step)))
	}
	write(titleNote(s.Settings))
	return errors.Join(err, s.err, out.Flush())
}

// answered gives each call a result. Gemini CLI 0.53 would send an unanswered call as it is, and be refused.
func answered(step []*session.Record) (records []*session.Record) {
	var open []*llm.Call
	closeCalls := func() {
		for _, call := range open {
			result := session.NewInterrupted(call, "")
			result.Time = records[len(records)-1].Time
			records = append(records, result)
		}
	}
	for _, r := range step {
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
	return records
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
