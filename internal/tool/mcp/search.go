package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"pollux/internal/llm"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// The tools through which the model reaches those that are not declared.
const (
	SearchTool = "search_tools"
	CallTool   = "call_tool"
)

const (
	describedHits  = 5 // with their schemas
	describedBytes = 16 << 10
	namedHits      = 100
)

type searchArgs struct {
	Query  string `json:"query"`
	Offset int    `json:"offset"`
}

func searchTool(tools func() []*tool.Tool) *tool.Tool {
	return tool.Definition[searchArgs]{
		Name:        SearchTool,
		Description: "Finds MCP servers' tools, also those not declared to you, and gives their parameters. Search by words, or by a tool's or server's name.",
		Schema:      `{"type":"object","properties":{"query":{"type":"string","description":"Empty lists all."},"offset":{"type":"integer"}}}`,
		Kind:        tool.Think,
		ReadOnly:    true,
		Describe: func(args searchArgs) tool.Summary {
			return tool.Summary{Title: fmt.Sprintf("Find MCP tools: %.80q", args.Query)}
		},
		Prepare: func(_ context.Context, args searchArgs) (*tool.Action, error) {
			return &tool.Action{Run: func(_ context.Context, env *tool.Env) (tool.Result, error) {
				allowed := slices.DeleteFunc(tools(), func(t *tool.Tool) bool { return env.Offered != nil && !env.Offered(t) })
				return tool.Result{Output: describeHits(search(allowed, args.Query), args)}, nil
			}}, nil
		},
	}.Tool()
}

// callTool takes the arguments as text, because strict APIs and grammars allow
// no properties in an object whose schema lists none.
func callTool() *tool.Tool {
	return &tool.Tool{
		ToolSpec: llm.ToolSpec{
			Name:        CallTool,
			Description: "Calls a tool that " + SearchTool + " found.",
			Schema:      jsonx.Raw(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"string","description":"A JSON object."}},"required":["name"]}`),
		},
		Kind:     tool.Think,
		ReadOnly: true, // the tool that it stands for decides
		Forward:  forward,
		Describe: func(jsonx.Raw) tool.Summary { return tool.Summary{Title: "Call an MCP tool"} },
		Prepare: func(_ context.Context, args jsonx.Raw) (*tool.Action, error) {
			name, _, err := forward(args)
			if err == nil {
				err = fmt.Errorf("there is no tool named %q; %s gives the names", name, SearchTool)
			}
			return nil, err
		},
	}
}

func forward(raw jsonx.Raw) (name string, args jsonx.Raw, _ error) {
	var call map[string]jsonx.Raw
	if jsonx.Unmarshal(raw, &call) != nil || jsonx.Unmarshal(call["name"], &name) != nil || name == "" || name == CallTool {
		return "", nil, errors.New("name must be that of a tool which " + SearchTool + " found")
	}
	for key := range call {
		if key != "name" && key != "arguments" {
			return "", nil, fmt.Errorf("%s takes name and arguments, not %q; put the tool's own parameters in arguments", CallTool, key)
		}
	}
	args = call["arguments"]
	if text := ""; jsonx.Unmarshal(args, &text) == nil { // a string, or null
		args = jsonx.Raw(strings.TrimSpace(text))
	}
	if len(args) == 0 {
		args = jsonx.Raw("{}")
	}
	if args.Kind() != '{' || !args.IsValid(jsonx.Options()) {
		return "", nil, errors.New(`arguments must be one JSON object, such as {"id": 7}`)
	}
	return name, args, nil
}

// search returns the tools that have a word of the query, the best first. A word
// counts for more the rarer it is, and in a name than in a description.
func search(tools []*tool.Tool, query string) []*tool.Tool {
	terms := words(query)
	if len(terms) == 0 {
		return tools
	}
	scores := make(map[*tool.Tool]float64)
	names, descriptions := make([][]string, len(tools)), make([][]string, len(tools))
	typed := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	for i, t := range tools {
		names[i], descriptions[i] = words(t.Name), words(t.Description)
		if t.MCP != nil { // a long name is cut
			names[i] = words(t.MCP.Server + " " + t.MCP.Tool)
		}
		if slices.Contains(typed, t.Name) || t.MCP != nil && strings.TrimSpace(query) == t.MCP.Tool {
			scores[t] = 1e6
		}
	}
	const maxTerms = 32
	for _, term := range terms[:min(len(terms), maxTerms)] {
		weights := map[*tool.Tool]float64{}
		for i, t := range tools {
			if weight := 3*match(names[i], term) + match(descriptions[i], term); weight > 0 {
				weights[t] = weight
			}
		}
		for t, weight := range weights {
			scores[t] += weight * math.Log(1+float64(len(tools))/float64(len(weights)))
		}
	}
	hits := slices.DeleteFunc(slices.Clone(tools), func(t *tool.Tool) bool { return scores[t] == 0 })
	slices.SortStableFunc(hits, func(a, b *tool.Tool) int { return cmp.Compare(scores[b], scores[a]) })
	return hits
}

// match gives half marks for another form of a word, as "issues" is of "issue",
// and for part of a text that is written without spaces.
func match(words []string, term string) float64 {
	const stem = 4
	best := 0.0
	for _, word := range words {
		if word == term {
			return 1
		}
		if min(len(word), len(term)) >= stem && (strings.Contains(word, term) || strings.HasPrefix(term, word)) {
			best = 0.5
		}
	}
	return best
}

// words splits text, snake_case and camelCase into lower-case words.
func words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func describeHits(hits []*tool.Tool, args searchArgs) string {
	if len(hits) == 0 {
		return "No tool matches. Try other words, or an empty query to list all."
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%d tools match. Call one with %s.\n", len(hits), CallTool)
	rest := hits[min(max(args.Offset, 0), len(hits)):]
	for n := 0; n < describedHits && len(rest) > 0 && out.Len() < describedBytes && args.Query != ""; n++ {
		fmt.Fprintf(&out, "\n## %s\n%s\nParameters: %s\n", rest[0].Name, rest[0].Description, rest[0].Schema)
		rest = rest[1:]
	}
	if len(rest) > 0 {
		out.WriteString("\nSearch for one of these by name to see its parameters:\n")
	}
	for _, t := range rest[:min(len(rest), namedHits)] {
		out.WriteString(t.Name + "\n")
	}
	if len(rest) > namedHits {
		fmt.Fprintf(&out, "(offset %d gives the rest)\n", len(hits)-len(rest)+namedHits)
	}
	return out.String()
}
