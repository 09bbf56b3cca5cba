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

	"pollux/internal/guard/sandbox"
	"pollux/internal/guard/secret"
	"pollux/internal/sys/proc"
	"pollux/internal/tool"
)

//go:embed run_shell_command.md
var runDescription string

type runArgs struct {
	Command     string `json:"command"`
	Description string `json:"description"`
	Dir         string `json:"dir_path"`
	Timeout     int    `json:"timeout_seconds"`
	Background  bool   `json:"is_background"`
	DelayMS     int    `json:"delay_ms"`
	Terminal    bool   `json:"terminal"`
	Escape      string `json:"escape"`
}

// What a command may ask to have beyond the sandbox.
const (
	toNetwork  = "network"
	unconfined = "unconfined"
)

// escapeWords returns the [tool.Action.Escape] for one of those, or else "".
func escapeWords(escape string) string {
	return map[string]string{toNetwork: "the network", unconfined: "no sandbox"}[escape]
}

// levelFor returns how a command is confined, once its escape has been approved.
func levelFor(env *tool.Env, escape string) sandbox.Level {
	switch {
	case escape == unconfined:
		return sandbox.Unconfined
	case env.Isolate && escape == toNetwork:
		return sandbox.Guarded
	case env.Isolate:
		return sandbox.Isolated
	case env.Confine:
		return sandbox.Confined
	}
	return sandbox.Unconfined
}

func (s *Shell) runTool() *tool.Tool {
	shell := "bash"
	if proc.UsesPowerShell() {
		shell = "PowerShell"
	}
	return tool.Definition[runArgs]{
		Name:        Name,
		Description: strings.Replace(strings.TrimSpace(runDescription), "SHELL", shell, 1),
		Schema: `{"type":"object","properties":{"command":{"type":"string"},` +
			`"description":{"type":"string","description":"Brief, for the user."},` +
			`"dir_path":{"type":"string"},` +
			`"timeout_seconds":{"type":"integer","description":"Then it goes on in the background; 120 by default."},` +
			`"is_background":{"type":"boolean"},"delay_ms":{"type":"integer"},` +
			`"terminal":{"type":"boolean","description":"For a REPL or debugger."},` +
			`"escape":{"type":"string","enum":["network","unconfined"],"description":"Only if a sandbox is in the way; asks the user."}},` +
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
	if words := escapeWords(args.Escape); words != "" {
		title += " [with " + words + "]"
	}
	return tool.Summary{Title: title}
}

var errMasked = errors.New("this holds " + secret.Mark + ", which stands for a secret that you were not shown; refer to it by its variable or file instead")

func (args runArgs) check() error {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return errors.New("command is empty")
	case strings.Contains(args.Command, "\x00"):
		return errors.New("command holds a NUL character, which no shell can be given")
	case strings.Contains(args.Command, secret.Mark):
		return errMasked
	case len(args.Command) > maxCommand:
		return fmt.Errorf("command is %d bytes long and the limit is %d; write it to a file and run that", len(args.Command), maxCommand)
	case args.Timeout < 0:
		return errors.New("timeout_seconds must not be negative")
	case args.Escape != "" && escapeWords(args.Escape) == "":
		return fmt.Errorf("escape must be %q or %q, or be left out", toNetwork, unconfined)
	}
	return nil
}

func (s *Shell) prepareRun(_ context.Context, args runArgs) (*tool.Action, error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	dir, err := s.options.ResolveDir(cmp.Or(args.Dir, "."))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); (err != nil || !info.IsDir()) && dir != s.options.Scratch {
		return nil, fmt.Errorf("cannot run in %s, which is not an existing folder", dir)
	}
	return &tool.Action{
		Command: args.Command,
		Dir:     dir,
		Escape:  escapeWords(args.Escape),
		Detail:  plainLine(args.Description),
		Run:     func(ctx context.Context, env *tool.Env) (tool.Result, error) { return s.run(ctx, env, args, dir) },
	}, nil
}

func (s *Shell) run(ctx context.Context, env *tool.Env, args runArgs, dir string) (tool.Result, error) {
	_ = os.MkdirAll(s.options.Scratch, 0o700) // a command that needs it will say so
	level := levelFor(env, args.Escape)
	if env.Attach != nil && runtime.GOOS != "windows" {
		// Isolation is for commands that nobody has looked at, and the user typed this one.
		return s.runAttached(ctx, env, args.Command, dir, min(level, sandbox.Confined))
	}
	// Releasing a client's terminal ends all that was started in it.
	mayOutlive := args.Background || args.Terminal || args.Timeout > 0 || mayLeaveJobs(args.Command)
	if s.options.Terminal != nil && level == sandbox.Unconfined && !mayOutlive {
		if result, err := s.runInTerminal(ctx, env, args.Command, dir); !errors.Is(err, tool.ErrNoEditor) {
			return result, err
		}
	}
	if err := s.sandbox.Prepare(ctx, level); err != nil {
		return tool.Result{}, err
	}
	if err := s.checkGit(ctx, args.Command, dir, level); err != nil {
		return tool.Result{}, err
	}
	l, err := s.newLaunch(args, dir, level)
	if err != nil {
		return tool.Result{}, err
	}
	j, err := s.start(ctx, l)
	if err != nil {
		return tool.Result{}, err
	}
	return s.follow(ctx, env, j, args)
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
