package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"pollux/internal/front/headless"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
	"pollux/internal/wire/termtext"
)

// listSessions prints Gemini CLI's listing, which scripts parse.
func (a *program) listSessions(ctx context.Context) error {
	sessions, err := a.projectSessions(ctx)
	if err != nil {
		return err
	}
	if len(sessions) == 0 {
		return a.print("No previous sessions found for this project.\n")
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\nAvailable sessions for this project (%d):\n", len(sessions))
	for i, s := range sessions {
		fmt.Fprintf(&text, "  %d. %s (%s) [%s]\n", i+1, s.Title+stateMark(s.State), age(s.Updated), s.ID)
	}
	return a.print(termtext.Safe(text.String()))
}

func (a *program) deleteSession(ctx context.Context, name string) error {
	ref, err := a.resolveFlag(ctx, name)
	if err != nil {
		return err
	}
	sessions, err := a.projectSessions(ctx)
	if err != nil {
		return err
	}
	store, err := a.store()
	if err != nil {
		return err
	}
	if err := store.Delete(ctx, ref); err != nil {
		return fmt.Errorf("cannot delete %s: %w", ref.ID, err)
	}
	if i := slices.IndexFunc(sessions, func(s session.Summary) bool { return s.ID == ref.ID }); i >= 0 {
		return a.print(termtext.Safe(fmt.Sprintf("Deleted session %d: %s (%s)\n", i+1, sessions[i].Title, age(sessions[i].Updated))))
	}
	return a.print("Deleted session " + ref.ID + "\n")
}

// stateMark follows a title.
func stateMark(state session.State) string {
	switch state {
	case "":
		return ""
	case session.StateWaiting:
		return " (waiting for an answer)"
	}
	return " (" + string(state) + ")"
}

// age says how long ago t was, in Gemini CLI's words.
func age(t time.Time) string {
	for _, unit := range []struct {
		name   string
		length time.Duration
	}{{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}} {
		if n := time.Since(t) / unit.length; n == 1 {
			return "1 " + unit.name + " ago"
		} else if n > 1 {
			return fmt.Sprintf("%d %ss ago", int64(n), unit.name)
		}
	}
	return "Just now"
}

// listedModel has the shape of Gemini CLI's.
type listedModel struct {
	ModelID       string `json:"modelId"`
	ID            string `json:"id"`
	Name          string `json:"name"`
	DisplayName   string `json:"displayName"`
	Description   string `json:"description"`
	ContextLimits struct {
		Input  int `json:"inputTokens"`
		Output int `json:"outputTokens"`
	} `json:"contextLimits"`
}

func (a *program) listModels() error {
	settings, err := a.localConfig()
	if err != nil {
		return err
	}
	var models []listedModel
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, info := range a.core().Credentials.Catalog(settings).List() {
		name := cmp.Or(info.DisplayName, info.Name)
		model := listedModel{ModelID: info.Name, ID: info.Name, Name: name, DisplayName: name, Description: info.Description}
		model.ContextLimits.Input, model.ContextLimits.Output = info.InputTokens, info.OutputTokens
		models = append(models, model)
		fmt.Fprintf(table, "%s\t%s\n", info.Name, cmp.Or(info.Description, name))
	}
	if a.flags.outputFormat == headless.JSON {
		return a.printJSON(models)
	}
	return cmp.Or(table.Flush(), a.print(termtext.Safe(text.String())))
}

func (a *program) listExtensions() error {
	settings, err := a.localConfig()
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, extension := range settings.Extensions {
		fmt.Fprintf(&text, "%s %s (%s)\n", extension.Name, extension.Version, extension.Dir)
	}
	return a.print(cmp.Or(termtext.Safe(text.String()), "No extensions are in use.\n"))
}

func (a *program) printJSON(v any) error {
	data, err := jsonx.Indent(v)
	if err != nil {
		return err
	}
	return a.print(string(data) + "\n")
}
