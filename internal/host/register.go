package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"pollux/internal/agent"
	"pollux/internal/fs/textfile"
	"pollux/internal/guard/policy"
	"pollux/internal/wire/jsonx"
)

// innocence is how long a resumed turn must run for its earlier crashes to be forgotten.
const innocence = time.Minute

// entry is a running turn's file in the register: what the log does not say of it.
type entry struct {
	Key         string         `json:"key"`
	Dir         string         `json:"dir"`
	Directories []string       `json:"directories"`
	Mode        policy.Mode    `json:"mode"`
	CanAsk      bool           `json:"canAsk"`
	Servers     []agent.Server `json:"servers"`
	// Attempts counts the tries at finishing it that the process did not survive, and the one under way.
	Attempts int `json:"attempts"`

	path    string
	mu      sync.Mutex
	closed  bool
	forgive *time.Timer
}

const entrySuffix = ".json"

func (h *Host) entryPath(id string) string { return filepath.Join(h.sharing.Register, id+entrySuffix) }

// readEntry returns an empty entry if the session has none.
func (h *Host) readEntry(id string) (*entry, error) {
	e := &entry{path: h.entryPath(id)}
	data, err := os.ReadFile(e.path)
	if errors.Is(err, fs.ErrNotExist) {
		return e, nil
	} else if err != nil {
		return e, err
	}
	return e, jsonx.Unmarshal(data, e)
}

// register lists a shared host's turn before it does anything.
func (t *turn) register() error {
	if !t.host.Shared() || t.key == "" {
		return nil
	}
	l, status := t.live, t.live.session.Status()
	e := &entry{
		Key: t.key, Dir: status.Dir, Directories: l.session.Workspace()[1:], Mode: status.Mode,
		CanAsk: l.options.CanAsk, Servers: l.options.Servers, path: t.host.entryPath(t.id),
	}
	if earlier, _ := t.host.readEntry(t.id); earlier.Key == t.key { // a damaged one has no count to keep
		e.Attempts = earlier.Attempts
	}
	if err := e.save(); err != nil {
		return fmt.Errorf("the turn could not be listed as running: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.entry = e; e.Attempts > 0 {
		e.forgive = time.AfterFunc(innocence, func() { _ = e.change(func() { e.Attempts = 0 }) })
	}
	return nil
}

// save leaves the old file or the new one, also after a loss of power.
func (e *entry) save() error {
	data, err := jsonx.Marshal(e)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(e.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(e.path+"~", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = textfile.RetryWhileHeld(func() error { return os.Rename(file.Name(), e.path) })
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

func (e *entry) change(edit func()) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil
	}
	edit()
	return e.save()
}

// registerMode keeps a restart from bringing back a mode that the user has left.
func (l *live) registerMode() error {
	var e *entry
	l.mu.Lock()
	if l.turn != nil {
		e = l.turn.entry
	}
	l.mu.Unlock()
	if e == nil {
		return nil
	}
	return e.change(func() { e.Mode = l.session.Status().Mode })
}

// close takes a turn off the register, unless it is to be finished later.
// An entry that stays by mistake is found out then.
func (e *entry) close(suspended bool) {
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed = true; e.forgive != nil {
		e.forgive.Stop()
	}
	if !suspended {
		_ = os.Remove(e.path)
	} else if e.Attempts > 0 {
		e.Attempts = 0
		_ = e.save()
	}
}
