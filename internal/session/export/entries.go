package export

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// call is a tool call together with its ending.
type call struct {
	session.CallStarted
	session.CallEnded
}

// entries returns the transcript with each call as one *call, and without the
// to-do lists, which its arguments already show.
func entries(c *session.Conversation) []any {
	var all []any
	calls := map[string]*call{}
	for event := range c.Transcript() {
		switch e := event.(type) {
		case session.CallStarted:
			calls[e.ID] = &call{CallStarted: e}
			all = append(all, calls[e.ID])
		case session.CallEnded:
			calls[e.ID].CallEnded = e
		case session.Todos:
		default:
			all = append(all, e)
		}
	}
	return all
}

// turns numbers the prompts as Fork counts them. A slash command has no number.
func turns(c *session.Conversation) map[string]int {
	numbers := map[string]int{}
	for i, prompt := range c.Prompts() {
		numbers[prompt.ID] = i + 1
	}
	return numbers
}

func promptHeading(p session.Prompt, turn int) string {
	heading := "Command"
	if turn > 0 {
		heading = fmt.Sprint("Turn ", turn)
	}
	if !p.Time.IsZero() {
		heading += " · " + date(p.Time)
	}
	return heading
}

func promptText(p session.Prompt) string {
	labels := make([]string, len(p.Blocks))
	for i, block := range p.Blocks {
		labels[i] = block.Label()
	}
	return strings.Join(labels, "\n")
}

func date(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// title is the first prompt that stands: an export must not give away a rewound one.
func title(c *session.Conversation) string {
	if prompts := c.Prompts(); c.Settings.Title == "" && len(prompts) > 0 {
		return session.TitleOf(prompts[0])
	}
	return cmp.Or(session.CleanTitle(c.Settings.Title), "Untitled")
}

func subtitle(c *session.Conversation) string {
	return "Session " + c.Header.ID + " · " + date(c.Header.Started)
}

const compactedText = "The model's context was shortened here."

// heading names a call and, unless it completed, says how it ended.
func (c *call) heading() string {
	if c.Status == session.Completed {
		return c.Title
	}
	return c.Title + " (" + string(c.Status) + ")"
}

// arguments returns them as JSON, or "" if a diff says it better.
func (c *call) arguments() string {
	text, err := jsonx.Indent(c.Args)
	if err != nil || len(c.Diffs) > 0 || string(text) == "{}" {
		return ""
	}
	return string(text)
}

// unified returns a change in the format of diff -u.
func unified(d session.Diff) string {
	from := d.Path
	if d.Created {
		from = "/dev/null"
	}
	diff, err := udiff.ToUnifiedDiff(from, d.Path, d.Old, udiff.Lines(d.Old, d.New), udiff.DefaultContextLines)
	if err != nil {
		return err.Error()
	}
	for _, hunk := range diff.Hunks {
		hunk.FromLine += d.Skipped
		hunk.ToLine += d.Skipped
	}
	return diff.String()
}
