package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pollux/internal/llm/llmtest"
)

// geminiChat is a session file as Gemini CLI 0.53 writes it.
type geminiChat struct {
	w        *world
	id, path string
	at       time.Time
	messages int
}

func (w *world) geminiChat(id string, age time.Duration) *geminiChat {
	c := &geminiChat{w: w, id: id, at: time.Now().Add(-age).UTC()}
	c.path = w.path(fmt.Sprintf("~/.gemini/tmp/project/chats/session-%s-%.8s.jsonl", c.at.Format("2006-01-02T15-04"), id))
	w.write("~/.gemini/tmp/project/.project_root", w.project)
	return c.start()
}

func (c *geminiChat) add(record obj) *geminiChat {
	c.w.write(c.path, c.w.read(c.path)+string(must(json.Marshal(record)))+"\n")
	return c
}

// start also erases the session if it has turns, as a load in the same minute does.
func (c *geminiChat) start() *geminiChat {
	c.add(obj{"sessionId": c.id, "projectHash": fmt.Sprintf("%x", sha256.Sum256([]byte(c.w.project))), "startTime": c.at, "lastUpdated": c.at, "kind": "main"})
	return c.add(obj{"$set": obj{"messages": []obj{{"id": "boot", "type": "user", "content": []obj{{"text": "<session_context>BOOT</session_context>"}}}}}})
}

func (c *geminiChat) turn(question, answer string) *geminiChat {
	c.messages += 2
	c.add(obj{"id": fmt.Sprint(c.messages - 1), "timestamp": c.at, "type": "user", "content": []obj{{"text": question}}})
	return c.add(obj{"id": fmt.Sprint(c.messages), "timestamp": c.at, "type": "gemini", "content": answer, "model": "gemini-3-flash-preview"})
}

const geminiID = "aaaaaaaa-0000-4000-8000-000000000001"

func TestErasedSessionComesBackAndIsShared(t *testing.T) {
	w := newWorld(t)
	chat := w.geminiChat(geminiID, time.Hour).turn("Q1", "A1").start()
	before := w.stored()
	contains(t, w.ok("--list-sessions"), "(1):", "1. Q1 (1 hour ago) ["+geminiID+"]")
	e := w.editor()
	contains(t, string(e.ok("session/list", obj{"cwd": w.project}).Result), geminiID)
	equal(t, e.load(geminiID).transcript(), []string{"user: Q1", "agent: A1"})
	equal(t, w.stored(), before)

	w.model.Queue(llmtest.Say("A2"), llmtest.Say("A4"))
	e.prompt(geminiID, "Q2")
	equal(t, w.read(chat.path), before[chat.path])
	chat.turn("Q3", "A3")
	e.prompt(geminiID, "Q4")
	equal(t, w.model.Last().Transcript(), []string{"user: Q1", "model: A1", "user: Q2", "model: A2", "user: Q3", "model: A3", "user: Q4"})
	contains(t, w.ok("--list-sessions"), "(1):")

	check(os.RemoveAll(w.path("~/.gemini")))
	equal(t, len(w.editor().load(geminiID).transcript()), 8)
}

func TestGeminiSessionsFromFlags(t *testing.T) {
	w := newWorld(t)
	chat := w.geminiChat(geminiID, time.Hour).turn("Q1", "A1")
	equal(t, w.run("--session-id", geminiID, "-p", "taken").status, 42)

	w.ok("--session-file", chat.path, "--session-id", "copy", "-p", "Q2")
	equal(t, w.model.Last().Transcript(), []string{"user: Q1", "model: A1", "user: Q2"})
	w.ok("--resume", "aaaa", "-p", "Q3")
	equal(t, w.model.Last().Transcript(), []string{"user: Q1", "model: A1", "user: Q3"})

	w.ok("--delete-session", geminiID)
	equal(t, w.read(chat.path), "")
	contains(t, w.ok("--list-sessions"), "(1):", "[copy]")

	got := w.run("--session-file", "absent.jsonl", "-p", "Q")
	equal(t, got.status, 42)
	contains(t, got.stderr, "absent.jsonl")
}

func TestSessionFileGrantsNothing(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	e.ok("session/set_mode", obj{"sessionId": id, "modeId": "yolo"})
	e.use(id, writeCall("first.txt", "x"))
	e.exit()
	contains(t, w.read(w.log(id)), "yolo")

	w.ok("--session-file", w.log(id), "--session-id", "copy", "-p", "Go on.")
	lacks(t, w.read(w.log("copy")), "yolo", `"edit":`)
	e = w.editor()
	e.load("copy")
	e.use("copy", writeCall("second.txt", "x"))
	equal(t, len(e.asked()), 1)
}

func TestUnreadableGeminiFileIsNamed(t *testing.T) {
	w := newWorld(t)
	chat := w.geminiChat(geminiID, time.Hour).turn("Q1", "A1")
	bad := strings.Replace(chat.path, "aaaaaaaa", "bbbbbbbb", 1)
	w.write(bad, "\x00\x00\x00")
	got := w.run("--list-sessions")
	equal(t, got.status, 0)
	contains(t, got.stdout, geminiID)
	contains(t, got.stderr, bad)
}
