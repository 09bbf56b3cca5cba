//go:build unix

package e2e

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pollux/internal/llm/llmtest"
	"pollux/internal/session/postgres/pgtest"
)

// postgresWorld is a world whose sessions are in a new database.
type postgresWorld struct {
	*world
	server   *pgtest.Server
	database string
}

func newPostgresWorld(t *testing.T) postgresWorld {
	w := postgresWorld{world: newWorld(t), server: pgtest.Start(t)}
	w.database = w.server.Database(t)
	w.connectTo(w.server.Address)
	return w
}

// connectTo applies to the processes that start afterwards.
func (w postgresWorld) connectTo(address string) {
	w.setenv("POLLUX_STORE=" + pgtest.URL(address, w.database))
}

// halfway starts a turn whose answer waits between "One, " and "two." for resume.
func (w postgresWorld) halfway(e *editor, id string) (reply chan message, resume func()) {
	resumed := make(chan struct{})
	w.model.Queue(func(_ *llmtest.Request, response *llmtest.Response) {
		response.Text("One, ")
		select {
		case <-resumed:
			response.Say("two.")
		case <-response.Gone():
		}
	})
	from := len(e.shown())
	reply = e.send("session/prompt", promptOf(id, "Count."))
	eventually(w.t, "the answer to start", func() bool { return e.shown()[from:].text() != "" })
	return reply, func() { close(resumed) }
}

func TestPostgresKeepsNothingOnDisk(t *testing.T) {
	w := newPostgresWorld(t)
	w.write("a.bin", "before\xff\n")
	e := w.editor()
	id := e.newSession()
	e.use(id, writeCall("a.bin", "after"))
	w.model.Queue(llmtest.Say("nul \x00 secret"))
	e.prompt(id, "Tell me a \x00 secret.")
	e.exit()
	for path, data := range w.stored() {
		lacks(t, path+data, id, "secret")
	}

	w.setenv("POLLUX_HOME=" + w.path("~/another-machine"))
	contains(t, w.ok("--list-sessions"), id)
	e = w.editor()
	equal(t, e.load(id).text(), "Done.nul \x00 secret")
	e.prompt(id, "/rewind 1")
	equal(t, w.read("a.bin"), "before\xff\n")

	w.setenv("POLLUX_NAMESPACE=another tenant")
	lacks(t, w.ok("--list-sessions"), id)
	equal(t, w.editor().fails("session/load", e.where(id)).Code, -32002)
}

func TestPostgresKillStorm(t *testing.T) {
	w := newPostgresWorld(t)
	w.connectTo(w.server.Bouncer(t, 8))
	killStorm(w.world)
}

func TestPostgresFiftyProcessesStartTogether(t *testing.T) {
	w := newPostgresWorld(t)
	w.connectTo(w.server.Bouncer(t, 10))
	w.model.Set(func(request *llmtest.Request, response *llmtest.Response) { response.Say("Re: ", request.Prompt()) })
	w.atOnce(50, func(w *world, i int) { w.ok("--session-id", fmt.Sprint("s", i), "-p", fmt.Sprint("Question ", i)) })
	e := w.editor()
	for i := range 50 {
		equal(t, e.load(fmt.Sprint("s", i)).transcript(), []string{fmt.Sprint("user: Question ", i), fmt.Sprint("agent: Re: Question ", i)})
	}
}

func TestPostgresKilledInMidTurn(t *testing.T) {
	w := newPostgresWorld(t)
	e := w.editor()
	id := e.newSession()
	reply, resume := w.halfway(e, id)
	w.server.Kill()
	resume()
	failure := e.await(reply).Error
	if failure == nil {
		t.Fatal("the turn succeeded without a database")
	}
	equal(t, e.shown().text(), "One, ")

	other := w.editor()
	for _, failure := range []rpcError{*failure, other.fails("session/load", e.where(id)), other.fails("session/new", e.where(""))} {
		contains(t, failure.Message, w.server.Address, "connection refused")
		lacks(t, failure.Message, pgtest.Password, "not found")
		// On these codes a client starts a blank session.
		lacks(t, fmt.Sprint(failure.Code), "-32001", "-32002", "-32601", "-32602", "-32603")
	}
	for _, args := range [][]string{{"--list-sessions"}, {"--resume", "latest", "-p", "Hello"}, {"--delete-session", id}} {
		got := w.run(args...)
		equal(t, got.status, 1)
		contains(t, got.stderr, "connection refused")
		lacks(t, got.stderr, pgtest.Password)
	}
	equal(t, w.stored(), nil)

	w.server.Revive(t)
	e.prompt(id, "Go on.")
	equal(t, other.load(id).transcript(), []string{"user: Count.", "agent: One, ", "user: Go on.", "agent: OK"})
}

func TestPostgresDownDoesNotHoldUpACancel(t *testing.T) {
	w := newPostgresWorld(t)
	e := w.editor()
	id := e.newSession()
	reply, _ := w.halfway(e, id)
	w.server.Kill()
	e.cancel(id)
	contains(t, e.await(reply).Error.Message, "connection refused")

	w.server.Revive(t)
	equal(t, w.editor().load(id).transcript(), []string{"user: Count.", "agent: One, "})
}

func TestInvalidUTF8InBothStores(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *world{
		"files":    newWorld,
		"postgres": func(t *testing.T) *world { return newPostgresWorld(t).world },
	} {
		t.Run(name, func(t *testing.T) {
			needsShell(t)
			w := open(t)
			equal(t, w.pipe("piped \x00 a\xff\xc3b", "--session-id", "odd", "-p", "typed \xe2\x82").status, 0)
			const prompt, output = "piped \x00 a\uFFFD\uFFFDb\n\ntyped \uFFFD\uFFFD", "out \x00 \uFFFD end"
			equal(t, w.model.Last().Prompt(), prompt)
			e := w.editor()
			equal(t, e.load("odd").transcript()[0], "user: "+prompt)
			e.use("odd", shellCall(`printf 'out \000 \377 end'`))
			before := w.model.Last()
			equal(t, before.ResultText(), output)

			cold := w.editor()
			for _, shown := range []updates{e.shown(), cold.load("odd")} {
				contains(t, shown.json(), `out \u0000 `+"\uFFFD end")
			}
			cold.prompt("odd", "Go on.")
			equal(t, w.model.Last().Messages[:len(before.Messages)], before.Messages)
			original := base64.StdEncoding.EncodeToString([]byte("piped \x00 a\xff\xc3b\n\ntyped \xe2\x82"))
			contains(t, w.ok("sessions", "export", "odd", "--format", "jsonl"), original)
		})
	}
}

func TestPostgresConnectionCutInMidTurn(t *testing.T) {
	w := newPostgresWorld(t)
	proxy := pgtest.NewProxy(t, w.server.Address)
	w.connectTo(proxy.Address)
	e := w.editor()
	id := e.newSession()
	reply, resume := w.halfway(e, id)
	proxy.Inject(pgtest.LoseAnswer)
	resume()
	equal(t, e.await(reply).stopReason(), "end_turn")
	equal(t, proxy.Connections.Load() > 1, true)
	equal(t, w.editor().load(id).transcript(), []string{"user: Count.", "agent: One, two."})
}

// This takes the 30 seconds that docs/postgres.md states.
func TestPostgresStoppedWriterIsFenced(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a lease to end")
	}
	w := newPostgresWorld(t)
	w.connectTo(w.server.Bouncer(t, 8))
	stopped, other := w.editor(), w.editor()
	id := stopped.newSession()
	other.load(id)
	reply, resume := w.halfway(stopped, id)
	check(stopped.cmd.Process.Signal(syscall.SIGSTOP))
	contains(t, other.fails("session/prompt", promptOf(id, "Too soon.")).Message, "busy")
	resume()
	eventually(t, "the session to be free", func() bool {
		time.Sleep(250 * time.Millisecond)
		failure := other.call("session/prompt", promptOf(id, "Take over.")).Error
		return failure == nil || !strings.Contains(failure.Message, "busy")
	})

	check(stopped.cmd.Process.Signal(syscall.SIGCONT))
	contains(t, fmt.Sprint(stopped.await(reply).Error), "another has changed the session")
	equal(t, stopped.shown().text(), "One, ")
	stopped.prompt(id, "Back again.")
	equal(t, w.editor().load(id).transcript(), []string{
		"user: Count.", "agent: One, ", "user: Take over.", "agent: OK", "user: Back again.", "agent: OK",
	})
}

func TestPostgresCopy(t *testing.T) {
	w := newPostgresWorld(t)
	url := pgtest.URL(w.server.Address, w.database)
	inFiles, inPostgres := func() { w.setenv("POLLUX_STORE=") }, func() { w.connectTo(w.server.Address) }
	inFiles()
	id, other := w.oneTurn(), w.oneTurn()
	w.editor().newSession()
	got := w.run("sessions", "copy", "--to", url)
	contains(t, got.stdout, "Copied 3 sessions from "+w.path("~/.pollux")+" to postgres://"+w.server.Address)
	contains(t, got.stderr, "3/3")
	lacks(t, got.stdout+got.stderr, pgtest.Password)

	inPostgres()
	contains(t, w.ok("sessions", "copy", "--to", url, "--json"), `"copied": 0`, `"unchanged": 3`)
	w.ok("--resume", id, "-p", "In the database.")
	w.ok("--resume", other, "-p", "In the database.")
	inFiles()
	w.ok("--resume", other, "-p", "In a file.")
	before := w.read(w.log(other))
	got = w.run("sessions", "copy", "--from", url, "--to", "files")
	equal(t, got.status, 1)
	contains(t, got.stdout, "added turns to 1")
	contains(t, got.stderr, other, "different conversations")
	equal(t, w.read(w.log(other)), before)

	inPostgres()
	w.setenv("POLLUX_HOME=" + w.path("~/restored"))
	contains(t, w.ok("sessions", "copy", "--to", "files"), "Copied 3 sessions")
	restored := must(filepath.Glob(w.path("~/restored/projects/*/session-" + id + ".jsonl")))
	equal(t, w.read(restored[0]), w.read(w.log(id)))

	for _, args := range [][]string{{}, {"--to", "mysql://u:" + pgtest.Password + "@h"}, {"--from", "files", "--to", "files"}} {
		got := w.run(append([]string{"sessions", "copy"}, args...)...)
		equal(t, got.status, 42)
		lacks(t, got.stderr, pgtest.Password)
	}
}

func TestPostgresServesEverySessionsCommand(t *testing.T) {
	w := newPostgresWorld(t)
	id := w.oneTurn()
	w.ok("sessions", "rename", id[:8], "The mill")
	contains(t, w.ok("sessions", "list"), "The mill")
	contains(t, w.ok("sessions", "show", "latest"), "First answer.")
	contains(t, w.ok("sessions", "search", "first ANSWER"), "The mill")
	contains(t, w.ok("sessions", "export", "1", "--format", "jsonl"), `"sessionId":"`+id)
	contains(t, w.ok("sessions", "path", id), "postgres://"+w.server.Address+"/"+w.database+"#"+id)
	w.ok("sessions", "fork", id)
	w.ok("sessions", "verify")
	w.ok("sessions", "delete", id)
	equal(t, w.server.Admin(t, w.database, "SELECT count(DISTINCT session) FROM pollux.entries"), "1")
	equal(t, w.stored(), nil)
}
