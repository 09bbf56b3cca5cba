package files

import (
	"flag"
	"testing"
	"time"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	hintTime = time.Minute // so that a busy machine gives the same results
	m.Run()
}
