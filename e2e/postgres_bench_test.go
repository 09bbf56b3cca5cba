//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pollux/internal/llm/llmtest"
	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	"pollux/internal/session/postgres"
	"pollux/internal/session/postgres/pgtest"
	"pollux/internal/session/storetest"
)

// BenchmarkStores reports the median time of a whole process, for each store.
// The stores take turns, so that a busy machine slows them alike.
func BenchmarkStores(b *testing.B) {
	home, project := b.TempDir(), must(filepath.EvalSymlinks(b.TempDir()))
	model := llmtest.NewServer(llmtest.Options{})
	defer model.Close()
	model.Canned(llmtest.Say("OK"))
	server := pgtest.Start(b)
	small, large := server.Database(b), server.Database(b)
	urls := map[string]string{
		"files":    "",
		"postgres": pgtest.URL(server.Address, small),
		"tls":      strings.Replace(pgtest.URL(server.Address, small), "disable", "verify-full&sslrootcert="+server.Certificate, 1),
		"bouncer":  pgtest.URL(server.Bouncer(b, 20), small),
		"100k":     pgtest.URL(server.Address, large),
	}
	for name, url := range urls {
		var store session.Store = jsonl.New(filepath.Join(home, ".pollux"))
		if url != "" {
			database := postgres.New(url, "")
			defer database.Close()
			store = database
		}
		must(store.Create(b.Context(), session.NewHeader(name, project)))
		w := storetest.Lock(b, store, session.Ref{ID: name})
		for _, r := range storetest.Turns(500, 1000) {
			check(w.Append(r))
		}
		check(w.Close())
		for range 100 {
			must(store.Create(b.Context(), session.NewHeader("", project), storetest.Turns(1, 1000)...))
		}
	}
	server.Admin(b, large, `WITH copies AS (
			INSERT INTO pollux.sessions (namespace, id, project, parent, header, title, updated, listed, seq, writer, drafting)
			SELECT namespace, id || '-' || n, project, parent, header, title, updated - n * interval '1 minute', listed, seq, writer, drafting
			FROM pollux.sessions, generate_series(1, 1000) n WHERE id <> '100k' RETURNING key)
		INSERT INTO pollux.entries SELECT key, 1, false, (SELECT lines FROM pollux.entries ORDER BY session DESC LIMIT 1) FROM copies;
		CHECKPOINT`)

	// run sends every request at once, and returns when the process has answered them and exited.
	run := func(b *testing.B, url string, requests []obj) time.Duration {
		var input, output bytes.Buffer
		for i, request := range append([]obj{{"method": "initialize", "params": obj{"protocolVersion": 1}}}, requests...) {
			request["jsonrpc"], request["id"] = "2.0", i
			check(json.NewEncoder(&input).Encode(request))
		}
		output.Grow(2 << 20)
		cmd := exec.Command(binary, "--acp")
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Env = project, &input, &output, append(model.Env(), "HOME="+home, "POLLUX_STORE="+url)
		start := time.Now()
		check(cmd.Run())
		elapsed := time.Since(start)
		if bytes.Count(output.Bytes(), []byte(`"result":`)) != len(requests)+1 {
			b.Fatalf("a request failed: %s", output.Bytes()[max(output.Len()-500, 0):])
		}
		return elapsed
	}
	for workload, requests := range map[string]func(id string) []obj{
		"load 500 turns and take one": func(id string) []obj {
			return []obj{
				{"method": "session/load", "params": obj{"sessionId": id, "cwd": project, "mcpServers": []obj{}}},
				{"method": "session/prompt", "params": promptOf(id, "Next.")},
			}
		},
		"first page of a listing": func(string) []obj { return []obj{{"method": "session/list", "params": obj{"cwd": project}}} },
	} {
		b.Run(workload, func(b *testing.B) {
			times := map[string][]time.Duration{}
			for b.Loop() {
				for name, url := range urls {
					times[name] = append(times[name], run(b, url, requests(name)))
				}
			}
			for name, all := range times {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2].Seconds()*1000, fmt.Sprint(name, "-ms"))
			}
		})
	}
}
