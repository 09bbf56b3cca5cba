// Package shell is the tools that run commands and watch background jobs.
package shell

import (
	"cmp"
	"context"
	"sync"
	"time"

	"pollux/internal/guard/sandbox"
	"pollux/internal/sys/proc"
	"pollux/internal/tool"
)

// Name is the name of the tool that runs commands.
const Name = "run_shell_command"

const (
	defaultInactivity  = 5 * time.Minute
	defaultTimeout     = 2 * time.Minute
	defaultOutputLimit = 40_000
	// defaultSuccessLimit is lower, since what a command prints when all is well is seldom needed.
	defaultSuccessLimit = 10_000
	// maxCommand is the longest argument that Linux passes to a program.
	maxCommand = 128<<10 - 1
)

// Options configures one session's [Shell].
type Options struct {
	// ResolveDir returns the absolute path for dir_path, or an error if that is
	// outside the workspace. It is given "." for the workspace's own folder.
	ResolveDir func(path string) (string, error)
	Env        []string // all that commands inherit, as NAME=value
	// GuardedEnv returns Env without secrets, for commands that the sandbox keeps from credentials.
	GuardedEnv func() []string
	// Mask, if set, takes secrets out of output.
	Mask func(text string) string
	// Scratch is where long output is saved, and commands may write. It is made
	// when first needed, and the model must be able to read from it.
	Scratch string
	// ScratchIsBrief says that the session's next process will have another.
	ScratchIsBrief bool
	// Inactivity is how long a command may stay silent: five minutes if zero,
	// and for ever if negative.
	Inactivity time.Duration
	// OutputLimit is how many bytes of output the model gets; 40,000 if not positive.
	OutputLimit int

	Terminal tool.Terminal // the client's, if it offers one
	Withheld []string      // names of credentials, blanked in the environment of the client's terminal

	Workspace []string // the folders that a confined command may write
	Protected []string // those that it must never write
	Backups   string   // where the workspace's repositories are kept safe from it
}

// Shell runs the commands of one session.
type Shell struct {
	options Options
	sandbox *sandbox.Sandbox

	mu     sync.Mutex
	jobs   []*job // oldest first
	closed bool

	checking  sync.Mutex
	takenBack []string // notes on what the sandbox undid, for the next result
}

// New touches neither the disk nor any process.
func New(options Options) *Shell {
	options.Inactivity = cmp.Or(options.Inactivity, defaultInactivity)
	options.OutputLimit = cmp.Or(max(options.OutputLimit, 0), defaultOutputLimit)
	if options.Mask == nil {
		options.Mask = func(text string) string { return text }
	}
	return &Shell{options: options, sandbox: sandbox.New(sandbox.Options{
		Workspace: options.Workspace, Protected: options.Protected, Scratch: options.Scratch, Backups: options.Backups, Env: options.Env,
	})}
}

// Close ends every command that still runs on this machine, within 100 ms.
func (s *Shell) Close() {
	s.mu.Lock()
	jobs := s.jobs
	s.jobs, s.closed = nil, true
	s.mu.Unlock()
	var groups []*proc.Group
	for _, j := range jobs {
		groups = append(groups, j.group)
	}
	proc.End(groups...)
	for _, j := range jobs {
		j.pipe.Close()
		<-j.drained // so that nothing is saved from here on
		j.watch.Check(context.Background())
		j.watch.Close()
	}
	s.sandbox.Close()
}

// Tools returns the tool that runs commands, followed by those for background jobs.
func (s *Shell) Tools() []*tool.Tool {
	return []*tool.Tool{s.runTool(), s.listTool(), s.readTool(), s.writeTool(), s.stopTool()}
}

// Briefing tells the model what commands can do, for the [tool.Env] fields of the same names.
func (s *Shell) Briefing(confine, isolate bool) string {
	scratch := s.options.Scratch + " ($POLLUX_SCRATCH). "
	if s.options.ScratchIsBrief { // its path would be news in every process
		scratch = "$POLLUX_SCRATCH, in any tool; it may be emptied between turns. "
	}
	return "Your scratch folder is " + scratch + levelFor(&tool.Env{Confine: confine, Isolate: isolate}, "").Limits()
}

// addedEnv is for every command. Scripts written for Gemini CLI look for GEMINI_CLI.
func (s *Shell) addedEnv(dir string) []string {
	return []string{"POLLUX=1", "GEMINI_CLI=1", "POLLUX_SCRATCH=" + s.options.Scratch, "PWD=" + dir}
}

// unattendedEnv tells programs that nobody is at the keyboard. Python
// would hold back what it prints to a pipe, and lose it when it is stopped.
func unattendedEnv() []string {
	return []string{"PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "PYTHONUNBUFFERED=1"}
}

// successLimit is how many bytes the model gets from a command that succeeded.
// A limit that the user chose holds for all output.
func (s *Shell) successLimit(env *tool.Env) int {
	if s.options.OutputLimit != defaultOutputLimit || env.ByUser {
		return s.options.OutputLimit
	}
	return defaultSuccessLimit
}
