//go:build unix

package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// TestMain makes property tests repeatable, and keeps the user's git settings out.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "40")
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.DevNull,
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

type memoryStore struct {
	mu    sync.Mutex
	blobs map[string][]byte
}

func newStore() *memoryStore { return &memoryStore{blobs: map[string][]byte{}} }

func (s *memoryStore) Put(_ context.Context, data ...[]byte) (keys []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, piece := range data {
		keys = append(keys, fmt.Sprintf("%x", sha256.Sum256(piece)))
		s.blobs[keys[len(keys)-1]] = bytes.Clone(piece)
	}
	return keys, nil
}

func (s *memoryStore) Hold(ctx context.Context, keys ...string) (missing []string, err error) {
	for _, key := range keys {
		if _, ok, _ := s.Get(ctx, key); !ok {
			missing = append(missing, key)
		}
	}
	return missing, nil
}

func (s *memoryStore) Get(_ context.Context, key string) ([]byte, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, ok := s.blobs[key]
	return data, ok, nil
}

func (s *memoryStore) all() (data []byte) {
	for _, blob := range s.blobs {
		data = append(data, blob...)
	}
	return data
}

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Context() context.Context
}

// rig is a folder, and the changes that were recorded in it.
type rig struct {
	t              tester
	dir, cache     string
	store, secrets *memoryStore
	*Tracker
	changes []Change
}

func newRig(t *testing.T, script string) *rig { return newRigIn(t, t.TempDir(), script) }

func newRigIn(t tester, parent, script string) *rig {
	t.Helper()
	top, err := os.MkdirTemp(parent, "")
	must(t, err)
	top, err = filepath.EvalSymlinks(top)
	r := &rig{t: t, dir: filepath.Join(top, "work"), cache: filepath.Join(top, "cache"), store: newStore(), secrets: newStore()}
	must(t, err, os.Mkdir(r.dir, 0o755))
	r.restart()
	r.sh(script)
	return r
}

// restart forgets what a process knows.
func (r *rig) restart() {
	if r.Tracker != nil && r.notifier != nil {
		r.notifier.close()
	}
	r.Tracker = NewTracker(NewVault(r.store, r.secrets, nil), Options{Root: r.dir, CacheDir: r.cache})
	r.limits.smallIndex, r.limits.quickScan = 4<<10, 3
}

const commit = "git init -q && git add -A && git commit -qm all"

func (r *rig) sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// run follows a script as a command.
func (r *rig) run(script string) Difference {
	r.t.Helper()
	return r.follow(func() { r.sh(script) }, false)
}

// follow records what act changes. If killed, a new process finds that out from a mark.
func (r *rig) follow(act func(), killed bool) Difference {
	r.t.Helper()
	ctx := r.t.Context()
	before, err := r.Take(ctx, nil)
	must(r.t, err)
	if act(); killed {
		mark, err := r.Mark(ctx, before)
		must(r.t, err)
		r.restart()
		before, err = r.Recover(ctx, mark)
		must(r.t, err)
	}
	after, err := r.Take(ctx, before)
	must(r.t, err)
	difference, err := r.Compare(ctx, Between{Before: before, After: after})
	must(r.t, err)
	r.Rest()
	r.changes = append(r.changes, Conceal(difference.Changes)...)
	return difference
}

// plan undoes the changes from the nth on.
func (r *rig) plan(n int) *Plan {
	r.t.Helper()
	plan, err := NewPlan(r.t.Context(), r.vault, nil, Fold(r.dir, r.vault.Reveal(r.t.Context(), r.changes[n:])))
	must(r.t, err)
	return plan
}

func (r *rig) apply(plan *Plan) {
	r.t.Helper()
	must(r.t, plan.Apply(r.t.Context(), func() error {
		for _, step := range plan.Steps {
			r.changes = append(r.changes, Conceal([]Change{step.Change()})...)
		}
		return nil
	}))
}

func conflicts(plan *Plan) (paths []string) {
	for _, step := range plan.Steps {
		if step.Conflict {
			paths = append(paths, step.Path)
		}
	}
	return paths
}

func (r *rig) undo(n int) {
	r.t.Helper()
	plan := r.plan(n)
	equal(r.t, conflicts(plan), nil)
	r.apply(plan)
}

// tree describes everything but git's own files.
func (r *rig) tree() map[string]string {
	r.t.Helper()
	tree := map[string]string{}
	must(r.t, filepath.Walk(r.dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		} else if info.Name() == ".git" && info.IsDir() {
			return filepath.SkipDir
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		tree[path[len(r.dir):]] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return tree
}

func must(t tester, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
}

func equal[V any](t tester, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%.3000s", diff)
	}
}
