package checkpoint

import (
	"io/fs"
	"os"
)

const noFollow = 0

// dir is an open folder.
type dir struct{ root *os.Root }

func openTop(path string) (dir, error) {
	root, err := os.OpenRoot(path)
	return dir{root}, err
}

func (d dir) open(name string) (dir, error) {
	root, err := d.root.OpenRoot(name)
	return dir{root}, err
}

func (d dir) close() { d.root.Close() }

func (d dir) names() ([]string, error) { return namesIn(d.root, ".") }

// stat has no inode or time of last change to give.
func (d dir) stat(name string) (stamp, error) {
	info, err := d.root.Lstat(name)
	if err != nil {
		return stamp{}, err
	}
	return stamp{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
}

func ownLike(*os.Root, string, fs.FileInfo) {}
