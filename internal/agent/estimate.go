package agent

import (
	"slices"

	"pollux/internal/session"
)

const (
	bytesPerToken = 4
	mediaTokens   = 1500
)

// estimate returns about how many tokens messages take.
func estimate(records ...*session.Record) int {
	bytes, media := 0, 0
	for _, r := range records {
		for _, part := range r.Content {
			switch {
			case part.Media != nil:
				media++
			case part.Call != nil:
				bytes += len(part.Call.Name) + len(part.Call.Args)
			case part.Result != nil:
				bytes += len(part.Result.Response.Output) + len(part.Result.Response.Error)
				media += len(part.Result.Media)
			case !part.Thought:
				bytes += len(part.Text)
			}
		}
	}
	return bytes/bytesPerToken + media*mediaTokens
}

// estimatePrefix returns about how many tokens the system prompt and the tools take.
func estimatePrefix(prefix *session.Prefix) int {
	if prefix == nil {
		return 0
	}
	bytes := 0
	for _, section := range prefix.System {
		bytes += len(section.Text)
	}
	for _, t := range prefix.Tools {
		bytes += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return bytes / bytesPerToken
}

func estimateAll(c *session.Conversation) int {
	return estimatePrefix(c.Prefix()) + estimate(c.Context()...)
}

// lastCount is the latest message that a provider counted the present history for.
type lastCount struct {
	message *session.Record // nil if there is none
	since   int             // about how many tokens came after it
}

// countOf passes over the counts that fewer than apart tokens have followed.
func countOf(c *session.Conversation, apart int) (last lastCount) {
	for _, r := range slices.Backward(c.Records()) {
		if r.Note != nil && (r.Note.Compaction != nil || r.Note.Withheld != nil) {
			break
		}
		if r.Usage.Input > 0 && last.since >= apart {
			last.message = r
			break
		}
		last.since += estimate(r)
	}
	return last
}

// contextSize returns the provider's last count plus an estimate of what came since.
func contextSize(c *session.Conversation) int {
	if last := countOf(c, 0); last.message != nil {
		return last.message.Usage.Input + last.message.Usage.Output + last.since
	}
	return estimateAll(c)
}
