package geminicli

import (
	"cmp"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// describe announces a call to one of Gemini CLI's tools. The description
// stored with a call is often that of the tool, so it goes by the arguments.
func describe(c *llm.Call) tool.Summary {
	var args struct {
		FilePath     string `json:"file_path"`
		AbsolutePath string `json:"absolute_path"`
		DirPath      string `json:"dir_path"`
		Path         string `json:"path"`
		Pattern      string `json:"pattern"`
		Command      string `json:"command"`
		Query        string `json:"query"`
		Prompt       string `json:"prompt"`
	}
	_ = jsonx.Unmarshal(c.Args, &args) // another tool may use these names for other types
	file := cmp.Or(args.FilePath, args.AbsolutePath)
	kind, title := tool.Other, ""
	switch c.Name {
	case "read_file":
		kind, title = tool.Read, "Read "+file
	case "read_many_files":
		kind, title = tool.Read, "Read files"
	case "list_directory":
		kind, title = tool.Search, "List "+cmp.Or(args.DirPath, args.Path)
	case "glob":
		kind, title = tool.Search, "Find "+args.Pattern
	case "grep_search", "search_file_content":
		kind, title = tool.Search, "Search for "+args.Pattern
	case "write_file":
		kind, title = tool.Edit, "Write "+file
	case "replace":
		kind, title = tool.Edit, "Edit "+file
	case "run_shell_command":
		kind, title = tool.Execute, args.Command
	case "web_fetch":
		kind, title = tool.Fetch, "Fetch "+args.Prompt
	case "google_web_search":
		kind, title = tool.Fetch, "Search the web for "+args.Query
	case "write_todos":
		kind, title = tool.Think, "Update the to-do list"
	case "invoke_agent":
		title = "Delegate: " + args.Prompt
	}
	summary := tool.Summary{Kind: kind, Title: session.CleanTitle(title)}
	if filepath.IsAbs(file) {
		summary.Locations = []tool.Location{{Path: file}}
	}
	return summary
}

// result returns the record of the call's result, or nil if it never finished.
func (c *call) result() *session.Record {
	if len(c.reply) == 0 && (c.stored == nil || c.stored.Status != "success") {
		return nil
	}
	var answer llm.Response
	var media []llm.Media
	parts := c.reply
	if len(parts) > 0 && parts[0].Response != nil {
		answer = parts[0].Response.body()
		parts = append(parts[0].Response.Parts, parts[1:]...)
	}
	for _, p := range parts {
		if p.Media != nil {
			media = append(media, *p.Media)
		}
	}
	if text := parts.text(); text != "" && answer.Output != "" {
		answer.Output += "\n" + text
	} else if answer.Error == "" {
		answer.Output += text
	}
	if c.outcome != nil {
		return session.NewResult(&c.Call, answer, media, *c.outcome)
	}
	return session.NewResult(&c.Call, answer, media, c.stored.outcome(answer))
}

// body returns a response of any other shape than ours as its JSON.
func (r *response) body() llm.Response {
	var body struct {
		Output string `json:"output"`
		Error  string `json:"error"`
	}
	if len(r.Body) > 0 && json.Unmarshal(r.Body, &body, jsonx.Options(), json.RejectUnknownMembers(true)) != nil {
		return llm.Response{Output: string(r.Body)}
	}
	return llm.Response(body)
}

// outcome returns what Gemini CLI showed of a result. The receiver may be nil.
func (c *toolCall) outcome(answer llm.Response) session.Outcome {
	c = cmp.Or(c, new(toolCall))
	outcome := session.Outcome{Status: session.Completed}
	switch {
	case c.Status == "cancelled":
		outcome.Status = session.Interrupted
	case c.Status == "error" || answer.Error != "":
		outcome.Status = session.Failed
	}
	var shown struct {
		Path    string      `json:"filePath"`
		Name    string      `json:"fileName"`
		Before  *string     `json:"originalContent"`
		After   *string     `json:"newContent"`
		Created bool        `json:"isNewFile"`
		Todos   []tool.Todo `json:"todos"`
	}
	switch {
	case jsonx.Unmarshal(c.Display, &outcome.Display) == nil && outcome.Display != "":
	case jsonx.Unmarshal(c.Display, &shown) == nil && shown.After != nil && outcome.Status == session.Completed:
		change := tool.Change{Path: cmp.Or(shown.Path, shown.Name), After: []byte(*shown.After), Created: shown.Created || shown.Before == nil}
		if shown.Before != nil {
			change.Before = []byte(*shown.Before)
		}
		outcome.Diffs = []session.Diff{session.DiffOf(change)}
	case shown.Todos != nil:
		outcome.Todos = shown.Todos
	default:
		// An empty display is how a file that was read stays off the screen.
		outcome.Echo = string(c.Display) != `""` || outcome.Status != session.Completed
	}
	return outcome
}
