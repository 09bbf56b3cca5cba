package realpath

import (
	"testing"
	"testing/fstest"
)

func TestRespell(t *testing.T) {
	disk := fstest.MapFS{"Users/me/Projects/caf\u00e9/a": {}, "Volumes/strict/App/a": {}, "Volumes/strict/app/a": {}}
	for typed, want := range map[string]string{
		"users/ME/projects":            "Users/me/Projects",
		"Users/me/Projects/CAFE\u0301": "Users/me/Projects/caf\u00e9",
		"Volumes/strict/app":           "Volumes/strict/app",
		"Volumes/strict/App":           "Volumes/strict/App",
		"users/unlisted/X":             "Users/unlisted/X",
		"":                             "",
	} {
		if got := respell(disk, typed); got != want {
			t.Errorf("%q became %q, want %q", typed, got, want)
		}
	}
}
