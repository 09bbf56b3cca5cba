package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestNoFrameFollowsTheRescueOfAStuckScreen(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "terminal"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	options := Options{In: file, display: &display{File: file}}
	stuck := t.Context().Done()
	rescue(options, func() { <-stuck })()
	_, _ = options.display.WriteString(ansi.HideCursor + "a late frame")
	if written, _ := os.ReadFile(file.Name()); !strings.Contains(string(written), ansi.ShowCursor) || strings.Contains(string(written), ansi.HideCursor) {
		t.Errorf("the terminal got %q", written)
	}
}
