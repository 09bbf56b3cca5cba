package jsonl

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	st "pollux/internal/session/storetest"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// rig is the real agent on a simDisk, with a scripted model and one tool. The
// prompt "say N" gets a streamed answer, and "edit N" a tool call before that.
type rig struct {
	t    st.T
	dir  string
	disk *simDisk
	runs map[string]int // by call
	// asked holds the prompts in the model's latest request.
	asked []string
	// broken is the first promise that the model or the tool saw broken.
	broken error
}

func newRig(t st.T, dir string) *rig {
	r := &rig{t: t, dir: dir, runs: map[string]int{}}
	r.disk = newSimDisk(r.tempDir())
	return r
}

func (r *rig) tempDir() string {
	dir, err := os.MkdirTemp(r.dir, "")
	if err != nil {
		panic(err)
	}
	return dir
}

func (r *rig) options() agent.Options { return agent.Options{Dir: r.dir, Mode: policy.Yolo} }

func (r *rig) agent() *agent.Agent { return r.agentOn(r.disk.store()) }

func (r *rig) agentOn(store session.Store) *agent.Agent {
	return &agent.Agent{Store: store, Configure: func(log *session.Log, _ agent.Options) (*agent.Setup, error) {
		rules, err := policy.New(policy.Options{Roots: []string{r.dir}})
		w := &world{rig: r, id: log.Header.ID}
		return &agent.Setup{
			Models: func() llm.Catalog { return w }, Policy: rules, Toolbox: w, Context: w,
			Commands:  func() []agent.Command { return []agent.Command{{Name: "rewind", Run: rewind}} },
			Subagents: func([]agent.SubagentSpec) []agent.SubagentSpec { return nil },
			Close:     func() {},
			Confine:   func(*policy.Situation) {},
			Undo:      func() agent.UndoSetup { return agent.UndoSetup{Dirs: []string{agent.Project(r.dir)}} },
		}, err
	}}
}

func (r *rig) load(id string) *agent.Session {
	r.t.Helper()
	s, err := r.agent().Load(r.t.Context(), id, r.options())
	st.Must(r.t, err)
	return s
}

// restart ends a fault. After a loss of power, only what was durable is left.
func (r *rig) restart() {
	if r.disk.fault == powerLoss {
		r.disk = r.disk.afterPowerLoss(r.t, r.tempDir())
	}
	r.disk.arm("", 0)
}

// prompt runs a turn, cancels it after some events if that is not 0, and
// returns what was shown.
func (r *rig) prompt(s *agent.Session, text string, cancelAfter int) (string, error) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	client := &client{disk: r.disk, cancel: cancel, cancelAfter: cancelAfter}
	_, err := s.Run(ctx, agent.Prompt{Blocks: []session.Block{{Text: text}}}, client)
	st.Must(r.t, r.broken)
	return strings.Join(client.turns, ""), err
}

// replay returns a session's turns as a new process would show them.
func (r *rig) replay(id string) []string {
	r.t.Helper()
	return turnsOf(st.Read(r.t, r.disk.store(), session.Ref{ID: id}))
}

func turnsOf(log *session.Log) []string {
	var s screen
	for event := range session.NewConversation(log).Transcript() {
		s.show(event)
	}
	return s.turns
}

// wholeTurn is what a prompt shows when nothing goes wrong.
func wholeTurn(prompt string) string {
	if strings.HasPrefix(prompt, "edit") {
		return "<" + prompt + ">Looking. [work: 123, completed] One, two, three."
	}
	return "<" + prompt + ">One, two, three."
}

const interrupted = ", interrupted] "

func rewind(ctx context.Context, turn *agent.Turn, prompt string) (agent.Reply, error) {
	prompts := turn.Held().Prompts()
	i := slices.IndexFunc(prompts, func(r *session.Record) bool { return r.Content[0].Text == prompt })
	_, err := turn.Rewind(ctx, agent.Rewind{Prompt: prompts[i], Conversation: true})
	return agent.Reply{Text: "Rewound."}, err
}

// screen renders live and replayed events alike, as one text for each turn.
type screen struct {
	turns  []string
	output string // of the running call
}

func (s *screen) show(event session.Event) {
	var text string
	progress := func(output string) {
		if len(output) > len(s.output) {
			text, s.output = strings.TrimPrefix(output, s.output), output
		}
	}
	switch event := event.(type) {
	case session.Prompt:
		s.turns, text = append(s.turns, ""), "<"+event.Blocks[0].Text+">"
	case session.Text:
		text = event.Text
	case session.CallStarted:
		text, s.output = "["+event.Name+": ", ""
	case agent.CallRunning:
		progress(event.Output)
	case session.CallEnded:
		if !strings.HasPrefix(event.Output, "Not run") {
			progress(event.Output)
		}
		text += ", " + string(event.Status) + "] "
	default:
		return
	}
	if len(s.turns) == 0 {
		s.turns = []string{""}
	}
	s.turns[len(s.turns)-1] += text
}

type client struct {
	agent.Client // nothing is asked in yolo mode
	screen
	disk        *simDisk
	cancel      func()
	cancelAfter int
}

func (c *client) Show(event session.Event) error {
	if c.disk.dead() {
		return errDead
	}
	c.show(event)
	if c.cancelAfter--; c.cancelAfter == 0 {
		c.cancel()
	}
	return nil
}

// world is all that one session's agent works with, other than its store.
type world struct {
	*rig
	id string
}

func (w *world) Open(string) (llm.Model, error)                        { return w, nil }
func (*world) List() []llm.Info                                        { return nil }
func (*world) Info() llm.Info                                          { return llm.Info{ID: "scripted", InputTokens: 1 << 20} }
func (*world) Warm(context.Context)                                    {}
func (*world) Wait(context.Context)                                    {}
func (*world) Problems() []string                                      { return nil }
func (*world) Sections(string) []session.Section                       { return nil }
func (*world) Confinement(policy.Situation) string                     { return "" }
func (*world) Mask(text string) string                                 { return text }
func (*world) ExpectSecrets(*tool.Action)                              {}
func (*world) MaskFile(_, text string) string                          { return text }
func (*world) Attached(context.Context, []session.Block) tool.Attached { return tool.Attached{} }
func (*world) Instructions(_, _ []string) (string, []string)           { return "", nil }

func (*world) State(context.Context, func(string) bool) []session.Section { return nil }

func (w *world) Stream(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	w.broken, w.asked = cmp.Or(w.broken, st.CheckHistory(request.Messages)), nil
	for _, message := range request.Messages {
		if text := message.Parts[0].Text; strings.HasPrefix(text, "say") || strings.HasPrefix(text, "edit") {
			w.asked = append(w.asked, text)
		}
	}
	streamed, last := []llm.Part{{Text: "One, "}, {Text: "two, "}}, llm.Part{Text: "three."}
	if prompt := request.Messages[len(request.Messages)-1].Parts[0].Text; strings.HasPrefix(prompt, "edit") {
		streamed = []llm.Part{{Text: "Looking. "}}
		last = llm.Part{Call: &llm.Call{ID: prompt, Name: "work", Args: fmt.Appendf(nil, `{"for":%q}`, prompt)}}
	}
	for _, part := range streamed {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := onText([]llm.Part{part}); err != nil {
			return nil, err
		}
	}
	return &llm.Reply{Parts: append(streamed, last), Stop: llm.StopEnd}, nil
}

func (w *world) Tools(llm.Info) []*tool.Tool {
	return []*tool.Tool{{
		ToolSpec: llm.ToolSpec{Name: "work", Schema: []byte(`{"type":"object","properties":{"for":{"type":"string"}}}`)}, Kind: tool.Edit,
		Describe: func(jsonx.Raw) tool.Summary { return tool.Summary{} },
		Prepare: func(_ context.Context, args jsonx.Raw) (*tool.Action, error) {
			return &tool.Action{
				Changes: []tool.Change{{Path: filepath.Join(agent.Project(w.dir), "file"), After: args, Created: true}},
				Run:     func(ctx context.Context, env *tool.Env) (tool.Result, error) { return w.run(ctx, env, args) },
			}, nil
		},
	}}
}

// run checks that the call is new, and that it and its undo record are durable.
func (w *world) run(ctx context.Context, env *tool.Env, args jsonx.Raw) (tool.Result, error) {
	if w.runs[string(args)]++; w.runs[string(args)] > 1 {
		w.broken = fmt.Errorf("the call %s ran again", args)
	}
	store := w.disk.afterPowerLoss(w.t, w.tempDir()).store()
	log, err := store.Read(context.WithoutCancel(ctx), session.Ref{ID: w.id})
	if err != nil || !st.Has(w.t, store.Blobs(), w.id, args) || !slices.ContainsFunc(log.Records, func(r *session.Record) bool {
		return r.Note != nil && r.Note.Files != nil && r.Note.Files.Changes[0].After.Blob == session.BlobKey(args)
	}) {
		w.broken = fmt.Errorf("the call %s ran before it was durable", args)
	}
	st.Must(w.t, os.WriteFile(filepath.Join(w.dir, "file"), args, 0o600))
	for _, output := range []string{"1", "12"} {
		if env.Progress(output); ctx.Err() != nil {
			return tool.Result{}, ctx.Err()
		}
	}
	return tool.Result{Output: "done", Display: "123"}, nil
}
