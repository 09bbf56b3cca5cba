// Package shell is the tools that run commands and watch background jobs.
package shell

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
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
	defaultOutputLimit = 40_000
	// maxCommand is the longest argument that Linux passes to a program.
	maxCommand = 128<<10 - 1
)

// Options configures one session's [Shell].
type Options struct {
	// ResolveDir returns the absolute path for dir_path, or an error if that is
	// outside the workspace. It is given "." for the workspace's own folder.
	ResolveDir func(path string) (string, error)
	Env        []string // all that commands inherit, as NAME=value
	// Scratch is where long output is saved. It is made when first needed and
	// never removed, and the model must be able to read from it.
	Scratch string
	// Inactivity is how long a command may stay silent: five minutes if zero,
	// and for ever if negative.
	Inactivity time.Duration
	// OutputLimit is how many bytes of output the model gets; 40,000 if not positive.
	OutputLimit int

	Terminal tool.Terminal // the client's, if it offers one
	Withheld []string      // names of credentials, blanked in the environment of the client's terminal

	Workspace []string // the folders that a confined command may write
	Protected []string // those that it must never write
}

// Shell runs the commands of one session.
type Shell struct {
	options Options
	sandbox *sandbox.Sandbox

	mu     sync.Mutex
	jobs   []*job // oldest first
	closed bool
}

// New touches neither the disk nor any process.
func New(options Options) *Shell {
	options.Inactivity = cmp.Or(options.Inactivity, defaultInactivity)
	options.OutputLimit = cmp.Or(max(options.OutputLimit, 0), defaultOutputLimit)
	return &Shell{
		options: options,
		sandbox: sandbox.New(sandbox.Options{Workspace: options.Workspace, Protected: options.Protected, Env: options.Env}),
	}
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
	}
	s.sandbox.Close()
}

// Tools returns the tool that runs commands, followed by those for background jobs.
func (s *Shell) Tools() []*tool.Tool {
	return []*tool.Tool{s.runTool(), s.listTool(), s.readTool()}
}

//go:embed run_shell_command.md
var runDescription string

type runArgs struct {
	Command     string `json:"command"`
	Description string `json:"description"`
	Dir         string `json:"dir_path"`
	Background  bool   `json:"is_background"`
	DelayMS     int    `json:"delay_ms"`
}

func (s *Shell) runTool() *tool.Tool {
	shell := "bash"
	if runtime.GOOS == "windows" {
		shell = "PowerShell"
	}
	return tool.Definition[runArgs]{
		Name:        Name,
		Description: strings.Replace(strings.TrimSpace(runDescription), "SHELL", shell, 1),
		Schema: `{"type":"object","properties":{"command":{"type":"string"},` +
			`"description":{"type":"string","description":"What it is for, in a few words, for the user."},` +
			`"dir_path":{"type":"string","description":"A folder in the workspace to run in; its root by default."},` +
			`"is_background":{"type":"boolean"},` +
			`"delay_ms":{"type":"integer","description":"With is_background, how long to collect output before returning."}},` +
			`"required":["command"]}`,
		Kind:     tool.Execute,
		Describe: describeRun,
		Prepare:  s.prepareRun,
	}.Tool()
}

// describeRun keeps the whole command, since some clients show nothing else
// when they ask for approval.
func describeRun(args runArgs) tool.Summary {
	title := strings.NewReplacer("\r", " ↵ ", "\n", " ↵ ").Replace(strings.TrimSpace(args.Command))
	if args.Dir != "" && args.Dir != "." {
		title += fmt.Sprintf(" [in %q]", args.Dir)
	}
	if args.Background {
		title += " [in the background]"
	}
	return tool.Summary{Title: title}
}

func (s *Shell) prepareRun(_ context.Context, args runArgs) (*tool.Action, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return nil, errors.New("command is empty")
	case strings.Contains(args.Command, "\x00"):
		return nil, errors.New("command holds a NUL character, which no shell can be given")
	case len(args.Command) > maxCommand:
		return nil, fmt.Errorf("command is %d bytes long and the limit is %d; write it to a file and run that", len(args.Command), maxCommand)
	}
	dir, err := s.options.ResolveDir(cmp.Or(args.Dir, "."))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("cannot run in %s, which is not an existing folder", dir)
	}
	return &tool.Action{
		Command: args.Command,
		Detail:  plainLine(args.Description),
		Run: func(ctx context.Context, env *tool.Env) (tool.Result, error) {
			// Releasing a client's terminal ends all that was started in it.
			if s.options.Terminal != nil && !env.Confine && !args.Background && !mayLeaveJobs(args.Command) {
				return s.runInTerminal(ctx, env, args.Command, dir)
			}
			j, err := s.start(ctx, args.Command, dir, env.Confine)
			if err != nil {
				return tool.Result{}, err
			}
			return s.follow(ctx, env, j, args)
		},
	}, nil
}

// plainLine returns Markdown that shows the model's words as one short line, so
// that they cannot hide or imitate the command that is shown after them.
func plainLine(text string) string {
	var line strings.Builder
	for _, r := range fmt.Sprintf("%.200s", strings.Join(strings.Fields(text), " ")) {
		if strings.ContainsRune("\\`~<[", r) {
			line.WriteByte('\\')
		}
		line.WriteRune(r)
	}
	return line.String()
}

// addedEnv tells programs that nobody is at the keyboard. Scripts written for
// Gemini CLI look for GEMINI_CLI.
func addedEnv() []string {
	return []string{"POLLUX=1", "GEMINI_CLI=1", "PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0"}
}
