package host_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pollux/internal/agent"
	"pollux/internal/app"
	"pollux/internal/host"
	"pollux/internal/llm/llmtest"
	"pollux/internal/session"
)

// rig is a home, a project and a scripted model, on which hosts can be started.
type rig struct {
	t              *testing.T
	home, project  string
	model          *llmtest.Server
	editorPatience time.Duration
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, editorPatience: patience, home: t.TempDir(), project: agent.Project(t.TempDir()), model: llmtest.NewServer(llmtest.Options{})}
	t.Cleanup(r.model.Close)
	return r
}

func (r *rig) host() *host.Host {
	environ := append(r.model.Env(), "HOME="+r.home, "USERPROFILE="+r.home, "PATH="+os.Getenv("PATH"),
		"GEMINI_CLI_SYSTEM_SETTINGS_PATH="+filepath.Join(r.home, "none.json"))
	a := app.New(app.Options{Dir: r.project, Environ: environ, SkipTrust: true, Getenv: func(name string) string {
		for _, entry := range environ {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	}})
	h, err := a.Host()
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(a.Close)
	return h
}

func (r *rig) register() string { return filepath.Join(r.home, "register") }

func (r *rig) shared(idle time.Duration) *host.Host {
	h := r.host()
	h.Share(host.Sharing{Idle: idle, Patience: r.editorPatience, Register: r.register(), Warn: func(text string) { r.t.Log(text) }})
	return h
}

// viewer is a client with one session open.
type viewer struct {
	*host.Client
	t      *testing.T
	id     string
	opened host.Result
	// stall, while it is held, keeps the viewer from taking events.
	stall sync.Mutex

	mu     sync.Mutex
	events []host.Event // the transcript's have no number
}

// open creates a session if id is empty.
func (r *rig) open(h *host.Host, id string, change ...func(*host.Open)) *viewer {
	r.t.Helper()
	v := &viewer{Client: h.Connect(), t: r.t}
	op := host.Open{How: host.Load, Options: agent.Options{Dir: r.project, CanApprove: true}, Subscribe: func(*agent.Session) host.Subscriber { return v }}
	if id == "" {
		op.How = host.Create
	}
	for _, f := range change {
		f(&op)
	}
	done := make(chan error)
	v.Submit(id, op, func(result host.Result, err error) {
		if err == nil {
			v.id, v.opened = result.Session.ID(), result
			for event := range result.Transcript {
				_ = v.Receive(host.Event{Event: event})
			}
		}
		done <- err
	})
	if err := <-done; err != nil {
		r.t.Fatal(err)
	}
	return v
}

func (v *viewer) Receive(event host.Event) error {
	v.stall.Lock()
	defer v.stall.Unlock()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.events = append(v.events, event)
	return nil
}

func (v *viewer) seen() []host.Event {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.events)
}

// lines returns what a front end would draw.
func (v *viewer) lines() (lines []string) {
	message := ""
	for _, event := range v.seen() {
		switch e := event.Event.(type) {
		case session.Prompt:
			lines = append(lines, "user: "+e.Blocks[0].Text)
		case session.Text:
			if e.MessageID != message {
				lines, message = append(lines, "agent: "), e.MessageID
			}
			lines[len(lines)-1] += e.Text
		case session.CallEnded:
			lines = append(lines, fmt.Sprint(e.Name, ": ", e.Status))
		}
	}
	return lines
}

// awaitEvent returns the viewer's first event of a type.
func awaitEvent[E session.Event](v *viewer) (found E, own bool) {
	v.t.Helper()
	eventually(v.t, fmt.Sprintf("a %T", found), func() (ok bool) {
		return slices.ContainsFunc(v.seen(), func(event host.Event) bool {
			found, ok = event.Event.(E)
			own = event.Own
			return ok
		})
	})
	return found, own
}

type reply struct {
	host.Result
	err error
}

func (v *viewer) start(op host.Operation) <-chan reply {
	replies := make(chan reply, 1)
	v.Submit(v.id, op, func(result host.Result, err error) { replies <- reply{result, err} })
	return replies
}

func (v *viewer) do(op host.Operation) host.Result {
	v.t.Helper()
	ctx, cancel := context.WithTimeout(v.t.Context(), patience)
	defer cancel()
	result, err := v.Do(ctx, v.id, op)
	if err != nil {
		v.t.Fatal(err)
	}
	return result
}

func say(text, key string) host.Run {
	return host.Run{Work: agent.Prompt{Blocks: []session.Block{{Text: text}}, Key: key}}
}

func allow(q *host.Question) host.Answer {
	return host.Answer{Question: q, Decision: agent.Decision{Allow: true}}
}

func write(name string) llmtest.Script {
	return llmtest.Use("write_file", llmtest.Args{"file_path": name, "content": "new"})
}

// halfway answers "One, ", and "two." once resume is called.
func halfway() (script llmtest.Script, resume func()) {
	resumed := make(chan struct{})
	return func(_ *llmtest.Request, w *llmtest.Response) {
		w.Text("One, ")
		select {
		case <-resumed:
			w.Say("two.")
		case <-w.Gone():
		}
	}, func() { close(resumed) }
}

// numbers returns n chunks that no check for repetition would stop.
func numbers(n int) (chunks []string) {
	for i := range n {
		chunks = append(chunks, fmt.Sprint(i, " "))
	}
	return chunks
}

const patience = time.Minute

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func (r *rig) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.project, name))
	return string(data)
}
