// Package install adds, updates and removes extensions and skills, and adopts other
// agents' set-ups. An [Installer] writes only in Pollux's home, runs nothing that
// it fetches, and changes nothing before the user has agreed to what would run.
package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/tailscale/hujson"

	"pollux/internal/fs/textfile"
	"pollux/internal/setup/config"
	"pollux/internal/wire/jsonx"
	"pollux/internal/wire/transport"
)

// Options are what an [Installer] works with.
type Options struct {
	Homes       config.Homes
	Dir         string // the project folder, which is the workspace scope
	GitHubToken string
	Env         []string // for git
	Network     transport.Network
	// Forbids returns why the settings rule out a source of extensions, or "".
	Forbids func(kind, source string) string
	// Consent shows the user what would be installed, and fails unless they agree.
	Consent func(ctx context.Context, summary string) error
	Warn    func(text string)
}

// Installer changes the user's extensions and skills.
type Installer struct {
	Options
	limits    limits
	gitHubAPI string
}

// New returns an Installer.
func New(options Options) *Installer {
	return &Installer{Options: options, limits: limits{maxBytes, maxEntries}, gitHubAPI: "https://api.github.com"}
}

// Scope says where a choice applies.
type Scope string

// The scopes, by Gemini CLI's names.
const (
	User      Scope = "user"
	Workspace Scope = "workspace"
)

// checkName refuses a name that cannot be a folder's on every system.
func checkName(name string) error {
	if !filepath.IsLocal(name) || strings.HasPrefix(name, ".") || strings.ContainsAny(name, `/\:*?"<>|`) || name == extensionChoices {
		return fmt.Errorf("the name %q cannot be that of a folder", name)
	}
	return nil
}

const (
	stagingName = ".staging"
	keptName    = ".replaced"
)

// stage is where a change to one folder of extensions or skills is prepared. It
// lies inside that folder, so that a rename completes the change.
type stage struct {
	parent string
	lock   *flock.Flock
}

// openStage waits for other installers, and clears up after one that was killed.
func (in *Installer) openStage(ctx context.Context, parent string) (*stage, error) {
	if err := os.MkdirAll(in.Homes.Pollux, 0o700); err != nil {
		return nil, err
	}
	s := &stage{parent, flock.New(filepath.Join(in.Homes.Pollux, ".install.lock"))}
	locked, err := s.lock.TryLock()
	if err == nil && !locked {
		in.Warn("waiting for another installation to end")
		_, err = s.lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	if err = s.clear(); err == nil {
		err = os.MkdirAll(s.path("replaced"), 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	return s, nil
}

func (s *stage) path(names ...string) string {
	return filepath.Join(s.parent, stagingName, filepath.Join(names...))
}

// clear removes the stage, after putting back whatever lost its place and got no successor.
func (s *stage) clear() error {
	replaced, _ := os.ReadDir(s.path("replaced")) // there is seldom such a folder
	for _, entry := range replaced {
		if place := filepath.Join(s.parent, entry.Name()); !exists(place) {
			if err := rename(s.path("replaced", entry.Name()), place); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(s.path())
}

func (s *stage) close() {
	_ = s.clear() // the next installer tries again
	_ = s.lock.Close()
}

// put moves a prepared folder to its name, in place of what is there.
func (s *stage) put(prepared, name string) error {
	place := filepath.Join(s.parent, name)
	if err := rename(place, s.path("replaced", name)); err != nil && !textfile.Absent(err) {
		return err
	}
	return rename(prepared, place)
}

// putKeeping is put for a place that may hold the user's own work. It returns where that now is.
func (s *stage) putKeeping(prepared, name string) (string, error) {
	place, shelf := filepath.Join(s.parent, name), filepath.Join(s.parent, keptName)
	if err := os.MkdirAll(shelf, 0o700); err != nil {
		return "", err
	}
	kept := filepath.Join(shelf, name)
	for n := 2; exists(kept); n++ {
		kept = filepath.Join(shelf, fmt.Sprint(name, ".", n))
	}
	if err := rename(place, kept); err != nil {
		return "", err
	}
	if err := rename(prepared, place); err != nil {
		return "", errors.Join(err, rename(kept, place))
	}
	return kept, nil
}

// remove takes a folder away at once, or a link without what it leads to.
func (s *stage) remove(name string) error {
	return rename(filepath.Join(s.parent, name), s.path("removed"))
}

func rename(from, to string) error {
	return textfile.RetryWhileHeld(func() error { return os.Rename(from, to) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readJSON takes a file that is absent or empty for one that sets nothing.
func readJSON(path string, into any) error {
	text, err := textfile.Read(path)
	if textfile.Absent(err) || err == nil && len(text) == 0 {
		return nil
	}
	if err == nil {
		text, err = hujson.Standardize(text)
	}
	if err == nil {
		err = jsonx.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// choose saves that name is on or off in a scope, in Gemini CLI's format: a list
// of folders, of which the last that matches decides.
func (in *Installer) choose(file, name string, scope Scope, on bool) error {
	var saved map[string]struct {
		Overrides []string `json:"overrides"`
	}
	if err := readJSON(file, &saved); err != nil {
		return err
	}
	folder := "/"
	if scope == Workspace {
		folder = strings.TrimSuffix("/"+strings.Trim(filepath.ToSlash(in.Dir), "/"), "/") + "/"
	}
	rules := slices.DeleteFunc(saved[name].Overrides, func(rule string) bool {
		return strings.HasPrefix(strings.TrimPrefix(rule, "!"), folder)
	})
	if !on {
		folder = "!" + folder
	}
	return config.Set(file, append(rules, folder+"*"), name, "overrides")
}

// forget removes what a file of choices or settings holds for name.
func forget(file, name string) error {
	if err := config.Remove(file, name); !errors.Is(err, config.ErrNotSet) {
		return err
	}
	return nil
}
