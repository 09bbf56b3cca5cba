package agent

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"pollux/internal/llm"
	"pollux/internal/session"
)

//go:embed summary.md
var summaryPrompt string

const (
	excerptBytes  = 2000 // of each tool call and result
	smallestSlice = 1000 // bytes
)

// summarise returns a summary of records, or "" if there are none. The model
// reads them as plain text, in as many slices as its window needs.
func (t *Turn) summarise(ctx context.Context, model llm.Model, records []*session.Record, focus string) (string, error) {
	system := summaryPrompt
	if focus != "" {
		system += "\nThe user asks you to pay most attention to: " + focus
	}
	text, summary := recount(records), ""
	slice := t.windowFor(model.Info()) * bytesPerToken / 2
	for text != "" {
		n := min(slice, len(text))
		input := "<transcript>\n" + text[:n] + "\n</transcript>\nWrite the summary now."
		if summary != "" {
			input = "<summary_so_far>\n" + summary + "\n</summary_so_far>\n" + input
		}
		started := time.Now()
		reply, err := llm.Complete(ctx, model, &llm.Request{System: system, Messages: []*llm.Message{llm.UserText(input)}})
		if llm.ClassOf(err) == llm.Overflow && n > smallestSlice {
			slice = n / 2
			continue
		} else if err != nil {
			return "", err
		}
		t.count(model.Info(), reply.Usage, time.Since(started), 0)
		summary, text = strings.TrimSpace(llm.Text(reply.Parts)), text[n:]
		if reply.Stop != llm.StopEnd || summary == "" {
			return "", fmt.Errorf("the model did not finish its summary (%s)", cmp.Or(reply.Reason, string(reply.Stop)))
		}
	}
	return summary, nil
}

func recount(records []*session.Record) string {
	var text strings.Builder
	for _, r := range records {
		speaker := "user"
		if r.Type == session.TypeModel {
			speaker = "agent"
		}
		for _, part := range r.Content {
			switch {
			case part.Call != nil:
				fmt.Fprintf(&text, "[call %s] %s\n", part.Call.Name, excerpt(string(part.Call.Args)))
			case part.Result != nil:
				fmt.Fprintf(&text, "[result] %s\n", excerpt(part.Result.Response.Output+part.Result.Response.Error))
			case part.Media != nil:
				fmt.Fprintf(&text, "[%s attached %s]\n", speaker, part.Media.MIME)
			case part.Text != "" && !part.Thought:
				fmt.Fprintf(&text, "[%s] %s\n", speaker, part.Text)
			}
		}
	}
	return text.String()
}

func excerpt(text string) string {
	if len(text) <= excerptBytes {
		return text
	}
	return text[:excerptBytes/2] + " […] " + text[len(text)-excerptBytes/2:]
}
