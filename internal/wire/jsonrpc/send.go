package jsonrpc

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"pollux/internal/wire/jsonx"
)

// ErrClosed is the error of a call that the peer can no longer answer.
var ErrClosed = errors.New("the client has closed the connection")

type outgoing struct {
	Version string    `json:"jsonrpc"`
	ID      jsonx.Raw `json:"id,omitzero"`
	Method  string    `json:"method,omitzero"`
	Params  any       `json:"params,omitzero"`
	Result  any       `json:"result,omitzero"`
	Error   *Error    `json:"error,omitzero"`
}

// Reply answers a request with result, or with failure if that is not nil.
// A notification gets no answer.
func (c *Conn) Reply(to *Request, result any, failure *Error) error {
	if to.ID == nil {
		return nil
	}
	if failure != nil {
		result = nil
	}
	return c.send(outgoing{ID: to.ID, Result: result, Error: failure}, true)
}

// Notify sends a notification.
func (c *Conn) Notify(method string, params any) error {
	return c.send(outgoing{Method: method, Params: params}, true)
}

// Queue is like Notify, but may hold the notification back until the next
// message that is not queued.
func (c *Conn) Queue(method string, params any) error {
	return c.send(outgoing{Method: method, Params: params}, false)
}

// Call is a request of ours that awaits its answer.
type Call struct {
	ID     int64
	answer chan *incoming
}

// Start sends a request.
func (c *Conn) Start(method string, params any) (*Call, error) {
	c.mu.Lock()
	if c.waiting == nil {
		c.mu.Unlock()
		return nil, ErrClosed
	}
	c.lastID++
	call := &Call{ID: c.lastID, answer: make(chan *incoming, 1)}
	c.waiting[call.ID] = call.answer
	c.mu.Unlock()
	return call, c.send(outgoing{ID: strconv.AppendInt(nil, call.ID, 10), Method: method, Params: params}, true)
}

// Wait decodes the call's answer into result. After the context's error it
// may be called again.
func (call *Call) Wait(ctx context.Context, result any) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case m := <-call.answer:
		if m == nil {
			return ErrClosed
		}
		if m.Error != nil {
			return m.Error
		}
		if err := jsonx.Unmarshal(m.Result, result); err != nil {
			return fmt.Errorf("the client's answer is malformed: %w", err)
		}
		return nil
	}
}

func (c *Conn) deliver(response *incoming) {
	id, _ := strconv.ParseInt(string(response.ID), 10, 64)
	c.mu.Lock()
	defer c.mu.Unlock()
	if answer := c.waiting[id]; answer != nil {
		delete(c.waiting, id)
		answer <- response
	}
}

func (c *Conn) abandonCalls() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, answer := range c.waiting {
		close(answer)
	}
	c.waiting = nil
}

// Appender is the parameters of a notification that is sent too often to be
// encoded by reflection.
type Appender interface{ AppendJSON(dst []byte) []byte }

func (m outgoing) appendTo(dst []byte) ([]byte, error) {
	if params, ok := m.Params.(Appender); ok && m.ID == nil {
		dst = jsonx.AppendString(append(dst, `{"jsonrpc":"2.0","method":`...), m.Method)
		return append(params.AppendJSON(append(dst, `,"params":`...)), '}'), nil
	}
	m.Version = "2.0"
	return jsonx.Append(dst, m)
}

func (c *Conn) send(m outgoing, flush bool) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.broken != nil {
		return c.broken
	}
	queued, err := m.appendTo(c.queued)
	if err != nil {
		return err
	}
	c.queued = append(queued, '\n')
	if !flush && len(c.queued) < bufferSize/2 {
		return nil
	}
	_, c.broken = c.out.Write(c.queued)
	c.queued = c.queued[:0]
	if cap(c.queued) > 16*bufferSize {
		c.queued = nil
	}
	return c.broken
}
