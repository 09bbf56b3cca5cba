//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWriteKeepsModeAndOwner(t *testing.T) {
	top := layout(t, map[string]string{"f": "old"})
	path, owner := filepath.Join(top, "f"), os.Getuid()
	if owner == 0 && os.Chown(path, 1234, 1234) == nil {
		owner = 1234
	}
	must(t, os.Chmod(path, 0o775))
	must(t, New(Options{Root: top}).Write(t.Context(), "f", []byte("new")))
	info, err := os.Stat(path)
	must(t, err)
	if uid := info.Sys().(*syscall.Stat_t).Uid; info.Mode() != 0o775 || int(uid) != owner {
		t.Errorf("the mode is %v and the owner %d", info.Mode(), uid)
	}
}

func TestWriteKeepsExtendedAttributes(t *testing.T) {
	top := layout(t, map[string]string{"f": "old"})
	path, value := filepath.Join(top, "f"), make([]byte, 3)
	if err := unix.Setxattr(path, "user.tag", []byte("red"), 0); err != nil {
		t.Skip("no extended attributes here:", err)
	}
	must(t, New(Options{Root: top}).Write(t.Context(), "f", []byte("new")))
	if _, err := unix.Getxattr(path, "user.tag", value); err != nil || string(value) != "red" {
		t.Errorf("got %q, %v", value, err)
	}
}

func TestWriteRespectsAReadOnlyFile(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may write any file")
	}
	top := layout(t, map[string]string{"f": "old"})
	must(t, os.Chmod(filepath.Join(top, "f"), 0o444))
	if err := New(Options{Root: top}).Write(t.Context(), "f", nil); !errors.Is(err, fs.ErrPermission) || onDisk(top, "f") != "old" {
		t.Errorf("got %v", err)
	}
}

func TestPipesAndHugeFilesAreDeclined(t *testing.T) {
	top := layout(t, map[string]string{"huge": ""})
	must(t, syscall.Mkfifo(filepath.Join(top, "pipe"), 0o644))
	must(t, os.Truncate(filepath.Join(top, "huge"), MaxSize+1))
	w := New(Options{Root: top})
	for name, want := range map[string]string{"pipe": "not a regular file", "huge": "larger than 64 MiB"} {
		if _, err := w.Read(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	if err := w.Write(t.Context(), "pipe", nil); err == nil {
		t.Error("a pipe was replaced")
	}
}
