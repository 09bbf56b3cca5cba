package remote

import (
	"bytes"
	"io"
	"net"
	"slices"
	"sync/atomic"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
)

// Body is a JSON request in pieces, so that history is sent from where it was
// encoded and never gathered into one buffer.
type Body [][]byte

var comma = []byte(",")

// NewBody starts a body with the members of the object head, followed by an
// open array under name. History comes last so that each request extends the
// one before.
func NewBody(head any, name string) (Body, error) {
	data, err := jsonx.Marshal(head)
	if err != nil {
		return nil, err
	}
	data = data[:len(data)-1]
	if len(data) > 1 {
		data = append(data, ',')
	}
	return Body{data, []byte(`"` + name + `":[`)}, nil
}

// Opening remembers the start of a model's last request: its prompt and tools,
// which rarely change.
type Opening struct{ last atomic.Pointer[opening] }

type opening struct {
	key   openingKey
	tools []llm.ToolSpec
	body  Body
}

type openingKey struct {
	system, thinking string
	search           bool
	tuning           llm.Tuning
	variant          string
}

// Start returns what encode returns, with room for the request's messages.
// The variant must cover whatever else than the request encode depends on.
func (o *Opening) Start(req *llm.Request, variant string, encode func() (Body, error)) (Body, error) {
	key := openingKey{req.System, req.Thinking, req.Search, req.Tuning, variant}
	same := func(a, b llm.ToolSpec) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
	}
	last := o.last.Load()
	if last == nil || last.key != key || !slices.EqualFunc(last.tools, req.Tools, same) {
		body, err := encode()
		if err != nil {
			return nil, err
		}
		last = &opening{key, slices.Clone(req.Tools), body}
		o.last.Store(last)
	}
	return append(make(Body, 0, len(last.body)+2*len(req.Messages)+1), last.body...), nil
}

// Add appends encoded items to the array.
func (b Body) Add(items []byte) Body {
	if len(b) > 2 {
		b = append(b, comma)
	}
	return append(b, items)
}

// End closes the array and the object.
func (b Body) End() Body { return append(b, []byte("]}")) }

func (b Body) size() (n int64) {
	for _, piece := range b {
		n += int64(len(piece))
	}
	return n
}

func (b Body) open() (io.ReadCloser, error) {
	return io.NopCloser(new(net.Buffers(slices.Clone(b)))), nil
}

// PlaceholderSignature is what Gemini models accept for a call that they did not sign.
const PlaceholderSignature = "skip_thought_signature_validator"

// CacheMark asks Claude to cache a request up to the block that has it.
const CacheMark = `{"type":"ephemeral"}`

// Nothing stands for a message of which no part can be sent, since servers
// refuse an empty one.
const Nothing = "(No content.)"
