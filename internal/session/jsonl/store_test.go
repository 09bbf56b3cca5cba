package jsonl

import (
	"testing"

	"pollux/internal/session"
	st "pollux/internal/session/storetest"
)

func TestContract(t *testing.T) {
	st.Run(t, func(t *testing.T) st.Open {
		home := t.TempDir()
		return func() session.Store { return New(home) }
	})
}
