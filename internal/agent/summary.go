package agent

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"
	"unicode/utf8"

	"pollux/internal/llm"
	"pollux/internal/session"
)

//go:embed summary.md
var summaryPrompt string

const (
	excerptBytes  = 2000 // of each tool call and result
	smallestSlice = 1000 // bytes

	longestSummary = 4000 // words
)

// summarise returns a summary of records, or "" if there are none. The model
// reads them as plain text, in as many slices as its window needs.
func (c *compactor) summarise(ctx context.Context, records []*session.Record, focus string) (string, error) {
	window := c.requests.window(c.requests.info())
	system := summaryPrompt + fmt.Sprintf("Use at most %d words.\n", min(window/25, longestSummary))
	if focus != "" {
		system += "\nThe user asks you to pay most attention to: " + focus
	}
	text, summary := recount(records), ""
	slice := max(window*bytesPerToken/2, smallestSlice)
	for text != "" {
		n := boundary(text, slice)
		input := "<transcript>\n" + text[:n] + "\n</transcript>\nWrite the summary now."
		if summary != "" {
			input = "<summary_so_far>\n" + summary + "\n</summary_so_far>\n" + input
		}
		reply, err := c.requests.complete(ctx, &llm.Request{System: system, Messages: []*llm.Message{llm.UserText(input)}}, "summary")
		if llm.ClassOf(err) == llm.Overflow && n > smallestSlice {
			slice = n / 2
			continue
		} else if err != nil {
			return "", err
		}
		summary, text = strings.TrimSpace(llm.Text(reply.Parts)), text[n:]
		if reply.Stop != llm.StopEnd || summary == "" {
			return "", fmt.Errorf("the model did not finish its summary (%s)", cmp.Or(reply.Reason, string(reply.Stop)))
		}
	}
	return summary, nil
}

func excerpt(text string) string {
	if len(text) <= excerptBytes {
		return text
	}
	return text[:boundary(text, excerptBytes/2)] + " […] " + text[boundary(text, len(text)-excerptBytes/2):]
}

// boundary returns the start of the character at an offset, or the end of a shorter text.
func boundary(text string, offset int) int {
	if offset >= len(text) {
		return len(text)
	}
	for at := offset; at >= max(offset-utf8.UTFMax+1, 0); at-- {
		if utf8.RuneStart(text[at]) {
			return at
		}
	}
	return offset
}

func recount(records []*session.Record) string {
	var text strings.Builder
	for _, r := range records {
		if !r.IsBriefing() { // it is given again afterwards
			text.WriteString(recountOne(r, true))
		}
	}
	return text.String()
}

// recountOne returns a message as plain text. If brief, calls and results are excerpts.
func recountOne(r *session.Record, brief bool) string {
	speaker, cut := "user", excerpt
	if r.Type == session.TypeModel {
		speaker = "agent"
	}
	if !brief {
		cut = func(text string) string { return text }
	}
	var text strings.Builder
	for _, part := range r.Content {
		switch {
		case part.Call != nil:
			fmt.Fprintf(&text, "[call %s] %s\n", part.Call.Name, cut(string(part.Call.Args)))
		case part.Result != nil:
			fmt.Fprintf(&text, "[result] %s\n", cut(part.Result.Response.Output+part.Result.Response.Error))
		case part.Media != nil:
			fmt.Fprintf(&text, "[%s attached %s]\n", speaker, part.Media.MIME)
		case part.Text != "" && !part.Thought:
			fmt.Fprintf(&text, "[%s] %s\n", speaker, part.Text)
		}
	}
	return text.String()
}
