//go:build interop

package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// gemini runs the real Gemini CLI against the scripted model, and no other service.
func (w *world) gemini(args ...string) {
	w.t.Helper()
	w.settings(`{
		"model": {"name": "gemini-3-flash-preview"},
		"security": {"auth": {"selectedType": "gemini-api-key"}},
		"privacy": {"usageStatisticsEnabled": false},
		"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
	}`)
	cmd := w.command(args...)
	cmd.Path, cmd.Args[0] = must(exec.LookPath("gemini")), "gemini"
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("gemini %q: %v\n%s", args, err, out)
	}
}

// geminiScript answers by the prompt, since Gemini CLI also asks for titles.
func geminiScript(w *world) {
	w.write("a.txt", "alpha\n")
	w.write("b.txt", "beta\n")
	w.model.Set(func(r *llmtest.Request, reply *llmtest.Response) {
		switch {
		case len(r.Results()) > 0:
			reply.Say("Both read.")
		case strings.HasSuffix(r.Prompt(), "Read both."):
			reply.Think("Two files.")
			reply.Text("Looking.")
			reply.Use(readCall("a.txt"), readCall("b.txt"))
		default:
			reply.Say("OK.")
		}
	})
}

// geminiResumed checks that the request that ends with prompt has the turn of
// geminiScript once, with both results in the message after the calls.
func geminiResumed(w *world, prompt string) string {
	w.t.Helper()
	requests := w.model.Requests()
	at := slices.IndexFunc(requests, func(r *llmtest.Request) bool { return len(r.Tools) > 0 && strings.HasSuffix(r.Prompt(), prompt) })
	if at < 0 {
		w.t.Fatalf("no request ends with %q", prompt)
	}
	var shape []string
	for _, m := range requests[at].Messages {
		if calls, results := m.Calls(), m.Results(); len(calls) > 0 {
			shape = append(shape, m.Text()+strings.Repeat(" call", len(calls)))
		} else if len(results) > 0 {
			var outputs strings.Builder
			for _, result := range results {
				outputs.WriteString(result.Output)
			}
			shape = append(shape, strings.Join(strings.Fields(outputs.String()), " "))
		}
	}
	equal(w.t, shape, []string{"Looking. call call", "alpha beta"})
	transcript := strings.Join(requests[at].Transcript(), "\n")
	contains(w.t, transcript, "Read both.", "Both read.")
	return transcript
}

func TestGeminiResumesALog(t *testing.T) {
	w := newWorld(t)
	geminiScript(w)
	w.ok("--session-id", "ours", "-p", "Read both.")
	w.ok("sessions", "rename", "ours", "A title")
	w.gemini("--session-file", w.log("ours"), "-p", "Gemini's turn.")
	geminiResumed(w, "Gemini's turn.")

	w.ok("--resume", "latest", "-p", "And back.")
	contains(t, geminiResumed(w, "And back."), "Gemini's turn.")
}

func TestGeminiResumesAnExport(t *testing.T) {
	w := newWorld(t)
	geminiScript(w)
	w.ok("--session-id", "ours", "-p", "Read both.")
	w.ok("--resume", "ours", "-p", "/etc/hosts is wrong")
	w.ok("sessions", "export", "ours", "-o", "saved.jsonl")
	w.gemini("--session-file", w.path("saved.jsonl"), "-p", "Gemini's turn.")
	contains(t, geminiResumed(w, "Gemini's turn."), "/etc/hosts is wrong")
}

func TestTurnsAlternateWithGemini(t *testing.T) {
	w := newWorld(t)
	geminiScript(w)
	w.gemini("-p", "Gemini's turn.")
	w.ok("--resume", "latest", "-p", "Pollux's turn.")
	equal(t, w.model.Last().Transcript(), []string{"user: Gemini's turn.", "model: OK.", "user: Pollux's turn."})

	w.gemini("--resume", "latest", "-p", "Read both.")
	w.ok("--resume", "latest", "-p", "Once more.")
	contains(t, geminiResumed(w, "Once more."), "Gemini's turn.", "Pollux's turn.")
	equal(t, len(w.history("list")), 1)
}

func TestGeminiCLIResumesALogWithRecaps(t *testing.T) {
	w := newWorld(t)
	log := w.log(w.recapped())
	w.model.Set(llmtest.Say("Done."))
	w.gemini("--session-file", log, "-p", "Next.")
	contains(t, w.model.Last().Body, "Question 0.", "Question 2.", "Next.")
}
