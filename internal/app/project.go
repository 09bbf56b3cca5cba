package app

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"pollux/internal/agent"
	"pollux/internal/fs/workspace"
	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
	"pollux/internal/setup/instructions"
	"pollux/internal/tool"
	"pollux/internal/tool/files"
	"pollux/internal/tool/mcp"
	"pollux/internal/tool/shell"
)

// project is a folder's set-up as one session uses it. What a load does not
// need is read on first use.
type project struct {
	*config.Config
	app     *App
	options agent.Options
	began   string   // the folder that the session began in
	dirs    []string // the workspace's folders besides Dir
	scratch scratch

	catalog atomic.Pointer[models]
	servers *mcp.Set
	shell   *shell.Shell
	system  instructions.System
	memory  atomic.Pointer[instructions.Set]

	workspace func() *workspace.Workspace
	files     func() *files.Files
	builtIn   func() []*tool.Tool
	skills    func() []custom.Skill
	agents    func() []subagent
	commands  func() []agent.Command

	mu       sync.Mutex
	problems []string
	told     int // how many of them
}

// configure implements [agent.Agent.Configure].
func (a *App) configure(log *session.Log, options agent.Options) (*agent.Setup, error) {
	p, err := a.newProject(options)
	if err != nil {
		return nil, err
	}
	p.began, p.scratch = log.Header.Project, a.newScratch(p.Homes, log.Header.ID)
	setup := &agent.Setup{
		Models: func() llm.Catalog { return p.models() }, Model: cmp.Or(a.options.Model, p.Model.Name), PinModel: a.options.Model != "",
		Fallbacks: p.Model.Fallbacks, Jobs: p.jobs, StopJob: func(pid int) error { return p.commandShell().Stop(pid) },
		NoYolo: p.Security.DisableYoloMode, NoPlanning: !p.General.PlanEnabled,
		Limits: agent.Limits{
			Steps: cmp.Or(a.options.MaxSteps, p.Model.MaxSessionTurns), AllSteps: a.options.MaxSteps, Tokens: a.options.TokenBudget, Attempts: p.General.MaxAttempts,
			CompactAt: p.Model.CompressionThreshold, AllowLoops: p.Model.DisableLoopDetection,
		},
		Files:   func() tool.Files { return p.workspace() },
		Undo:    p.undoSetup,
		Toolbox: p, Context: p, Commands: p.allCommands, Subagents: p.subagents, Close: p.close,
	}
	if setup.Mode, err = policy.ParseMode(cmp.Or(string(a.options.Mode), p.General.DefaultApprovalMode)); err != nil {
		return nil, SetupError{err}
	}
	if setup.Policy, err = p.newPolicy(); err != nil {
		return nil, SetupError{err}
	}
	if setup.Confine, err = p.confine(); err != nil {
		return nil, SandboxError{err}
	}
	setup.Hooks = p.newHooks(log)
	p.servers = p.startServers()
	return setup, nil
}

func (a *App) newProject(options agent.Options) (*project, error) {
	settings := a.loaded.Swap(nil)
	if settings == nil || settings.Dir != options.Dir {
		var err error
		if settings, err = a.Config(options.Dir); err != nil {
			return nil, err
		}
	}
	p := &project{
		Config: settings, app: a, options: options,
		dirs: slices.Compact(slices.Sorted(slices.Values(slices.Concat(settings.Context.IncludeDirectories, options.Directories)))),
	}
	for _, notice := range p.Notices {
		if notice.Tell {
			p.report(notice.Text)
		} else {
			slog.Debug("ignored", "what", notice.Text)
		}
	}
	for _, file := range p.Files {
		slog.Debug("read " + file)
	}
	p.prepareTools()
	p.prepareCustom()
	return p, p.loadSystem()
}

// report queues problems for the user.
func (p *project) report(problems ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, problem := range problems {
		if !slices.Contains(p.problems, problem) {
			p.problems = append(p.problems, problem)
		}
	}
}

func (p *project) reportErrors(errs []error) {
	for _, err := range errs {
		p.report(err.Error())
	}
}

// Problems implements [agent.Toolbox].
func (p *project) Problems() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	fresh := p.problems[p.told:]
	p.told = len(p.problems)
	return slices.Concat(fresh, p.servers.Problems())
}

func (p *project) close() {
	var closing sync.WaitGroup
	closing.Go(p.servers.Close)
	if p.shell != nil {
		p.shell.Close()
		p.scratch.close()
	}
	closing.Wait()
}
