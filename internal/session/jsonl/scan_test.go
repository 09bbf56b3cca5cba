package jsonl

import (
	"testing"

	"pollux/internal/session/storetest"
)

func TestScan(t *testing.T) { storetest.Scans(t, New(t.TempDir())) }
