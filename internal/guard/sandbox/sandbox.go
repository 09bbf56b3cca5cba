// Package sandbox limits where a command can write. Reading and the network
// stay open.
//
// On Linux a thread confines itself with Landlock, starts the command and ends.
// Landlock can grant a folder only with everything in it, so a protected folder
// inside a writable one is first mounted read-only, in a namespace of the
// command's own. Where the system has no namespaces to give, its neighbours are
// granted one by one.
package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Options says what a [Sandbox] allows.
type Options struct {
	// Workspace is writable, as are its repositories' git folders, temporary
	// folders and the usual build caches.
	Workspace []string
	Protected []string // never writable, wherever they lie
	Env       []string // the commands' environment, which says where the caches are
}

// Sandbox confines commands. It is safe for concurrent use.
type Sandbox struct {
	options Options
	// layout is worked out once, so that no command can widen the next one's sandbox.
	layout func() (layout, error)

	mu      sync.Mutex
	tempDir string // made only if the usual one cannot be granted
}

// layout holds absolute paths without symbolic links.
type layout struct {
	writable, protected []string
	mount               bool // the protected folders are mounted read-only
}

// New does no work until the first command.
func New(options Options) *Sandbox {
	s := &Sandbox{options: options}
	s.layout = sync.OnceValues(s.plan)
	return s
}

// Start is [exec.Cmd.Start] in the sandbox, for a command whose Dir is set.
func (s *Sandbox) Start(cmd *exec.Cmd) error {
	l, err := s.layout()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tempDir != "" {
		cmd.Env = append(cmd.Environ(), "TMPDIR="+s.tempDir)
	}
	return start(cmd, l)
}

// Close removes what the sandbox made for its commands.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = os.RemoveAll(s.tempDir) // what is left is in the system's temporary folder
}

func (s *Sandbox) plan() (layout, error) {
	if err := Check(); err != nil {
		return layout{}, err
	}
	env := environment(s.options.Env)
	temp := resolve(env.path("TMPDIR", "/tmp"))
	writable := slices.Concat(s.options.Workspace, []string{temp, "/tmp", "/var/tmp"}, devices(), caches(env))
	var l layout
	for _, root := range s.options.Workspace {
		writable = append(writable, gitFolder(resolve(root)))
	}
	for _, path := range s.options.Protected {
		l.protected = append(l.protected, resolve(path))
	}
	for _, path := range writable {
		if path == "" {
			continue
		}
		if path = resolve(path); !within(path, l.protected...) && !slices.Contains(l.writable, path) {
			l.writable = append(l.writable, path)
		}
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

func (l layout) holdsProtected(dir string) bool {
	return slices.ContainsFunc(l.protected, func(path string) bool { return within(path, dir) })
}

// Explain returns a note for the model and the user if a confined command's
// output looks like that of a blocked write, and otherwise "".
func (s *Sandbox) Explain(output string) string {
	output = strings.ToLower(output)
	signs := []string{"permission denied", "read-only file system", "eacces", "erofs", "no new privileges"}
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) }) {
		return ""
	}
	note := "This command ran in the sandbox, which may be why it was refused. It can write only in " +
		strings.Join(s.options.Workspace, ", ") + ", temporary folders and build caches, never in " + strings.Join(s.options.Protected, " or ") + ", and it cannot use sudo."
	if l, _ := s.layout(); !l.mount && slices.ContainsFunc(s.options.Workspace, func(root string) bool { return l.holdsProtected(resolve(root)) }) {
		note += " A protected folder lies inside the workspace, so on this system nothing can be created or removed directly in the folders above it; use a subfolder that exists."
	}
	return note + " The user can add a folder with --include-directories, or lift the sandbox with --sandbox=false."
}

// within reports whether path is one of the folders or lies in one.
func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rel, err := filepath.Rel(folder, path)
		return err == nil && filepath.IsLocal(rel)
	})
}

// resolve follows the symbolic links in as much of path as exists.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
