package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"pollux/internal/guard/secret"
	"pollux/internal/sys/parallel"
)

// capture gives each unread node an object, a saved state or a gap.
func (t *Tracker) capture(ctx context.Context, all []unread) error {
	if len(all) == 0 {
		return nil
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := t.loadMemos(ctx, all); err != nil {
		return err
	}
	rest := slices.DeleteFunc(slices.Clone(all), t.recall)
	parallel.Each(ctx, len(rest), len(rest), func(_ *struct{}, i int) { t.identify(root, rest[i]) })
	t.applyBudget(all)
	rest = slices.DeleteFunc(rest, func(file unread) bool { return !file.node.needsCopy() })
	slices.SortFunc(rest, func(a, b unread) int { return strings.Compare(a.path, b.path) })

	var secrets, plain []unread
	for _, file := range rest {
		if secret.IsFile(filepath.Join(t.root, file.path)) {
			secrets = append(secrets, file)
		} else {
			plain = append(plain, file)
		}
	}
	// In this order, as [Vault.Save] explains.
	for _, files := range [][]unread{secrets, plain} {
		if err := t.copyAll(ctx, root, files); err != nil {
			return err
		}
	}
	t.keepMemos(all)
	return ctx.Err()
}

func (n *node) needsCopy() bool { return n.object == "" && n.saved == nil && n.gap == "" }

// identify reads a link, and finds out whether git has exactly a file's bytes.
func (t *Tracker) identify(root *os.Root, file unread) {
	if file.node.Mode&fs.ModeSymlink != 0 {
		target, err := root.Readlink(file.path)
		if err != nil {
			file.node.gap = Unreadable
			return
		}
		file.node.saved = &State{Kind: Link, Target: target}
	} else if file.object != "" {
		if data, err := readFile(root, file.path, t.limits.file); err == nil && int64(len(data)) == file.node.Size && isObject(data, file.object) {
			file.node.object = file.object
		}
	}
}

// cost is the work and memory that a copy takes, in bytes. It makes the budget a limit on the number of files too.
func (n *node) cost() int64 { return max(n.Size, leastCost) }

// applyBudget leaves out the largest files when there is too much to copy: source is small, and data is not.
func (t *Tracker) applyBudget(all []unread) {
	var copied []unread
	var total int64
	for _, file := range all {
		if file.node.object == "" && file.node.gap == "" {
			copied, total = append(copied, file), total+file.node.cost()
		}
	}
	if total <= t.limits.copied {
		return
	}
	slices.SortFunc(copied, func(a, b unread) int {
		return cmp.Or(cmp.Compare(b.node.Size, a.node.Size), strings.Compare(a.path, b.path))
	})
	for _, file := range copied {
		if total <= t.limits.copied {
			return
		}
		// One that is stored already stays covered, but not at the expense of a smaller one.
		if total -= file.node.cost(); file.node.saved == nil {
			file.node.gap = OverBudget
		}
	}
}

// A batch ends after a path that has a certain checksum. So a new file does not
// shift all later batches, and their blobs are found to be stored already.
const (
	filesInBatch = 256 // on average
	bytesInBatch = 4 << 20
)

func (t *Tracker) copyAll(ctx context.Context, root *os.Root, files []unread) error {
	const waitingForDisk = 8
	copiers, ctx := errgroup.WithContext(ctx)
	copiers.SetLimit(waitingForDisk)
	start, size := 0, int64(0)
	for i, file := range files {
		if size += file.node.Size; size < bytesInBatch && i+1 < len(files) && crc32.ChecksumIEEE([]byte(file.path))%filesInBatch != 0 {
			continue
		}
		batch := files[start : i+1]
		copiers.Go(func() error { return t.copyBatch(ctx, root, batch) })
		start, size = i+1, 0
	}
	return copiers.Wait()
}

func (t *Tracker) copyBatch(ctx context.Context, root *os.Root, batch []unread) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var versions []Version
	var nodes []*node
	for _, file := range batch {
		data, err := readFile(root, file.path, t.limits.file)
		if err != nil {
			file.node.gap = Unreadable
			continue
		}
		versions, nodes = append(versions, Version{filepath.Join(t.root, file.path), data}), append(nodes, file.node)
	}
	contents, err := t.vault.Save(ctx, versions...)
	for i, content := range contents {
		if content.Sum == "" {
			nodes[i].gap = Lost
		} else {
			nodes[i].saved = &State{Kind: File, Content: content}
		}
	}
	return err
}

var errNotCopied = errors.New("not a regular file of a size that is copied")

func readFile(root *os.Root, path string, limit int64) ([]byte, error) {
	file, err := root.OpenFile(path, os.O_RDONLY|noFollow, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, cmp.Or(err, errNotCopied)
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(file, limit+1)); err != nil || n > limit {
		return nil, cmp.Or(err, errNotCopied)
	}
	return data.Bytes(), nil
}
