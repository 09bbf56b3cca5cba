package export

import (
	"bytes"
	"context"
	"io"

	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// Text, Markdown, HTML, JSONL and DataOf write a conversation that is in memory.
func Text(w io.Writer, c *session.Conversation) error     { return held(c).Text(w) }
func Markdown(w io.Writer, c *session.Conversation) error { return held(c).Markdown(w) }
func HTML(w io.Writer, c *session.Conversation) error     { return held(c).HTML(w) }
func JSONL(w io.Writer, c *session.Conversation) error    { return held(c).JSONL(w) }

func DataOf(c *session.Conversation) jsonx.Raw {
	var data bytes.Buffer
	_ = held(c).JSON(&data)
	return data.Bytes()
}

type heldLog struct {
	session.Reader
	c *session.Conversation
}

func (h heldLog) Read(_ context.Context, ref session.Ref) (*session.Log, error) {
	if ref.ID != "" {
		return nil, session.ErrNotFound
	}
	return &session.Log{Header: h.c.Header, Records: append(h.c.Records(), titleNote(h.c)...)}, nil
}

func held(c *session.Conversation) *Source {
	source, _ := Open(context.Background(), heldLog{c: c}, session.Ref{})
	return source
}
