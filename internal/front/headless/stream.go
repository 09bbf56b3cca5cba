package headless

import (
	"io"
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// streamFormat writes one line for each event.
type streamFormat struct {
	out io.Writer
	buf []byte
}

type line struct {
	Type       string       `json:"type"`
	Timestamp  string       `json:"timestamp"`
	SessionID  string       `json:"session_id,omitzero"`
	Model      string       `json:"model,omitzero"`
	Role       string       `json:"role,omitzero"`
	Content    string       `json:"content,omitzero"`
	Delta      bool         `json:"delta,omitzero"`
	ToolName   string       `json:"tool_name,omitzero"`
	ToolID     string       `json:"tool_id,omitzero"`
	Parameters jsonx.Raw    `json:"parameters,omitzero"`
	Status     string       `json:"status,omitzero"`
	Output     *string      `json:"output,omitzero"`
	Severity   string       `json:"severity,omitzero"`
	Message    string       `json:"message,omitzero"`
	Error      *Failure     `json:"error,omitzero"`
	Stats      *streamStats `json:"stats,omitzero"`
}

type streamStats struct {
	streamTokens
	Duration  int64                   `json:"duration_ms"`
	ToolCalls int                     `json:"tool_calls"`
	Models    map[string]streamTokens `json:"models"`
}

type streamTokens struct {
	Total    int `json:"total_tokens"`
	Input    int `json:"input_tokens"`
	Output   int `json:"output_tokens"`
	Cached   int `json:"cached"`
	Uncached int `json:"input"`
}

func (s streamTokens) plus(t tokens) streamTokens {
	return streamTokens{s.Total + t.Total, s.Input + t.Prompt, s.Output + t.Candidates, s.Cached + t.Cached, s.Uncached + t.Input}
}

func (f *streamFormat) start(sessionID, model string) error {
	return f.write(line{Type: "init", SessionID: sessionID, Model: model})
}

func (f *streamFormat) event(event session.Event) error {
	switch e := event.(type) {
	case session.Prompt:
		said := line{Type: "message", Role: "user"}
		for _, block := range e.Blocks {
			said.Content += block.Label()
		}
		return f.write(said)
	case session.Text:
		if !e.Thought && e.Text != "" {
			return f.write(line{Type: "message", Role: "assistant", Content: e.Text, Delta: true})
		}
	case session.CallStarted:
		return f.write(line{Type: "tool_use", ToolName: e.Name, ToolID: e.ID, Parameters: e.Args})
	case session.CallEnded:
		result := line{Type: "tool_result", ToolID: e.ID, Status: "success", Output: &e.Output}
		if e.Status != session.Completed {
			result.Status, result.Error = "error", &Failure{Type: toolErrorType(e.Status), Message: e.Output}
		}
		return f.write(result)
	case agent.Notice:
		if e.Warning {
			return f.write(line{Type: "error", Severity: "warning", Message: e.Text})
		}
	}
	return nil
}

func toolErrorType(status session.Status) string {
	if status == session.Denied {
		return "policy_violation"
	}
	return "execution_failed"
}

func (f *streamFormat) end(_ string, totals *stats, failure *Failure) error {
	summary := &streamStats{Duration: time.Since(totals.started).Milliseconds(), ToolCalls: totals.Tools.TotalCalls, Models: map[string]streamTokens{}}
	for id, model := range totals.Models {
		summary.streamTokens, summary.Models[id] = summary.plus(model.Tokens), streamTokens{}.plus(model.Tokens)
	}
	result := line{Type: "result", Status: "success", Stats: summary}
	if failure != nil {
		result.Status, result.Error = "error", failure
	}
	return f.write(result)
}

func (f *streamFormat) write(l line) (err error) {
	l.Timestamp = time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	if f.buf, err = jsonx.Append(f.buf[:0], &l); err == nil {
		_, err = f.out.Write(append(f.buf, '\n'))
	}
	return err
}
