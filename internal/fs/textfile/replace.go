package textfile

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
)

// Private is the mode of a file that only its owner may read.
const Private fs.FileMode = 0o600

// Replace saves one of Pollux's own files, making its folder if need be. An
// interruption leaves the old file or the new one.
func Replace(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err = cmp.Or(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return RetryWhileHeld(func() error { return os.Rename(temp.Name(), path) })
}
