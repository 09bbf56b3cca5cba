package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

const (
	recallName    = "read_history"
	recallMatches = 20
	recallBytes   = 16 << 10
)

type recallArgs struct {
	Query   string `json:"query"`
	Message int    `json:"message"`
	Offset  int    `json:"offset"`
}

// recallTool gives the model back what compaction dropped, which the log still has.
func recallTool(log *ledger) *tool.Tool {
	return tool.Definition[recallArgs]{
		Name: recallName,
		Description: "Reaches the parts of this conversation that were summarised or dropped to save space. " +
			"With query, finds the messages that hold those words. With message, reads the one of that number.",
		Schema:   `{"type":"object","properties":{"query":{"type":"string"},"message":{"type":"integer"},"offset":{"type":"integer","description":"In bytes, to read on"}}}`,
		Kind:     tool.Think,
		ReadOnly: true,
		Describe: func(args recallArgs) tool.Summary {
			return tool.Summary{Title: session.CleanTitle("Look back in the conversation " + args.Query)}
		},
		Prepare: func(_ context.Context, args recallArgs) (*tool.Action, error) {
			return &tool.Action{Run: func(ctx context.Context, _ *tool.Env) (tool.Result, error) {
				whole, err := log.Whole(ctx)
				if err != nil {
					return tool.Result{}, err
				}
				text, err := recall(whole.Records(), args)
				return tool.Result{Output: text}, err
			}}, nil
		},
	}.Tool()
}

func recall(records []*session.Record, args recallArgs) (string, error) {
	messages := recallable(records)
	if words := strings.Fields(strings.ToLower(args.Query)); args.Message == 0 && len(words) > 0 {
		return searchMessages(messages, words), nil
	}
	if args.Message < 1 || args.Message > len(messages) {
		return "", fmt.Errorf("give a query, or a message from 1 to %d", len(messages))
	}
	text := recountOne(messages[args.Message-1], false)
	start := boundary(text, max(args.Offset, 0))
	if end := boundary(text, start+recallBytes); end < len(text) {
		return text[start:end] + fmt.Sprintf("\n[Read on with offset %d, of %d.]", end, len(text)), nil
	}
	return text[start:], nil
}

// recallable leaves out what a provider has rejected, which would fail the next request again.
func recallable(records []*session.Record) []*session.Record {
	var rejected []string
	for _, r := range records {
		if r.Note != nil && r.Note.Withheld != nil && !r.Note.Withheld.MediaOnly {
			rejected = append(rejected, r.Note.Withheld.Messages...)
		}
	}
	return slices.DeleteFunc(slices.Clone(records), func(r *session.Record) bool {
		return r.Type != session.TypeUser && r.Type != session.TypeModel || r.Joins || slices.Contains(rejected, r.ID)
	})
}

func searchMessages(messages []*session.Record, words []string) string {
	var found strings.Builder
	total := 0
	for i, r := range messages {
		if result := r.Result(); result != nil && result.Name == recallName || slices.ContainsFunc(r.ToolCalls(), func(c *llm.Call) bool { return c.Name == recallName }) {
			continue
		}
		text := recountOne(r, false)
		lower := strings.ToLower(text)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(lower, word) }) {
			continue
		}
		if total++; total <= recallMatches {
			at := min(strings.Index(lower, words[0]), len(text))
			around := text[boundary(text, max(at-100, 0)):boundary(text, at+200)]
			fmt.Fprintf(&found, "Message %d, near offset %d: %s\n", i+1, at, strings.Join(strings.Fields(around), " "))
		}
	}
	return fmt.Sprintf("%s%d of %d messages hold all of the words.", &found, total, len(messages))
}
