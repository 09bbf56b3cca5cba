package export

import (
	"bytes"
	"flag"
	"io"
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
	"pollux/internal/session/storetest"
	"pollux/internal/tool"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func conversation(records ...*session.Record) *session.Conversation {
	return session.NewConversation(&session.Log{Header: session.NewHeader("id", storetest.Project), Records: records})
}

func render(t rapid.TB, write func(io.Writer, *session.Conversation) error, c *session.Conversation) string {
	var out strings.Builder
	if err := write(&out, c); err != nil {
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
func saying(text string) *session.Conversation {
	call := &llm.Call{ID: "1", Name: text, Args: []byte(`{}`)}
	answer := storetest.Answer(text)
	answer.Content = append(answer.Content, llm.Part{Text: text, Thought: true})
	return conversation(
		session.NewPrompt([]session.Block{{Text: text}, {Media: &llm.Media{MIME: "image/" + text, Data: text}}}),
		answer,
		calling(text, call),
		session.NewResult(call, llm.Response{}, nil, session.Outcome{Status: session.Status(text), Display: text, Diffs: []session.Diff{{Path: text, New: text}}}),
		session.NewNote(session.Note{Compaction: &session.Compaction{Summary: text}}),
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
		markdown := render(t, Markdown, c)
		if text := render(t, Text, c) + markdown; strings.ContainsAny(text, "\x1b\a\r") {
			t.Fatalf("a control character got through: %q", text)
		}
		if all := render(t, Text, c) + markdown + render(t, HTML, c); !utf8.ValidString(all) {
			t.Fatalf("not UTF-8: %q", all)
		}
		pages := []string{render(t, HTML, c)}
		for _, viewer := range viewers() {
			var rendered bytes.Buffer
			_ = unsafe.New(unsafe.WithUnsafe(), unsafe.WithExtensions(extension.TableHTMLRenderer)).Render(&rendered, []byte(markdown), viewer.Parse([]byte(markdown)))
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
	if got := render(t, Markdown, c); !strings.Contains(got, answer) {
		t.Errorf("got\n%s", got)
	}
	page := render(t, HTML, c)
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
	page := render(t, HTML, conversation(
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
		render(t, Markdown, c)
		if page := render(t, HTML, c); strings.Contains(page, "<script") {
			t.Fatal(page)
		}
	})
}

func TestDiffsKeepTheirLineNumbers(t *testing.T) {
	call := &llm.Call{ID: "1", Name: "replace", Args: []byte(`{}`)}
	diff := session.Diff{Path: "a.go", Old: "same\n--old\n", New: "same\n<new>\n", Skipped: 99}
	c := conversation(storetest.Prompt("edit"), calling("Edit a.go", call), session.NewResult(call, llm.Response{}, nil, session.Outcome{Status: session.Completed, Diffs: []session.Diff{diff}}))
	for text, want := range map[string]string{
		render(t, Markdown, c): "```diff\n--- a.go\n+++ a.go\n@@ -100,2 +100,2 @@\n same\n---old\n+<new>\n```",
		render(t, HTML, c):     " same\n<del>---old\n</del><ins>+&lt;new&gt;\n</ins>",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}

func TestNothingPrivateIsExported(t *testing.T) {
	secret := storetest.Prompt("SECRET")
	c := conversation(secret, &session.Record{RewindTo: secret.ID}, storetest.Prompt("public"), session.NewNote(session.Note{
		Mode: "SECRET", Grants: []string{"SECRET"}, Scope: &session.Scope{SystemPrompt: "SECRET"}, Edit: &session.Edit{Path: "SECRET"},
	}))
	for _, write := range []func(io.Writer, *session.Conversation) error{Text, Markdown, HTML, JSONL} {
		if text := render(t, write, c); strings.Contains(text, "SECRET") || !strings.Contains(text, "public") {
			t.Errorf("got\n%s", text)
		}
	}
}

func TestJSONLSuitsBothPrograms(t *testing.T) {
	a, b := &llm.Call{ID: "a", Name: "f", Args: []byte(`{}`)}, &llm.Call{ID: "b", Name: "f", Args: []byte(`{}`)}
	c := conversation(storetest.Prompt("/etc/hosts is wrong"), calling("", a, b), session.NewResult(b, llm.Response{Output: "B"}, nil, session.Outcome{Status: session.Completed}), storetest.Prompt("again"))
	before := slices.Collect(c.Transcript())
	text := render(t, JSONL, c)
	log, err := session.DecodeLog(strings.NewReader(text), int64(len(text)), "")
	storetest.Must(t, err)
	storetest.Equal(t, slices.Collect(session.NewConversation(log).Transcript()), before)
	storetest.Equal(t, slices.Collect(c.Transcript()), before)
	storetest.Equal(t, llm.Text(log.Records[0].Content), "\u200b/etc/hosts is wrong")
	storetest.Equal(t, log.Records[3].Result().ID, "a")
}
