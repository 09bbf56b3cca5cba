package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/llm/llmtest"
)

// deltas streams the members of each delta, then a finish reason.
func deltas(finish string, members ...string) llmtest.Script {
	var data []string
	for _, m := range members {
		data = append(data, `{"choices":[{"delta":{`+m+`}}]}`)
	}
	return events(append(data, `{"choices":[{"delta":{},"finish_reason":"`+finish+`"}]}`, "[DONE]")...)
}

func fragment(members, name, args string) string {
	return fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, members, name, args)
}

func calls(reply *llm.Reply) string {
	var all []string
	for _, p := range reply.Parts {
		if p.Call != nil {
			all = append(all, fmt.Sprintf("%s:%s%s", p.Call.ID, p.Call.Name, p.Call.Args))
			if p.Call.Malformed != "" {
				all[len(all)-1] += "!"
			}
		}
	}
	return strings.Join(all, " ")
}

func TestCallFragmentsAsServersSendThem(t *testing.T) {
	server := serve(t, llmtest.Options{})
	model := openAI.open(t, server.URL, nil)
	const a, b = `"index":0,"id":"a",`, `"index":1,"id":"b",`
	for _, c := range []struct {
		name, finish string
		fragments    []string
		want         string
	}{
		{"interleaved", "tool_calls", []string{fragment(a, "f", `{"x"`), fragment(b, "g", `{`), fragment(`"index":0,`, "", `:1}`), fragment(`"index":1,`, "", `}`)}, `a:f{"x":1} b:g{}`},
		{"one index for all", "stop", []string{fragment(a, "f", `{}`), fragment(`"index":0,"id":"b",`, "f", `{}`)}, `a:f{} b:f{}`},
		{"no index or id", "stop", []string{fragment("", "f", `{}`), fragment("", "f", `{"x":`), fragment("", "", `2}`)}, `:f{} :f{"x":2}`},
		{"id and name repeated", "stop", []string{fragment(a, "f", `{"x":`), fragment(a, "f", `{}}`)}, `a:f{"x":{}}`},
		{"one id for all", "stop", []string{fragment(a, "f", ``), fragment(`"index":1,"id":"a",`, "g", `null`)}, `a:f{} :g{}`},
		{"numbers for ids", "stop", []string{fragment(`"id":0,`, "f", `{`), fragment(`"id":null,`, "", `}`), fragment(`"id":12345678901234567890,`, "f", `{}`)}, `0:f{} 12345678901234567890:f{}`},
		{"an object for a string", "stop", []string{`"tool_calls":[{"id":"a","function":{"name":"f","arguments":{"x":1}}}]`}, `a:f{"x":1}`},
		{"a bare line end and a trailing comma", "stop", []string{fragment(a, "f", "{\"x\":[\"a,}\n\",],}")}, `a:f{"x":["a,}\u000a"]}`},
		{"encoded twice", "stop", []string{fragment(a, "f", `"{\"x\":1}"`)}, `a:f{"x":1}`},
		{"an empty object first", "stop", []string{fragment(a, "f", `{}`), fragment("", "", `{"x":`), fragment("", "", `"}{"}`)}, `a:f{"x":"}{"}`},
		{"repeated whole", "stop", []string{fragment(a, "f", `{"x":`), fragment("", "", `1}`), fragment("", "", `{"x":1}`), fragment("", "", `{}`)}, `a:f{"x":1}`},
		{"filled in by id", "stop", []string{fragment(a, "f", `{}`), fragment(a, "f", `{"x":`), fragment(a, "f", `{}}`)}, `a:f{"x":{}}`},
		{"repeated by id", "stop", []string{fragment(a, "f", `{"x":1}`), fragment(a, "f", `{"x":1}`)}, `a:f{"x":1}`},
		{"one id and index for all", "stop", []string{fragment(a, "f", `{"x":1}`), fragment(a, "f", `{"x":2}`), fragment(a, "g", `{"x":2}`)}, `a:f{"x":1} :f{"x":2} :g{"x":2}`},
		{"all repeated at the end", "stop", []string{fragment(a, "f", `{"x":1}`), fragment(`"id":"b",`, "f", `{}`), fragment(a, "f", ` {"x": 1}`), fragment(`"id":"b",`, "f", `{}`)}, `a:f{"x":1} b:f{}`},
		{"one id for a call made twice", "stop", []string{fragment(a, "f", `{"x":1}`), fragment(a, "f", `{"x":1}`), fragment(a, "g", `{}`)}, `a:f{"x":1} :f{"x":1} :g{}`},
		{"out of tokens", "length", []string{fragment(a, "f", `{}`), fragment(b, "g", `{"x":"ab`)}, `a:f{}`},
	} {
		server.Queue(deltas(c.finish, c.fragments...))
		if got := calls(succeed(t, model, ask("Hi"))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
	for _, args := range []string{`{"x":`, `[]`, `{"x":1}{"x":2}`, `{}{"x":`, `{}1`} {
		server.Queue(deltas("tool_calls", fragment(a, "f", args)))
		equal(t, succeed(t, model, ask("Hi")).Parts[0].Call, &llm.Call{ID: "a", Name: "f", Args: []byte("{}"), Malformed: args})
	}
}

func TestANumericCallIDGoesBackAsText(t *testing.T) {
	for _, c := range []struct {
		provider provider
		reply    llmtest.Script
	}{
		{openAI, deltas("tool_calls", `"reasoning_details":[{"type":"reasoning.text","id":1}]`, fragment(`"id":7,`, "read_file", `{}`))},
		{responses, events(`{"type":"response.completed","response":{"output":[{"type":"function_call","id":1,"call_id":7,"name":"read_file","arguments":"{}"}]}}`)},
	} {
		server := serve(t, llmtest.Options{})
		model, req := c.provider.open(t, server.URL, nil), ask("Hi")
		server.Queue(c.reply)
		record(req, model, succeed(t, model, req), llm.Result{})
		succeed(t, model, req)
		equal(t, strings.Count(server.Last().Body, `id":"7"`), 2)
	}
}

func TestReasoningAndRefusalFields(t *testing.T) {
	server := serve(t, llmtest.Options{})
	model := openAI.open(t, server.URL, nil)
	server.Queue(deltas("stop", `"reasoning":"A"`, `"reasoning":"B","reasoning_content":"B"`, `"content":"C"`), deltas("stop", `"refusal":"No."`))
	equal(t, succeed(t, model, ask("Hi")).Parts, []llm.Part{{Text: "AB", Thought: true}, {Text: "C"}})
	equal(t, succeed(t, model, ask("Hi")), &llm.Reply{Parts: []llm.Part{{Text: "No."}}, Stop: llm.StopRefusal, Reason: "refusal", Learned: "reasoning-name"})
	server.Queue(deltas("stop", `"content":null`, `"content":[{"type":"thinking","thinking":[{"type":"text","text":"A"}]},{"type":"text","text":"B"}]`, `"content":"C"`))
	equal(t, succeed(t, model, ask("Hi")).Parts, []llm.Part{{Text: "A", Thought: true}, {Text: "BC"}})
}

func TestAnOptionalFieldThatIsRefusedIsLeftOut(t *testing.T) {
	server := serve(t, llmtest.Options{})
	model, req := openAI.open(t, server.URL, nil), ask("Hi")
	server.Queue(llmtest.Think("Hmm.", llmtest.Use("read_file", nil)))
	req.Thinking = "high"
	record(req, model, succeed(t, model, req), llm.Result{})
	succeed(t, model, req)
	equal(t, server.Last().Messages[1].Parts[0], llmtest.Part{Text: "Hmm.", Thought: true})
	equal(t, server.Last().Thinking, "high")

	refusals := 0
	server.Set(func(r *llmtest.Request, w *llmtest.Response) {
		for _, field := range []string{"reasoning_content", "reasoning_effort", "stream_options"} {
			if strings.Contains(r.Body, field) {
				refusals++
				w.Fail(400, "property '"+field+"' is unsupported")
				return
			}
		}
		w.Say("OK")
	})
	succeed(t, model, req)
	succeed(t, model, req)
	equal(t, refusals, 3)
	server.Set(llmtest.Fail(400, "Missing reasoning_content."))
	fail(t, model, req, llm.Invalid, "Missing")
}

func TestGeminiBehindChatCompletionsGetsItsSignatures(t *testing.T) {
	server := serve(t, llmtest.Options{})
	model := openAI.with("openai/google/gemini-4-neon").open(t, server.URL, nil)
	for _, carrier := range []string{
		fragment(`"id":"a","extra_content":{"google":{"thought_signature":"U0lH"}},`, "read_file", "{}"),
		fragment(`"id":"a",`, "read_file", "{}") + `,"reasoning_details":[{"type":"reasoning.encrypted","format":"google-gemini-v1","id":"a","data":"U0lH"}]`,
	} {
		req := ask("Hi")
		server.Queue(deltas("tool_calls", carrier))
		record(req, model, succeed(t, model, req), llm.Result{})
		for id, want := range map[string][2]int{"google/gemini-4-neon": {2, 0}, "google/gemini-3.8-flash": {0, 2}, "gpt-test": {0, 0}} {
			succeed(t, openAI.with("openai/"+id).open(t, server.URL, nil), req)
			equal(t, [2]int{strings.Count(server.Last().Body, "U0lH"), strings.Count(server.Last().Body, "skip_thought")}, want)
		}
	}
}

func TestAnyToolNamesComeBackAsDeclared(t *testing.T) {
	server := serve(t, llmtest.Options{})
	server.Set(func(r *llmtest.Request, w *llmtest.Response) {
		var all []llmtest.Call
		for _, name := range r.Tools {
			all = append(all, llmtest.Call{Name: name})
		}
		w.Use(all...)
	})
	model := openAI.open(t, server.URL, nil)
	rapid.Check(t, func(r *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`(a{60})?[a_.:é-]{1,8}`), 1, 5, rapid.ID).Draw(r, "names")
		req := &llm.Request{Messages: []*llm.Message{llm.UserText("Hi")}}
		for _, name := range names {
			req.Tools = append(req.Tools, llm.ToolSpec{Name: name})
		}
		reply, err := model.Stream(r.Context(), req, ignore)
		if err != nil {
			r.Fatal(err)
		}
		for i, name := range names {
			if got := reply.Parts[i].Call.Name; got != name {
				r.Fatalf("%q came back as %q", name, got)
			}
		}
	})
}
