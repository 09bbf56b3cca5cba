package app

import (
	"errors"
	"path/filepath"
	"slices"

	"pollux/internal/setup/instructions"
)

func (p *project) instructionOptions() instructions.Options {
	options := instructions.Options{Names: p.Context.FileNames, OtherNames: p.Context.OtherNames, Home: p.Homes.User, UserDirs: p.Homes.Dirs()}
	for _, extension := range p.Extensions {
		options.Extensions = append(options.Extensions, instructions.Extension{Dir: extension.Dir, Files: extension.ContextFiles})
	}
	if p.Trust.Trusted {
		options.Projects = []instructions.Project{{Dir: p.Dir, Root: p.ContextRoot}}
		for _, dir := range p.dirs {
			options.Projects = append(options.Projects, instructions.Project{Dir: dir, Root: dir})
		}
	}
	return options
}

// memoryFiles returns the notes on the project: Gemini CLI's, if any, then ours.
func (p *project) memoryFiles() []string {
	if theirs := p.GeminiMemoryFile(); theirs != "" {
		return []string{theirs, p.NotesFile()}
	}
	return []string{p.NotesFile()}
}

// memoryDirs are for the model to read, since notes refer to files beside them.
func (p *project) memoryDirs() []string {
	dirs := p.memoryFiles()
	for i, file := range dirs {
		dirs[i] = filepath.Dir(file)
	}
	return dirs
}

func (p *project) notes() instructions.Notes {
	return instructions.Notes{Path: p.NotesFile(), Saved: func() { p.memory.Store(nil) }}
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
		options := p.instructionOptions()
		options.Memory = p.memoryFiles()
		set = new(instructions.Load(options))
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
	set := instructions.ForPaths(p.instructionOptions(), paths, slices.Concat(general, given))
	p.reportErrors(set.Problems)
	return set.Text, set.Files
}
