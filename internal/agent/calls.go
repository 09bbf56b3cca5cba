package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

const maxSideBySide = 16

// job is one tool call on its way to a result.
type job struct {
	call     *llm.Call
	started  session.CallStarted
	tool     *tool.Tool // nil if there is none of that name
	resultID string
	kind     session.Type // of its result

	action *tool.Action
	stop   error // ends the turn once the result is saved

	// When done is closed, either result is set or the call has run to its end.
	done   chan struct{}
	result *session.Record
	output tool.Result
	err    error
}

// runCalls answers every call of a message, whatever happens, and in order.
// Neighbouring calls that only read run side by side.
func (t *Turn) runCalls(ctx context.Context, message *session.Record, tools []*tool.Tool) ([]*session.Record, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	jobs := newJobs(message, tools)
	var results []*session.Record
	var failure error
	for len(jobs) > 0 {
		n := 1
		for jobs[0].readOnly() && n < min(len(jobs), maxSideBySide) && jobs[n].readOnly() {
			n++
		}
		for _, j := range jobs[:n] {
			t.start(ctx, j, n == 1)
		}
		for _, j := range jobs[:n] {
			t.await(ctx, j)
			if err := cmp.Or(t.commit(j.result), j.stop); err != nil {
				failure = cmp.Or(failure, err)
				abort(err)
			}
			results = append(results, j.result)
		}
		jobs = jobs[n:]
	}
	return results, cmp.Or(failure, ctx.Err())
}

func newJobs(message *session.Record, tools []*tool.Tool) []*job {
	kind := session.TypeUser
	if message.Type == session.TypeAside {
		kind = session.TypeAside
	}
	var jobs []*job
	for i, call := range message.ToolCalls() {
		jobs = append(jobs, &job{
			call: call, started: session.Announcement(message, i), tool: findTool(tools, call.Name),
			resultID: session.NewRecordID(), kind: kind, done: make(chan struct{}),
		})
	}
	return jobs
}

func (j *job) readOnly() bool { return j.tool == nil || j.tool.ReadOnly }

// claim gives a result the identity that the job's drafts have.
func (j *job) claim(result *session.Record) *session.Record {
	result.ID, result.Type = j.resultID, j.kind
	return result
}

func (j *job) settle(result *session.Record) {
	j.result = j.claim(result)
	close(j.done)
}

// refuse settles a job that never ran.
func (j *job) refuse(status session.Status, reason string) {
	j.settle(session.NewResult(j.call, llm.Response{Error: reason}, nil, session.Outcome{Status: status, Display: reason}))
}

// start settles a job at once or sets it running.
func (t *Turn) start(ctx context.Context, j *job, alone bool) {
	err := ctx.Err()
	if err == nil {
		err = t.admit(ctx, j)
	}
	var env *tool.Env
	if err == nil {
		env, err = t.readyToRun(j)
	}
	refused, _ := errors.AsType[*refusal](err)
	switch {
	case ctx.Err() != nil:
		j.refuse(session.Interrupted, "Not run: the turn ended first.")
	case refused != nil:
		j.refuse(refused.status, refused.reason)
	case err != nil:
		j.stop = err
		j.refuse(session.Interrupted, "Not run: "+err.Error())
	default:
		go t.execute(ctx, j, env, alone)
	}
}

// readyToRun makes the call, and how to undo it, durable before anything changes.
func (t *Turn) readyToRun(j *job) (*tool.Env, error) {
	env := &tool.Env{CallID: j.started.ID}
	var err error
	if env.Model, err = t.openModel(); err != nil && j.kind != session.TypeAside {
		return nil, err
	}
	env.Complete = func(ctx context.Context, request *llm.Request) (*llm.Reply, error) {
		return llm.Complete(ctx, env.Model, request)
	}
	env.Offered = func(candidate *tool.Tool) bool { return t.setup.Policy.Hidden(candidate, t.situation()) == "" }
	env.Confine = j.action.Command != "" && t.setup.Confine(t.situation().Mode)
	t.showProblems()
	for _, change := range j.action.Changes {
		before := session.FileState{Data: change.Before, Exists: !change.Created}
		if err := t.root.append(t.root.newEdit(change.Path, before, session.FileState{Data: change.After, Exists: true})); err != nil {
			return nil, err
		}
	}
	if !j.tool.ReadOnly {
		if err := t.sync(); err != nil {
			return nil, err
		}
	}
	if t.root != t && len(j.action.Changes) > 0 {
		if err := t.root.sync(); err != nil {
			return nil, err
		}
	}
	return env, t.show(CallRunning{ID: j.started.ID})
}

func (t *Turn) execute(ctx context.Context, j *job, env *tool.Env, alone bool) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	shown := ""
	env.ShowTerminal = func(id string) { _ = t.show(CallRunning{ID: j.started.ID, Terminal: id}) }
	env.Progress = func(output string) {
		if !alone {
			return // there is one draft at a time
		}
		// If we die now, this is the call's result.
		err := t.draft(j.claim(session.NewInterrupted(j.call, output)))
		if err == nil {
			shown, err = output, t.show(CallRunning{ID: j.started.ID, Output: output})
		}
		if err != nil {
			abort(err)
		}
	}
	result, err := survive(ctx, j.action, env)
	if err != nil && ctx.Err() != nil {
		j.stop = context.Cause(ctx)
		j.settle(session.NewInterrupted(j.call, cmp.Or(result.Display, result.Output, shown)))
		return
	}
	if errors.Is(err, errUnsaved) || errors.As(err, new(stopError)) {
		j.stop = err
	}
	j.output, j.err = result, err
	close(j.done)
}

// survive makes a tool's panic the failure of its call, so that the process's
// other sessions and the terminal outlive it.
func survive(ctx context.Context, action *tool.Action, env *tool.Env) (_ tool.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool failed through a fault in Pollux: %v", cause)
		}
	}()
	return action.Run(ctx, env)
}

// await sets the job's result, with what hooks and context files add to it.
func (t *Turn) await(ctx context.Context, j *job) {
	<-j.done
	if j.result != nil {
		return
	}
	response, media, outcome := j.conclude()
	if t.spec != nil && outcome.Status == session.Completed {
		t.changed = append(t.changed, j.action.Changes...)
	}
	added := t.afterTool(ctx, j, &response, &media)
	var paths []string
	for _, location := range j.started.Locations {
		paths = append(paths, location.Path)
	}
	// A subfolder's context file comes with the first result from that folder.
	instructions, files := t.setup.Context.Instructions(paths, view(t.Session, (*session.Conversation).Instructions))
	text := &response.Output
	if response.Error != "" {
		text = &response.Error
	}
	for _, extra := range []string{added, instructions} {
		if extra != "" {
			*text += "\n\n" + extra
		}
	}
	j.result = j.claim(session.NewResult(j.call, response, media, outcome))
	j.result.Instructions = files
}

// conclude says what a run comes to, for the model and for the user.
func (j *job) conclude() (llm.Response, []llm.Media, session.Outcome) {
	if j.err != nil {
		text := strings.TrimSpace(fmt.Sprintf("%v\n%s", j.err, j.output.Output))
		return llm.Response{Error: text}, nil, session.Outcome{Status: session.Failed, Display: text, Diffs: diffs(j.output.Changed)}
	}
	outcome := session.Outcome{Status: session.Completed, Display: j.output.Display, Todos: j.output.Todos}
	if j.output.Failed {
		outcome.Status = session.Failed
	} else {
		outcome.Diffs = diffs(slices.Concat(j.action.Changes, j.output.Changed))
	}
	return llm.Response{Output: cmp.Or(j.output.Output, "(no output)")}, j.output.Media, outcome
}

func diffs(changes []tool.Change) []session.Diff {
	var all []session.Diff
	for _, change := range changes {
		all = append(all, session.DiffOf(change))
	}
	return all
}
