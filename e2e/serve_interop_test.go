//go:build interop && unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestInteropAcpxThroughTheBridge(t *testing.T) {
	w := newWorld(t)
	verify, s := w.fixThenContinue(), w.serve()
	acpx := func(args ...string) string {
		return w.outside("acpx", append([]string{"--agent", binary + " --acp --connect " + s.url, "--approve-all", "--ttl", "1"}, args...)...)
	}
	acpx("sessions", "new")
	contains(t, acpx("prompt", "Fix it."), "Fixed.")
	eventually(t, "acpx to end the bridge", func() bool { return !strings.Contains(acpx("status"), "running") })
	contains(t, acpx("prompt", "And now?"), "Still fixed.")
	acpx("sessions", "close")
	verify()
}

func TestInteropTypeScriptWebSocket(t *testing.T) {
	w := newWorld(t)
	verify, s := w.fixThenContinue(), w.serve()
	w.setenv("POLLUX_SERVE_TOKEN=" + s.token())
	out := w.outside("node", must(filepath.Abs("testdata/websocket.mjs")), filepath.Join(schemaDir, "..", ".."), s.url)
	methods, shown, speaks := map[string]string{}, "", new(protocol)
	for line := range strings.Lines(out) {
		direction, text, _ := strings.Cut(line, " ")
		if m := decode[message](text); direction == "sent" && m.Method != "" {
			methods[string(m.ID)] = m.Method
		} else if direction == "received" {
			if err := speaks.validate(m, methods[string(m.ID)]); err != nil {
				t.Errorf("%s breaks the schema: %v", text, err)
			}
			shown += text
		}
	}
	equal(t, []int{strings.Count(shown, `"Fixed."`), strings.Count(shown, `"Still fixed."`), strings.Count(shown, "end_turn")}, []int{2, 1, 2})
	verify()
}
