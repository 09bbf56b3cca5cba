package shell

import (
	"flag"
	"testing"

	"pollux/internal/guard/sandbox"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	sandbox.Main()
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
