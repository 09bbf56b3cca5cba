package app

import (
	"errors"
	"slices"

	"pollux/internal/setup/config"
	"pollux/internal/setup/instructions"
)

func instructionOptions(settings *config.Config, dirs []string) instructions.Options {
	options := instructions.Options{Names: settings.Context.FileNames, Home: settings.Homes.User, UserDirs: settings.Homes.Dirs()}
	for _, extension := range settings.Extensions {
		options.Extensions = append(options.Extensions, instructions.Extension{Dir: extension.Dir, Files: extension.ContextFiles})
	}
	if settings.Trust.Trusted {
		options.Projects = []instructions.Project{{Dir: settings.Dir, Root: settings.Root}}
		for _, dir := range dirs {
			options.Projects = append(options.Projects, instructions.Project{Dir: dir, Root: dir})
		}
	}
	return options
}

func (p *project) loadSystem() (err error) {
	p.system, err = instructions.LoadSystem(p.Getenv("GEMINI_SYSTEM_MD"), p.Dir, p.Homes.User, p.Trust.Trusted)
	if errors.Is(err, instructions.ErrUntrusted) {
		p.report(err.Error())
	} else if err != nil {
		return SetupError{err}
	}
	return nil
}

// contextFiles returns the context files that apply from the start.
func (p *project) contextFiles(reload bool) (text string, files []string) {
	set := p.memory.Load()
	if set == nil || reload {
		set = new(instructions.Load(instructionOptions(p.Config, p.dirs)))
		p.reportErrors(set.Problems)
		p.memory.Store(set)
	}
	return set.Text, set.Files
}

// Instructions implements [agent.Context].
func (p *project) Instructions(paths, given []string) (string, []string) {
	if len(paths) == 0 {
		return "", nil
	}
	_, general := p.contextFiles(false)
	set := instructions.ForPaths(instructionOptions(p.Config, p.dirs), paths, slices.Concat(general, given))
	p.reportErrors(set.Problems)
	return set.Text, set.Files
}
