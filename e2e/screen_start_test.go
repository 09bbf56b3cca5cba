//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pollux/internal/llm/llmtest"
	"pollux/internal/session/postgres/pgtest"
)

func TestScreenRestoresTheTerminalAfterASignal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			w.model.Queue(llmtest.Stall("Seen so far"))
			s := w.screenOf(80, 24, "--session-id", "kept", "-i", "go")
			s.wait("Seen so far")
			check(s.cmd.Process.Signal(signal))
			equal(t, s.exited(), 128+int(signal))
			contains(t, s.text(), "Seen so far", "pollux --resume kept")
			contains(t, w.read(w.log("kept")), "Seen so far")
		})
	}
}

func TestScreenRestoresTheTerminalAfterASecondSignal(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Stall("Seen so far"))
	s := w.screenOf(80, 24, "-i", "go")
	s.wait("Seen so far")
	// Signals that wait for a stopped process reach it together.
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGCONT} {
		check(s.cmd.Process.Signal(signal))
	}
	if status := s.exited(); status <= 128 {
		t.Errorf("the status is %d", status)
	}
}

func TestScreenReportsABadStart(t *testing.T) {
	w := newWorld(t)
	s := w.screenOf(80, 24, "--resume", "missing")
	equal(t, s.exited(), 42)
	contains(t, s.text(), "session not found")
	contains(t, w.run("-i", "go").stderr, "needs a terminal")
}

func TestScreenAsksForAKey(t *testing.T) {
	const key = "a-secret-key"
	for answer, saved := range map[string]bool{"1": false, "2": true} {
		t.Run(answer, func(t *testing.T) {
			w := newWorldWith(t, llmtest.Options{Key: key})
			w.env = slices.DeleteFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "GEMINI_API_KEY=") })
			w.settings(`{"security": {"auth": {"selectedType": "gemini-api-key"}}}`)
			s := w.screenOf(80, 24)
			s.wait("No API key", "Paste an API key")
			s.paste(key + "\n")
			s.press(keyEnter)
			s.wait("Keep the key")
			s.press(answer, keyEnter)
			s.wait("of context")
			s.send("hello", "OK")
			s.press(keyUp, keyUp, keyCtrlU, keyCtrlD)
			equal(t, s.exited(), 0)
			lacks(t, s.raw(), key)
			for path, text := range w.stored() {
				equal(t, strings.Contains(text, key), saved && path == w.path("~/.pollux/.env"))
			}
			if saved {
				equal(t, must(os.Stat(w.path("~/.pollux/.env"))).Mode().Perm(), 0o600)
				equal(t, w.ok("-p", "again"), "OK\n")
			}
		})
	}
}

func TestScreenAsksAboutTrust(t *testing.T) {
	for answer, want := range map[string]struct{ used, asksAgain bool }{"1": {false, true}, "2": {true, false}, "3": {false, false}} {
		t.Run(answer, func(t *testing.T) {
			w := newWorld(t)
			w.setenv("GEMINI_CLI_TRUST_WORKSPACE=")
			w.write("GEMINI.md", "HOUSE RULES")
			s := w.screenOf(80, 24, "-i", "go")
			s.wait("GEMINI.md", "Do you trust this folder?")
			s.press(answer, keyEnter)
			s.wait("OK", screenIdle)
			equal(t, strings.Contains(w.model.Last().Body, "HOUSE RULES"), want.used)
			if s = w.screenOf(80, 24); want.asksAgain {
				s.wait("Do you trust")
			} else {
				s.wait("of context")
			}
		})
	}
}

func TestScreenAsksForNoGeminiKeyOnBehalfOfAnotherProvider(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"providers": {"other": {"baseUrl": "` + w.model.URL + `/v1", "apiKeyEnv": "OTHER_KEY"}}}`)
	s := w.screenOf(80, 24, "-m", "other/name")
	s.wait("set OTHER_KEY")
	lacks(t, s.text(), "Gemini API key")
	equal(t, s.exited(), 41)
}

func TestScreenTakesAnotherMakersKey(t *testing.T) {
	for key, want := range map[string][2]string{"sk-ant-key-123": {"ANTHROPIC", "claude-"}, "sk-proj-key-123": {"OPENAI", "gpt-"}} {
		t.Run(want[0], func(t *testing.T) {
			w := newWorldWith(t, llmtest.Options{Key: key})
			w.env = slices.DeleteFunc(w.env, func(v string) bool {
				return strings.HasPrefix(v, "GEMINI_API_KEY=") || strings.HasPrefix(v, "GOOGLE_GEMINI_BASE_URL=")
			})
			w.setenv("ANTHROPIC_BASE_URL="+w.model.URL, "OPENAI_BASE_URL="+w.model.URL+"/v1")
			s := w.screenOf(80, 24)
			s.wait("Paste an API key")
			s.press(key, keyEnter)
			s.wait("Keep the key")
			s.press("2", keyEnter)
			s.wait(screenIdle, want[1])
			s.send("hello", "OK")
			contains(t, w.read("~/.pollux/.env"), want[0]+"_API_KEY=")
			equal(t, w.ok("-p", "again"), "OK\n")
		})
	}
}

func TestScreenTracesToAFile(t *testing.T) {
	w := newWorld(t)
	folder := t.TempDir()
	w.setenv("TMPDIR=" + folder)
	s := w.screen("--debug")
	lacks(t, s.send("hello", "The trace goes to", "OK"), "level=DEBUG")
	contains(t, w.read(must(filepath.Glob(folder + "/pollux-trace-*"))[0]), "level=DEBUG")
}

func TestScreenEchoesKeysWhileTheStoreIsSilent(t *testing.T) {
	w := newPostgresWorld(t)
	proxy := pgtest.NewProxy(t, w.server.Address)
	w.connectTo(proxy.Address)
	s := w.screen()
	proxy.Inject(pgtest.Vanish)
	s.press(keyShiftTab, "first", keyEnter)
	s.wait("❯ first", "Working")
	s.press("typed on")
	s.wait("❯ first", "Working", "❯ typed on")
	equal(t, len(w.model.Requests()), 0)
}
