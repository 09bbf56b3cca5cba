package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/agent"
	"pollux/internal/front/tui/diffview"
	"pollux/internal/front/tui/ink"
	"pollux/internal/front/tui/markdown"
	"pollux/internal/host"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// subscriber is the screen's view of a session.
type subscriber struct {
	*app
	id string
}

// Receive implements [host.Subscriber]. Nothing more is shown while a question is open.
func (s subscriber) Receive(event host.Event) error {
	switch e := event.Event.(type) {
	case session.Prompt, session.CallStarted:
		s.saved.Store(true)
		s.console.show(e)
	case session.Ended:
		s.ended.Store(true)
		s.console.show(e)
	case agent.Notice:
		if s.rewinds.Load() && !e.Warning { // its report is Markdown
			s.console.show(session.Text{Text: e.Text})
		} else {
			s.console.show(e)
		}
	case agent.Rewound:
		if s.console.show(e); s.rewinds.Load() {
			s.console.show(agent.Notice{Text: "The conversation is back to before “" + session.CleanTitle(labels(e.Blocks)) + "”. /redo takes that back."})
		}
	case agent.CallRunning:
		if !s.lent.Load() { // or they would pile up while the screen is away
			s.console.show(e)
		}
	case *host.Question:
		answer := host.Answer{Question: e}
		if e.Approval == nil {
			answer.Answers, answer.Err = s.askAll(e.Open, e.Questions)
		} else if answer.Decision, answer.Err = s.approve(e.Open, e.Approval); answer.Err != nil && e.Open.Err() == nil {
			s.Client.Submit(s.id, host.Cancel{}, func(host.Result, error) {})
		}
		s.Client.Submit(s.id, answer, func(host.Result, error) {})
	default:
		s.console.show(e)
	}
	return nil
}

func (a *app) approve(ctx context.Context, approval *agent.Approval) (agent.Decision, error) {
	dir := a.session().Status().Dir
	d := &dialog{
		body:    func(width int) []string { return approvalRows(approval, dir, width) },
		title:   "Allow this?",
		choices: []choice{{label: "Yes"}},
		field:   "No, and tell the model:",
		yes:     true, notes: true, urgent: true,
	}
	switch {
	case approval.Command != "":
		d.title = "Run this command?"
		if lines := strings.Count(strings.TrimSpace(approval.Command), "\n") + 1; lines > 1 {
			d.title = fmt.Sprintf("Run this command of %d lines?", lines)
		}
	case len(approval.Diffs) > 0:
		d.title = "Make this change?"
	case approval.Call.Kind == tool.SwitchMode:
		d.title = approval.Call.Title + "?"
	}
	for _, always := range approval.Always {
		d.choices[0].label = "Yes, once"
		d.choices = append(d.choices, choice{label: ink.Reveal(always.Label)})
	}
	reply, err := a.askWithNote(ctx, d)
	if err != nil || len(reply.picked) == 0 {
		return agent.Decision{Feedback: reply.text}, err
	}
	decision := agent.Decision{Allow: true, Feedback: reply.text}
	if i := reply.picked[0]; i > 0 {
		decision.Always = &approval.Always[i-1]
	}
	return decision, nil
}

// askWithNote asks for the note if the user wants to add one. Backing out of that returns to the question.
func (a *app) askWithNote(ctx context.Context, d *dialog) (answer, error) {
	for {
		reply, err := a.ask(ctx, d)
		if err != nil || !reply.noted {
			return reply, err
		}
		note, err := a.ask(ctx, &dialog{body: d.body, title: d.title + " " + d.choices[reply.picked[0]].label + ", and tell the model:", field: "Note:"})
		if reply.text = note.text; !errors.Is(err, errDismissed) {
			return reply, err
		}
	}
}

// approvalRows leaves nothing out, and marks every row of a command as one, so
// that no part of it can hide or pass for part of the screen.
func approvalRows(approval *agent.Approval, dir string, width int) []string {
	var rows []string
	say := func(style ink.Style, text string) {
		if text = strings.TrimSpace(text); text != "" {
			rows = append(rows, ink.Wrap(width, style.Span(ink.Reveal(text)))...)
		}
	}
	code := func(first, language, text string) {
		for _, line := range ink.Code(language, ink.Reveal(text)) {
			rows, first = append(rows, ink.Indent(ink.Yellow.Paint(first), ink.Yellow.Paint("┆ "), ink.Break(width-2, line...))...), "┆ "
		}
	}
	if approval.Subagent != "" {
		say(ink.Faint, "A subagent asks:")
	}
	switch {
	case approval.Command != "":
		command := strings.Trim(approval.Command, " \n")
		code("$ ", "", command)
		// The title repeats the command, and adds where and how it runs.
		say(ink.Bold, strings.TrimPrefix(approval.Call.Title, strings.NewReplacer("\r", " ↵ ", "\n", " ↵ ").Replace(strings.TrimSpace(command))))
	case len(approval.Diffs) == 0 && approval.Call.Kind != tool.SwitchMode:
		say(ink.Bold, approval.Call.Title)
		if args := approval.Call.Args.Clone(); approval.Detail == "" && len(args) > len("{}") {
			_ = args.Indent(jsontext.WithIndent("  ")) // or else it stays as it is
			code("┆ ", "json", string(args))
		}
	}
	for i, diff := range approval.Diffs {
		verb := "Edit "
		if diff.Created {
			verb = "Create "
		}
		if i == 0 || diff.Path != approval.Diffs[i-1].Path {
			say(ink.Bold, verb+relative(dir, diff.Path))
		} else {
			say(ink.Faint, "⋮")
		}
		lines, _ := diffview.New(diff).Rows(width, 0)
		rows = append(rows, lines...)
	}
	rows = append(rows, markdown.Render(approval.Detail, width)...)
	say(ink.Yellow, approval.Caution)
	return rows
}

func relative(dir, path string) string {
	return strings.TrimPrefix(path, dir+string(filepath.Separator))
}

// longQuestion is the most that goes in a title, which unlike a body cannot scroll.
const longQuestion = 200

func (a *app) askAll(ctx context.Context, questions []agent.Question) ([]string, error) {
	var answers []string
	for i, q := range questions {
		d := &dialog{title: q.Question, multi: q.MultiSelect, field: "Something else:", urgent: i == 0}
		if len(q.Question) > longQuestion || strings.Contains(q.Question, "\n") {
			d.body, d.title = markdownBody(q.Question), "What is your answer?"
		}
		if len(questions) > 1 {
			d.title += fmt.Sprintf(" (%d of %d)", i+1, len(questions))
		}
		if len(q.Options) == 0 {
			d.field = cmp.Or(q.Header, "Answer") + ":"
		}
		for _, option := range q.Options {
			d.choices = append(d.choices, choice{option.Label, option.Description})
		}
		reply, err := a.ask(ctx, d)
		if errors.Is(err, errDismissed) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		var said []string
		for _, picked := range reply.picked {
			said = append(said, q.Options[picked].Label)
		}
		if reply.text != "" {
			said = append(said, reply.text)
		}
		answers = append(answers, strings.Join(said, ", "))
	}
	return answers, nil
}
