package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"pollux/internal/session"
	"pollux/internal/tool"
)

// Question is something that the model asks the user. Without options it wants text.
type Question struct {
	Question    string   `json:"question"`
	Header      string   `json:"header"`
	Type        string   `json:"type"`
	Options     []Option `json:"options"`
	MultiSelect bool     `json:"multiSelect"`
	Placeholder string   `json:"placeholder"`
}

// Option is one answer on offer.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description"`
}

type askArgs struct {
	Questions []Question `json:"questions"`
}

const askSchema = `{"type":"object","properties":{"questions":{"type":"array","minItems":1,"maxItems":4,"items":{"type":"object","properties":{` +
	`"question":{"type":"string"},"header":{"type":"string","description":"A word or two"},"type":{"type":"string","enum":["choice","text","yesno"]},` +
	`"options":{"type":"array","items":{"type":"object","properties":{"label":{"type":"string"},"description":{"type":"string"}},"required":["label","description"]}},` +
	`"multiSelect":{"type":"boolean"},"placeholder":{"type":"string"}},"required":["question","header","type"]}}},"required":["questions"]}`

const askName = "ask_user"

func (t *Turn) askTool() *tool.Tool {
	return tool.Definition[askArgs]{
		Name:        askName,
		Description: "Asks the user, for a decision that is theirs and that the code cannot settle.",
		Schema:      askSchema,
		Kind:        tool.Think,
		Describe: func(args askArgs) tool.Summary {
			if len(args.Questions) != 1 {
				return tool.Summary{Title: "Ask the user"}
			}
			return tool.Summary{Title: session.CleanTitle("Ask: " + args.Questions[0].Question)}
		},
		Prepare: func(_ context.Context, args askArgs) (*tool.Action, error) {
			if err := normalise(args.Questions); err != nil {
				return nil, err
			}
			return &tool.Action{Run: func(ctx context.Context, env *tool.Env) (tool.Result, error) {
				var answers []string
				err := t.question(ctx, t.log, session.Asked{CallID: env.CallID, Title: session.CleanTitle(args.Questions[0].Question)}, func() (err error) {
					answers, err = t.log.client.Ask(ctx, env.CallID, args.Questions)
					return err
				})
				if err != nil {
					return tool.Result{}, err
				}
				for i, answer := range answers {
					answers[i] = args.Questions[i].Question + "\n> " + cmp.Or(answer, "(no answer)")
				}
				text := cmp.Or(strings.Join(answers, "\n"), "The user chose not to answer.")
				return tool.Result{Output: text, Display: text}, nil
			}}, nil
		},
	}.Tool()
}

// normalise leaves front ends two kinds of question: with options and without.
func normalise(questions []Question) error {
	if len(questions) < 1 || len(questions) > 4 {
		return errors.New("ask between one and four questions")
	}
	for i := range questions {
		switch q := &questions[i]; {
		case strings.TrimSpace(q.Question) == "":
			return fmt.Errorf("question %d has no text", i+1)
		case q.Type == "yesno":
			q.Options, q.MultiSelect = []Option{{Label: "Yes"}, {Label: "No"}}, false
		case q.Type == "text":
			q.Options, q.MultiSelect = nil, false
		case len(q.Options) < 2:
			return fmt.Errorf("question %d needs the type text or yesno, or at least two options", i+1)
		}
	}
	return nil
}
