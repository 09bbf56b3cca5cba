package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"pollux/internal/guard/policy"
	"pollux/internal/guard/sandbox"
	"pollux/internal/tool/shell"
)

// confinement returns whether commands run in the sandbox, by mode.
func (p *project) confinement() (func(policy.Mode) bool, error) {
	always := p.Config.Tools.Sandbox
	if flag := p.app.options.Sandbox; flag != nil && !*flag {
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
	return func(mode policy.Mode) bool {
		return mode == policy.Yolo && possible() || mode == policy.Auto && sandbox.Check() == nil
	}, nil
}

// confine returns what says in a situation how commands are confined in its mode.
func (p *project) confine() (func(*policy.Situation), error) {
	p.report(sandbox.Recover(p.scratch.backups, p.Dir, p.app.options.Environ)...)
	confined, err := p.confinement()
	return func(s *policy.Situation) {
		if s.Confined = confined(s.Mode); s.Mode != policy.Auto {
			return
		}
		err := errors.New("the sandbox is switched off")
		if flag := p.app.options.Sandbox; flag == nil || *flag {
			err = sandbox.CheckIsolation()
		}
		if s.Isolated = err == nil; !s.Isolated {
			s.WhyNotIsolated = err.Error()
			p.report(fmt.Sprintf("Commands ask for approval in auto mode, because %v.", err))
		}
	}, err
}

// Confinement tells the model what commands can do.
func (p *project) Confinement(s policy.Situation) string {
	p.builtIn()
	return p.shell.Briefing(s.Confined, s.Isolated)
}

func (p *project) shellOptions() shell.Options {
	settings, env := p.Config.Tools, p.ChildEnv()
	options := shell.Options{
		ResolveDir: p.workspace().Dir, Env: env, GuardedEnv: p.ServerEnv, Mask: p.Mask, Scratch: p.scratch.dir, Terminal: p.options.Terminal,
		Inactivity: settings.InactivityTimeout, OutputLimit: settings.TruncateOutputAt,
		Workspace: slices.Concat(p.workspace().Dirs(), settings.SandboxAllowedPaths), Protected: p.Homes.Dirs(), Backups: p.scratch.backups,
		ScratchIsBrief: p.scratch.temporary,
	}
	// In the settings, zero means no limit.
	if options.Inactivity == 0 {
		options.Inactivity = -1
	}
	if options.OutputLimit == 0 {
		options.OutputLimit = unlimitedOutput
	}
	if options.Terminal != nil {
		for _, variable := range p.app.options.Environ {
			if name, _, _ := strings.Cut(variable, "="); !slices.Contains(env, variable) {
				options.Withheld = append(options.Withheld, name)
			}
		}
	}
	return options
}

// unlimitedOutput is as much as any model's window holds.
const unlimitedOutput = 4 << 20
