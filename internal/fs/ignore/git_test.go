package ignore

import (
	"strings"
	"testing"
)

func TestExcludesSetting(t *testing.T) {
	for config, want := range map[string]string{
		"[core]\n\texcludesfile = ~/a # mine\n":                 "~/a",
		"[core] excludesFile=\"C:\\\\my #1\"":                   `C:\my #1`,
		"[core]\nexcludesFile = a\n[CORE]\nexcludesFile = b":    "b",
		"[core]\n# excludesFile = a\n[other]\nexcludesFile = b": "",
	} {
		if got := excludesSetting(config); got != want {
			t.Errorf("%q gave %q, want %q", config, got, want)
		}
	}
}

func FuzzExcludesSetting(f *testing.F) {
	f.Add("[core]\nexcludesFile = \"a\" ; b")
	f.Fuzz(func(t *testing.T, config string) {
		if got := excludesSetting(config); got != "" && !strings.Contains(config, "=") {
			t.Fatalf("got %q", got)
		}
	})
}
