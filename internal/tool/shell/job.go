package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	"pollux/internal/sys/proc"
)

// maxFinishedJobs is how many finished background jobs can still be read.
const maxFinishedJobs = 50

// job is a command that runs on this machine.
type job struct {
	command  string
	pid      int
	started  time.Time
	confined bool
	group    *proc.Group
	pipe     *os.File
	output   *output

	returned   atomic.Bool   // its call is over
	background atomic.Bool   // the model has been told its pid
	drained    chan struct{} // closed when nothing can write to the pipe any more
	exited     chan struct{} // closed when the shell has exited
	exit       exit          // set before exited is closed
}

// exit is how a shell ended.
type exit struct {
	code   int
	signal string
}

func (e exit) failed() bool { return e != exit{} }

func (e exit) String() string {
	if e.signal != "" {
		return "Ended by signal " + e.signal
	}
	return fmt.Sprintf("Exit code %d", e.code)
}

func (s *Shell) start(ctx context.Context, command, dir string, confine bool) (*job, error) {
	cmd := proc.Shell(command)
	cmd.Dir, cmd.Env = dir, slices.Concat(s.options.Env, addedEnv(), []string{"PWD=" + dir})
	launch := (*exec.Cmd).Start
	if confine {
		launch = s.sandbox.Start
	}
	// One pipe keeps stdout and stderr in order.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	cmd.Stdout, cmd.Stderr = writer, writer

	s.mu.Lock()
	defer s.mu.Unlock()
	var group *proc.Group
	if s.closed {
		err = errors.New("the session has been closed")
	} else if err = ctx.Err(); err == nil {
		group, err = proc.StartWith(context.WithoutCancel(ctx), cmd, launch) // it may outlive its call
	}
	if err != nil {
		reader.Close()
		return nil, fmt.Errorf("the command did not run: %w", err)
	}
	j := &job{
		command: command, pid: cmd.Process.Pid, started: time.Now(), confined: confine, group: group, pipe: reader,
		output: s.newOutput(), drained: make(chan struct{}), exited: make(chan struct{}),
	}
	go func() {
		defer close(j.drained)
		defer reader.Close()
		defer j.output.close()
		_, _ = io.Copy(j.output, reader) // fails only once Close has closed the pipe
	}()
	go func() {
		defer close(j.exited)
		_ = group.Wait() // the state says it all
		j.exit = exit{code: -1}
		if state := cmd.ProcessState; state != nil {
			j.exit = exit{state.ExitCode(), proc.Signal(state)}
		}
	}()
	s.jobs = append(s.jobs, j)
	return j, nil
}

// forgetFinished drops the finished jobs that nobody can ask about, and the
// oldest of the rest.
func (s *Shell) forgetFinished() {
	s.mu.Lock()
	defer s.mu.Unlock()
	readable := 0
	for i, j := range slices.Backward(s.jobs) {
		if j.background.Load() {
			if readable++; readable <= maxFinishedJobs {
				continue
			}
		}
		if j.returned.Load() && isClosed(j.drained) && !j.running() {
			s.jobs = slices.Delete(s.jobs, i, i+1)
		}
	}
}

// settle waits for the output of a shell that has exited. What it left running
// may hold the pipe open for ever, so then a pause counts as the end. Time is
// counted in steps, which a stall of the whole machine cannot use up.
func (j *job) settle(ctx context.Context) {
	const step, pauseSteps, allSteps = 10 * time.Millisecond, 10, 100
	seen, quiet := j.output.size(), 0
	for range allSteps {
		select {
		case <-j.drained:
			return
		case <-ctx.Done():
			return
		case <-time.After(step):
		}
		if size := j.output.size(); size != seen {
			seen, quiet = size, 0
		} else if quiet++; quiet == pauseSteps && j.group.Alive() {
			return
		}
	}
}

func (j *job) running() bool { return !isClosed(j.exited) || j.group.Alive() }

// stop ends the job and collects its last words.
func (j *job) stop() {
	j.group.End()
	select {
	case <-j.drained:
	case <-time.After(10 * time.Millisecond):
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
