package cli

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pollux/internal/agent"
	"pollux/internal/fs/workspace"
	"pollux/internal/guard/hook"
	"pollux/internal/guard/policy"
	"pollux/internal/guard/sandbox"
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
	app     *app
	options agent.Options
	started time.Time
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
func (a *app) configure(log *session.Log, options agent.Options) (*agent.Setup, error) {
	p, err := a.newProject(options)
	if err != nil {
		return nil, err
	}
	p.started, p.scratch = log.Header.Started, newScratch(p.Homes, log.Header.ID)
	setup := &agent.Setup{
		Models: func() llm.Catalog { return p.models() }, Model: cmp.Or(a.flags.model, p.Model.Name), PinModel: a.flags.model != "",
		NoYolo: p.Security.DisableYoloMode, NoPlanning: !p.General.PlanEnabled,
		Limits: agent.Limits{
			Steps: p.Model.MaxSessionTurns, Attempts: p.General.MaxAttempts,
			CompactAt: p.Model.CompressionThreshold, AllowLoops: p.Model.DisableLoopDetection,
		},
		Files:   func() tool.Files { return p.workspace() },
		Toolbox: p, Context: p, Commands: p.allCommands, Subagents: p.subagents, Close: p.close,
	}
	if setup.Mode, err = policy.ParseMode(cmp.Or(string(a.flags.mode), p.General.DefaultApprovalMode)); err != nil {
		return nil, exitError{exitConfig, err}
	}
	if setup.Policy, err = p.newPolicy(); err != nil {
		return nil, exitError{exitConfig, err}
	}
	if setup.Confine, err = p.confinement(); err != nil {
		return nil, exitError{exitSandbox, err}
	}
	setup.Hooks = p.newHooks(log)
	p.servers = p.startServers()
	return setup, nil
}

func (a *app) newProject(options agent.Options) (*project, error) {
	settings := a.loaded.Swap(nil)
	if settings == nil || settings.Dir != options.Dir {
		var err error
		if settings, err = a.config(options.Dir); err != nil {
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
		} else if a.flags.debug {
			a.warn(notice.Text)
		}
	}
	for _, file := range p.Files {
		if a.flags.debug {
			a.warn("read " + file)
		}
	}
	p.prepareTools()
	p.prepareCustom()
	return p, p.loadSystem()
}

// models keeps a catalog, with its tokens, until the login changes.
func (p *project) models() *models {
	current := p.catalog.Load()
	if current == nil || current.login != p.app.credentials.login.Load() {
		current = p.app.credentials.catalog(p.Config)
		p.catalog.Store(current)
	}
	return current
}

func (p *project) newPolicy() (*policy.Policy, error) {
	options := policy.Options{
		Files: policy.Files(p.Policies), Guarded: p.Homes.Dirs(),
		Core: p.Config.Tools.Core, Allowed: slices.Concat(p.Config.Tools.Allowed, p.app.flags.allowedTools), Exclude: p.Config.Tools.Exclude,
		ConfirmationRequired: p.Config.Tools.ConfirmationRequired, DisableAlwaysAllow: p.Security.DisableAlwaysAllow,
	}
	for _, dir := range append([]string{p.Dir}, p.dirs...) {
		options.Roots = append(options.Roots, agent.Project(dir))
	}
	rules, err := policy.New(options)
	if err == nil {
		p.report(rules.Ignored...)
	}
	return rules, err
}

// confinement returns whether commands run in the sandbox, by mode.
func (p *project) confinement() (func(policy.Mode) bool, error) {
	always := p.Config.Tools.Sandbox
	if flag := p.app.flags.sandbox; flag != nil && !*flag {
		return func(policy.Mode) bool { return false }, nil
	} else if always || flag != nil {
		if err := sandbox.Check(); err != nil {
			return nil, fmt.Errorf("the sandbox was asked for, but %w; --sandbox=false runs without it", err)
		}
		return func(policy.Mode) bool { return true }, nil
	}
	possible := sync.OnceValue(func() bool {
		err := sandbox.Check()
		if err != nil {
			p.report(fmt.Sprintf("Commands run unconfined in yolo mode, because %v.", err))
		}
		return err == nil
	})
	return func(mode policy.Mode) bool { return mode == policy.Yolo && possible() }, nil
}

func (p *project) newHooks(log *session.Log) *hook.Runner {
	if len(p.Hooks) == 0 {
		return nil
	}
	var hooks []hook.Hook
	for _, group := range p.Hooks {
		for _, h := range group.Hooks {
			hooks = append(hooks, hook.Hook{
				Event: group.Event, Matcher: group.Matcher, Sequential: group.Sequential,
				Name: h.Name, Command: h.Command, Timeout: h.Timeout, Env: h.Env,
			})
		}
	}
	runner, problems := hook.New(hooks, hook.Session{ID: log.Header.ID, Transcript: p.app.logPath(log.Header), Dir: p.Dir, Env: p.ChildEnv()})
	p.report(problems...)
	return runner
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
