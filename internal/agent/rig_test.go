package agent

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// rig is an agent with a model and tools that live in the test.
type rig struct {
	t     *testing.T
	agent *Agent
	dir   string
	setup Setup
	tools []*tool.Tool

	mu       sync.Mutex
	models   map[string]llm.Info
	script   []step // for requests with tools
	aside    step   // for the others
	requests []sent
	events   []session.Event
	approve  func(context.Context, *Approval) (Decision, error)
}

type sent struct {
	model string
	llm.Request
}

type step func(context.Context, *llm.Request, func([]llm.Part) error) (*llm.Reply, error)

func newRig(t *testing.T) *rig {
	r := &rig{t: t, dir: t.TempDir(), aside: say("Summary."), models: map[string]llm.Info{}}
	rules, err := policy.New(policy.Options{Roots: []string{r.dir}})
	r.check(err)
	home := t.TempDir()
	r.setup = Setup{
		Models: func() llm.Catalog { return r }, Model: "main", Mode: policy.Yolo, Confine: func(*policy.Situation) {},
		Policy: rules, Toolbox: r, Context: rigContext{}, Commands: func() []Command { return nil },
		Subagents: func(builtIn []SubagentSpec) []SubagentSpec { return builtIn }, Close: func() {},
		Undo: func() UndoSetup { return UndoSetup{Dirs: []string{Project(r.dir)}, Home: home, CacheDir: home} },
	}
	r.agent = &Agent{Store: jsonl.New(home), Configure: func(*session.Log, Options) (*Setup, error) { return new(r.setup), nil }}
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// open loads the rig's one session, as a new process would, after creating it if need be.
func (r *rig) open() *Session {
	options := Options{Dir: r.dir, ID: "s", CanApprove: true}
	s, err := r.agent.Load(r.t.Context(), "s", options)
	if errors.Is(err, session.ErrNotFound) {
		s, err = r.agent.New(r.t.Context(), options)
	}
	r.check(err)
	return s
}

func words(text string) Prompt { return Prompt{Blocks: []session.Block{{Text: text}}} }

func (r *rig) try(ctx context.Context, s *Session, work Work, script ...step) (Outcome, error) {
	r.script = script
	return s.Run(ctx, work, r)
}

func (r *rig) prompt(s *Session, text string, script ...step) Outcome {
	r.t.Helper()
	outcome, err := r.try(r.t.Context(), s, words(text), script...)
	r.check(err)
	return outcome
}

func (r *rig) addTool(name string, kind tool.Kind, run func(context.Context) (tool.Result, error)) *tool.Tool {
	added := tool.Definition[struct{}]{
		Name: name, Schema: `{"type":"object","properties":{"n":{"type":"integer"}}}`, Kind: kind, ReadOnly: kind == tool.Read,
		Describe: func(struct{}) tool.Summary { return tool.Summary{} },
		Prepare: func(context.Context, struct{}) (*tool.Action, error) {
			return &tool.Action{Run: func(ctx context.Context, _ *tool.Env) (tool.Result, error) { return run(ctx) }}, nil
		},
	}.Tool()
	r.tools = append(r.tools, added)
	return added
}

func gives(text string) func(context.Context) (tool.Result, error) {
	return func(context.Context) (tool.Result, error) { return tool.Result{Output: text}, nil }
}

func reply(parts ...llm.Part) step {
	return func(_ context.Context, request *llm.Request, _ func([]llm.Part) error) (*llm.Reply, error) {
		return &llm.Reply{Parts: parts, Stop: llm.StopEnd, Usage: llm.Usage{Input: len(textOf(request)) / bytesPerToken, Output: 1}}, nil
	}
}

func say(text string) step { return reply(llm.Part{Text: text}) }

// use calls tools, each given as a name and perhaps a space and arguments.
func use(calls ...string) step {
	var parts []llm.Part
	for _, call := range calls {
		name, args, _ := strings.Cut(call, " ")
		parts = append(parts, llm.Part{Call: &llm.Call{Name: name, Args: jsonx.Raw(args)}, Signature: "SIGNED"})
	}
	return reply(parts...)
}

func fail(class llm.Class) step {
	return func(context.Context, *llm.Request, func([]llm.Part) error) (*llm.Reply, error) {
		return nil, &llm.Error{Class: class, Message: "refused", RetryAfter: time.Nanosecond}
	}
}

// textOf returns all that a request holds.
func textOf(request *llm.Request) string {
	text := []string{request.System}
	for _, spec := range request.Tools {
		text = append(text, spec.Name, spec.Description, string(spec.Schema))
	}
	for _, message := range request.Messages {
		text = append(text, recountOne(&session.Record{Content: message.Parts}, false))
		for _, part := range message.Parts {
			text = append(text, part.Signature)
		}
	}
	return strings.Join(text, "\n")
}

func (r *rig) last() string { return textOf(&r.requests[len(r.requests)-1].Request) }

func (r *rig) asides() (n int) {
	for _, request := range r.requests {
		if request.Tools == nil {
			n++
		}
	}
	return n
}

func (r *rig) notices() (text string) {
	for _, event := range r.events {
		if notice, ok := event.(Notice); ok {
			text += notice.Text + "\n"
		}
	}
	return text
}

func (r *rig) wantCount(text, part string, n int) {
	r.t.Helper()
	if got := strings.Count(text, part); got != n {
		r.t.Errorf("%q is there %d times, not %d, in:\n%.3000s", part, got, n, text)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func (r *rig) Show(event session.Event) error {
	r.mu.Lock()
	r.events = append(r.events, event)
	r.mu.Unlock()
	return nil
}

func (r *rig) Approve(ctx context.Context, a *Approval) (Decision, error) { return r.approve(ctx, a) }
func (*rig) Ask(context.Context, string, []Question) ([]string, error)    { return nil, nil }
func (*rig) Wait(context.Context)                                         {}
func (r *rig) Tools(llm.Info) []*tool.Tool                                { return r.tools }
func (*rig) Problems() []string                                           { return nil }
func (*rig) List() []llm.Info                                             { return nil }
func (r *rig) Open(name string) (llm.Model, error)                        { return rigModel{r, name}, nil }

type rigModel struct {
	*rig
	name string
}

func (rigModel) Warm(context.Context) {}

func (m rigModel) Info() llm.Info {
	info := m.models[m.name]
	info.Name, info.ID, info.Origin = m.name, m.name, "test"
	return info
}

// Stream takes the script's steps in turn, and then stays with the last.
func (m rigModel) Stream(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	m.mu.Lock()
	m.requests = append(m.requests, sent{m.name, *request})
	next := say("Done.")
	if request.Tools == nil {
		next = m.aside
	} else if len(m.script) > 0 {
		next = m.script[0]
		m.script = m.script[min(1, len(m.script)-1):]
	}
	m.mu.Unlock()
	return next(ctx, request, onText)
}

type rigContext struct{}

func (rigContext) Sections(string) []session.Section {
	return []session.Section{{Name: "Rules", Text: "Work."}}
}
func (rigContext) State(context.Context, func(string) bool) []session.Section { return nil }
func (rigContext) Confinement(policy.Situation) string                        { return "" }
func (rigContext) Attached(context.Context, []session.Block) tool.Attached    { return tool.Attached{} }
func (rigContext) Mask(text string) string                                    { return strings.ReplaceAll(text, "s3cret", "[masked]") }
func (rigContext) ExpectSecrets(*tool.Action)                                 {}
func (rigContext) Instructions(_, _ []string) (string, []string)              { return "", nil }

func (c rigContext) MaskFile(_, text string) string { return c.Mask(text) }
