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

	"pollux/internal/guard/sandbox"
	"pollux/internal/sys/proc"
)

// maxFinishedJobs is how many finished background jobs can still be read.
const maxFinishedJobs = 50

// shutdownTime is how long a job that is stopped has between SIGTERM and SIGKILL.
const shutdownTime = 5 * time.Second

// job is a command that runs on this machine.
type job struct {
	command string
	pid     int
	started time.Time
	level   sandbox.Level
	escape  string // as in runArgs: what the user let it have beyond the sandbox
	watch   *sandbox.Watch
	group   *proc.Group
	pipe    *os.File // or our end of its terminal
	output  *output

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

// launch is a command that is ready to start.
type launch struct {
	args         runArgs
	level        sandbox.Level
	cmd          *exec.Cmd
	ours, theirs *os.File  // the ends of its pipe or terminal
	screen       io.Writer // also gets its output
}

func (s *Shell) newLaunch(args runArgs, dir string, level sandbox.Level) (l launch, err error) {
	inherited := s.options.Env
	if level >= sandbox.Guarded {
		inherited = s.options.GuardedEnv()
	}
	l = launch{args: args, level: level, cmd: proc.Shell(args.Command), screen: io.Discard}
	l.cmd.Dir, l.cmd.Env = dir, slices.Concat(inherited, s.addedEnv(dir), unattendedEnv())
	if args.Terminal {
		l.cmd.Env = append(l.cmd.Env, "TERM=dumb") // the model reads lines, not a screen
		l.ours, l.theirs, err = proc.OnTerminal(l.cmd)
		return l, err
	}
	// One pipe keeps stdout and stderr in order.
	l.ours, l.theirs, err = os.Pipe()
	l.cmd.Stdout, l.cmd.Stderr = l.theirs, l.theirs
	return l, err
}

func (s *Shell) start(ctx context.Context, l launch) (_ *job, err error) {
	defer l.theirs.Close()
	s.takeBack(ctx, s.allJobs()...)
	watch := s.sandbox.Watch(l.level)
	confine := func(cmd *exec.Cmd) error { return s.sandbox.Start(cmd, l.level) }

	s.mu.Lock()
	defer s.mu.Unlock()
	var group *proc.Group
	if s.closed {
		err = errors.New("the session has been closed")
	} else if err = ctx.Err(); err == nil {
		group, err = proc.StartWith(context.WithoutCancel(ctx), l.cmd, confine) // it may outlive its call
	}
	if err != nil {
		l.ours.Close()
		watch.Close()
		return nil, fmt.Errorf("the command did not run: %w", err)
	}
	j := &job{
		command: l.args.Command, pid: l.cmd.Process.Pid, started: time.Now(), level: l.level, escape: l.args.Escape, watch: watch,
		group: group, pipe: l.ours, output: s.newOutput(l.args.Terminal), drained: make(chan struct{}), exited: make(chan struct{}),
	}
	go func() {
		defer close(j.drained)
		defer l.ours.Close()
		defer j.output.close()
		_, _ = io.Copy(io.MultiWriter(j.output, l.screen), l.ours) // fails only once the pipe or terminal is closed
	}()
	go s.await(j, l.cmd)
	s.jobs = append(s.jobs, j)
	return j, nil
}

func (s *Shell) await(j *job, cmd *exec.Cmd) {
	_ = j.group.Wait() // the state says it all
	j.exit = exit{code: -1}
	if state := cmd.ProcessState; state != nil {
		j.exit = exit{state.ExitCode(), proc.Signal(state)}
	}
	close(j.exited)
	if <-j.drained; j.returned.Load() {
		s.takeBack(context.Background(), j)
	}
}

func (s *Shell) allJobs() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

// takeBack undoes what the sandbox forbids to jobs but cannot prevent.
func (s *Shell) takeBack(ctx context.Context, jobs ...*job) {
	s.checking.Lock()
	defer s.checking.Unlock()
	for _, j := range jobs {
		finished := !j.running()
		s.takenBack = append(s.takenBack, j.watch.Check(ctx)...)
		if finished {
			j.watch.Close()
		}
	}
}

// takenBackNotes returns each note of takeBack once.
func (s *Shell) takenBackNotes() (notes []string) {
	s.checking.Lock()
	defer s.checking.Unlock()
	notes, s.takenBack = s.takenBack, nil
	return notes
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
			j.watch.Close()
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

// shutDown is stop with time to clean up, which a database or docker compose needs.
func (j *job) shutDown(ctx context.Context) {
	wait := shutdownTime
	if j.output.terminal { // an interactive shell ignores SIGTERM
		wait = time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	j.group.ShutDown(ctx)
	j.stop()
}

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
