package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/app/slash"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

func (a *app) resume(ctx context.Context, id string) error {
	if strings.Contains(id, " ") { // as in Gemini CLI's /resume save TAG
		return errors.New("/resume takes only an id: every session is saved as it goes, and /rename names it")
	}
	if id == "" || id == "list" {
		listing, err := a.Sessions.List(ctx, session.Query{Project: a.session().Status().Dir})
		if err != nil {
			return err
		}
		for _, damage := range listing.Damage {
			a.console.show(agent.Notice{Text: damage.String(), Warning: true})
		}
		others := slices.DeleteFunc(listing.Sessions, func(s session.Summary) bool { return s.ID == a.session().ID() })
		if len(others) == 0 {
			a.console.show(agent.Notice{Text: "This folder has no other session."})
			return nil
		}
		d := &dialog{title: "Resume which session?", search: true, preview: func(i int) string { return a.preview(ctx, others[i]) }}
		d.find = func(query string) map[int]string {
			passages, found := a.Search(ctx, others, query), map[int]string{}
			for i, s := range others {
				if passage, ok := passages[s.ID]; ok {
					found[i] = passage
				}
			}
			return found
		}
		for _, s := range others {
			detail := a.Age(s.Updated) + " · " + s.ID[:min(len(s.ID), 8)]
			if s.State != "" {
				detail = string(s.State) + " · " + detail
			}
			d.choices = append(d.choices, choice{s.Title, detail})
		}
		picked, err := a.choose(ctx, d)
		if err != nil {
			return err
		}
		id = others[picked].ID
	}
	s, err := a.openNamed(ctx, id)
	if err == nil {
		a.enter(s)
	}
	return err
}

// preview returns how a session ends.
func (a *app) preview(ctx context.Context, s session.Summary) string {
	log, err := a.Sessions.Recent(ctx, session.Ref{ID: s.ID, Project: s.Project})
	if err != nil {
		return termtext.Fence(err.Error())
	}
	conversation := session.NewConversation(log)
	prompts := conversation.Prompts()
	if len(prompts) == 0 {
		return ""
	}
	text := fmt.Sprintf("**%s, the last:** %s\n", count(conversation.EarlierPrompts()+len(prompts), "prompt"), session.TitleOf(prompts[len(prompts)-1]))
	for _, r := range slices.Backward(conversation.Records()) {
		if said := llm.Text(r.Content); r.IsPrompt() {
			break
		} else if r.Type == session.TypeModel && said != "" {
			return text + fmt.Sprintf("%.2000s", said)
		}
	}
	return text
}

func (a *app) rewind(ctx context.Context, args string) error {
	whole, err := a.session().Whole(ctx)
	if err != nil {
		return err
	}
	prompts := whole.Prompts()
	if len(prompts) == 0 {
		a.console.show(agent.Notice{Text: "There is no prompt to go back to."})
		return nil
	}
	if args != "" {
		return a.rewindAsTyped(ctx, prompts, args)
	}
	d := &dialog{title: "Go back to just before which prompt?", search: true}
	for _, prompt := range slices.Backward(prompts) {
		d.choices = append(d.choices, choice{session.TitleOf(prompt), a.Age(prompt.Time)})
	}
	back, err := a.choose(ctx, d)
	if err != nil {
		return err
	}
	what, err := a.choose(ctx, &dialog{title: "Take back what?", choices: []choice{
		{label: "The conversation and the files"},
		{"The conversation", "edited files stay as they are"},
		{"The files", "the conversation stays as it is"},
	}})
	if err != nil {
		return err
	}
	return a.takeBack(ctx, agent.Rewind{Prompt: prompts[len(prompts)-1-back], Conversation: what != 2, Files: what != 1})
}

func (a *app) undo(ctx context.Context, args string) error {
	whole, err := a.session().Whole(ctx)
	if err != nil {
		return err
	}
	prompts := whole.Prompts()
	if len(prompts) == 0 {
		return errors.New("there is no turn to undo")
	}
	return a.rewindAsTyped(ctx, prompts, fmt.Sprint(len(prompts), " ", args))
}

func (a *app) rewindAsTyped(ctx context.Context, prompts []*session.Record, args string) error {
	rewind, preview, err := slash.ParseRewind(prompts, strings.Fields(args))
	if err != nil {
		return err
	} else if preview {
		a.prompt(ctx, "/rewind "+args)
		return nil
	}
	return a.takeBack(ctx, rewind)
}

// takeBack lists the files that a rewind would change, and asks before it does.
func (a *app) takeBack(ctx context.Context, rewind agent.Rewind) error {
	plan, err := a.session().PlanRewind(ctx, rewind)
	if err != nil {
		return err
	}
	if len(plan.Files)+len(plan.Gaps)+len(plan.Heads) > 0 {
		d, agreed := &dialog{body: markdownBody(plan.Preview()), title: "Go back?", choices: []choice{{label: "Yes"}, {label: "No"}}, yes: true}, 0
		if conflicts := len(plan.Conflicts()); conflicts > 0 {
			d.choices = []choice{{label: "No"}, {"Overwrite", "others' changes to " + count(conflicts, "file") + "; /redo brings them back"}}
			d.yes, agreed, rewind.Force = false, 1, true
		}
		if picked, err := a.choose(ctx, d); err != nil || picked != agreed {
			return err
		}
	}
	a.work(ctx, "", rewind)
	return nil
}
