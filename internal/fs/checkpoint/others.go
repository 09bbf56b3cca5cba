package checkpoint

import (
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// A snapshot cannot tell who wrote a file. So the sessions of one machine append
// to a shared file what they change, each path as a tag of the session and one of the path.

const (
	tagSize       = 8
	longestWrites = 4 << 20
)

type tag [tagSize]byte

func tagOf(text string) tag {
	sum := sha256.Sum256([]byte(text))
	return tag(sum[:])
}

func (t *Tracker) writesPath() string { return filepath.Join(t.cacheDir, "writes") }

func (t *Tracker) writesSize() int64 {
	info, err := os.Stat(t.writesPath())
	if err != nil {
		return 0
	}
	return info.Size()
}

// Announce tells other sessions of changes, so that a command of theirs that runs meanwhile is not taken to have made them.
func (t *Tracker) Announce(changes []Change) {
	if len(changes) == 0 || os.MkdirAll(t.cacheDir, 0o700) != nil {
		return
	}
	flags, session := os.O_WRONLY|os.O_CREATE|os.O_APPEND, tagOf(t.session)
	if size := t.writesSize(); size > longestWrites || size%(2*tagSize) != 0 {
		flags |= os.O_TRUNC
	}
	var data []byte
	for _, change := range changes {
		path := tagOf(filepath.Join(t.root, change.Path))
		data = append(append(data, session[:]...), path[:]...)
	}
	if file, err := os.OpenFile(t.writesPath(), flags, 0o600); err == nil {
		_, _ = file.Write(data) // a hint is not worth failing a turn for
		file.Close()
	}
}

// doubtOthers marks the changes to paths that another session has announced since a snapshot.
func (t *Tracker) doubtOthers(changes []Change, since *Snapshot) {
	from, size := since.writes, t.writesSize()
	if len(changes) == 0 || since.recovered || size == from {
		return
	} else if size < from { // it has started afresh
		from = 0
	}
	file, err := os.Open(t.writesPath())
	if err != nil {
		return
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, from, size-from))
	theirs, session := map[tag]bool{}, tagOf(t.session)
	for entry := range slices.Chunk(data, 2*tagSize) {
		if len(entry) == 2*tagSize && tag(entry) != session {
			theirs[tag(entry[tagSize:])] = true
		}
	}
	for i, change := range changes {
		changes[i].Doubtful = change.Doubtful || theirs[tagOf(filepath.Join(t.root, change.Path))]
	}
}
