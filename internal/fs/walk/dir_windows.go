package walk

import (
	"io"
	"io/fs"
	"os"
)

// dir is an open folder.
type dir struct{ root *os.Root }

func openDir(top, rel string) (dir, error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return dir{}, err
	}
	defer root.Close()
	return dir{root}.openDir(rel)
}

func (d dir) openDir(name string) (dir, error) {
	root, err := d.root.OpenRoot(name)
	return dir{root}, err
}

func (d dir) openFile(name string) (io.ReadCloser, error) { return d.root.Open(name) }

func (d dir) list() ([]fs.DirEntry, error) { return fs.ReadDir(d.root.FS(), ".") }

func (d dir) close() { d.root.Close() }
