package agent

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

const (
	maxSideBySide = 16
	// maxStepMedia is how many bytes of images and documents the results of one step may bring.
	maxStepMedia = 24 << 20
)

// runner runs the tool calls of one conversation.
type runner struct {
	turn     *Turn
	log      *recorder
	setup    *Setup
	tools    *toolset
	requests *requester

	seen     []tool.Sight // what the model knew of files when it made the present calls
	mode     policy.Mode  // when the model was last brought up to date
	attached int          // bytes of media in this step
	// The titles of edits of this step that were not made. What follows them may depend on them.
	failedEdit, rejectedEdit string
	changed                  session.Outcome // by a subagent, for its parent to show
}

// run answers every call, whatever happens, and in order. Neighbouring calls
// that only read run side by side.
func (r *runner) run(ctx context.Context, jobs []*job) (results []*session.Record, failure error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r.seen = view(r.log.ledger, (*session.Conversation).Seen)
	r.failedEdit, r.rejectedEdit, r.attached = "", "", 0
	for len(jobs) > 0 {
		n := 1
		for jobs[0].readOnly && n < min(len(jobs), maxSideBySide) && jobs[n].readOnly {
			n++
		}
		for _, j := range jobs[:n] {
			r.start(ctx, j, n == 1)
		}
		for _, j := range jobs[:n] {
			r.await(ctx, j)
			if suspended(ctx) && !j.interrupted && (!j.ran || j.tool.Name == askName && j.result.Outcome.Status == session.Interrupted) {
				continue // whoever finishes the turn will run it
			}
			if err := cmp.Or(r.log.commit(j.result), j.stop); err != nil {
				failure = cmp.Or(failure, err)
				abort(err)
			}
			if j.tool != nil && j.tool.Kind == tool.Edit && j.result.Outcome.Status != session.Completed && j.started.Title != r.rejectedEdit {
				r.failedEdit = cmp.Or(r.failedEdit, j.started.Title)
			}
			results = append(results, j.result)
			j.action, j.output = nil, tool.Result{} // they hold whole files
		}
		jobs = jobs[n:]
	}
	return results, cmp.Or(failure, ctx.Err())
}

// start settles a job at once or sets it running.
func (r *runner) start(ctx context.Context, j *job, alone bool) {
	if j.interrupted {
		j.settle(session.NewInterrupted(j.call, ""))
		return
	}
	err := ctx.Err()
	if err == nil {
		err = r.admit(ctx, j)
	}
	own, abort := context.WithCancelCause(ctx)
	release := func() {
		r.turn.running.Delete(j.started.ID)
		abort(nil)
	}
	var env *tool.Env
	if err == nil {
		r.turn.running.Store(j.started.ID, abort)
		env, err = r.readyToRun(ctx, j)
	}
	refused, _ := errors.AsType[*refusal](err)
	switch {
	case ctx.Err() != nil:
		j.settle(notRun(j.call, session.Interrupted, endedFirst, endedFirst))
	case refused != nil:
		mask := r.setup.Context.Mask
		j.settle(notRun(j.call, refused.status, mask(refused.forModel), mask(cmp.Or(refused.forUser, refused.forModel))))
	case err != nil:
		j.stop = err
		j.settle(notRun(j.call, session.Interrupted, "Not run: "+err.Error(), "Not run: "+err.Error()))
	default:
		j.ran = true
		go func() {
			defer close(j.done)
			defer release()
			r.execute(own, abort, j, env, alone)
		}()
		return
	}
	release()
}

// readyToRun makes the call, and how to undo it, durable before anything changes.
func (r *runner) readyToRun(ctx context.Context, j *job) (*tool.Env, error) {
	situation := r.tools.situation()
	env := &tool.Env{CallID: j.started.ID, ByUser: j.kind == session.TypeAside, Offered: r.tools.offered, Confine: situation.Confined, Isolate: situation.Isolated}
	env.Attach = j.attach
	env.Complete = func(ctx context.Context, request *llm.Request) (*llm.Reply, error) {
		return r.requests.complete(ctx, request, j.tool.Name)
	}
	var err error
	if env.Model, err = r.requests.open(); err != nil && !env.ByUser {
		return nil, err
	}
	r.turn.showProblems()
	r.setup.Context.ExpectSecrets(j.action)
	if j.changes() {
		if err := r.turn.beforeChange(ctx, j); err != nil {
			return nil, err
		}
		if err := r.log.append(session.NewNote(session.Note{Running: j.started.ID})); err != nil {
			return nil, err
		}
		if err := r.log.sync(); err != nil {
			return nil, err
		}
	}
	if j.changes() && r.log != r.turn.log {
		if err := r.turn.log.sync(); err != nil {
			return nil, err
		}
	}
	return env, r.log.show(CallRunning{ID: j.started.ID})
}

func (r *runner) execute(ctx context.Context, abort context.CancelCauseFunc, j *job, env *tool.Env, alone bool) {
	shown := ""
	env.ShowTerminal = func(id string) { _ = r.log.show(CallRunning{ID: j.started.ID, Terminal: id}) }
	env.Progress = func(output string) {
		if !alone {
			return // there is one draft at a time
		}
		// If we die now, this is the call's result.
		output = r.setup.Context.Mask(output)
		err := r.log.draft(j.identify(session.NewInterrupted(j.call, output)))
		if err == nil {
			shown, err = output, r.log.show(CallRunning{ID: j.started.ID, Output: output})
		}
		if err != nil {
			abort(err)
		}
	}
	started := time.Now()
	result, err := recovered(func() (tool.Result, error) { return j.action.Run(ctx, env) })
	slog.Debug("call", "tool", j.tool.Name, "took", time.Since(started), "failed", err != nil || result.Failed)
	if err != nil && ctx.Err() != nil {
		interrupted := session.NewInterrupted(j.call, r.setup.Context.Mask(cmp.Or(result.Display, result.Output, shown)))
		r.fitForLog(j, interrupted.Outcome)
		if cause := context.Cause(ctx); errors.Is(cause, errCallCancelled) {
			interrupted.Result().Response.Error += "\nThe user stopped it."
		} else {
			j.stop = cmp.Or(j.stop, cause)
		}
		j.result = j.identify(interrupted)
		return
	}
	if errors.Is(err, errUnsaved) || errors.As(err, new(hookStop)) {
		j.stop = err
	}
	j.output, j.err = result, err
}

// await sets the job's result, with what hooks and context files add to it.
func (r *runner) await(ctx context.Context, j *job) {
	<-j.done
	if j.ran && j.changes() {
		// Last, so that what a hook changes is covered too.
		defer func() { j.stop = cmp.Or(j.stop, r.turn.afterChange(ctx, j)) }()
	}
	if j.result != nil {
		return
	}
	r.limitMedia(&j.output)
	response, media, outcome := j.conclude()
	own := response
	added := r.afterTool(ctx, j, &response, &media)
	saw := j.output.Saw
	if response != own {
		saw = nil
	}
	var paths []string
	for _, location := range j.started.Locations {
		paths = append(paths, location.Path)
	}
	// A subfolder's context file comes with the first result from that folder, and so does a new mode.
	instructions, files := r.setup.Context.Instructions(paths, view(r.log.ledger, (*session.Conversation).Instructions))
	mode, told := r.modeNews(j)
	text := &response.Output
	if response.Error != "" {
		text = &response.Error
	}
	if j.note != "" {
		*text += "\n\nThe user approved this call and said: " + j.note
	}
	for _, extra := range []string{added, instructions, mode} {
		if extra != "" {
			*text += "\n\n" + extra
		}
	}
	*text = r.setup.Context.Mask(*text)
	r.fitForLog(j, &outcome)
	if r.tools.spec != nil {
		r.changed.AddChanges(&outcome)
	}
	j.result = j.identify(session.NewResult(j.call, response, media, outcome))
	j.result.Instructions, j.result.Saw, j.result.Told = files, saw, told
	for _, sight := range saw {
		if sight.Wrote { // what it only read, the model has yet to see
			r.seen = append(r.seen, sight)
		}
	}
}

// limitMedia drops what no request could carry beside the step's earlier results.
func (r *runner) limitMedia(result *tool.Result) {
	size := 0
	for _, media := range result.Media {
		size += base64.StdEncoding.DecodedLen(len(media.Data))
	}
	if r.attached+size <= maxStepMedia {
		r.attached += size
		return
	}
	result.Media, result.Failed = nil, true
	result.Output += fmt.Sprintf("\n[The attachment was left out: one step may bring %d MiB of images and documents. Ask for less at a time.]", maxStepMedia>>20)
}

func (r *runner) modeNews(j *job) (text string, told map[string]string) {
	if mode := r.turn.situation().Mode; j.kind == session.TypeUser && mode != r.mode {
		r.mode = mode
		return news(nil, view(r.log.ledger, (*session.Conversation).Told), r.tools.modeSections(r.tools.all()))
	}
	return "", nil
}

// fitForLog masks an outcome, adds what a subagent changed for it, and bounds its size.
func (r *runner) fitForLog(j *job, outcome *session.Outcome) {
	mask := r.setup.Context.Mask
	outcome.Display = mask(outcome.Display)
	for i, diff := range outcome.Diffs {
		outcome.Diffs[i].Old, outcome.Diffs[i].New = mask(diff.Old), mask(diff.New)
	}
	outcome.Abridge()
	if changed, delegated := r.turn.changedBySubagents.LoadAndDelete(j.started.ID); delegated {
		outcome.AddChanges(changed.(*session.Outcome))
	}
}

var errCallCancelled = errors.New("the user stopped this call")

// CancelCall stops one call and lets its turn go on. It reports whether the call was running.
func (s *Session) CancelCall(id string) bool {
	cancel, running := s.running.Load(id)
	if running {
		cancel.(context.CancelCauseFunc)(errCallCancelled)
	}
	return running
}
