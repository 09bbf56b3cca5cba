package catalog_test

import (
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/llm/catalog"
	"pollux/internal/llm/llmtest"
	"pollux/internal/wire/jsonx"
)

func thinkAndRead(r *llmtest.Request, w *llmtest.Response) {
	w.Think("Thought " + strings.Repeat("I", len(r.Messages)))
	w.Text("Reading.")
	w.Use(llmtest.Call{Name: "read_file"})
}

// step gets a reply and keeps it, with what was learnt, as the agent does.
func step(t *testing.T, model llm.Model, req *llm.Request) *llm.Reply {
	t.Helper()
	reply := succeed(t, model, req)
	record(req, model, reply, llm.Result{Response: llm.Response{Output: "read"}})
	if reply.Learned != "" {
		req.Learned = reply.Learned
	}
	return reply
}

func signedThoughts(r *llmtest.Request) (n int) {
	for _, m := range r.Messages {
		for _, p := range m.Parts {
			if p.Thought && p.Signature != "" {
				n++
			}
		}
	}
	return n
}

func TestSignedReasoningGoesBackUntilItIsStale(t *testing.T) {
	for name, c := range map[string]struct {
		provider
		spoil func(*llm.Request, env)
	}{
		"a new prompt":   {claude, func(r *llm.Request, _ env) { r.System = "Be long." }},
		"a new tool":     {claude, func(r *llm.Request, _ env) { r.Tools = r.Tools[:1] }},
		"a cut front":    {claude, func(r *llm.Request, _ env) { r.Messages[0] = llm.UserText("Summary.") }},
		"another key":    {claude, func(_ *llm.Request, e env) { e["ANTHROPIC_API_KEY"] = "other" }},
		"with a budget":  {claude.with("anthropic/claude-haiku-4-5"), func(r *llm.Request, _ env) { r.System = "Be long." }},
		"another tenant": {responses, func(_ *llm.Request, e env) { e["R_KEY"] = "other" }},
	} {
		t.Run(name, func(t *testing.T) {
			server, req, e := serve(t, llmtest.Options{}), ask("Look"), env{}
			server.Set(thinkAndRead)
			for i := range 3 {
				step(t, c.open(t, server.URL, e), req)
				equal(t, signedThoughts(server.Last()), i)
			}
			equal(t, server.Rejected(), nil)
			c.spoil(req, e)
			for i := range 3 { // each in a new process
				step(t, c.open(t, server.URL, e), req)
				equal(t, signedThoughts(server.Last()), i)
			}
			equal(t, len(server.Rejected()), 1)
		})
	}
}

func TestHistoryWithoutItsSignaturesIsAccepted(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		server.Set(thinkAndRead)
		req := ask("Look")
		step(t, model, req)
		bare := &llm.Message{Role: llm.RoleModel, Origin: model.Info().Origin}
		for _, p := range req.Messages[1].Parts {
			p.Signature = ""
			bare.Parts = append(bare.Parts, p)
		}
		req.System, req.Messages[1] = "Changed.", bare
		req.Messages = append(req.Messages, llm.UserText("And"), llm.UserText("also"))
		step(t, model, req)
		equal(t, server.Last().Transcript()[1:], []string{"model: Reading.[call read_file]", "user: [result read_file]", "user: And", "user: also"})
		step(t, model, req)
		equal(t, server.Rejected(), nil)
	})
}

func TestClaudeReadsTheWholeLastRequestFromItsCache(t *testing.T) {
	server, req := serve(t, llmtest.Options{}), ask(strings.Repeat("long ", 4000))
	server.Set(thinkAndRead)
	model := claude.open(t, server.URL, nil)
	equal(t, step(t, model, req).Usage.Cached, 0)
	cached := 5000
	for range 3 {
		usage := step(t, model, req).Usage
		if usage.Cached <= cached || usage.Input != server.Last().Tokens {
			t.Errorf("got %+v after %d cached tokens", usage, cached)
		}
		cached = usage.Cached
	}
	succeed(t, model, &llm.Request{System: "Summarise.", Messages: req.Messages[:1]})
	equal(t, strings.Contains(server.Last().Body, "cache_control"), false)
}

func TestThinkingLevelsOfClaudeAndGPT(t *testing.T) {
	server := serve(t, llmtest.Options{})
	for _, c := range []struct {
		provider
		window int
		sent   string // with no level, then with each
	}{
		{claude, 1_000_000, " low medium high xhigh max"},
		{claude.with("anthropic/us.anthropic.claude-sonnet-4-6-v1"), 1_000_000, " low medium high max"},
		{claude.with("anthropic/claude-haiku-4-5-20251001"), 200_000, "8192 1024 8192 24576"},
		{claude.with("anthropic/claude-sonnet-4-20250514"), 200_000, "8192 1024 8192 24000"},
		{claude.with("anthropic/qwen3"), 128_000, " 1024 8192 24000"},
		{responses, 272_000, " low medium high xhigh max"},
		{responses.with("r/gpt-4.1-mini"), 1_047_576, ""},
	} {
		model, req := c.open(t, server.URL, nil), ask("Hi")
		var sent []string
		for _, req.Thinking = range append([]string{"minimal"}, model.Info().ThinkingLevels...) {
			succeed(t, model, req)
			sent = append(sent, server.Last().Thinking)
		}
		equal(t, []any{c.model, model.Info().InputTokens, strings.Join(sent, " ")}, []any{c.model, c.window, c.sent})
	}
	equal(t, server.Rejected(), nil)
}

func TestAnthropicStopReasonsAndBlocks(t *testing.T) {
	server := serve(t, llmtest.Options{})
	model := claude.open(t, server.URL, nil)
	for reason, stop := range map[string]llm.Stop{"stop_sequence": llm.StopEnd, "model_context_window_exceeded": llm.StopMaxTokens, "refusal": llm.StopRefusal} {
		server.Queue(llmtest.Finish(reason, "So"))
		equal(t, succeed(t, model, ask("Hi")).Stop, stop)
	}
	for reason, class := range map[string]llm.Class{"pause_turn": llm.Transient, "schema_enforcement_failed": llm.BadCall, "model_context_window_exceeded": llm.Overflow} {
		server.Queue(llmtest.Finish(reason, ""))
		fail(t, model, ask("Hi"), class)
	}

	block := func(start string, deltas ...string) string {
		data := []string{`{"type":"content_block_start","content_block":` + start + "}"}
		for _, delta := range deltas {
			data = append(data, `{"type":"content_block_delta","delta":`+delta+"}")
		}
		return strings.Join(append(data, `{"type":"content_block_stop"}`), "\n\ndata: ")
	}
	server.Canned(events(block(`{"type":"redacted_thinking","data":"HIDDEN"}`), block(`{"type":"thinking"}`, `{"signature":"ONLY"}`),
		block(`{"type":"text"}`, `{"text":"\n"}`), block(`{"type":"tool_use","id":"a","name":"read_file","input":{"x":1}}`),
		block(`{"type":"thinking"}`, `{"thinking":"UNSIGNED"}`), `{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`))
	req := ask("Hi")
	step(t, model, req)
	body := capture(t, claude, req)
	const want = `[{"type":"redacted_thinking","data":"HIDDEN"},{"type":"thinking","thinking":"","signature":"ONLY"},{"type":"tool_use","id":"a","name":"read_file","input":{"x":1}}]`
	if !strings.Contains(body, want) {
		t.Errorf("%s lacks %s", body, want)
	}
}

func TestResponsesKeepsItsItems(t *testing.T) {
	server := serve(t, llmtest.Options{})
	const (
		bare    = `{"type":"reasoning","id":"rs_1","summary":[]}`
		whole   = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"LATE"}`
		message = `{"type":"message","id":"msg_1","status":"completed","phase":"commentary","role":"assistant","content":[{"type":"output_text","text":"So","annotations":[]}]}`
		call    = `{"type":"function_call","id":"fc_1","status":"completed","call_id":"c","name":"read_file","arguments":"{}"}`
	)
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + "}" }
	for final, want := range map[string]string{
		whole: whole + "," + message + "," + call,
		bare:  "}," + strings.NewReplacer(`"id":"msg_1",`, "", `"id":"fc_1",`, "").Replace(message+","+call),
	} {
		server.Queue(events(done(bare), done(`{"type":"other","content":1}`), done(message), done(call), `{"type":"response.completed","response":{"output":[`+final+`]}}`))
		req := ask("Hi")
		req.CacheKey = "the-session"
		equal(t, llm.Text(step(t, responses.open(t, server.URL, nil), req).Parts), "So")
		if body := capture(t, responses, req); !strings.Contains(body, want) || strings.Contains(body, bare) || !strings.Contains(body, `"prompt_cache_key":"the-session"`) {
			t.Errorf("%s lacks %s or the cache key", body, want)
		}
	}
}

func TestAServerThatNamesResponsesIsMovedToItOnce(t *testing.T) {
	server, req := serve(t, llmtest.Options{}), ask("Hi")
	refusal := llmtest.Fail(400, "Function tools with reasoning_effort are not supported for gpt-6 in /v1/chat/completions. To use function tools, use /v1/responses.")
	server.Queue(refusal, llmtest.Fail(429, "Wait."))
	req.Learned = fail(t, openAI.open(t, server.URL, nil), req, llm.Transient).Learned
	equal(t, succeed(t, openAI.open(t, server.URL, nil), req).Learned, "")
	equal(t, []any{len(server.Requests()), server.Last().Path}, []any{3, "/v1/responses"})

	server.Queue(llmtest.Fail(404, "Not Found")) // another server has taken its place
	req.Learned = succeed(t, openAI.open(t, server.URL, nil), req).Learned
	succeed(t, openAI.open(t, server.URL, nil), req)
	equal(t, []any{len(server.Requests()), server.Last().Path}, []any{6, "/v1/chat/completions"})

	server.Queue(refusal)
	pinned, err := with(catalog.Options{Providers: []catalog.Provider{{Name: "p", BaseURL: server.URL + "/v1", API: catalog.APIChat}}}, "").Open("p/gpt-6")
	equal(t, err, nil)
	fail(t, pinned, req, llm.Invalid, "/v1/responses")
}

func TestSchemasWithAlternativesAtTheTopAreAccepted(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		req := ask("Hi")
		req.Tools[0].Schema = jsonx.Raw(`{"anyOf":[{"properties":{"FIRST":{}}},{"properties":{"SECOND":{}}}]}`)
		succeed(t, model, req)
		equal(t, strings.Contains(server.Last().Body, "FIRST") && strings.Contains(server.Last().Body, "SECOND"), true)
	})
}

func TestTheOnlyCredentialChoosesTheModel(t *testing.T) {
	lab := []catalog.Provider{{Name: "lab", BaseURL: "http://host", APIKeyEnv: "LAB_KEY", Models: []string{"m"}}}
	const opus, sol = "anthropic/claude-opus-5-6", "openai/gpt-6.2-sol"
	for _, c := range []struct {
		options         catalog.Options
		variables, want string
	}{
		{catalog.Options{}, "GEMINI_API_KEY=k ANTHROPIC_API_KEY=k OPENAI_API_KEY=k", "auto"},
		{catalog.Options{AuthType: "oauth-personal"}, "ANTHROPIC_API_KEY=k", opus},
		{catalog.Options{}, "ANTHROPIC_AUTH_TOKEN=k", opus},
		{catalog.Options{Providers: lab}, "OPENAI_API_KEY=k", sol},
		{catalog.Options{Providers: lab}, "LAB_KEY=k", "lab/m"},
		{catalog.Options{AuthType: catalog.AuthForKey("sk-ant-1"), APIKey: "sk-ant-1"}, "", opus},
		{catalog.Options{AuthType: catalog.AuthForKey("sk-1"), APIKey: "sk-1"}, "ANTHROPIC_API_KEY=k", sol},
		{catalog.Options{AuthType: catalog.AuthForKey("AIza"), APIKey: "AIza"}, "ANTHROPIC_API_KEY=k", "auto"},
	} {
		models := with(c.options, c.variables)
		model, err := models.Open("")
		if err != nil {
			t.Fatal(c.variables, err)
		}
		equal(t, []string{model.Info().Name, models.List()[0].Name}, []string{c.want, c.want})
	}
	// A faulty set-up for Gemini is reported, and does not send the work elsewhere.
	_, err := with(catalog.Options{AuthType: catalog.AuthVertex}, "ANTHROPIC_API_KEY=k").Open("")
	wantError(t, err, llm.Auth, "Vertex")
	_, err = with(catalog.Options{AuthType: catalog.AuthAnthropic, APIKey: secret}, "").Open("flash")
	wantError(t, err, llm.Auth, "GEMINI_API_KEY")
	model, _ := with(catalog.Options{}, "OPENAI_API_KEY=k").Open("")
	equal(t, model.Info().Description, "OpenAI Responses")
}
