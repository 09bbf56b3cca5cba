package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/tool"
)

type todosArgs struct {
	Todos []tool.Todo `json:"todos"`
}

func todosTool() *tool.Tool {
	return tool.Definition[todosArgs]{
		Name:        "write_todos",
		Description: "Replaces the to-do list that the user sees. Keep it current in work of several steps.",
		Schema: `{"type":"object","properties":{"todos":{"type":"array","items":{"type":"object","properties":{"description":{"type":"string"},` +
			`"status":{"type":"string","enum":["pending","in_progress","completed","cancelled","blocked"]}},"required":["description","status"]}}},"required":["todos"]}`,
		Kind:     tool.Think,
		ReadOnly: true,
		Describe: func(todosArgs) tool.Summary { return tool.Summary{Title: "Update the to-do list"} },
		Prepare: func(_ context.Context, args todosArgs) (*tool.Action, error) {
			if args.Todos == nil {
				return nil, fmt.Errorf("todos is required; an empty list clears it")
			}
			statuses := []string{"pending", "in_progress", "completed", "cancelled", "blocked"}
			for i, todo := range args.Todos {
				if strings.TrimSpace(todo.Description) == "" || !slices.Contains(statuses, todo.Status) {
					return nil, fmt.Errorf("item %d needs a description, and a status out of %s", i+1, strings.Join(statuses, ", "))
				}
			}
			return &tool.Action{Run: func(context.Context, *tool.Env) (tool.Result, error) {
				return tool.Result{Output: "The list is updated.", Todos: args.Todos}, nil
			}}, nil
		},
	}.Tool()
}
