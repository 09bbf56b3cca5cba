// Package jsonrpc speaks JSON-RPC 2.0 over a stream, one message a line.
package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"

	"pollux/internal/wire/jsonx"
)

// The error codes of the specification.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// Error is the error of a response.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error with the given code.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Request is an incoming request or notification.
type Request struct {
	ID     jsonx.Raw // nil for a notification
	Method string
	Params jsonx.Raw
	// Fault is set for a line that was no valid message. It is the reply to send.
	Fault *Error
}

// Conn is one end of a connection. Its methods are safe for concurrent use, and
// those that send block while the peer does not read.
type Conn struct {
	in        *bufio.Reader
	lineLimit int

	sending sync.Mutex
	out     io.Writer
	queued  []byte
	broken  error

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan *incoming // nil once the input has ended
}

// NewConn returns a connection that refuses lines of more than lineLimit bytes.
// An input that has a buffer is not given a larger one.
func NewConn(in io.Reader, out io.Writer, lineLimit int) *Conn {
	buffered, ok := in.(*bufio.Reader)
	if !ok {
		buffered = bufio.NewReaderSize(in, bufferSize)
	}
	return &Conn{in: buffered, lineLimit: lineLimit, out: out, waiting: map[int64]chan *incoming{}}
}

const bufferSize = 64 << 10

type incoming struct {
	Version string    `json:"jsonrpc"`
	ID      jsonx.Raw `json:"id"`
	Method  string    `json:"method"`
	Params  jsonx.Raw `json:"params"`
	Result  jsonx.Raw `json:"result"`
	Error   *Error    `json:"error"`
}

// Serve passes requests to admit in the order of their arrival until the input
// ends. Admit must neither block nor send, or replies to our calls would stop
// flowing.
func (c *Conn) Serve(admit func(*Request)) error {
	defer c.abandonCalls()
	return c.ReadLines(func(line []byte) {
		if request := c.parse(line); request != nil {
			admit(request)
		}
	}, admit)
}

// ReadLines is [Conn.Serve] for a relay, which passes messages on as they are.
// A line is valid only during the call. One that is too long is refused.
func (c *Conn) ReadLines(take func(line []byte), refuse func(*Request)) error {
	for {
		line, tooLong, err := c.readLine()
		if tooLong {
			refuse(fault(leadingID(line), InvalidRequest, "the message is longer than the limit of %d MiB; send less", c.lineLimit>>20))
		} else if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			take(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// readLine returns the next line, or the start of one that is too long. The
// bytes are valid until the next call.
func (c *Conn) readLine() (line []byte, tooLong bool, err error) {
	line, err = c.in.ReadSlice('\n')
	var pieces [][]byte
	size := len(line)
	for errors.Is(err, bufio.ErrBufferFull) {
		if size <= c.lineLimit {
			pieces = append(pieces, bytes.Clone(line))
		}
		line, err = c.in.ReadSlice('\n')
		size += len(line)
	}
	tooLong = size > c.lineLimit
	switch {
	case pieces == nil:
		return line, tooLong, err
	case tooLong:
		return pieces[0], true, err
	}
	return bytes.Join(append(pieces, line), nil), false, err
}

// leadingID returns the id of a cut message, so that its sender is not left
// waiting. Decoding stops at the cut and keeps what came before.
func leadingID(start []byte) jsonx.Raw {
	var m struct {
		ID     jsonx.Raw `json:"id"`
		Method string    `json:"method"`
	}
	_ = jsonx.Unmarshal(start, &m)
	if m.Method == "" {
		return nil // it may be a response, whose id is ours
	}
	return m.ID
}

// parse returns the request on a line, or delivers a response and returns nil.
func (c *Conn) parse(line []byte) *Request {
	var m incoming
	err := jsonx.Unmarshal(line, &m)
	if _, wrongShape := errors.AsType[*json.SemanticError](err); err != nil && !wrongShape {
		return fault(nil, ParseError, "the line is not JSON: %v", err)
	}
	switch {
	case err != nil:
		return fault(m.ID, InvalidRequest, "the line is not one JSON-RPC message: %v", err)
	case m.Method == "" && (m.Result != nil || m.Error != nil):
		c.deliver(&m)
		return nil
	case m.Version != "2.0" || m.Method == "" || m.ID != nil && !validID(m.ID):
		return fault(m.ID, InvalidRequest, `a request needs "jsonrpc":"2.0", a method, and a string or number as its id`)
	}
	return &Request{ID: m.ID, Method: m.Method, Params: m.Params}
}

func validID(id jsonx.Raw) bool { return id.Kind() == '"' || id.Kind() == '0' || id.Kind() == 'n' }

func fault(id jsonx.Raw, code int, format string, args ...any) *Request {
	if !validID(id) {
		id = jsonx.Raw("null")
	}
	return &Request{ID: id, Fault: Errorf(code, format, args...)}
}
