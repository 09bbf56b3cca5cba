package catalog_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pollux/internal/llm"
	"pollux/internal/llm/llmtest"
	"pollux/internal/wire/jsonx"
)

func TestTextArrivesBeforeTheReplyEnds(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		seen := make(chan struct{})
		server.Queue(func(_ *llmtest.Request, w *llmtest.Response) {
			w.Think("Hmm.")
			w.Text("Olá, ", "wor")
			select {
			case <-seen:
				w.Say("ld")
			case <-w.Gone():
			}
		})
		var shown []llm.Part
		reply, err := model.Stream(t.Context(), ask("Hi"), func(parts []llm.Part) error {
			if shown = append(shown, parts...); llm.Text(shown) == "Olá, wor" {
				close(seen)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, shown[0], llm.Part{Text: "Hmm.", Thought: true})
		equal(t, slices.DeleteFunc(reply.Parts, func(p llm.Part) bool { return p.Signature != "" }), []llm.Part{{Text: "Hmm.", Thought: true}, {Text: "Olá, world"}})
		equal(t, reply.Stop, llm.StopEnd)
		equal(t, reply.Usage, llm.Usage{Input: server.Last().Tokens, Output: 4})
		equal(t, server.Last().System, "Be brief.")
		equal(t, server.Last().Transcript(), []string{"user: Hi"})
	})
}

func TestToolCallsGoRoundAndEachRequestExtendsTheLast(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		server.Queue(func(r *llmtest.Request, w *llmtest.Response) {
			w.Think("Both.")
			w.Use(llmtest.Call{Name: r.Tools[0], Args: llmtest.Args{"path": "é\n\"x\""}}, llmtest.Call{Name: r.Tools[1]})
		}, llmtest.Use("read_file", nil), llmtest.Say("Done."))
		req := ask("Look")
		reply := succeed(t, model, req)
		first, second := reply.Parts[len(reply.Parts)-2].Call, reply.Parts[len(reply.Parts)-1].Call
		equal(t, []string{first.Name, string(first.Args), second.Name, string(second.Args)},
			[]string{"read_file", `{"path":"é\n\"x\""}`, "mcp_db.main:query", "{}"})
		issued := first.ID

		record(req, model, reply, llm.Result{Response: llm.Response{Output: "bad \xff byte"}})
		reply = succeed(t, model, req)
		equal(t, server.Last().ResultText(), "bad \ufffd byte\nbad \ufffd byte")
		equal(t, server.Last().Results()[0].ID, issued)

		record(req, model, reply, llm.Result{Media: []llm.Part{{Media: &llm.Media{MIME: "image/png", Data: png}}}})
		succeed(t, model, req)
		equal(t, strings.Count(server.Last().Body, png), 1)

		unmarked := strings.NewReplacer(`,"cache_control":{"type":"ephemeral"}`, "").Replace
		for before, after := range slices.All(server.Requests()[1:]) {
			if prefix := strings.TrimSuffix(unmarked(server.Requests()[before].Body), "]}"); !strings.HasPrefix(unmarked(after.Body), prefix) {
				t.Errorf("request %d does not extend the one before", before+1)
			}
		}
		equal(t, server.Rejected(), nil)
		reusesConnections(t, server)
	})
}

func TestAChangedPromptOrToolIsSent(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		req := ask("Hi")
		succeed(t, model, req)
		for i, change := range []func(){
			func() { req.System = "NEW" },
			func() { req.Tools[0].Name = "NEW" },
			func() { req.Tools[0].Description = "NEW" },
			func() { req.Tools[0].Schema = jsonx.Raw(`{"type":"object","title":"NEW"}`) },
		} {
			change()
			succeed(t, model, req)
			equal(t, strings.Count(server.Last().Body, "NEW"), i+1)
		}
	})
}

func TestASessionMovesBetweenProviders(t *testing.T) {
	forEach(t, func(t *testing.T, from provider) {
		for _, to := range providers {
			server := serve(t, llmtest.Options{Key: secret})
			a, b := from.open(t, server.URL, nil), to.open(t, server.URL, nil)
			server.Queue(llmtest.Think("PRIVATE", llmtest.UseAll(llmtest.Call{ID: "issued-id", Name: "read_file"}, llmtest.Call{Name: "read_file"})))
			req := ask("Look")
			record(req, a, succeed(t, a, req), llm.Result{Response: llm.Response{Error: "no such file"}})
			succeed(t, a, req)
			home := server.Last().Body

			succeed(t, b, req)
			sent := server.Last()
			equal(t, sent.Transcript(), []string{"user: Look", "model: [call read_file][call read_file]", "user: [result read_file][result read_file]"})
			for _, private := range []string{"issued-id", "PRIVATE", llmtest.Signature(secret), llm.LocalIDPrefix} {
				if a.Info().Origin != b.Info().Origin && strings.Contains(sent.Body, private) {
					t.Errorf("%s was sent %q", to.name, private)
				}
			}
			succeed(t, a, req)
			equal(t, server.Last().Body, home)
			equal(t, server.Rejected(), nil)
		}
	})
}

func TestImportedHistoryIsAccepted(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		id := "read_file-1767225600000-" + strings.Repeat("f", 40)
		call, result := llm.Part{Call: &llm.Call{ID: id, Name: "old.tool"}}, llm.Part{Result: &llm.Result{ID: id, Name: "old.tool"}}
		req := ask("Look")
		req.Messages = append(req.Messages,
			&llm.Message{Role: llm.RoleModel, Parts: []llm.Part{{Text: "Hmm", Thought: true, Signature: "b2xk"}, {Signature: "b2xk"}}},
			&llm.Message{Role: llm.RoleUser, Parts: []llm.Part{{}, {Media: &llm.Media{MIME: "video/mp4", Data: "AAAA"}}}},
			&llm.Message{Role: llm.RoleModel, Parts: []llm.Part{call, call}},
			&llm.Message{Role: llm.RoleUser, Parts: []llm.Part{result, result}},
			&llm.Message{Role: llm.RoleModel, Parts: []llm.Part{call, call}},
			&llm.Message{Role: llm.RoleUser, Parts: []llm.Part{result, result}})
		succeed(t, model, req)
		equal(t, len(server.Last().Results()), 2)
		equal(t, server.Rejected(), nil)
	})
}

func TestOnlyAWholeReplySucceeds(t *testing.T) {
	abort := func(_ *llmtest.Request, w *llmtest.Response) {
		w.Text("Par")
		panic(http.ErrAbortHandler)
	}
	torn := func(_ *llmtest.Request, w *llmtest.Response) {
		w.Text("Par")
		fmt.Fprint(w.HTTP, `data: {"candidates":[{"content":{"par`)
	}
	overloaded := func(_ *llmtest.Request, w *llmtest.Response) {
		w.Text("Par")
		w.Fail(503, "Overloaded.")
	}
	unfinishedCall := func(_ *llmtest.Request, w *llmtest.Response) {
		w.Send("", llmtest.Part{Text: "Par"}, llmtest.Part{Call: &llmtest.Call{Name: "read_file"}})
	}
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		for _, script := range []llmtest.Script{llmtest.Cut("P", "ar"), abort, torn, overloaded, unfinishedCall} {
			server.Queue(script)
			shown := ""
			_, err := model.Stream(t.Context(), ask("Hi"), func(parts []llm.Part) error { shown += llm.Text(parts); return nil })
			wantError(t, err, llm.Transient)
			equal(t, shown, "Par")
		}
		for _, script := range []llmtest.Script{llmtest.Say(), llmtest.Say("", "\n"), llmtest.Think("Hmm.", llmtest.Say())} {
			server.Queue(script)
			fail(t, model, ask("Hi"), llm.Empty, "empty")
		}
		server.Queue(llmtest.Cut(), llmtest.Finish("MAX_TOKENS", "So"), llmtest.Finish("SAFETY", "So"))
		fail(t, model, ask("Hi"), llm.Transient)
		equal(t, succeed(t, model, ask("Hi")).Stop, llm.StopMaxTokens)
		equal(t, succeed(t, model, ask("Hi")).Stop, llm.StopRefusal)
	})
}

func TestSilenceEndsAnAttempt(t *testing.T) {
	forEach(t, func(t *testing.T, p provider) {
		server := serve(t, llmtest.Options{})
		model := p.open(t, server.URL, env{"POLLUX_STALL_TIMEOUT_MS": "50"})
		for _, script := range []llmtest.Script{llmtest.Stall(), llmtest.Stall("Par")} {
			server.Set(script)
			fail(t, model, ask("Hi"), llm.Transient, "No answer", "50ms")
		}
		server.Set(llmtest.Stall())
		fail(t, p.open(t, server.URL, env{"GEMINI_API_HEADERS_TIMEOUT_MS": "20"}), ask("Hi"), llm.Transient, "20ms")
	})
}

func TestAServerThatLingersAfterTheEndIsLeft(t *testing.T) {
	server := serve(t, llmtest.Options{})
	t.Parallel()
	server.Queue(func(_ *llmtest.Request, w *llmtest.Response) {
		w.Say("Whole.")
		http.NewResponseController(w.HTTP).Flush()
		<-w.Gone()
	})
	equal(t, llm.Text(succeed(t, geminiAPI.open(t, server.URL, nil), ask("Hi")).Parts), "Whole.")
}

func TestTheCallerCanEndAnAttempt(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		server.Set(llmtest.Stall("Par"))
		full := errors.New("the disk is full")
		if _, err := model.Stream(t.Context(), ask("Hi"), func([]llm.Part) error { return full }); !errors.Is(err, full) {
			t.Errorf("got %v, want the consumer's error", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := model.Stream(ctx, ask("Hi"), func([]llm.Part) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the context's error", err)
		}
	})
}

func TestFailuresAreClassed(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		for status, class := range map[int]llm.Class{
			400: llm.Invalid, 401: llm.Auth, 402: llm.Quota, 403: llm.Fatal, 404: llm.Fatal, 413: llm.Overflow, 501: llm.Fatal,
			408: llm.Transient, 429: llm.Transient, 500: llm.Transient, 502: llm.Transient, 503: llm.Transient, 504: llm.Transient, 529: llm.Transient,
		} {
			server.Queue(llmtest.Fail(status, "THE-CAUSE\nof "+secret))
			equal(t, fail(t, model, ask("Hi"), class, "THE-CAUSE").Status, status)
		}
		server.Queue(llmtest.RateLimit(1500 * time.Millisecond))
		equal(t, fail(t, model, ask("Hi"), llm.Transient).RetryAfter, 1500*time.Millisecond)

		req := ask("Look")
		req.Messages[0].Parts = append(req.Messages[0].Parts, llm.Part{Media: &llm.Media{MIME: "image/png", Data: "AAAA"}})
		fail(t, model, req, llm.BadMedia)
		reusesConnections(t, server)
	})
}

func TestAWrongSetUpIsNamed(t *testing.T) {
	forEach(t, func(t *testing.T, p provider) {
		fail(t, p.open(t, serve(t, llmtest.Options{Key: "another"}).URL, nil), ask("Hi"), llm.Auth, "; check ")
		small := p.open(t, serve(t, llmtest.Options{Window: 1000}).URL, nil)
		equal(t, fail(t, small, ask(strings.Repeat("word ", 1000)), llm.Overflow).Limit, 1000)

		other := serve(t, llmtest.Options{})
		other.Set(func(_ *llmtest.Request, w *llmtest.Response) { fmt.Fprint(w.HTTP, "Ollama is running") })
		fail(t, p.open(t, other.URL, nil), ask("Hi"), llm.Fatal, other.URL, "text/plain")

		page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome") }))
		defer page.Close()
		fail(t, p.open(t, page.URL, nil), ask("Hi"), llm.Fatal, page.URL, "web page")
		fail(t, p.open(t, strings.Replace(page.URL, "http:", "https:", 1), nil), ask("Hi"), llm.Fatal, "Cannot reach")
	})
}

// Not parallel, so that no other test's server takes the port.
func TestAStoppedServerFailsAtOnce(t *testing.T) {
	for _, p := range providers {
		server := serve(t, llmtest.Options{})
		model := p.open(t, server.URL, nil)
		server.Close()
		fail(t, model, ask("Hi"), llm.Fatal, server.URL, "check that it is running")
	}
}

func TestCredentialsFollowNoRedirect(t *testing.T) {
	forEach(t, func(t *testing.T, p provider) {
		server, elsewhere := serve(t, llmtest.Options{Key: secret}), serve(t, llmtest.Options{})
		redirect := func(base string) llmtest.Script {
			return func(r *llmtest.Request, w *llmtest.Response) {
				w.HTTP.Header().Set("Location", base+r.Path+"?alt=sse")
				w.HTTP.WriteHeader(http.StatusTemporaryRedirect)
			}
		}
		model := p.open(t, server.URL, nil)
		server.Queue(redirect(elsewhere.URL), redirect(server.URL))
		fail(t, model, ask("Hi"), llm.Fatal, "redirects to "+elsewhere.URL)
		equal(t, elsewhere.Connections(), 0)
		succeed(t, model, ask("Hi"))
	})
}

func TestAProxyCarriesTheRequest(t *testing.T) {
	forEach(t, func(t *testing.T, p provider) {
		proxy := serve(t, llmtest.Options{Key: secret})
		succeed(t, p.open(t, "http://model.invalid", env{"http_proxy": proxy.URL}), ask("Hi"))
		equal(t, proxy.Last().Prompt(), "Hi")
	})
}

func TestOneWarmTLSConnectionServesEverySession(t *testing.T) {
	forEach(t, func(t *testing.T, p provider) {
		server := serve(t, llmtest.Options{TLS: true})
		trust := env{"NODE_EXTRA_CA_CERTS": write(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))}
		early := serve(t, llmtest.Options{TLS: true})
		p.open(t, early.URL, trust).Warm(t.Context())
		equal(t, early.Connections(), 1)

		var sessions sync.WaitGroup
		for range 4 {
			warming, model := p.open(t, server.URL, trust), p.open(t, server.URL, trust)
			sessions.Go(func() { warming.Warm(t.Context()) })
			sessions.Go(func() {
				if _, err := model.Stream(t.Context(), ask("Hi"), ignore); err != nil {
					t.Error(err)
				}
			})
		}
		sessions.Wait()
		equal(t, server.Connections(), 1)
		fail(t, p.open(t, server.URL, nil), ask("Hi"), llm.Fatal, "NODE_EXTRA_CA_CERTS")
	})
}
