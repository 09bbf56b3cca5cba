package catalog_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/llm/llmtest"
	"pollux/internal/wire/jsonx"
)

// capture returns the body that a provider sends for req, whatever the API's rules.
func capture(t *testing.T, p provider, req *llm.Request) string {
	t.Helper()
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	fail(t, p.open(t, server.URL, nil), req, llm.Transient)
	return string(<-bodies)
}

var textAnswers = []struct{ text, thought, answer, calls string }{
	{"\n<think>a < b</think>\n\nSo <think>", "a < b", "So <think>", ""},
	{"<thin ice", "", "<thin ice", ""},
	{"Reading.\n<tool_call>\n{\"name\": \"read_file\", \"arguments\": {\"path\":\"a\"}}\n</tool_call>\n<tool_call>{\"name\":\"f\",\"arguments\":\"{}\"}</tool_call>", "", "Reading.\n", `:read_file{"path":"a"} :f{}`},
	{"<think>Hm</think><function=read_file>\n<parameter=path>\n12\n</parameter>\n<parameter=line>\n12\n</parameter>\n</function>\n</tool_call>", "Hm", "", `:read_file{"line":12,"path":"12"}`},
	{`<function=read_file>{"path":"a"}</function>`, "", "", `:read_file{"path":"a"}`},
	{`[TOOL_CALLS][{"name":"read_file","arguments":{}}]`, "", "", `:read_file{}`},
	{`[TOOL_CALLS]read_file[ARGS]{"path":"a"}`, "", "", `:read_file{"path":"a"}`},
	{"```json\n{\n  \"name\": \"read_file\", \"parameters\": {}}\n```", "", "", `:read_file{}`},
	{"So\n<function=read_file>\n<parameter=path>\nhalf", "", "So\n", `:read_file{}!`},
	{"<｜tool▁calls▁begin｜>…", "", "", `:unnamed_tool{}!`},
	{`{"name": "Ada", "arguments": {}}`, "", `{"name": "Ada", "arguments": {}}`, ""},
	{"Like so:\n```\n<tool_call>{\"name\":\"read_file\",\"arguments\":{}}</tool_call>\n```", "", "Like so:\n```\n<tool_call>{\"name\":\"read_file\",\"arguments\":{}}</tool_call>\n```", ""},
	{"Hermes uses <tool_call> tags, and [TOOL", "", "Hermes uses <tool_call> tags, and [TOOL", ""},
}

func TestMarkupInAnAnswerHoweverItIsSplit(t *testing.T) {
	server := serve(t, llmtest.Options{})
	model, req := openAI.open(t, server.URL, nil), ask("Hi")
	req.Tools[0].Schema = jsonx.Raw(`{"properties":{"path":{"type":"string"},"line":{"type":"integer"}}}`)
	rapid.Check(t, func(r *rapid.T) {
		c := rapid.SampledFrom(textAnswers).Draw(r, "case")
		var chunks []string
		for chunk := range slices.Chunk([]rune(c.text), rapid.IntRange(1, 30).Draw(r, "size")) {
			chunks = append(chunks, string(chunk))
		}
		server.Canned(llmtest.Say(chunks...))
		shown, thought := "", ""
		reply, err := model.Stream(r.Context(), req, func(parts []llm.Part) error { shown += llm.Text(parts); return nil })
		if err != nil {
			r.Fatal(err)
		}
		if reply.Parts[0].Thought {
			thought = reply.Parts[0].Text
		}
		if answer := llm.Text(reply.Parts); thought != c.thought || answer != c.answer || calls(reply) != c.calls || !strings.HasPrefix(answer, shown) {
			r.Fatalf("got %q, %q and %s, of which %q was shown", thought, answer, calls(reply), shown)
		}
	})
	server.Canned(llmtest.Say(textAnswers[2].text))
	equal(t, calls(succeed(t, model, &llm.Request{Messages: req.Messages})), "")
}

func TestAnswerThatEndsLikeACallIsMarked(t *testing.T) {
	const call = `{"name": "read_file", "arguments": {"path": "a"}}`
	server := serve(t, llmtest.Options{})
	for text, lost := range map[string]bool{
		"I will read it.\n```json\n" + call + "\n```":        true,
		"I`ll read it.\n<tool_call>" + call + "</tool_call>": true,
		"[" + call + "]":      true,
		`read_file(path="a")`: true,
		"```tool_code\nprint(default_api.read_file(path='a'))\n```": true,
		"So:\n" + call + "\nThat is the form.":                      false,
		`So: {"name": "Ada", "arguments": {}}`:                      false,
		"```python\nread_file(path='a')\n```":                       false,
	} {
		server.Canned(llmtest.Say(text))
		if succeed(t, openAI.open(t, server.URL, nil), ask("Hi")).LostCall != lost {
			t.Errorf("LostCall is not %v for %q", lost, text)
		}
		if succeed(t, geminiAPI.open(t, server.URL, nil), ask("Hi")).LostCall != strings.Contains(text, "default_api") {
			t.Errorf("Gemini's LostCall is wrong for %q", text)
		}
	}
	server.Canned(deltas("tool_calls", `"content":"Reading."`))
	equal(t, succeed(t, openAI.open(t, server.URL, nil), ask("Hi")).LostCall, true)
}

func FuzzTextAndArguments(f *testing.F) {
	for _, c := range textAnswers {
		f.Add(c.text)
	}
	f.Add("{\"a\":\"b\n\",}")
	server := serve(f, llmtest.Options{})
	model := openAI.open(f, server.URL, nil)
	f.Fuzz(func(t *testing.T, text string) {
		quoted := string(jsonx.AppendString(nil, text))
		for _, delta := range []string{`"content":` + quoted, `"tool_calls":[{"function":{"arguments":` + quoted + `}}]`} {
			server.Canned(deltas("stop", delta))
			reply, err := model.Stream(t.Context(), ask("Hi"), ignore)
			if err != nil {
				wantError(t, err, llm.Empty)
				continue
			}
			for _, p := range reply.Parts {
				if p.Call != nil && (p.Call.Name == "" || p.Call.Args.Kind() != '{' || !p.Call.Args.IsValid(jsonx.Options())) {
					t.Errorf("a malformed call passed: %+v", p.Call)
				}
			}
		}
	})
}

func TestHowCompatibleServersEndAndCount(t *testing.T) {
	server := serve(t, llmtest.Options{})
	model := openAI.open(t, server.URL, nil)
	const four = `{"choices":[{"delta":{"content":"Four."}}]}`
	for _, field := range []string{"num_cached_tokens", "prompt_cache_hit_tokens", "cached_tokens"} {
		server.Queue(events(four, `{"usage":{"prompt_tokens":9,"`+field+`":7}}`, "[DONE]"))
		equal(t, succeed(t, model, ask("Hi")), &llm.Reply{Parts: []llm.Part{{Text: "Four."}}, Stop: llm.StopEnd, Usage: llm.Usage{Input: 9, Cached: 7}})
	}
	server.Queue(deltas("end", `"content":"Four."`))
	equal(t, succeed(t, model, ask("Hi")).Stop, llm.StopEnd)
	server.Queue(events(`{"choices":[{"finish_reason":"length"}],"usage":{"prompt_tokens":4095,"completion_tokens":1}}`),
		events(`{"choices":[{"finish_reason":"length"}],"usage":{"prompt_tokens":50,"completion_tokens":9000}}`))
	equal(t, fail(t, model, ask("Hi"), llm.Overflow).Limit, 4096)
	equal(t, succeed(t, model, ask("Hi")).Stop, llm.StopMaxTokens)
}

func TestReasoningGoesBackAsItsServerWants(t *testing.T) {
	server := serve(t, llmtest.Options{})
	call := fragment(`"id":"a",`, "read_file", "{}")
	details := func(members string) string {
		return `"reasoning_details":[{"type":"reasoning.text","format":"anthropic-claude-v1","index":0,` + members + `}]`
	}
	for _, c := range []struct {
		model  string
		deltas []string
		want   []string
	}{
		{"qwen3:8b", []string{`"reasoning":"Hm"`, call}, []string{`"reasoning":"Hm"`}},
		{"deepseek-v4-pro", []string{call}, []string{`"reasoning_content":""`}},
		{"deepseek-v4-pro", []string{`"reasoning_content":"Hm","content":"So"`}, []string{`"reasoning_content":"Hm"`}},
		{"anthropic/claude-opus-5.6", []string{details(`"text":"H"`), details(`"text":"m"`), details(`"signature":"SIG"`), call}, []string{
			details(`"text":"Hm","signature":"SIG"`), `"text":"Be brief.","cache_control"`, `"text":"read","cache_control"`,
		}},
	} {
		p, req := openAI.with("openai/"+c.model), ask("Hi")
		server.Queue(deltas("stop", c.deltas...))
		step(t, p.open(t, server.URL, nil), req)
		body := capture(t, p, req)
		for _, want := range c.want {
			if !strings.Contains(body, want) {
				t.Errorf("%s lacks %s", body, want)
			}
		}
	}
}

func TestARefusalIsPaidForOnceInASession(t *testing.T) {
	has := func(text string) func(*llmtest.Request) bool {
		return func(r *llmtest.Request) bool { return strings.Contains(r.Body, text) }
	}
	userTwice := func(r *llmtest.Request) bool {
		return slices.Contains(strings.Split(strings.Join(r.Transcript(), "|"), "model:"), " [call read_file]|user: [result read_file]|user: And|user: also")
	}
	for _, c := range []struct {
		provider
		status  int
		message string
		refuses func(*llmtest.Request) bool
	}{
		{openAI, 500, "Template error: user and assistant roles must alternate.", userTwice},
		{openAI, 400, "Unexpected role 'user' after role 'tool'", userTwice},
		{openAI, 400, "The `reasoning_content` in the thinking mode must be passed back to the API.", func(r *llmtest.Request) bool { return !has("reasoning_content")(r) }},
		{openAI, 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", has(`"max_tokens"`)},
		{responses, 400, "Unsupported parameter: 'temperature' is not supported with this model.", has("temperature")},
		{responses, 400, "Your organization must be verified to generate reasoning summaries (reasoning.summary).", has(`"summary"`)},
		{responses, 400, "Unsupported value: 'high' (reasoning.effort)", has(`"high"`)},
		{claude, 400, "max_tokens: 9000 > 8192, which is the maximum", has(":9000")},
		{claude, 400, "'max_tokens' is too large: 9000. This model's maximum context length is 12000 tokens", has(":9000")},
		{claude, 400, "cache_control: Extra inputs are not permitted", has("cache_control")},
	} {
		server, req, refusals := serve(t, llmtest.Options{}), ask("Look"), 0
		server.Queue(llmtest.Use("read_file", nil))
		step(t, c.open(t, server.URL, nil), req)
		req.Messages = append(req.Messages, llm.UserText("And"), llm.UserText("also"))
		req.Thinking, req.Tuning = "high", llm.Tuning{Temperature: new(0.5), OutputTokens: 9000}
		server.Set(func(r *llmtest.Request, w *llmtest.Response) {
			if c.refuses(r) {
				refusals++
				w.Fail(c.status, c.message)
			} else {
				w.Say("OK")
			}
		})
		req.Learned = succeed(t, c.open(t, server.URL, nil), req).Learned
		succeed(t, c.open(t, server.URL, nil), req)
		equal(t, []any{c.message, refusals}, []any{c.message, 1})
	}
}

func TestAReplyHasLimits(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		many := func(n int) llmtest.Script {
			return llmtest.UseAll(slices.Repeat([]llmtest.Call{{Name: "read_file"}}, n)...)
		}
		server.Queue(many(1000), many(1001))
		equal(t, strings.Count(calls(succeed(t, model, ask("Hi"))), "read_file"), 1000)
		fail(t, model, ask("Hi"), llm.Fatal, "1000 tool calls")
	})
	server := serve(t, llmtest.Options{})
	server.Set(llmtest.Say(slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 17)...))
	fail(t, openAI.open(t, server.URL, nil), ask("Hi"), llm.Fatal, "16 MiB")
}

func TestAServerIsAskedForItsWindow(t *testing.T) {
	for _, c := range []struct {
		path, page string
		want       int
	}{
		{"/v1/models", `{"data":[{"id":"other","max_model_len":1},{"id":"m","max_model_len":16384}]}`, 16384},
		{"/v1/models", `{"data":[{"id":"m","name":"M","context_length":262144}]}`, 262144},
		{"/props", `{"default_generation_settings":{"n_ctx":8192}}`, 8192},
		{"/api/ps", `{"models":[{"name":"m:latest","context_length":4096}]}`, 4096},
		{"/v1/models", `{"data":[{"id":"m","meta":{"n_ctx_train":131072}}]}`, 0},
		{"/props", `<html>`, 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != c.path || !strings.Contains(fmt.Sprint(r.Header), secret) {
				w.WriteHeader(http.StatusNotFound)
			}
			fmt.Fprint(w, c.page)
		}))
		for _, p := range []provider{openAI.with("openai/m"), claude.with("anthropic/m")} {
			equal(t, llm.AskWindow(t.Context(), p.open(t, server.URL, nil)), c.want)
		}
		server.Close()
	}
	server := serve(t, llmtest.Options{})
	equal(t, llm.AskWindow(t.Context(), claude.open(t, server.URL, nil))+server.Connections(), 0)
}
