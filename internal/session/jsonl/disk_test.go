package jsonl

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	st "pollux/internal/session/storetest"
)

// fault is what happens to a simDisk at one of its steps.
type fault string

const (
	failedStep fault = "one step fails"
	shortWrite fault = "one write is short"
	fullDisk   fault = "the disk is full"
	killed     fault = "the process is killed"
	powerLoss  fault = "power is lost"
)

var errDead = errors.New("the process is dead")

// simDisk works on real files, fails on demand, and knows what a loss of power
// would leave: the bytes that were synced, under the names that were synced.
type simDisk struct {
	root string

	mu             sync.Mutex
	names, durable map[string]*node
	fault          fault
	countdown      int    // steps until the fault
	hit            string // the step at which it struck
}

type node struct {
	dir          bool
	data, synced []byte
}

func newSimDisk(root string) *simDisk {
	return &simDisk{root: root, names: map[string]*node{}, durable: map[string]*node{}}
}

func (d *simDisk) store() *Store { return &Store{home: filepath.Join(d.root, "home"), disk: d} }

// arm arranges a fault after some steps. An empty fault mends the disk.
func (d *simDisk) arm(fault fault, after int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault, d.countdown, d.hit = fault, after, ""
}

func (d *simDisk) struck() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.hit
}

func (d *simDisk) dead() bool { return d.struck() != "" && (d.fault == killed || d.fault == powerLoss) }

// step makes a change, unless the fault strikes.
func (d *simDisk) step(kind, path string, change func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.countdown--
	if d.fault == "" || d.countdown >= 0 {
		return change()
	}
	if d.hit == "" {
		d.hit = kind + " " + filepath.Base(path)
	}
	switch {
	case d.fault == killed || d.fault == powerLoss:
		return errDead
	case d.fault == fullDisk && slices.Contains([]string{"create", "mkdir", "write"}, kind):
		return syscall.ENOSPC
	case d.fault != fullDisk && d.countdown == -1:
		return syscall.EIO
	}
	return change()
}

func (d *simDisk) Open(path string, flag int) (file, error) {
	kind, f := "open", &simFile{disk: d, path: path}
	if flag&os.O_CREATE != 0 {
		kind = "create"
	}
	err := d.step(kind, path, func() (err error) {
		if f.file, err = (osDisk{}).Open(path, flag); err != nil {
			return err
		}
		if d.names[path] == nil {
			d.names[path] = new(node)
		}
		if f.node = d.names[path]; flag&os.O_TRUNC != 0 {
			*f.node = node{}
		}
		return nil
	})
	return f, err
}

func (d *simDisk) Mkdir(path string) error {
	return d.step("mkdir", path, func() error {
		d.names[path] = &node{dir: true}
		return osDisk{}.Mkdir(path)
	})
}

func (d *simDisk) Rename(from, to string) error {
	return d.step("rename", to, func() error {
		d.names[to] = d.names[from]
		delete(d.names, from)
		return osDisk{}.Rename(from, to)
	})
}

func (d *simDisk) Link(from, to string) error {
	return d.step("link", to, func() error {
		err := osDisk{}.Link(from, to)
		if err == nil {
			d.names[to] = d.names[from]
		}
		return err
	})
}

func (d *simDisk) Remove(path string) error {
	return d.step("remove", path, func() error {
		delete(d.names, path)
		return osDisk{}.Remove(path)
	})
}

func (d *simDisk) SyncDir(dir string) error {
	return d.step("sync", dir, func() error {
		maps.DeleteFunc(d.durable, func(path string, _ *node) bool { return filepath.Dir(path) == dir })
		for path, n := range d.names {
			if filepath.Dir(path) == dir {
				d.durable[path] = n
			}
		}
		return nil
	})
}

// afterPowerLoss returns the disk as the next boot would find it, in a new folder.
func (d *simDisk) afterPowerLoss(t st.T, root string) *simDisk {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := newSimDisk(root)
	for _, path := range slices.Sorted(maps.Keys(d.durable)) {
		n, path := d.durable[path], root+strings.TrimPrefix(path, d.root)
		if parent := filepath.Dir(path); parent != root && next.names[parent] == nil {
			continue
		}
		if n.dir {
			st.Must(t, os.Mkdir(path, 0o700))
		} else {
			st.Must(t, os.WriteFile(path, n.synced, 0o600))
		}
		next.names[path] = &node{dir: n.dir, data: slices.Clip(n.synced), synced: n.synced}
	}
	next.durable = maps.Clone(next.names)
	return next
}

type simFile struct {
	file
	disk *simDisk
	path string
	node *node
}

func (f *simFile) Write(data []byte) (n int, err error) {
	write := func() (err error) {
		n, err = f.file.Write(data)
		f.node.data = append(f.node.data, data[:n]...)
		return err
	}
	first := f.disk.struck() == ""
	if err = f.disk.step("write", f.path, write); err != nil && first && f.disk.fault != failedStep {
		f.disk.mu.Lock()
		defer f.disk.mu.Unlock()
		data = data[:len(data)/2]
		err = errors.Join(err, write())
	}
	return n, err
}

func (f *simFile) Sync() error {
	return f.disk.step("sync", f.path, func() error {
		f.node.synced = f.node.data
		return nil
	})
}
