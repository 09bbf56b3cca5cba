package catalog_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pollux/internal/llm"
	"pollux/internal/llm/llmtest"
)

func says(message string) string { return fmt.Sprintf(`{"error":{"message":%q}}`, message) }

// serverErrors are in the words and shapes of real servers.
var serverErrors = []struct {
	status int
	body   string
	want   llm.Error
}{
	{400, says("The input token count (1054016) exceeds the maximum number of tokens allowed (1048576)."), llm.Error{Class: llm.Overflow, Limit: 1048576}},
	{400, "[" + says("The input token count exceeds the maximum number of tokens allowed 65536.") + "]", llm.Error{Class: llm.Overflow, Limit: 65536}},
	{400, says("Unable to submit request because the input token count is 140000 but model only supports up to 131072."), llm.Error{Class: llm.Overflow, Limit: 131072}},
	{400, `{"error":{"code":400,"message":"request (40021 tokens) exceeds the available context size (32768 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":40021,"n_ctx":32768}}`, llm.Error{Class: llm.Overflow, Limit: 32768}},
	{400, `{"object":"error","message":"This model's maximum context length is 4096 tokens. However, you requested 5000 tokens.","code":400}`, llm.Error{Class: llm.Overflow, Limit: 4096}},
	{400, `{"error":"Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 8192 tokens, which is not enough."}`, llm.Error{Class: llm.Overflow, Limit: 8192}},
	{400, `{"code":"Client specified an invalid argument","error":"This model's maximum prompt length is 131072 but the request contains 537812 tokens."}`, llm.Error{Class: llm.Overflow, Limit: 131072}},
	{400, `{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":"prompt is too long: 213462 tokens > 200000 maximum"}}}`, llm.Error{Class: llm.Overflow, Limit: 200000}},
	{400, says("Please reduce the length of the messages or completion."), llm.Error{Class: llm.Overflow}},
	{400, says("the input length exceeds the context length"), llm.Error{Class: llm.Overflow}},
	{429, says("Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 45000."), llm.Error{Class: llm.Overflow, Limit: 30000}},

	{429, says("Quota exceeded for metric: requests, limit: 10. Please retry in 12.5s."), llm.Error{Class: llm.Transient, RetryAfter: 12500 * time.Millisecond}},
	{429, says("Rate limit reached. Please try again in 1m2.5s."), llm.Error{Class: llm.Transient, RetryAfter: 62500 * time.Millisecond}},
	{429, `{"error":{"message":"Slow.","details":[{"violations":[{"quotaId":"GenerateRequestsPerMinutePerProjectPerModel"}]},{"retryDelay": "7s"}]}}`, llm.Error{Class: llm.Transient, RetryAfter: 7 * time.Second}},
	{429, `{"error":{"message":"Slow.","details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]},{"retryDelay": "7s"}]}}`, llm.Error{Class: llm.Quota}},
	{429, says("Quota exceeded for metric: requests, limit: 0\nPlease retry in 5s."), llm.Error{Class: llm.Quota}},
	{429, `{"error":{"message":"You exceeded your current quota.","code":"insufficient_quota"}}`, llm.Error{Class: llm.Quota}},
	{429, says("Your billing account has exceeded its monthly spending cap."), llm.Error{Class: llm.Quota}},
	{429, says("Your prepayment credits are depleted."), llm.Error{Class: llm.Quota}},
	{400, says("You have reached your specified API usage limits."), llm.Error{Class: llm.Quota}},
	{400, says("Your credit balance is too low to access the Anthropic API."), llm.Error{Class: llm.Quota}},
	{400, says("The response was filtered due to the prompt triggering Azure OpenAI's content management policy."), llm.Error{Class: llm.Filtered}},
	{403, says("This model requires moderation for your API key. Your input was flagged."), llm.Error{Class: llm.Filtered}},
	{200, `data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, llm.Error{Class: llm.Transient}},
	{200, `data: {"type":"error","error":{"type":"invalid_request_error","message":"No."}}`, llm.Error{Class: llm.Invalid}},
	{404, says("No endpoints available matching your guardrail restrictions."), llm.Error{Class: llm.Fatal}},
	{503, says("The moderation service is down."), llm.Error{Class: llm.Transient}},
	{502, "<html><h1>Bad Gateway</h1></html>", llm.Error{Class: llm.Transient}},
	{503, "", llm.Error{Class: llm.Transient}},
	{200, "{\n  \"error\": {\n    \"code\": 503,\n    \"message\": \"Overloaded.\"\n  }\n}\n", llm.Error{Class: llm.Transient}},
	{200, `data: [{"error":{"code":429,"message":"Please retry in 2s"}}]`, llm.Error{Class: llm.Transient, RetryAfter: 2 * time.Second}},
	{200, `data: {"error":{"message":"Failed to call a function.","code":"tool_use_failed"}}`, llm.Error{Class: llm.BadCall}},

	{400, says("Unable to process input image. Please retry."), llm.Error{Class: llm.BadMedia}},
	{400, says("The document has no pages."), llm.Error{Class: llm.BadMedia}},
	{400, says("Request payload size exceeds the limit: 20971520 bytes."), llm.Error{Class: llm.BadMedia}},
	{500, says("image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"), llm.Error{Class: llm.BadMedia}},
	{400, says("unsupported content[].type"), llm.Error{Class: llm.BadMedia}},
	{404, says("No endpoints found that support image input"), llm.Error{Class: llm.BadMedia}},
	{400, says("Request contains an invalid argument. See the documentation on provisioning."), llm.Error{Class: llm.Invalid}},

	{400, `{"error":{"message":"API key expired.","details":[{"reason":"API_KEY_INVALID"}]}}`, llm.Error{Class: llm.Auth}},
	{400, `{"error":{"message":"User location is not supported for the API use.","status":"FAILED_PRECONDITION"}}`, llm.Error{Class: llm.Fatal}},
	{400, says("Duplicate function declaration found: make_image"), llm.Error{Class: llm.Fatal}},
	{400, says("registry.ollama.ai/library/gemma:2b does not support tools"), llm.Error{Class: llm.Fatal}},
	{200, `{"error":"Unexpected endpoint or method. (POST /chat/completions)"}`, llm.Error{Class: llm.Fatal}},
	{404, `{"detail":"Not Found"}`, llm.Error{Class: llm.Fatal}},
}

func TestErrorsOfRealServers(t *testing.T) {
	req := ask("Look")
	req.Messages[0].Parts = append(req.Messages[0].Parts, llm.Part{Media: &llm.Media{MIME: "image/png", Data: png}})
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		for _, c := range serverErrors {
			server.Queue(llmtest.Raw(c.status, c.body))
			_, err := model.Stream(t.Context(), req, ignore)
			e, ok := errors.AsType[*llm.Error](err)
			if !ok || (llm.Error{Class: e.Class, Limit: e.Limit, RetryAfter: e.RetryAfter}) != c.want || strings.ContainsAny(e.Message, "{<\n") {
				t.Errorf("%d %s\ngave %#v", c.status, c.body, err)
			}
		}
		server.Queue(func(_ *llmtest.Request, w *llmtest.Response) {
			w.HTTP.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
			w.Fail(503, "Later.")
		})
		equal(t, fail(t, model, req, llm.Transient).RetryAfter.Round(30*time.Minute), time.Hour)
	})
}

func TestABareForbiddenLaterInASessionIsNotBlamedOnTheKey(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		req := ask("Hi")
		step(t, model, req)
		server.Queue(llmtest.Raw(403, ""), llmtest.Raw(403, ""), llmtest.Fail(403, "Your account has been suspended."))
		failure := fail(t, model, req, llm.Filtered)
		equal(t, []bool{strings.Contains(failure.Message, "check"), strings.Contains(failure.Otherwise, "check")}, []bool{false, true})
		fail(t, model, ask("Hi"), llm.Fatal, "; check ")
		fail(t, model, req, llm.Fatal, "; check ")
	})
}

func TestFailureInsideAChatStreamIsNoWholeAnswer(t *testing.T) {
	server := serve(t, llmtest.Options{})
	for _, failure := range []string{
		`{"object":"error","message":"Out of memory","code":500}`,
		`{"detail":"Out of memory"}`,
		`{"choices":[{"delta":{"content":"spending limit"},"error":{"message":"Out of memory"}}]}`,
	} {
		server.Canned(llmtest.Raw(200, `data: {"choices":[{"delta":{"content":"Half"}}]}`+"\n\ndata: "+failure+"\n\ndata: [DONE]\n\n"))
		fail(t, openAI.open(t, server.URL, nil), ask("Hi"), llm.Transient, "Out of memory")
	}
}

func TestFailuresInsideAStreamOfResponses(t *testing.T) {
	server := serve(t, llmtest.Options{})
	model := responses.open(t, server.URL, nil)
	for code, class := range map[string]llm.Class{
		"server_error": llm.Transient, "rate_limit_exceeded": llm.Transient, "invalid_prompt": llm.Filtered,
		"insufficient_quota": llm.Quota, "context_length_exceeded": llm.Overflow,
	} {
		server.Queue(events(`{"type":"error","code":"`+code+`","message":"WHY"}`),
			events(`{"type":"response.failed","response":{"instructions":"Mind the spending cap.","error":{"code":"`+code+`","message":"WHY"}}}`))
		fail(t, model, ask("Hi"), class, "WHY")
		fail(t, model, ask("Hi"), class, "WHY")
	}
}

func TestAWrongAddressIsNamed(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		server.Queue(llmtest.Raw(404, ""))
		message := fail(t, model, ask("Hi"), llm.Fatal).Message
		if want := server.URL + server.Last().Path; !strings.Contains(message, want) {
			t.Errorf("%q does not name %s", message, want)
		}
	})
}

func TestAServerThatDoesNotStreamIsNotAskedAgain(t *testing.T) {
	contract(t, func(t *testing.T, server *llmtest.Server, model llm.Model) {
		for _, body := range []string{`{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`, `[{"candidates":[]}]`} {
			server.Queue(func(_ *llmtest.Request, w *llmtest.Response) {
				w.HTTP.Header().Set("Content-Type", "application/json")
				fmt.Fprint(w.HTTP, body)
			})
			fail(t, model, ask("Hi"), llm.Fatal, "application/json instead of a model's stream")
		}
	})
}

// Whatever a server sends, the result is a whole reply or a classed error without the key.
func FuzzResponse(f *testing.F) {
	for _, c := range serverErrors {
		f.Add(c.status == http.StatusOK, c.body)
	}
	f.Add(true, `data: {"candidates":[{"content":{"parts":[{"text":"a"},{"functionCall":{"name":"f"}}]},"finishReason":"STOP"}]}`)
	f.Add(true, `data: {"candidates":[{"finishReason":"OTHER","finishMessage":"`+secret+`"}],"choices":[{"finish_reason":"`+secret+`"}]}`)
	f.Add(true, `data: {"choices":[{"delta":{`+fragment(`"index":0,`, "f", "{}")+`},"finish_reason":"stop"}]}`)
	f.Add(true, `data: {"type":"content_block_start","content_block":{"type":"tool_use","input":{}}}`+"\n\n"+`data: {"type":"message_stop"}`)
	f.Add(true, `data: {"type":"response.completed","response":{"output":[{"type":"reasoning"},{"type":"function_call","arguments":"{"}]}}`)
	server := serve(f, llmtest.Options{})
	models := []llm.Model{geminiAPI.open(f, server.URL, nil), openAI.open(f, server.URL, nil), claude.open(f, server.URL, nil), responses.open(f, server.URL, nil)}
	f.Fuzz(func(t *testing.T, ok bool, body string) {
		server.Canned(llmtest.Raw(map[bool]int{true: 200, false: 400}[ok], body))
		for _, model := range models {
			reply, err := model.Stream(t.Context(), ask("Hi"), ignore)
			if err != nil {
				wantError(t, err, llm.ClassOf(err))
				continue
			}
			if reply.Stop == "" || reply.Stop == llm.StopEnd && len(reply.Parts) == 0 {
				t.Errorf("an unfinished reply passed: %+v", reply)
			}
			for _, p := range reply.Parts {
				if p.Call != nil && (p.Call.Name == "" || p.Call.Args.Kind() != '{') {
					t.Errorf("a malformed call passed: %+v", p.Call)
				}
			}
		}
	})
}
