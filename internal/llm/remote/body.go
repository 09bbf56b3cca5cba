package remote

import (
	"io"
	"net"
	"slices"

	"pollux/internal/wire/jsonx"
)

// Body is a JSON request in pieces, so that history is sent from where it was
// encoded and never gathered into one buffer.
type Body [][]byte

var comma = []byte(",")

// NewBody starts a body with the members of the object head, followed by an
// open array under name, with room for messages. History comes last so that each request extends the
// one before.
func NewBody(head any, name string, messages int) (Body, error) {
	data, err := jsonx.Marshal(head)
	if err != nil {
		return nil, err
	}
	data = data[:len(data)-1]
	if len(data) > 1 {
		data = append(data, ',')
	}
	return append(make(Body, 0, 2*messages+2), data, []byte(`"`+name+`":[`)), nil
}

// Add appends encoded items to the array.
func (b Body) Add(items ...[]byte) Body {
	for _, item := range items {
		if len(b) > 2 {
			b = append(b, comma)
		}
		b = append(b, item)
	}
	return b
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
