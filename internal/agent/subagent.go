package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// SubagentSpec defines an agent that the model can hand a task to.
type SubagentSpec struct {
	Name, Description string
	Prompt            string   // "" for our own
	Tools             []string // names or patterns; nil for all
	ReadOnly          bool     // only tools that change nothing
	Model             string   // "" for the parent's
	Steps             int
	Timeout           time.Duration // 0 for none
	// Servers names its own MCP servers, whose tools it has besides Tools. Equip,
	// if set, starts them and adds them to a copy of the parent's set-up.
	Servers []string
	Equip   func(parent Setup) *Setup
}

func (s *SubagentSpec) allows(t *tool.Tool) bool {
	if t.MCP != nil && slices.Contains(s.Servers, t.MCP.Server) {
		return true
	}
	return (t.ReadOnly || !s.ReadOnly) && (s.Tools == nil || slices.ContainsFunc(s.Tools, func(pattern string) bool {
		matched, _ := path.Match(pattern, t.Name)
		return matched
	}))
}

//go:embed investigator.md
var investigatorPrompt string

func builtInSubagents() []SubagentSpec {
	return []SubagentSpec{
		{Name: "codebase_investigator", Description: "answers a question about the code, changing nothing", Prompt: investigatorPrompt, ReadOnly: true},
		{Name: "generalist", Description: "does a self-contained task with all of your tools"},
	}
}

type subagentArgs struct {
	Name   string `json:"agent_name"`
	Prompt string `json:"prompt"`
}

func (t *Turn) subagentTool(specs []SubagentSpec) *tool.Tool {
	var list strings.Builder
	for _, spec := range specs {
		fmt.Fprintf(&list, "\n- %s: %s", spec.Name, spec.Description)
	}
	return tool.Definition[subagentArgs]{
		Name: "invoke_agent",
		Description: "Hands a task to a subagent and returns its report, which keeps long searches out of your context. " +
			"It sees nothing of this conversation, so put all it needs in the prompt. The agents:" + list.String(),
		Schema: `{"type":"object","properties":{"agent_name":{"type":"string"},"prompt":{"type":"string"}},"required":["agent_name","prompt"]}`,
		Kind:   tool.Think,
		Describe: func(args subagentArgs) tool.Summary {
			return tool.Summary{Title: session.CleanTitle(args.Name + ": " + args.Prompt)}
		},
		Prepare: func(_ context.Context, args subagentArgs) (*tool.Action, error) {
			i := slices.IndexFunc(specs, func(s SubagentSpec) bool { return s.Name == args.Name })
			if i < 0 || strings.TrimSpace(args.Prompt) == "" {
				return nil, fmt.Errorf("give a prompt, and one of these as agent_name:%s", &list)
			}
			return &tool.Action{Run: func(ctx context.Context, env *tool.Env) (tool.Result, error) {
				return t.delegate(ctx, &specs[i], args.Prompt, env)
			}}, nil
		},
	}.Tool()
}

// delegate runs the same loop on a log of the subagent's own.
func (t *Turn) delegate(ctx context.Context, spec *SubagentSpec, task string, env *tool.Env) (tool.Result, error) {
	header := session.NewHeader("", t.ref.Project)
	header.Parent = t.ID()
	end, err := t.store.Create(ctx, header)
	if err != nil {
		return tool.Result{}, unsaved(err)
	}
	relay := &relay{parent: t, progress: env.Progress, wrapper: Subagent{CallID: env.CallID, SessionID: header.ID, Name: spec.Name}}
	child := &Turn{root: t, spec: spec, client: relay, Session: &Session{
		store:        t.store,
		ref:          session.Ref{ID: header.ID, Project: header.Project},
		options:      Options{Dir: t.options.Dir, CanApprove: t.options.CanApprove},
		setup:        t.setup,
		conversation: session.NewConversation(&session.Log{Header: header}),
		end:          end,
		model:        cmp.Or(spec.Model, t.modelName()),
	}}
	limited := ctx
	if spec.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
	}
	if spec.Equip != nil {
		child.setup = spec.Equip(*t.setup)
		defer child.setup.Close()
	}
	outcome, err := child.run(limited, func() (Outcome, error) {
		child.setup.Toolbox.Wait(limited)
		return child.converse(limited, session.NewPrompt([]session.Block{{Text: task}}))
	})
	if relay.announced {
		_ = relay.Show(Finished{outcome.Stop})
	}
	report := lastAnswer(child.Records())
	result := tool.Result{Output: report, Display: report, Changed: child.changed}
	switch {
	case err != nil || ctx.Err() != nil:
		return result, cmp.Or(err, ctx.Err())
	case outcome.Stop == Cancelled:
		return result, fmt.Errorf("the subagent reached its time limit of %v", spec.Timeout)
	case outcome.Stop != EndTurn:
		return result, errors.New(outcome.Reason)
	}
	return result, nil
}

// lastAnswer returns the model's text since the last input, which retries may have split.
func lastAnswer(records []*session.Record) string {
	answer := ""
	for _, r := range slices.Backward(records) {
		if r.Type == session.TypeUser && answer != "" {
			break
		}
		if r.Type == session.TypeModel {
			answer = llm.Text(r.Content) + answer
		}
	}
	return answer
}

// relay is a subagent's client: it passes everything on to the parent's.
type relay struct {
	parent    *Turn
	wrapper   Subagent
	progress  func(string)
	announced bool
	recent    []string
}

const recentCalls = 8

func (r *relay) Show(event session.Event) error {
	switch e := event.(type) {
	case Began, Titled:
		return nil
	case Notice:
		return r.parent.show(e)
	case session.CallStarted:
		r.recent = append(r.recent[max(0, len(r.recent)-recentCalls+1):], e.Title)
		r.progress(strings.Join(r.recent, "\n"))
	}
	r.announced = true
	wrapped := r.wrapper
	wrapped.Event = event
	return r.parent.show(wrapped)
}

func (r *relay) Approve(ctx context.Context, approval *Approval) (Decision, error) {
	approval.Subagent = r.wrapper.SessionID
	return r.parent.client.Approve(ctx, approval)
}

func (r *relay) Ask(ctx context.Context, _ string, questions []Question) ([]string, error) {
	return r.parent.client.Ask(ctx, r.wrapper.CallID, questions)
}
