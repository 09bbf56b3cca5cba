package files

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/image/webp"
	"golang.org/x/sync/semaphore"

	"pollux/internal/fs/textfile"
	"pollux/internal/llm"
)

// In base64, either leaves room for the conversation in a request of 20 MB.
const (
	maxImageSize = 7 << 20
	maxPDFSize   = 12 << 20
	maxPixels    = 50_000_000
)

// mediaFormat is a kind of file that goes to the model whole. A request that
// holds a file the API rejects fails, so each is checked first.
type mediaFormat struct {
	mime  string
	limit int
	check func(ctx context.Context, data []byte) error // nil if the API does not take the format
}

// mediaFormatOf goes by a file's first bytes, since names mislead. It returns nil for other files.
func mediaFormatOf(head []byte) *mediaFormat {
	switch mime := http.DetectContentType(head); {
	case mime == "image/png":
		return &mediaFormat{mime, maxImageSize, decodes(png.DecodeConfig, png.Decode)}
	case mime == "image/jpeg":
		return &mediaFormat{mime, maxImageSize, decodes(jpeg.DecodeConfig, jpeg.Decode)}
	case mime == "image/webp":
		return &mediaFormat{mime, maxImageSize, decodes(webp.DecodeConfig, webp.Decode)}
	case mime == "application/pdf":
		return &mediaFormat{mime, maxPDFSize, checkPDF}
	case len(head) >= 12 && (string(head[4:12]) == "ftypheic" || string(head[4:12]) == "ftypheix"):
		return &mediaFormat{"image/heic", maxImageSize, checkBoxes}
	case len(head) >= 12 && string(head[4:12]) == "ftypmif1":
		return &mediaFormat{"image/heif", maxImageSize, checkBoxes}
	case strings.HasPrefix(mime, "image/") && bytes.IndexByte(head, 0) >= 0: // text can start with "BM" too
		return &mediaFormat{mime: mime}
	}
	return nil
}

func (m *mediaFormat) load(ctx context.Context, r io.Reader) (llm.Media, error) {
	if m.check == nil {
		return llm.Media{}, fmt.Errorf("it is %s; convert it to PNG, JPEG or WebP", m.mime)
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(m.limit)+1))
	if err != nil {
		return llm.Media{}, err
	}
	if len(data) > m.limit {
		return llm.Media{}, fmt.Errorf("it is larger than %d MiB; make a smaller copy", m.limit>>20)
	}
	if err := m.check(ctx, data); err != nil {
		return llm.Media{}, err
	}
	return llm.Media{MIME: m.mime, Data: base64.StdEncoding.EncodeToString(data)}, nil
}

func decodes(config func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error)) func(context.Context, []byte) error {
	return func(ctx context.Context, data []byte) error {
		size, err := config(bytes.NewReader(data))
		if err == nil && int64(size.Width)*int64(size.Height) > maxPixels {
			return fmt.Errorf("it has %d×%d pixels, over the limit of %d million; make a smaller copy", size.Width, size.Height, maxPixels/1_000_000)
		}
		if err == nil {
			err = withMemoryFor(ctx, size, func() error {
				_, err := decode(textfile.Interruptible(ctx, bytes.NewReader(data)))
				return err
			})
		}
		if err != nil {
			return fmt.Errorf("it does not decode: %w", err)
		}
		return nil
	}
}

// decodingPixels is shared by every session in the process.
var decodingPixels = sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(maxPixels) })

// withMemoryFor has an image wait until those being decoded leave room for it.
func withMemoryFor(ctx context.Context, size image.Config, decode func() error) error {
	pixels := int64(size.Width) * int64(size.Height)
	if err := decodingPixels().Acquire(ctx, pixels); err != nil {
		return err
	}
	defer decodingPixels().Release(pixels)
	if pixels > maxPixels/4 {
		defer runtime.GC() // or the next image would get fresh memory beside this one's
	}
	return decode()
}

// Media returns data as an image or document for the model, or nil if it is neither.
func Media(ctx context.Context, data []byte) (*llm.Media, error) {
	format := mediaFormatOf(data[:min(len(data), binaryProbe)])
	if format == nil {
		return nil, nil
	}
	media, err := format.load(ctx, bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the %s cannot be shown to the model: %w", format.mime, err)
	}
	return &media, nil
}

var errCutShort = errors.New("it is damaged or cut short")

func checkPDF(_ context.Context, data []byte) error {
	if !bytes.Contains(data[max(0, len(data)-4096):], []byte("%%EOF")) {
		return errCutShort
	}
	return nil
}

// checkBoxes checks that the boxes of a HEIF file fill it and describe an image.
func checkBoxes(_ context.Context, data []byte) error {
	described := false
	for len(data) >= 8 {
		size := uint64(binary.BigEndian.Uint32(data))
		if size == 0 {
			size = uint64(len(data))
		} else if size == 1 && len(data) >= 16 {
			size = binary.BigEndian.Uint64(data[8:])
		}
		if size < 8 || size > uint64(len(data)) {
			return errCutShort
		}
		described, data = described || string(data[4:8]) == "meta", data[size:]
	}
	if !described {
		return errCutShort
	}
	return nil
}
