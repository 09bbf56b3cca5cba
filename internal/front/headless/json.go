package headless

import (
	"io"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// jsonFormat writes one document at the end.
type jsonFormat struct {
	out      io.Writer
	response strings.Builder // the text of the last step that had any
	stale    bool
	warnings []string
}

func (*jsonFormat) start(_, _ string) error { return nil }

func (f *jsonFormat) event(event session.Event) error {
	switch e := event.(type) {
	case session.Text:
		if e.Thought {
			break
		}
		if f.stale {
			f.response.Reset()
		}
		f.response.WriteString(e.Text)
		f.stale = false
	case session.CallStarted, session.Prompt:
		f.stale = true
	case agent.Notice:
		if e.Warning {
			f.warnings = append(f.warnings, e.Text)
		}
	}
	return nil
}

func (f *jsonFormat) end(sessionID string, totals *stats, failure *Failure) error {
	document := struct {
		SessionID string   `json:"session_id,omitzero"`
		Response  *string  `json:"response,omitzero"`
		Stats     *stats   `json:"stats,omitzero"`
		Error     *Failure `json:"error,omitzero"`
		Warnings  []string `json:"warnings,omitempty"`
	}{SessionID: sessionID, Error: failure, Warnings: f.warnings}
	if failure == nil || f.response.Len() > 0 {
		document.Response = new(f.response.String())
	}
	if sessionID != "" {
		document.Stats = totals
	}
	data, err := jsonx.Indent(document)
	if err == nil {
		_, err = f.out.Write(append(data, '\n'))
	}
	return err
}
