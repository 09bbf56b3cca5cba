// Package sandbox limits what a command can write, read and reach.
//
// On Linux a thread confines itself with Landlock, starts the command and ends.
// Landlock can grant a folder only with everything in it, so a protected path
// inside a writable one is first mounted read-only, and a hidden one is covered,
// in a namespace of the command's own. Where the system has no namespaces to
// give, a protected folder's neighbours are granted one by one, and commands
// cannot be isolated.
//
// What the kernel cannot forbid, a [Watch] takes back.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"pollux/internal/sys/realpath"
)

// Level is how much a command is kept from. Each includes those before it.
type Level int

const (
	Unconfined Level = iota
	// Confined commands write only in the workspace, temporary folders and caches.
	Confined
	// Guarded commands also get no credentials and no local sockets, and cannot
	// write the files that make code run later.
	Guarded
	// Isolated commands also have a network of their own, which is only a loopback.
	Isolated
)

// Options says what a [Sandbox] allows.
type Options struct {
	// Workspace is writable, as are its repositories' git folders, temporary
	// folders and the usual build caches.
	Workspace []string
	// Protected are the agent's home folders. They are never writable, wherever
	// they lie, and a guarded command reads only their skills and extensions.
	Protected []string
	Scratch   string   // writable, even in a protected folder
	Backups   string   // where the workspace's repositories are kept safe
	Env       []string // the commands' environment, which says where the caches are
}

// Sandbox confines commands. It is safe for concurrent use.
type Sandbox struct {
	options Options
	env     environment
	// base is worked out once, so that no command can widen the next one's sandbox.
	base func() (layout, error)

	mu        sync.Mutex
	tempDir   string // made only if the usual one cannot be granted
	launchers launchers
	npmrc     string          // a copy of the user's, without logins
	gnupg     *gnupg          // nil until the first command
	answers   map[string]bool // from git, about files that might be hidden
	dotenvs   []string        // in subfolders; nil until they are found, which is once, since git must walk the tree
}

// layout is one command's view of the files, in absolute paths without symbolic links.
type layout struct {
	level               Level
	writable, protected []string
	hidden              []string // these appear empty
	mount               bool     // it gets mounts of its own
}

// New does no work until the first command.
func New(options Options) *Sandbox {
	s := &Sandbox{options: options, env: options.Env, answers: map[string]bool{}}
	s.base = sync.OnceValues(s.plan)
	return s
}

// Start is [exec.Cmd.Start] in the sandbox. The command's Dir and Env must be
// set, its Stdout and Stderr must be one [os.File], and its Stdin that or nil.
func (s *Sandbox) Start(cmd *exec.Cmd, level Level) error {
	if level == Unconfined {
		return cmd.Start()
	}
	l, err := s.base()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gnupg == nil {
		s.gnupg = new(newGnupg(s.env))
	}
	if s.gnupg.launch(); s.gnupg.home != "" {
		cmd.Env = append(cmd.Env, "GNUPGHOME="+s.gnupg.home)
	}
	l.level = level
	if level == Confined {
		l.writable = slices.Concat(l.writable, s.unprotected(unguardedPlaces(s.env)))
	} else {
		if err := s.findDeeperDotenvs(context.Background()); err != nil {
			return err
		}
		s.guard(&l)
		cmd.Env = append(cmd.Env, s.npmWithoutLogins()...)
	}
	cmd.Env = adapt(cmd.Env, level)
	if s.tempDir != "" {
		cmd.Env = append(cmd.Env, "TMPDIR="+s.tempDir)
	}
	return s.launchers.start(cmd, l)
}

// Close removes what the sandbox made for its commands.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.launchers.close()
	if s.gnupg != nil {
		s.gnupg.close()
	}
	_ = os.Remove(s.npmrc)
	_ = os.RemoveAll(s.tempDir) // what is left is in the system's temporary folder
}

func (s *Sandbox) plan() (layout, error) {
	if err := Check(); err != nil {
		return layout{}, err
	}
	temp := realpath.Planned(s.env.path("TMPDIR", "/tmp"))
	writable := slices.Concat(s.options.Workspace, []string{temp, "/tmp", "/var/tmp"}, devices(), caches(s.env),
		[]string{s.env.path("GITHUB_OUTPUT", ""), s.env.path("GITHUB_STEP_SUMMARY", "")})
	for _, root := range s.options.Workspace {
		writable = append(writable, findRepository(realpath.Planned(root)).common)
	}
	l := layout{writable: s.unprotected(writable), protected: resolveAll(s.options.Protected)}
	if s.options.Scratch != "" {
		l.writable = append(l.writable, realpath.Planned(s.options.Scratch))
	}
	l.mount = slices.ContainsFunc(l.writable, l.holdsProtected) && canMount()
	if !l.mount && l.holdsProtected(temp) {
		dir, err := os.MkdirTemp(temp, "pollux-sandbox-")
		if err != nil {
			return layout{}, fmt.Errorf("making a temporary folder for the sandbox: %w", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tempDir = dir
	}
	return l, nil
}

// unprotected resolves paths and leaves out those in a protected folder.
func (s *Sandbox) unprotected(paths []string) []string {
	protected := resolveAll(s.options.Protected)
	return slices.DeleteFunc(resolveAll(paths), func(path string) bool { return realpath.Within(path, protected...) })
}

func (l layout) holdsProtected(dir string) bool { return holds(dir, l.protected) }

// holds reports whether dir is one of the paths or lies above one.
func holds(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return realpath.Within(path, dir) })
}

// resolveAll resolves the paths that are not empty, and returns each once.
func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if path != "" {
			resolved = append(resolved, realpath.Planned(path))
		}
	}
	slices.Sort(resolved)
	return slices.Compact(resolved)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
