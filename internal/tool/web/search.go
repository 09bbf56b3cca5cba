package web

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/tool"
)

//go:embed google_web_search.md
var searchDescription string

const searchInstructions = "Search the web for the user's query and report what you find, briefly. " +
	"Keep exact names, versions, dates and commands. Say so if the sources disagree or nothing answers the query."

type searchArgs struct {
	Query string `json:"query"`
}

// Search returns google_web_search. Offer it only to a model whose
// [llm.Info.CanSearch] is set.
func Search() *tool.Tool {
	return tool.Definition[searchArgs]{
		Name:        "google_web_search",
		Description: strings.TrimSpace(searchDescription),
		Schema:      `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`,
		Kind:        tool.Search,
		ReadOnly:    true,
		Describe: func(args searchArgs) tool.Summary {
			return tool.Summary{Title: fmt.Sprintf("Search the web for %q", args.Query)}
		},
		Prepare: func(_ context.Context, args searchArgs) (*tool.Action, error) {
			if strings.TrimSpace(args.Query) == "" {
				return nil, errors.New("query is empty")
			}
			return &tool.Action{Run: func(ctx context.Context, env *tool.Env) (tool.Result, error) {
				return search(ctx, env, args.Query)
			}}, nil
		},
	}.Tool()
}

// search makes a request of its own, since the API takes either search or tools.
func search(ctx context.Context, env *tool.Env, query string) (tool.Result, error) {
	if model := env.Model.Info(); !model.CanSearch {
		return tool.Result{}, fmt.Errorf("the model %s cannot search the web; use web_fetch with a URL", model.Name)
	}
	reply, err := env.Complete(ctx, &llm.Request{System: searchInstructions, Messages: []*llm.Message{llm.UserText(query)}, Search: true})
	if err != nil {
		return tool.Result{}, err
	}
	answer := strings.TrimSpace(llm.Text(reply.Parts))
	if answer == "" {
		return tool.Result{}, fmt.Errorf("the search gave no answer (%s)", cmp.Or(reply.Reason, string(reply.Stop)))
	}
	sources := "No sources came with this answer, so it may not rest on a search."
	if len(reply.Sources) > 0 {
		lines := []string{"Sources:"}
		for i, source := range reply.Sources {
			lines = append(lines, fmt.Sprintf("[%d] %s (%s)", i+1, cmp.Or(source.Title, "Untitled"), source.URL))
		}
		sources = strings.Join(lines, "\n")
	}
	return tool.Result{Output: answer + "\n\n" + sources, Display: sources}, nil
}
