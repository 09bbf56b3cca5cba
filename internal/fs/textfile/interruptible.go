package textfile

import (
	"context"
	"io"
)

// Interruptible returns a reader that fails once ctx ends.
func Interruptible(ctx context.Context, source io.Reader) io.Reader {
	return interruptible{ctx, source}
}

type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}
