package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// job is one tool call on its way to a result.
type job struct {
	call     *llm.Call
	started  session.CallStarted // as it will run
	tool     *tool.Tool          // nil if there is none of that name
	unfit    error               // what is wrong with the arguments
	readOnly bool
	resultID string
	kind     session.Type // of its result

	approved    bool // the user typed it
	attach      func(*os.File) io.WriteCloser
	interrupted bool // it was running when its process died

	action *tool.Action
	note   string // what the user said with the approval
	ran    bool
	stop   error // ends the turn once the result is saved

	// When done is closed, either result is set or the call has run to its end.
	done   chan struct{}
	result *session.Record
	output tool.Result
	err    error
}

func newJobs(message *session.Record, tools []*tool.Tool) []*job {
	kind := session.TypeUser
	if message.Type == session.TypeAside {
		kind = session.TypeAside
	}
	var jobs []*job
	for i, call := range message.ToolCalls() {
		jobs = append(jobs, newJob(call, session.Announcement(message, i), kind, tools))
	}
	return jobs
}

func newJob(call *llm.Call, started session.CallStarted, kind session.Type, tools []*tool.Tool) *job {
	j := &job{call: call, started: started, resultID: session.NewRecordID(), kind: kind, done: make(chan struct{})}
	j.readOnly, j.unfit = recovered(func() (readOnly bool, err error) {
		j.tool, j.started.Args, err = resolve(tools, call.Name, call.Args)
		return j.tool == nil || j.tool.ReadOnly || err == nil && j.tool.OnlyReads != nil && j.tool.OnlyReads(j.started.Args), err
	})
	if call.Malformed != "" {
		j.unfit = errors.New("the call was not run, because its arguments are not one valid JSON object. Make it again as a proper tool call. They were: " + excerpt(call.Malformed))
	}
	return j
}

const endedFirst = "Not run: the turn ended first."

func notRun(call *llm.Call, status session.Status, forModel, forUser string) *session.Record {
	return session.NewResult(call, llm.Response{Error: forModel}, nil, session.Outcome{Status: status, Display: forUser})
}

// identify gives a result the identity that the job's drafts have.
func (j *job) identify(result *session.Record) *session.Record {
	result.ID, result.Type = j.resultID, j.kind
	return result
}

func (j *job) settle(result *session.Record) {
	j.result = j.identify(result)
	close(j.done)
}

// conclude says what a run comes to, for the model and for the user.
func (j *job) conclude() (llm.Response, []llm.Media, session.Outcome) {
	if j.err != nil {
		text := strings.TrimSpace(fmt.Sprintf("%v\n%s", j.err, j.output.Output))
		return llm.Response{Error: text}, nil, session.Outcome{Status: session.Failed, Display: text}
	}
	outcome := session.Outcome{Status: session.Completed, Display: j.output.Display, Todos: j.output.Todos}
	if j.output.Failed {
		outcome.Status = session.Failed
	} else {
		outcome.Diffs = diffs(j.action.Changes)
	}
	return llm.Response{Output: cmp.Or(j.output.Output, "(no output)")}, j.output.Media, outcome
}

func diffs(changes []tool.Change) []session.Diff {
	var all []session.Diff
	for _, change := range changes {
		all = append(all, session.DiffsOf(change)...)
	}
	return all
}

// changes reports whether running the call twice could do harm. A question is only asked again.
func (j *job) changes() bool { return !j.readOnly && j.tool.Name != askName }
