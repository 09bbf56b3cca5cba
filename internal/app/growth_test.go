package app

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/llm/llmtest"
	"pollux/internal/session"
)

type watcher struct{ client *host.Client }

func (w watcher) Receive(event host.Event) error {
	if q, ok := event.Event.(*host.Question); ok {
		w.client.Submit("s", host.Answer{Question: q, Decision: agent.Decision{Allow: true}}, func(host.Result, error) {})
	}
	return nil
}

// growth is one session on a server that binds signed reasoning to the exact request before it.
type growth struct {
	t         *rapid.T
	model     *llmtest.Server
	home, dir string
	app       *App
	client    *host.Client
}

func (g *growth) do(op host.Operation) {
	if _, err := g.client.Do(context.Background(), "s", op); err != nil {
		g.t.Fatal(err)
	}
}

// restart opens the session in what is as good as a new process, of an editor or a script.
func (g *growth) restart(how host.Opening) {
	if g.app != nil {
		g.app.Close()
	}
	env := map[string]string{"HOME": g.home, "USERPROFILE": g.home, "ANTHROPIC_API_KEY": "key", "ANTHROPIC_BASE_URL": g.model.URL}
	options := Options{Dir: g.dir, Getenv: func(name string) string { return env[name] }, Model: "anthropic/claude-opus-5-6", SkipTrust: true}
	for name, value := range env {
		options.Environ = append(options.Environ, name+"="+value)
	}
	g.app = New(options)
	h, err := g.app.Host()
	if err != nil {
		g.t.Fatal(err)
	}
	g.client = h.Connect()
	attended := rapid.Bool().Draw(g.t, "attended")
	g.do(host.Open{
		How: how, Options: agent.Options{Dir: g.dir, ID: "s", CanApprove: attended, CanAsk: attended},
		Subscribe: func(*agent.Session) host.Subscriber { return watcher{g.client} },
	})
}

func (g *growth) prompt(first llmtest.Script) {
	var used atomic.Bool
	g.model.Set(func(r *llmtest.Request, w *llmtest.Response) {
		if used.Swap(true) {
			w.Say("Done.")
		} else {
			first(r, w)
		}
	})
	g.do(host.Run{Work: agent.Prompt{Blocks: []session.Block{{Text: "Go on."}}}})
}

// during has an operation take effect while the model answers.
func (g *growth) during(op host.Operation, then llmtest.Script) {
	client := g.client
	g.prompt(func(r *llmtest.Request, w *llmtest.Response) {
		_, _ = client.Do(context.Background(), "s", op)
		then(r, w)
	})
}

func TestRequestsOnlyGrow(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		g := &growth{t: rt, model: llmtest.NewServer(llmtest.Options{}), home: t.TempDir(), dir: t.TempDir()}
		defer g.model.Close()
		g.restart(host.Create)
		defer func() { g.app.Close() }()
		look := llmtest.Think("Hm.", llmtest.Use("list_directory", llmtest.Args{"dir_path": "."}))
		for range 8 {
			mode := host.Set{Mode: rapid.SampledFrom([]string{"default", "plan", "autoEdit"}).Draw(rt, "mode")}
			switch rapid.IntRange(0, 7).Draw(rt, "action") {
			case 0:
				g.do(mode)
			case 1:
				g.during(mode, look)
			case 2:
				g.during(host.Steer{Blocks: []session.Block{{Text: "Not there."}}}, look)
			case 3:
				g.prompt(func(_ *llmtest.Request, w *llmtest.Response) {
					w.Text("Half")
					g.client.Submit("s", host.Cancel{}, func(host.Result, error) {})
					<-w.Gone()
				})
			case 4:
				name, text := rapid.SampledFrom([]string{"GEMINI.md", "AGENTS.md"}).Draw(rt, "file"), rapid.SampledFrom([]string{"", "RULE-A", "RULE-B"}).Draw(rt, "text")
				if err := os.WriteFile(filepath.Join(g.dir, name), []byte(text), 0o600); err != nil {
					rt.Fatal(err)
				}
				g.restart(host.Load)
				if g.prompt(look); !strings.Contains(g.model.Last().Body, text) {
					rt.Fatalf("the model was not told of %s", name)
				}
			case 5:
				g.restart(host.Load)
			default:
				g.prompt(look)
			}
		}
		if rejected := g.model.Rejected(); len(rejected) > 0 {
			rt.Fatal(rejected)
		}
		// The API joins neighbouring messages of the user's, so parts are what is compared.
		var before []any
		for i, r := range g.model.Requests() {
			now := []any{r.System, r.Tools}
			for _, message := range r.Messages {
				for _, part := range message.Parts {
					now = append(now, part)
				}
			}
			if len(now) <= len(before) || i > 0 && !reflect.DeepEqual(now[:len(before)], before) {
				rt.Fatalf("request %d does not extend the one before:\n%.200v\n%.200v", i, before[2:], now[2:])
			}
			before = now
		}
	})
}
