package llm

import (
	"cmp"
	"context"

	"pollux/internal/sys/parallel"
)

const (
	// messagesPerCore is how many messages are worth the waking of another core.
	messagesPerCore = 64
	maxEncoders     = 4
)

type encoding struct {
	dialect any
	data    []byte
}

// Encode returns encode's result for each message. A message remembers its own for
// as long as its dialect stays the same, so that a request costs only what is new.
// The dialect must hold everything besides the message that the encoding depends on.
func Encode[D comparable](messages []*Message, dialectAt func(i int) D, encode func(D, *Message) ([]byte, error)) ([][]byte, error) {
	encoded := make([][]byte, len(messages))
	var missing []int
	for i, m := range messages {
		if e := m.encoded.Load(); e != nil && e.dialect == any(dialectAt(i)) {
			encoded[i] = e.data
		} else {
			missing = append(missing, i)
		}
	}
	errs := make([]error, len(missing))
	parallel.Each(context.Background(), len(missing), min(1+len(missing)/messagesPerCore, maxEncoders), func(_ *struct{}, n int) {
		i := missing[n]
		dialect := dialectAt(i)
		if encoded[i], errs[n] = encode(dialect, messages[i]); errs[n] == nil {
			messages[i].encoded.Store(&encoding{dialect, encoded[i]})
		}
	})
	return encoded, cmp.Or(errs...)
}
