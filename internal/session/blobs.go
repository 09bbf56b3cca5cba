package session

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"pollux/internal/sys/parallel"
)

// ErrNoBlob says that stored contents are gone or unreadable.
var ErrNoBlob = errors.New("the stored copy is missing or damaged")

// MaxBlob is the most that one blob holds before it is compressed.
const MaxBlob = 256 << 20

// Blob is a piece of data as it is stored.
type Blob struct {
	Key        string // the SHA-256 of the data, in hex
	Compressed []byte // with zstd
}

// Blobs keeps data once, for as long as some session holds it. A session may
// hold blobs before it has a log. What a call adds is durable when it returns.
type Blobs interface {
	// Put stores blobs, held by the session with that id.
	Put(ctx context.Context, id string, blobs ...Blob) error
	// Hold makes a session hold blobs that are stored already, and returns the keys of the others.
	Hold(ctx context.Context, id string, keys ...string) (missing []string, err error)
	// Get returns a compressed blob, whichever session holds it, or ErrNoBlob.
	Get(ctx context.Context, id, key string) ([]byte, error)
	// Keys lists what a session holds, in order.
	Keys(ctx context.Context, id string) ([]string, error)
	// Release ends a session's holds, and frees the blobs that no other has.
	Release(ctx context.Context, id string) error
}

// BlobKey returns the key under which data is stored.
func BlobKey(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// ValidKey reports whether key could come from [BlobKey], and so can never name a path.
func ValidKey(key string) bool {
	return len(key) == 2*sha256.Size && strings.Trim(key, "0123456789abcdef") == ""
}

// The options are constants, so neither constructor can fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxBlob))
		return decoder
	})
)

// Contents is one session's view of [Blobs], in plain bytes.
type Contents struct {
	Blobs Blobs
	ID    string
}

// Put durably stores each piece of data, and returns their keys. It compresses
// and sends only those that the store lacks.
func (c Contents) Put(ctx context.Context, data ...[]byte) ([]string, error) {
	keys, byKey := make([]string, len(data)), make(map[string][]byte, len(data))
	for i, piece := range data {
		if len(piece) > MaxBlob {
			return nil, fmt.Errorf("cannot store %d MB in one piece; the limit is %d", len(piece)>>20, MaxBlob>>20)
		}
		keys[i] = BlobKey(piece)
		byKey[keys[i]] = piece
	}
	missing, err := c.Hold(ctx, slices.Sorted(maps.Keys(byKey))...)
	if err != nil || len(missing) == 0 {
		return keys, err
	}
	blobs := make([]Blob, len(missing))
	parallel.Each(context.WithoutCancel(ctx), len(blobs), len(blobs), func(_ *struct{}, i int) {
		piece := byKey[missing[i]]
		blobs[i] = Blob{Key: missing[i], Compressed: compressor().EncodeAll(piece, make([]byte, 0, len(piece)/2))}
	})
	return keys, c.Blobs.Put(ctx, c.ID, blobs...)
}

// Hold is [Blobs.Hold].
func (c Contents) Hold(ctx context.Context, keys ...string) (missing []string, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	return c.Blobs.Hold(ctx, c.ID, keys...)
}

// Get returns exactly what was stored under a key. ok is false if that is gone or damaged.
func (c Contents) Get(ctx context.Context, key string) (data []byte, ok bool, err error) {
	compressed, err := c.Blobs.Get(ctx, c.ID, key)
	if errors.Is(err, ErrNoBlob) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	data, damage := decompressor().DecodeAll(compressed, nil)
	return data, damage == nil && BlobKey(data) == key, nil
}

// PutValue stores a value as a line of the log would have it, which keeps text that is not UTF-8.
func (c Contents) PutValue(ctx context.Context, value any) (key string, err error) {
	line, err := appendLine(nil, value)
	if err != nil {
		return "", err
	}
	keys, err := c.Put(ctx, line)
	if err != nil {
		return "", err
	}
	return keys[0], nil
}

// GetValue is the reverse of [Contents.PutValue].
func (c Contents) GetValue(ctx context.Context, key string, value any) (ok bool, err error) {
	line, ok, err := c.Get(ctx, key)
	return ok && decodeLine(line, value) == nil, err
}

// ShareBlobs makes one session hold all that another does, in the same store or a second one.
func ShareBlobs(ctx context.Context, from Store, fromID string, to Store, toID string) error {
	if err := (Contents{from.Blobs(), fromID}).shareWith(ctx, Contents{to.Blobs(), toID}); err != nil {
		return err
	}
	if from.Secrets() == nil || to.Secrets() == nil {
		return nil
	}
	return Contents{from.Secrets(), fromID}.shareWith(ctx, Contents{to.Secrets(), toID})
}

func (c Contents) shareWith(ctx context.Context, to Contents) error {
	keys, err := c.Blobs.Keys(ctx, c.ID)
	if err != nil {
		return err
	}
	missing, err := to.Hold(ctx, keys...)
	if err != nil {
		return err
	}
	for _, key := range missing {
		compressed, err := c.Blobs.Get(ctx, c.ID, key)
		if err == nil {
			err = to.Blobs.Put(ctx, to.ID, Blob{Key: key, Compressed: compressed})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
