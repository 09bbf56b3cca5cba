package checkpoint

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // it is how git names objects
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// isObject reports whether data is byte for byte the blob that git knows by a raw name.
func isObject(data []byte, object string) bool {
	hash := sha256.New()
	if len(object) == sha1.Size {
		hash = sha1.New() //nolint:gosec // as above
	}
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return string(hash.Sum(nil)) == object
}

// objectReader has git read from a folder of objects and its pins, on behalf of an empty
// repository of our own. So no setting of the user's repository can make it
// run a program or fetch anything.
type objectReader struct {
	cmd           *exec.Cmd
	requests      io.WriteCloser
	answers       *bufio.Reader
	scratch, pins string
}

func openObjects(ctx context.Context, objects, pins string, hashSize int) (*objectReader, error) {
	scratch, err := os.MkdirTemp("", "pollux-git-")
	if err != nil {
		return nil, err
	}
	config := ""
	if hashSize == sha256.Size {
		config = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	r := &objectReader{cmd: exec.CommandContext(ctx, "git", "cat-file", "--batch"), scratch: scratch, pins: pins}
	r.cmd.Dir = scratch
	r.cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") }),
		"GIT_DIR="+scratch, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	requests, requestsErr := r.cmd.StdinPipe()
	answers, answersErr := r.cmd.StdoutPipe()
	r.requests, r.answers = requests, bufio.NewReader(answers)
	err = errors.Join(requestsErr, answersErr,
		os.Mkdir(filepath.Join(scratch, "refs"), 0o700),
		os.MkdirAll(filepath.Join(scratch, "objects", "info"), 0o700),
		os.WriteFile(filepath.Join(scratch, "objects", "info", "alternates"), []byte(objects+"\n"+pins+"\n"), 0o600),
		os.WriteFile(filepath.Join(scratch, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(scratch, "config"), []byte(config), 0o600))
	if err == nil {
		err = r.cmd.Start()
	}
	if err != nil {
		_ = os.RemoveAll(scratch)
		return nil, fmt.Errorf("run git: %w", err)
	}
	return r, nil
}

// read returns the file of that size which git checked out of an object, or false.
func (r *objectReader) read(object string, size int64) ([]byte, bool) {
	data, ok := readPinned(r.pins, object, size)
	if !ok {
		data, ok = r.ask(object, size)
	}
	if int64(len(data)) < size {
		// As after "git -c core.autocrlf=true clone", which leaves no trace but the size.
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return data, ok && int64(len(data)) == size
}

func (r *objectReader) ask(object string, limit int64) ([]byte, bool) {
	if _, err := fmt.Fprintf(r.requests, "%x\n", object); err != nil {
		return nil, false
	}
	line, _ := r.answers.ReadString('\n')
	_, length, _ := strings.Cut(strings.TrimSpace(line), " blob ")
	n, err := strconv.ParseInt(length, 10, 64)
	if err != nil {
		return nil, false
	}
	if n > limit {
		_, _ = io.CopyN(io.Discard, r.answers, n+1)
		return nil, false
	}
	data := make([]byte, n+1)
	_, err = io.ReadFull(r.answers, data)
	return data[:n], err == nil && isObject(data[:n], object)
}

func (r *objectReader) close() {
	r.requests.Close()
	_ = r.cmd.Process.Kill() // it may be writing an answer that nobody reads
	_ = r.cmd.Wait()
	_ = os.RemoveAll(r.scratch)
}
