package postgres

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// statement is SQL with its arguments. It is never prepared under a name,
// which a pooler would not carry from one transaction to the next.
type statement struct {
	text  string
	args  []any
	onRow func(row)
}

func sql(text string, args ...any) statement { return statement{text: text, args: args} }

// each passes the statement's rows to onRow, which must not keep them.
func (s statement) each(onRow func(row)) statement {
	s.onRow = onRow
	return s
}

// Types and the binary format, as PostgreSQL's protocol numbers them.
const (
	typeBool, typeBytes, typeInt, typeText, typeInts, typeTime = 16, 17, 20, 25, 1016, 1184

	binaryFormat = 1
	// epoch is the start of 2000 in Unix microseconds, from which timestamps count.
	epoch = 946684800e6
)

// size is about how many bytes the statement sends.
func (s statement) size() (size int) {
	for _, arg := range s.args {
		if data, ok := arg.([]byte); ok {
			size += len(data)
		}
	}
	return size
}

// addTo spares the server from parsing and planning a text that it has just had.
func (s statement) addTo(batch *pgconn.Batch, repeated bool) {
	values, types := make([][]byte, len(s.args)), make([]uint32, len(s.args))
	for i, arg := range s.args {
		values[i], types[i] = encode(arg)
	}
	formats := []int16{binaryFormat}
	if repeated {
		batch.ExecPrepared("", values, formats, formats)
	} else {
		batch.ExecParams(s.text, values, types, formats, formats)
	}
}

// encode never returns nil, which would be NULL.
func encode(arg any) ([]byte, uint32) {
	switch arg := arg.(type) {
	case bool:
		if arg {
			return []byte{1}, typeBool
		}
		return []byte{0}, typeBool
	case []byte:
		if arg == nil {
			arg = []byte{}
		}
		return arg, typeBytes
	case int64:
		return binary.BigEndian.AppendUint64(nil, uint64(arg)), typeInt
	case []int64:
		var data []byte
		// One dimension, no NULL, the elements' type, their number and the first index.
		for _, field := range []uint32{1, 0, typeInt, uint32(len(arg)), 1} {
			data = binary.BigEndian.AppendUint32(data, field)
		}
		for _, n := range arg {
			data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(data, 8), uint64(n))
		}
		return data, typeInts
	case string:
		return []byte(arg), typeText
	case time.Time:
		return binary.BigEndian.AppendUint64(nil, uint64(arg.UnixMicro()-epoch)), typeTime
	}
	panic(fmt.Sprintf("postgres: cannot send a %T", arg))
}

// row is one row of a result. No query here yields NULL.
type row [][]byte

func (r row) bool(i int) bool      { return r[i][0] != 0 }
func (r row) int(i int) int64      { return int64(binary.BigEndian.Uint64(r[i])) }
func (r row) time(i int) time.Time { return time.UnixMicro(r.int(i) + epoch).UTC() }
