package mcp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

func TestNoServers(t *testing.T) {
	set := Start(nil, Options{})
	set.Wait(t.Context())
	set.Close()
	if set.Tools() != nil || set.Prompts() != nil || set.Status() != nil || set.Problems() != nil || set.Instructions() != "" {
		t.Error("an empty set offers something")
	}
}

func TestChildGetsOnlyTheGivenEnvironment(t *testing.T) {
	t.Setenv("GEMINI_API_KEY", "secret")
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "sub"), 0o700))
	s := stub(t, "s", "{}")
	s.Env["PATH"], s.Command = filepath.Split(s.Command)
	s.Env["B"], s.Dir = "own", "sub"
	got := output(t, start(t, Options{Dir: dir, Env: func() []string { return []string{"A=base", "B=base"} }}, s), "mcp_s_env", "{}")
	wantIn(t, got, "A=base", "B=own", string(filepath.Separator)+"sub")
	if strings.Contains(got, "secret") {
		t.Errorf("the key reached the server: %s", got)
	}
}

func TestBrokenServersAffectOnlyThemselves(t *testing.T) {
	set := start(t, Options{}, Server{Name: "missing", Command: "no-such-program"}, Server{Name: "empty"},
		Server{Name: "ftp", URL: "ftp://127.0.0.1"}, Server{Name: "google", URL: "http://127.0.0.1", AuthProvider: "google_credentials"},
		stub(t, "future", `{"initialize":{"protocolVersion":"1999-01-01"}}`), stub(t, "good", "{}"))
	wantIn(t, set.Problems(), `"missing": it did not start`, `"empty": its settings`, `"ftp": its url`, "google_credentials", "1999-01-01")
	if again := set.Problems(); again != nil {
		t.Errorf("told twice: %v", again)
	}
	wantIn(t, output(t, set, "mcp_good_env", "{}"), "MCP_STUB")
}

func TestSilentServer(t *testing.T) {
	set := Start([]Server{stub(t, "silent", `{"initialize":"never"}`)}, Options{Dir: t.TempDir(), Env: os.Environ})
	defer set.Close()
	set.deadline = time.Now
	set.Wait(t.Context())
	wantIn(t, set.Problems(), `"silent": no answer`)
	wantIn(t, set.Status(), "connecting")
}

func TestToolsDoNotWaitForOtherLists(t *testing.T) {
	t.Parallel()
	set := start(t, Options{}, stub(t, "s", `{"initialize":{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"prompts":{}}}}`))
	wantIn(t, names(set.Tools()), "mcp_s_pid")
	wantIn(t, set.Problems(), "its prompts are not all listed")
}

func TestCallTimesOut(t *testing.T) {
	set := start(t, Options{}, stub(t, "s", `{"tools/list":{"tools":[{"name":"ignored"},{"name":"pid"}]}}`))
	set.servers[0].Timeout = 50 * time.Millisecond
	_, err := call(t.Context(), set, "mcp_s_ignored", "{}")
	wantIn(t, err, "timeout of 50ms")
}

func TestCrashIsReportedAndTheNextCallRestarts(t *testing.T) {
	s := stub(t, "s", "{}")
	s.Env["TOKEN"], s.Secrets = "made-up-token", []string{"made-up-token"}
	set := start(t, Options{}, s)
	first := output(t, set, "mcp_s_pid", "{}")
	_, err := call(t.Context(), set, "mcp_s_crash", "{}")
	wantIn(t, err, "exited")
	if second := output(t, set, "mcp_s_pid", "{}"); second == first {
		t.Errorf("still process %s", first)
	}
	wantIn(t, set.Problems(), "exit status 7", "out of cheese [secret masked]")
}

func TestStuckServerCanBeCancelledAndClosed(t *testing.T) {
	set := start(t, Options{}, stub(t, "s", "{}"))
	pid, _ := strconv.Atoi(output(t, set, "mcp_s_pid", "{}"))
	output(t, set, "mcp_s_jam", "{}")
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(50*time.Millisecond, cancel).Stop()
	if _, err := call(ctx, set, "mcp_s_pid", `{"more than a pipe holds":"`+strings.Repeat("x", 1<<20)+`"}`); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	set.Close()
	if runtime.GOOS != "windows" {
		process, _ := os.FindProcess(pid)
		eventually(t, "the server ends", func() bool { return process.Signal(syscall.Signal(0)) != nil })
	}
	if problems := set.Problems(); problems != nil {
		t.Errorf("closing is no problem: %v", problems)
	}
}

func TestServerHasTimeToSave(t *testing.T) {
	s, state := stub(t, "s", "{}"), filepath.Join(t.TempDir(), "state")
	s.Env["MCP_STUB_STATE"] = state
	start(t, Options{}, s).Close()
	eventually(t, "the server saves", func() bool {
		_, err := os.Stat(state)
		return err == nil
	})
}

func toolList(entries ...string) string {
	return `{"tools/list":{"tools":[` + strings.Join(entries, ",") + `]}}`
}

func TestOddNames(t *testing.T) {
	long := strings.Repeat("x", 40)
	var entries []string
	for _, name := range []string{"a b", "a/b", "a b", "", "né", "dot.ted", long + "1" + long, long + "2" + long} {
		entries = append(entries, fmt.Sprintf(`{"name":%q}`, name))
	}
	set := start(t, Options{}, stub(t, "my server", toolList(append(entries, "null", `{"name":"text","inputSchema":{"type":"string"}}`)...)))
	want := []string{"mcp_my_server_a_b", "mcp_my_server_a_b_", "mcp_my_server_n_", "mcp_my_server_dot.ted",
		"mcp_my_server_" + long[:16] + "..." + long[:30], "mcp_my_server_" + long[:16] + "..."}
	got := names(set.tools())
	if !slices.EqualFunc(got, want, strings.HasPrefix) || len(slices.Compact(slices.Sorted(slices.Values(got)))) != len(want) {
		t.Errorf("got %q", got)
	}
	if i := slices.IndexFunc(got, func(name string) bool { return len(name) > 63 }); i >= 0 {
		t.Errorf("%s is too long", got[i])
	}
	wantIn(t, set.Problems(), `repeated name: ["a b" ""]`, `object: ["text"]`)
}

func manyTools(n int) string {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"name":"t%d","description":"Does one thing.","inputSchema":{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"array"}}}}`, i)
	}
	return toolList(entries...)
}

func TestEndlessListEnds(t *testing.T) {
	for _, page := range []string{`[{"name":"a"}]`, `[]`} {
		set := start(t, Options{}, stub(t, "s", `{"tools/list":{"nextCursor":"again","tools":`+page+`}}`))
		wantIn(t, set.Problems(), "does not end")
	}
}

func TestFiltersAndHints(t *testing.T) {
	s := stub(t, "s", toolList(`{"name":"a","annotations":{"readOnlyHint":true}}`, `{"name":"b"}`, `{"name":"c"}`, `{"name":"d"}`))
	s.IncludeTools, s.ExcludeTools, s.Trust = []string{"a", "b", "d(x)"}, []string{"b"}, true
	tools := start(t, Options{}, s).tools()
	if got := names(tools); !slices.Equal(got, []string{"mcp_s_a", "mcp_s_d"}) {
		t.Fatalf("got %v", got)
	}
	if !tools[0].ReadOnly || tools[1].ReadOnly || !tools[0].MCP.Trusted || tools[0].MCP.Tool != "a" {
		t.Errorf("got %+v and %+v", tools[0], tools[1])
	}
	wantIn(t, string(tools[0].MCP.Annotations), `"readOnlyHint":true`)
}

var png = base64.StdEncoding.EncodeToString([]byte("\x89PNG\r\n\x1a\n...."))

func TestResults(t *testing.T) {
	for name, c := range map[string]struct {
		reply, output string
		media         []llm.Media
		failed        bool
	}{
		"error":                  {reply: `{"isError":true,"content":[{"type":"text","text":"no"}]}`, output: "no", failed: true},
		"nothing":                {reply: `{}`, output: "[no content]"},
		"structured":             {reply: `{"structuredContent":{"n":1}}`, output: `{"n":1}`},
		"structured beside text": {reply: `{"content":[{"type":"text","text":"See data."}],"structuredContent":{"n":1}}`, output: "See data.\n" + `{"n":1}`},
		"structured twice":       {reply: `{"content":[{"type":"text","text":"{ \"n\": 1.0 }"}],"structuredContent":{"n":1}}`, output: `{ "n": 1.0 }`},
		"structured wrapper":     {reply: `{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}],"structuredContent":{"result":["a","b"]}}`, output: "a\nb"},
		"structured long id":     {reply: `{"structuredContent":{"id":9007199254740993}}`, output: `{"id":9007199254740992}` + "\n[Numbers above 2^53 in that JSON are rounded; do not use one as an id.]"},
		"mislabelled":            {reply: `{"content":[{"type":"image","mimeType":"image/jpeg","data":"` + png + `"}]}`, output: "[image/png attached]", media: []llm.Media{{MIME: "image/png", Data: png}}},
		"not an image":           {reply: `{"content":[{"type":"image","mimeType":"image/png","data":"AAAA"}]}`, output: "[3 bytes of image/png, which the model cannot read]"},
		"resources":              {reply: `{"content":[{"type":"resource","resource":{"uri":"a:b","blob":"aGk="}},{"type":"resource_link","name":"N","uri":"a:c"}]}`, output: "hi\nResource \"N\" at a:c"},
		"long": {reply: `{"content":[{"type":"text","text":"` + strings.Repeat("é", 100_000) + `"}]}`,
			output: strings.Repeat("é", 40_000) + " [... 100000 bytes left out ...] " + strings.Repeat("é", 10_000)},
	} {
		t.Run(name, func(t *testing.T) {
			set := start(t, Options{}, stub(t, "s", `{"tools/list":{"tools":[{"name":"t"}]},"tools/call":`+c.reply+`}`))
			got, err := call(t.Context(), set, "mcp_s_t", "{}")
			must(t, err)
			if got.Output != c.output || got.Failed != c.failed || !slices.Equal(got.Media, c.media) {
				t.Errorf("got %.300v", got)
			}
		})
	}
}

var library = `{
	"initialize":{"protocolVersion":"2025-06-18","capabilities":{"resources":{},"prompts":{}},"instructions":"Whisper."},
	"resources/list":{"resources":[null,{"uri":"doc://a","name":"A"}]},
	"resources/templates/list":{"resourceTemplates":[{"uriTemplate":"doc://{id}","name":"Any"}]},
	"resources/read":{"contents":[null,{"uri":"doc://a","text":"contents"}]},
	"prompts/list":{"prompts":[{"name":"look up","arguments":[null,{"name":"word","required":true}]}]},
	"prompts/get":{"messages":[{"role":"user","content":{"type":"text","text":"Look"}},{"role":"user","content":{"type":"image","data":"` + png + `"}}]}}`

func TestResources(t *testing.T) {
	set := start(t, Options{}, stub(t, "one", library), stub(t, "two", library))
	wantIn(t, set.Instructions(), "Whisper.")
	wantIn(t, output(t, set, "list_mcp_resources", "{}"), "doc://a", "doc://{id}", `"two"`)
	wantIn(t, output(t, set, "read_mcp_resource", `{"uri":"doc://a","serverName":"two"}`), "contents")
	_, err := call(t.Context(), set, "read_mcp_resource", `{"uri":"doc://a"}`)
	wantIn(t, err, "serverName")
	for uri, asks := range map[string]bool{"doc://a": false, "doc://made-up": true} {
		action, err := prepare(t.Context(), set, "read_mcp_resource", `{"serverName":"one","uri":"`+uri+`"}`)
		must(t, err)
		if (action.Caution != "") != asks {
			t.Errorf("%s: caution %q", uri, action.Caution)
		}
	}
}

func TestPrompts(t *testing.T) {
	changed := make(chan struct{}, 2)
	set := start(t, Options{PromptsChanged: func() { changed <- struct{}{} }}, stub(t, "one", library), stub(t, "two", library))
	prompts := set.Prompts()
	if len(changed) != 2 || len(prompts) != 2 || prompts[0].Name != "look-up" || prompts[1].Name != "two.look-up" {
		t.Fatalf("%d changes, prompts %+v", len(changed), prompts)
	}
	blocks, err := prompts[1].Expand(t.Context(), "it")
	must(t, err)
	if diff := cmp.Diff([]session.Block{{Text: "Look"}, {Media: &llm.Media{MIME: "image/png", Data: png}}}, blocks); diff != "" {
		t.Error(diff)
	}
	_, err = prompts[0].Expand(t.Context(), "")
	wantIn(t, err, "no value for word; use /look-up <word>")
}

// A panic in the SDK or here would take every session with it.
func TestAnswersOfTheWrongShape(t *testing.T) {
	var normal map[string]jsonx.Raw
	must(t, jsonx.Unmarshal([]byte(library), &normal))
	normal["initialize"] = jsonx.Raw(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"resources":{},"prompts":{}}}`)
	normal["tools/list"], normal["tools/call"] = jsonx.Raw(`{"tools":[{"name":"t"}]}`), jsonx.Raw(`{}`)
	for method := range normal {
		for _, wrong := range []string{`null`, `7`, `{"content":[null],"messages":[null,{}],"tools":{}}`,
			`{"content":[{"type":"resource"}],"messages":[{"content":{"type":"resource"}}],"resultType":"input_required","inputRequests":{"a":null}}`} {
			results := maps.Clone(normal)
			results[method] = jsonx.Raw(wrong)
			text, _ := jsonx.Marshal(results)
			set := start(t, Options{}, stub(t, "s", string(text)), stub(t, "good", "{}"))
			_, _ = call(t.Context(), set, "mcp_s_t", "{}")
			_, _ = call(t.Context(), set, "read_mcp_resource", `{"uri":"doc://a"}`)
			for _, p := range set.Prompts() {
				_, _ = p.Expand(t.Context(), "it")
			}
			wantIn(t, output(t, set, "mcp_good_env", "{}"), "MCP_STUB")
			set.Close()
		}
	}
}

func BenchmarkConnectAndClose(b *testing.B) {
	for _, n := range []int{60, 600, 6000} {
		b.Run(fmt.Sprint(n, " tools"), func(b *testing.B) {
			s := stub(b, "s", manyTools(n))
			for b.Loop() {
				start(b, Options{Dir: "."}, s).Close()
			}
		})
	}
}
