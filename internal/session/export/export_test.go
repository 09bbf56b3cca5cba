package export

import (
	"bytes"
	"context"
	"flag"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/extension"
	unsafe "github.com/yuin/goldmark/v2/renderer/html"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	"pollux/internal/session/storetest"
	"pollux/internal/tool"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// oneLog is a store of one session.
type oneLog struct {
	session.Reader
	records []*session.Record
}

func (s oneLog) Read(context.Context, session.Ref) (*session.Log, error) {
	return &session.Log{Header: session.NewHeader("id", storetest.Project), Records: s.records}, nil
}

func conversation(records ...*session.Record) oneLog { return oneLog{records: records} }

func render(t rapid.TB, write func(*Source, io.Writer) error, store session.Reader) string {
	var out strings.Builder
	source, err := Open(context.Background(), store, session.Ref{ID: "id"})
	if err == nil {
		err = write(source, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func calling(title string, calls ...*llm.Call) *session.Record {
	r := session.NewMessage(session.TypeModel)
	for _, call := range calls {
		r.Content, r.Calls = append(r.Content, llm.Part{Call: call}), append(r.Calls, tool.Summary{Title: title})
	}
	return r
}

// saying returns a conversation with text in every place that takes some.
func saying(text string) oneLog {
	call := &llm.Call{ID: "1", Name: text, Args: []byte(`{}`)}
	answer := storetest.Answer(text)
	answer.Content = append(answer.Content, llm.Part{Text: text, Thought: true})
	return conversation(
		session.NewPrompt([]session.Block{{Text: text}, {Media: &llm.Media{MIME: "image/" + text, Data: text}}}),
		answer,
		calling(text, call),
		session.NewResult(call, llm.Response{}, nil, session.Outcome{Status: session.Status(text), Display: text, Diffs: []session.Diff{{Path: text, New: text}}}),
		session.NewNote(session.Note{Compaction: &session.Compaction{Summary: text}}),
		session.NewNote(session.Note{Ended: &session.Ended{Stop: session.Errored, Reason: text}}),
		storetest.Prompt("last"),
	)
}

func TestTextStaysText(t *testing.T) {
	pieces := []string{
		"<script>x()</script>", "<img src=x onerror=x()>", `" onload="x()`, "</pre></details></title></style>", "<!--", "\x1b]0;x\a",
		"[a](javascript:x())", "![a](http://example.com/a)", "```", "````\n", "~~~", "`", "\n", "\n\n", "\r", "\t", "    ", "> ", "- ", "word", "%s", "\x9b",
		"\\", "[", "](", "]: ", ")", "!", "[a](http://example.com/a)", "http://a", "javascript:x", "<javascript:x>", "**", "|a|\n|-|\n", "|",
	}
	rapid.Check(t, func(t *rapid.T) {
		c := saying(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "text"), ""))
		markdown := render(t, (*Source).Markdown, c)
		if text := render(t, (*Source).Text, c) + markdown; strings.ContainsAny(text, "\x1b\a\r") {
			t.Fatalf("a control character got through: %q", text)
		}
		if all := render(t, (*Source).Text, c) + markdown + render(t, (*Source).HTML, c); !utf8.ValidString(all) {
			t.Fatalf("not UTF-8: %q", all)
		}
		pages := []string{render(t, (*Source).HTML, c)}
		for _, viewer := range viewers() {
			var rendered bytes.Buffer
			_ = unsafe.New(unsafe.WithUnsafe(), unsafe.WithExtensions(extension.NewTableHTMLRenderer())).Render(&rendered, []byte(markdown), viewer.Parse([]byte(markdown)))
			pages = append(pages, rendered.String())
		}
		for _, page := range pages {
			document, _ := html.Parse(strings.NewReader(page))
			last := false
			for n := range document.Descendants() {
				last = last || n.Data == "h2" && n.FirstChild != nil && strings.HasPrefix(n.FirstChild.Data, "Turn 2")
				if n.Type == html.CommentNode || n.Data == "script" || slices.ContainsFunc(n.Attr, isActive) {
					t.Fatalf("%s %v is active in\n%s", n.Data, n.Attr, page)
				}
			}
			if !last {
				t.Fatalf("the last turn was swallowed:\n%s", page)
			}
		}
	})
}

func isActive(a html.Attribute) bool {
	return strings.HasPrefix(a.Key, "on") || a.Key == "href" && strings.HasPrefix(a.Val, "javascript:") || a.Key == "src" && !strings.HasPrefix(a.Val, "data:image/")
}

func TestAnswersKeepTheirFormatting(t *testing.T) {
	const answer = "## Plan\n\n1. Use **`a<b`**, see [docs](https://example.com)\n\n- [x] *it* ~~was~~\n\n| A | B |\n|---|---|\n| 1 | 2 |\n\n```go\nif a < b {}\n```"
	c := conversation(storetest.Prompt("how?"), storetest.Answer(answer))
	if got := render(t, (*Source).Markdown, c); !strings.Contains(got, answer) {
		t.Errorf("got\n%s", got)
	}
	page := render(t, (*Source).HTML, c)
	for _, want := range []string{
		">Plan</h2>", `<strong><code>a&lt;b</code></strong>, see <a href="https://example.com">docs</a>`, "<td>2</td>",
		`<input checked="" disabled="" type="checkbox"> <em>it</em> <del>was</del>`, `<pre><code><span class="keyword">if</span> a &lt; b {}</code></pre>`,
	} {
		if !strings.Contains(page, want) {
			t.Errorf("want %q in\n%s", want, page)
		}
	}
}

func TestNamedImagesAndHighlightedDiffsAreInThePage(t *testing.T) {
	call := &llm.Call{ID: "1", Name: "replace", Args: []byte(`{}`)}
	page := render(t, (*Source).HTML, conversation(
		session.NewPrompt([]session.Block{{Text: "@a.png"}, {Media: &llm.Media{MIME: "image/png", Data: "AAAA"}}}, llm.Part{Media: &llm.Media{MIME: "image/png", Data: "BBBB"}}),
		calling("Edit", call),
		session.NewResult(call, llm.Response{}, nil, session.Outcome{Status: session.Completed, Diffs: []session.Diff{{Path: "a.go", Old: "var a", New: "var b"}}})))
	for _, want := range []string{"base64,AAAA", "base64,BBBB", `<del>-<span class="keyword">var</span> a`, `<ins>+<span class="keyword">var</span> b`} {
		if strings.Count(page, want) != 1 {
			t.Errorf("want %q once in\n%s", want, page)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add("# a\n- `b` [c](http://d) **e** \\<\n~~~f\n|g|\n|-|")
	f.Fuzz(func(t *testing.T, text string) {
		c := conversation(storetest.Answer(text + "<script>"))
		render(t, (*Source).Markdown, c)
		if page := render(t, (*Source).HTML, c); strings.Contains(page, "<script") {
			t.Fatal(page)
		}
	})
}

func TestDiffsKeepTheirLineNumbers(t *testing.T) {
	call := &llm.Call{ID: "1", Name: "replace", Args: []byte(`{}`)}
	diff := session.Diff{Path: "a.go", Old: "same\n--old\n", New: "same\n<new>\n", Skipped: 99}
	c := conversation(storetest.Prompt("edit"), calling("Edit a.go", call), session.NewResult(call, llm.Response{}, nil, session.Outcome{Status: session.Completed, Diffs: []session.Diff{diff}}))
	for text, want := range map[string]string{
		render(t, (*Source).Markdown, c): "```diff\n--- a.go\n+++ a.go\n@@ -100,2 +100,2 @@\n same\n---old\n+<new>\n```",
		render(t, (*Source).HTML, c):     " same\n<del>---old\n</del><ins>+&lt;new&gt;\n</ins>",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}

func TestNothingPrivateIsExported(t *testing.T) {
	secret := storetest.Prompt("SECRET")
	briefing := session.NewHidden("SECRET")
	briefing.Told = map[string]string{"mode": "digest"}
	c := conversation(briefing, secret, &session.Record{RewindTo: secret.ID}, storetest.Prompt("public"), session.NewNote(session.Note{
		Mode: "SECRET", Grants: []string{"SECRET"}, Scope: &session.Scope{SystemPrompt: "SECRET"}, Edit: &session.Edit{Path: "SECRET"},
	}))
	for _, write := range []func(*Source, io.Writer) error{(*Source).Text, (*Source).Markdown, (*Source).HTML, (*Source).JSONL, (*Source).JSON} {
		if text := render(t, write, c); strings.Contains(text, "SECRET") || !strings.Contains(text, "public") {
			t.Errorf("got\n%s", text)
		}
	}
}

func TestJSONLSuitsBothPrograms(t *testing.T) {
	a, b := &llm.Call{ID: "a", Name: "f", Args: []byte(`{}`)}, &llm.Call{ID: "b", Name: "f", Args: []byte(`{}`)}
	c := conversation(storetest.Prompt("/etc/hosts is wrong"), calling("", a, b), session.NewResult(b, llm.Response{Output: "B"}, nil, session.Outcome{Status: session.Completed}), storetest.Prompt("again"))
	before := slices.Collect(session.NewConversation(&session.Log{Records: c.records}).Transcript())
	text := render(t, (*Source).JSONL, c)
	log, err := session.DecodeLog(strings.NewReader(text), int64(len(text)), "")
	storetest.Must(t, err)
	storetest.Equal(t, slices.Collect(session.NewConversation(log).Transcript()), before)
	storetest.Equal(t, slices.Collect(session.NewConversation(&session.Log{Records: c.records}).Transcript()), before)
	storetest.Equal(t, llm.Text(log.Records[0].Content), "\u200b/etc/hosts is wrong")
	storetest.Equal(t, log.Records[3].Result().ID, "a")
}

// family is a store with a session and its subagent's log.
type family struct {
	oneLog
	child oneLog
}

func (f family) Read(ctx context.Context, ref session.Ref) (*session.Log, error) {
	if ref.ID == "child" {
		return f.child.Read(ctx, ref)
	}
	return f.oneLog.Read(ctx, ref)
}

func TestTheWholeTurnIsShown(t *testing.T) {
	call := &llm.Call{ID: "1", Name: "f", Args: []byte(`{}`)}
	done := func() *session.Record {
		return session.NewResult(call, llm.Response{}, nil, session.Outcome{Status: session.Completed})
	}
	message, words := calling("As asked", call), storetest.Prompt("turn left")
	words.Steers = true
	note := session.NewNote
	store := family{conversation(storetest.Prompt("go"), message,
		note(session.Note{Rewritten: &session.Rewritten{ID: session.CallID(message, 0), Name: "f", Summary: tool.Summary{Title: "As run"}}}),
		note(session.Note{Delegated: &session.Delegated{CallID: session.CallID(message, 0), SessionID: "child", Name: "scout"}}),
		note(session.Note{Accepted: &session.Accepted{ID: words.ID, Blocks: words.Blocks(), Steers: true}}),
		note(session.Note{Command: &session.Command{ID: "look", Input: "/diff", Output: "No change."}}),
		done(), storetest.Answer("Half way."), words,
		note(session.Note{Spent: &session.Spent{Model: "m", Usage: llm.Usage{Input: 70}}}),
		note(session.Note{Accepted: &session.Accepted{ID: "late", Blocks: []session.Block{{Text: "too late"}}, Steers: true}}),
		note(session.Note{Ended: &session.Ended{Stop: session.Errored, Reason: "no such model"}}),
	), conversation(storetest.Prompt("look"), calling("Read a", call), done())}
	text := regexp.MustCompile(` · \d{4}-\S+ \S+ \S+`).ReplaceAllString(render(t, (*Source).Text, store), "")
	storetest.Equal(t, text, `go
Session id · 70 tokens

── Turn 1
> go
  • As run
  • scout: Read a

── Command
> /diff

No change.

── Turn 1, continued

Half way.

── During the turn
> turn left

(The turn failed: no such model)

── During the turn
> too late
`)
}

// generated makes its records as they are scanned.
type generated struct {
	oneLog
	onRecord func()
}

func (g generated) Scan(_ context.Context, _ session.Ref, visit func(*session.Record) error) (*session.Log, error) {
	for range 40 {
		g.onRecord()
		if err := visit(storetest.Answer(strings.Repeat("word ", 100_000))); err != nil {
			return nil, err
		}
	}
	return new(session.Log), nil
}

func TestAnOutlineTakesAFewBytesARecord(t *testing.T) {
	held := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	store := jsonl.New(t.TempDir())
	ref := storetest.Create(t, store, storetest.Turns(20_000, 10)...)
	before := held()
	source, err := Open(t.Context(), store, ref)
	storetest.Must(t, err)
	if after := held(); after > before+3<<20 {
		t.Errorf("%d bytes are held for 20,000 turns", after-before)
	}
	storetest.Must(t, source.Markdown(io.Discard))
}

func TestAnExportHoldsOneStep(t *testing.T) {
	var most uint64
	source, err := Open(t.Context(), generated{onRecord: func() {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		most = max(most, stats.HeapAlloc)
	}}, session.Ref{})
	storetest.Must(t, err)
	storetest.Must(t, source.JSONL(io.Discard), source.JSON(io.Discard))
	if most > 14<<20 {
		t.Errorf("%d bytes were held of 20 MB", most)
	}
}
