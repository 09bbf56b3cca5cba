package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/llm"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

const (
	nameLimit        = 63
	descriptionLimit = 16 << 10
)

// adaptTools returns the tools that the user's filters and the model APIs
// accept, and a message for each kind of fault that it met.
func (s *server) adaptTools(listed []*sdk.Tool) (tools []*tool.Tool, problems []string) {
	var faults []string
	names := map[string][]string{}
	note := func(fault, name string) {
		if names[fault] == nil {
			faults = append(faults, fault)
		}
		names[fault] = append(names[fault], clip(name, 200))
	}
	seen := map[string]bool{}
	for _, t := range listed {
		if !s.wants(t.Name) {
			continue
		}
		if t.Name == "" || seen[t.Name] {
			note("left out for an empty or repeated name", t.Name)
			continue
		}
		seen[t.Name] = true
		schema, lossy := cleanSchema(t.InputSchema)
		if schema == nil {
			note("left out for a schema that is too large or does not describe an object", t.Name)
			continue
		}
		if lossy {
			note("given a looser schema because of a dangling $ref or deep nesting", t.Name)
		}
		tools = append(tools, s.adaptTool(t, schema))
	}
	for _, fault := range faults {
		const shown = 5
		problem := fmt.Sprintf("tools %s: %q", fault, names[fault][:min(shown, len(names[fault]))])
		if more := len(names[fault]) - shown; more > 0 {
			problem += fmt.Sprintf(" and %d more", more)
		}
		problems = append(problems, problem)
	}
	return tools, problems
}

func (s Server) wants(name string) bool {
	included := func(entry string) bool { return entry == name || strings.HasPrefix(entry, name+"(") }
	return !slices.Contains(s.ExcludeTools, name) && (s.IncludeTools == nil || slices.ContainsFunc(s.IncludeTools, included))
}

func (s *server) adaptTool(t *sdk.Tool, schema jsonx.Raw) *tool.Tool {
	origin := &tool.MCPOrigin{Server: s.Name, Tool: t.Name, Trusted: s.Trust}
	if t.Annotations != nil {
		origin.Annotations, _ = jsonx.Marshal(t.Annotations) // strings and booleans
	}
	title := clip(strings.Join(strings.Fields(fmt.Sprintf("%s (%s MCP server)", t.Name, s.Name)), " "), 200)
	name := t.Name
	return &tool.Tool{
		ToolSpec: llm.ToolSpec{
			Name:        toolName(s.Name, name),
			Description: clip(cmp.Or(t.Description, t.Title, title), descriptionLimit),
			Schema:      schema,
		},
		Kind:     tool.Other,
		ReadOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint,
		MCP:      origin,
		Describe: func(jsonx.Raw) tool.Summary { return tool.Summary{Title: title} },
		Prepare: func(_ context.Context, args jsonx.Raw) (*tool.Action, error) {
			shown, err := jsonx.Indent(args)
			if err != nil {
				return nil, fmt.Errorf("the arguments are not JSON: %w", err)
			}
			return &tool.Action{
				// No line of indented JSON can close the fence.
				Detail: "```json\n" + string(shown) + "\n```",
				Run:    func(ctx context.Context, env *tool.Env) (tool.Result, error) { return s.call(ctx, name, args, env) },
			}, nil
		},
	}
}

// toolName follows Gemini CLI, because policies and hooks name tools this way.
func toolName(server, name string) string {
	name = "mcp_" + strings.TrimPrefix(server+"_"+name, "mcp_")
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("-.:", r) {
			return r
		}
		return '_'
	}, name)
	if len(name) > nameLimit {
		name = name[:30] + "..." + name[len(name)-30:]
	}
	return name
}

// renamed returns a tool whose name is taken under one that depends only on its origin.
func renamed(t *tool.Tool) *tool.Tool {
	sum := sha256.Sum256([]byte(t.MCP.Server + "\x00" + t.MCP.Tool))
	suffix := fmt.Sprintf("_%x", sum[:4])
	other := *t
	other.Name = t.Name[:min(len(t.Name), nameLimit-len(suffix))] + suffix
	return &other
}

func (s *server) call(ctx context.Context, name string, args jsonx.Raw, env *tool.Env) (tool.Result, error) {
	params := &sdk.CallToolParams{Name: name, Arguments: args}
	if env.Progress != nil {
		token, p := rand.Text(), &progress{show: env.Progress}
		params.SetProgressToken(token)
		s.progress.Store(token, p)
		defer s.progress.Delete(token)
		defer p.end()
	}
	before := s.tools()
	reply, err := request(ctx, s, (*sdk.ClientSession).CallTool, params)
	if err != nil {
		return tool.Result{}, err
	}
	// If the call changed the server's tools, the model should hear of the new ones.
	settling, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	s.settle(settling)
	result := callResult(reply)
	if !slices.EqualFunc(before, s.tools(), func(a, b *tool.Tool) bool { return a.Name == b.Name }) {
		result.Output += "\n\n[This server now has other tools; " + SearchTool + " finds them.]"
	}
	return result, nil
}

func (s *server) tools() []*tool.Tool {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	return s.offer.tools
}

// progress passes a server's reports to the user for as long as their call runs.
type progress struct {
	mu   sync.Mutex
	show func(string)
	last time.Time
}

func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.show = nil
}

func (s *server) onProgress(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
	if req.Params == nil {
		return
	}
	token, _ := req.Params.ProgressToken.(string)
	found, ok := s.progress.Load(token)
	if !ok {
		return
	}
	p := found.(*progress)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.show == nil || time.Since(p.last) < 100*time.Millisecond {
		return
	}
	count := fmt.Sprint(req.Params.Progress)
	if req.Params.Total > 0 {
		count += fmt.Sprint("/", req.Params.Total)
	}
	p.show(strings.TrimSpace(count + " " + clip(req.Params.Message, 1<<10)))
	p.last = time.Now()
}
