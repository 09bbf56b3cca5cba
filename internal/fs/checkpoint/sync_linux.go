package checkpoint

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// syncer makes new files durable. Beyond the first few it syncs their whole file
// systems at the end, which is quicker than thousands of flushes.
type syncer struct {
	mu      sync.Mutex
	files   int
	devices map[uint64]*os.File
}

// add takes over a file that has been written, and closes it.
func (s *syncer) add(file *os.File) error {
	const few = 100
	info, err := file.Stat()
	s.mu.Lock()
	if s.files++; s.files <= few || err != nil {
		s.mu.Unlock()
		return errors.Join(file.Sync(), file.Close())
	}
	defer s.mu.Unlock()
	device := uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // 32 bits on some processors
	if s.devices[device] != nil {
		return file.Close()
	} else if s.devices == nil {
		s.devices = map[uint64]*os.File{}
	}
	s.devices[device] = file
	return nil
}

func (s *syncer) finish() (err error) {
	for _, file := range s.devices {
		err = errors.Join(err, unix.Syncfs(int(file.Fd())), file.Close())
	}
	return err
}
