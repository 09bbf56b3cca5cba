package app

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/fs/ignore"
	"pollux/internal/guard/hook"
	"pollux/internal/guard/policy"
	"pollux/internal/session"
	"pollux/internal/setup/config"
	"pollux/internal/sys/proc"
)

func (p *project) newPolicy() (*policy.Policy, error) {
	options := policy.Options{
		Files: policy.Files(p.Policies), Guarded: p.Homes.Dirs(),
		Core: p.Config.Tools.Core, Allowed: slices.Concat(p.Config.Tools.Allowed, p.app.options.AllowedTools), Exclude: p.Config.Tools.Exclude,
		ConfirmationRequired: p.Config.Tools.ConfirmationRequired, DisableAlwaysAllow: p.Security.DisableAlwaysAllow,
		Scratch: p.scratch.dir, PowerShell: proc.UsesPowerShell(), Env: sync.OnceValue(p.ChildEnv),
		Ignore: ignore.Options{NoGemini: !p.Context.RespectGeminiIgnore, Files: p.Context.CustomIgnoreFiles},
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

func (p *project) newHooks(log *session.Log) *hook.Runner {
	if len(p.Hooks) == 0 {
		return nil
	}
	var hooks []hook.Hook
	for _, group := range p.Hooks {
		fromExtension := slices.ContainsFunc(p.Extensions, func(e config.Extension) bool {
			return strings.HasPrefix(group.File, e.Dir+string(filepath.Separator))
		})
		for _, h := range group.Hooks {
			hooks = append(hooks, hook.Hook{
				Event: group.Event, Matcher: group.Matcher, Sequential: group.Sequential,
				Name: h.Name, Command: h.Command, Timeout: h.Timeout, Env: h.Env, FromExtension: fromExtension,
			})
		}
	}
	runner, problems := hook.New(hooks, hook.Session{ID: log.Header.ID, Transcript: p.app.logPath(log.Header), Dir: p.Dir, Env: p.ChildEnv(), Mask: p.Mask})
	p.report(problems...)
	return runner
}
