//go:build linux

package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"pollux/internal/llm"
	"pollux/internal/llm/llmtest"
	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	"pollux/internal/session/postgres"
	"pollux/internal/wire/jsonx"
)

func (w *world) store(records []*session.Record) string {
	header := session.NewHeader("", w.project)
	must(jsonl.New(w.home+"/.pollux").Create(context.Background(), header, records...))
	return header.ID
}

func answer(parts ...llm.Part) *session.Record {
	r := session.NewMessage(session.TypeModel)
	r.Content, r.Origin = parts, llm.OriginGemini
	r.Usage.Input = 1000 // so that the size alone starts no compaction
	return r
}

func (w *world) talk(turns int) (records []*session.Record) {
	for range turns {
		records = append(records, session.NewPrompt([]session.Block{{Text: w.text(100)}}), answer(llm.Part{Text: w.text(1000)}))
	}
	return records
}

// heavy returns a session of which half is images and half tool calls.
func (w *world) heavy(megabytes int) (records []*session.Record) {
	for range megabytes {
		image := &llm.Media{MIME: "image/png", Data: base64.StdEncoding.EncodeToString([]byte(w.text(375_000)))}
		records = append(records, session.NewPrompt([]session.Block{{Text: w.text(100)}, {Media: image}}))
		for i := range 50 {
			call := &llm.Call{ID: fmt.Sprint(i), Name: "read_file", Args: jsonx.Raw(`{"file_path":"main.go"}`)}
			records = append(records, answer(llm.Part{Call: call, Signature: strings.Repeat("c2ln", 200)}),
				session.NewResult(call, llm.Response{Output: w.text(8000)}, nil, session.Outcome{Status: session.Completed}))
		}
		records = append(records, answer(llm.Part{Text: w.text(1000)}))
	}
	return records
}

func (w *world) compaction() *session.Record {
	return session.NewNote(session.Note{Compaction: &session.Compaction{ID: session.NewRecordID(), Summary: w.text(4000)}})
}

// geminiSession writes a session as Gemini CLI 0.53 leaves one that it has erased.
func (w *world) geminiSession(turns int, more ...any) string {
	header := w.geminiHeader()
	erasure := obj{"$set": obj{"messages": []obj{{"id": "b", "type": "user", "content": []obj{{"text": "<session_context>"}}}}}}
	return w.geminiFile(header, turns, append(more, header, erasure)...)
}

func (w *world) geminiHeader() obj {
	now := time.Now().UTC()
	return obj{"sessionId": session.NewHeader("", "").ID, "projectHash": session.ProjectHash(w.project), "startTime": now, "lastUpdated": now, "kind": "main"}
}

func (w *world) geminiFile(header obj, turns int, more ...any) string {
	id, now := fmt.Sprint(header["sessionId"]), time.Now().UTC()
	var text strings.Builder
	add := func(record any) { check(json.NewEncoder(&text).Encode(record)) }
	add(header)
	for i := range turns {
		add(geminiMessage{fmt.Sprint("u", i), now, "user", []obj{{"text": w.text(100)}}, ""})
		add(obj{"$set": obj{"lastUpdated": now}})
		add(geminiMessage{fmt.Sprint("g", i), now, "gemini", w.text(1000), "m"})
		add(obj{"$set": obj{"lastUpdated": now}})
	}
	for _, record := range more {
		add(record)
	}
	write(w.home+"/.gemini/tmp/project/.project_root", w.project)
	write(w.home+"/.gemini/tmp/project/chats/session-"+now.Format("2006-01-02T15-04-")+id[:8]+".jsonl", text.String())
	return id
}

// geminiMessage has its keys in Gemini CLI's order.
type geminiMessage struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"timestamp"`
	Type    string    `json:"type"`
	Content any       `json:"content"`
	Model   string    `json:"model,omitempty"`
}

func sessionWorkloads() []workload {
	loads := []workload{
		{"Spawn, load N turns, one turn", 200, func(w *world, n int) func() time.Duration { return w.coldTurn(w.store(w.talk(n))) }},
		{"The same with N MB of tool calls and images", 10, func(w *world, n int) func() time.Duration { return w.coldTurn(w.store(w.heavy(n))) }},
		{"The same after compaction", 10, func(w *world, n int) func() time.Duration {
			return w.coldTurn(w.store(append(w.heavy(n), w.compaction())))
		}},
		{"The same through `session/resume`", 10, func(w *world, n int) func() time.Duration {
			id := w.store(append(w.heavy(n), w.compaction()))
			return w.session(func(c *client) {
				c.call("session/resume", w.where(id))
				c.prompt(id, "Next.")
			})
		}},
		{"First turn in an erased Gemini CLI session of N turns", 200, func(w *world, n int) func() time.Duration {
			return func() time.Duration { return w.coldTurn(w.geminiSession(n))() }
		}},
		{"Spawn, load N turns from PostgreSQL, one turn", 200, postgresTurn},
		{"Spawn, load 20 turns, one turn, with N sessions in each store", 1000, func(w *world, n int) func() time.Duration {
			for range n {
				w.store(w.talk(1))
				w.geminiSession(1)
			}
			return w.coldTurn(w.store(w.talk(20)))
		}},
		{"Spawn and replay N updates", 10_000, func(w *world, n int) func() time.Duration {
			var records []*session.Record
			for range n / 2 {
				records = append(records, session.NewPrompt([]session.Block{{Text: w.text(50)}}), answer(llm.Part{Text: w.text(150)}))
			}
			id := w.store(records)
			return w.session(func(c *client) {
				c.load(id)
				expect(c.updates == n, "replayed %d updates", c.updates)
			})
		}},
		{"N turns in one process", 200, func(w *world, n int) func() time.Duration {
			w.model.Canned(llmtest.Say(w.text(1000)))
			return w.session(func(c *client) {
				id := c.newSession()
				for range n {
					c.prompt(id, w.text(100))
				}
			})
		}},
		{"N sessions prompting at once in one process", 20, manySessions},
		{"`--list-sessions`, N of Gemini CLI's", 1000, func(w *world, n int) func() time.Duration {
			for range n {
				w.geminiSession(40)
			}
			return w.pollux("--list-sessions")
		}},
		{"`sessions search return`, N of Gemini CLI's of 100 KB", 1000, func(w *world, n int) func() time.Duration {
			for range n {
				w.geminiSession(75)
			}
			return w.pollux("sessions", "search", "return")
		}},
		{"The same with a rewind in each", 1000, func(w *world, n int) func() time.Duration {
			for range n {
				w.geminiSession(75, obj{"$rewindTo": "u70"})
			}
			return w.pollux("sessions", "search", "return")
		}},
		{"The same for a word that follows the rewind in each", 1000, func(w *world, n int) func() time.Duration {
			for range n {
				w.geminiSession(75, obj{"$rewindTo": "u70"}, geminiMessage{"last", time.Now(), "user", "a needle", ""})
			}
			return w.pollux("sessions", "search", "needle")
		}},
		{"`sessions import`, N sessions", 100, func(w *world, n int) func() time.Duration {
			for range n {
				w.geminiSession(40)
			}
			return func() time.Duration {
				check(os.RemoveAll(w.home + "/.pollux"))
				return w.pollux("sessions", "import")()
			}
		}},
	}
	for _, api := range []string{"anthropic", "responses", "chat"} {
		loads = append(loads, workload{"Spawn, load N turns, one turn, with the API `" + api + "`", 200, func(w *world, n int) func() time.Duration {
			provider := obj{"api": api, "baseUrl": w.model.URL + "/v1", "contextWindow": 2_000_000}
			write(w.home+"/.pollux/settings.json", string(must(json.Marshal(obj{"providers": obj{"p": provider}}))))
			w.acp = append(w.acp, "-m", "p/model")
			return w.coldTurn(w.store(w.talk(n)))
		}})
	}
	return append(loads, commandWorkloads()...)
}

func postgresTurn(w *world, n int) func() time.Duration {
	url := os.Getenv("POLLUX_BENCH_STORE")
	if url == "" {
		return nil
	}
	store, header := postgres.New(url, "bench"), session.NewHeader("", w.project)
	must(store.Create(context.Background(), header, w.talk(n)...))
	w.env = append(w.env, "POLLUX_STORE="+url, "POLLUX_NAMESPACE=bench")
	w.closers = append(w.closers, func() {
		check(store.Delete(context.Background(), session.Ref{ID: header.ID}))
		check(store.Close())
	})
	return w.coldTurn(header.ID)
}

func manySessions(w *world, n int) func() time.Duration {
	return w.session(func(c *client) {
		// No answer ends until every session has asked.
		var asking sync.WaitGroup
		asking.Add(n)
		w.model.Canned(func(_ *llmtest.Request, r *llmtest.Response) {
			r.Text("Half")
			asking.Done()
			asking.Wait()
			r.Say(" and the rest.")
		})
		ids := make([]string, n)
		for i := range ids {
			ids[i] = c.newSession()
		}
		for _, id := range ids {
			c.send("session/prompt", promptOf(id, "Go."))
		}
		for range ids {
			c.response()
		}
	})
}

func commandWorkloads() (loads []workload) {
	for _, line := range []string{"list", "search needle", "search return", "verify", "prune --older-than 30d"} {
		loads = append(loads, workload{"`sessions " + line + "`, N sessions of 100 KB", 1000, func(w *world, n int) func() time.Duration {
			records := w.talk(80)
			for range n {
				w.store(records)
			}
			w.store([]*session.Record{session.NewPrompt([]session.Block{{Text: "needle"}})})
			return w.pollux(strings.Fields("sessions " + line)...)
		}})
	}
	for _, line := range []string{"show ID", "path ID", "rename ID title", "fork ID", "export ID --format markdown", "export ID --format html", "export ID --format jsonl", "delete ID"} {
		loads = append(loads, workload{"`sessions " + line + "`, N turns", 200, func(w *world, n int) func() time.Duration {
			records := w.talk(n)
			return func() time.Duration {
				return w.pollux(strings.Fields("sessions " + strings.Replace(line, "ID", w.store(records), 1))...)()
			}
		}})
	}
	return loads
}
