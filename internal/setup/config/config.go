// Package config reads the set-up of one project folder, from Gemini CLI's files
// and our own, into plain values. It never changes the process's environment or
// directory, because one process serves many folders.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"pollux/internal/sys/realpath"
)

// Options says which folder to load, and holds the flags that bear on loading.
type Options struct {
	Dir     string   // the project folder
	Environ []string // the process's environment, as from [os.Environ]

	SkipTrust          bool
	Extensions         []string // use only these; "none" uses none
	AllowedMCPServers  []string
	IncludeDirectories []string
	Policies           []string
	AdminPolicies      []string

	// CheckPolicies, if set, fails for an extension's folder of policies that cannot be honoured.
	CheckPolicies func(dir string) error
}

// Config is the set-up of one project folder. It does not change after [Load],
// and every path in it is absolute.
type Config struct {
	Settings
	Dir  string
	Root string // the repository that Dir is in, or else Dir
	// ContextRoot is Root or, for a submodule, the repository that holds it.
	ContextRoot string
	Homes       Homes
	Trust       Trust

	Extensions       []Extension       // those in use
	UnusedExtensions map[string]string // why each of the others is not, by name

	// These go from weakest to strongest, and need not exist.
	CommandDirs []Source
	SkillDirs   []Source
	AgentDirs   []Source
	Policies    Policies

	Files   []string // the files that were read
	Notices []Notice // what was ignored

	env             *environment
	extensionLimits extensionLimits
	// realDir and realRoot name what is saved for a project, since an editor may spell Dir otherwise.
	realDir, realRoot string
}

// Source is a folder of commands, skills or subagents.
type Source struct {
	Path      string
	Project   bool
	Claude    bool                // it is Claude Code's
	Extension string              // the name of the extension that it belongs to, if any
	Expand    func(string) string // fills in that extension's variables
}

// Policies lists policy files, or folders of them, by who wrote them.
type Policies struct{ Extension, Project, User, Admin, System []string }

// Notice is a part of the set-up that has no effect.
type Notice struct {
	Text string // what and why, as a sentence that may quote files
	Tell bool   // show it at the start of a session, not only on request
}

// Error is a fault in the set-up that stops the start.
type Error struct {
	File string // or the name of an environment variable or flag
	Line int    // 0 when no one line is at fault
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// loader builds a Config. It keeps the first fault and carries on, so that its
// steps need no checks between them.
type loader struct {
	*Config
	opts  Options
	err   *Error
	extra loadSettings
}

// Load reads the set-up of opts.Dir. Its error is an [*Error].
func Load(opts Options) (*Config, error) {
	l, err := newLoader(opts)
	if err != nil {
		return nil, err
	}
	// Trust and the .env lookup depend on settings, whose strings in turn may
	// name variables from .env. So those few settings are read ahead.
	defaults, user, system := l.systemLayer(l.systemDefaultsPath()), l.layers(l.Homes.Dirs()), l.systemLayer(l.systemSettingsPath())
	l.readAhead(defaults, user, system)
	l.decideTrust()
	var project []node
	if l.Trust.Trusted {
		project = l.layers(l.projectDirs())
		l.readAhead(project, system)
	}
	l.loadEnvFiles()
	l.readSettings(defaults, user, project, system)
	l.readSystemLists(system)
	l.Root = cmp.Or(l.findRoot(l.Dir), l.Dir)
	if l.realDir, l.realRoot = realpath.Of(l.Dir), l.Root; l.realDir != l.Dir {
		l.realRoot = cmp.Or(l.findRoot(l.realDir), l.realDir)
	}
	l.ContextRoot = l.outermost(l.Root)
	l.applyOverrides()
	l.loadExtensions()
	l.settleServers()
	l.settleHooks()
	l.settleSkills()
	l.listSources()
	l.reportUntrusted()
	if l.err != nil {
		return nil, l.err
	}
	return l.Config, nil
}

func newLoader(opts Options) (*loader, error) {
	env := newEnvironment(opts.Environ)
	homes, err := FindHomes(env.get)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, &Error{File: opts.Dir, Err: err}
	}
	config := &Config{Settings: defaultSettings(), Dir: dir, Homes: homes, env: env}
	return &loader{Config: config, opts: opts, extra: defaultLoadSettings()}, nil
}

func (l *loader) fail(err *Error) { l.err = cmp.Or(l.err, err) }

// try runs read and returns its first fault, which does not stop the start.
func (l *loader) try(read func()) *Error {
	earlier := l.err
	l.err = nil
	read()
	fault := l.err
	l.err = earlier
	return fault
}

// note records something that has no effect, for whoever asks.
func (l *loader) note(format string, args ...any) {
	l.Notices = append(l.Notices, Notice{Text: fmt.Sprintf(format, args...)})
}

// tell records something that has no effect though the user expects it to.
func (l *loader) tell(format string, args ...any) {
	l.Notices = append(l.Notices, Notice{Text: fmt.Sprintf(format, args...), Tell: true})
}

// layers returns the settings files in dirs.
func (l *loader) layers(dirs []string) []node {
	var layers []node
	for _, dir := range dirs {
		if root, ok := l.open(filepath.Join(dir, settingsName)); ok {
			layers = append(layers, root)
		}
	}
	return layers
}

// systemLayer returns a machine-wide settings file. It runs hooks for everyone,
// so one that another user could have written is refused.
func (l *loader) systemLayer(path string) []node {
	root, ok := l.open(path)
	if !ok {
		return nil
	}
	if !protected(path) {
		l.fail(&Error{File: path, Err: errors.New("other users can change this file; give it to the administrator and make it read-only for everyone else")})
	}
	return []node{root}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
