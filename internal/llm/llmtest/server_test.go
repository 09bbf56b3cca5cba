package llmtest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// Other tests rely on these refusals: a lenient server would let them pass wrongly.
func TestRefusals(t *testing.T) {
	const (
		flash  = "/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse"
		old    = "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse"
		chat   = "/v1/chat/completions"
		user   = `{"role":"user","parts":[{"text":"Hi"}]}`
		result = `{"role":"user","parts":[{"functionResponse":{"id":"1","name":"f","response":{}}}]}`
	)
	call := func(signature string) string {
		return `{"role":"model","parts":[{"functionCall":{"id":"1","name":"f","args":{}},"thoughtSignature":"` + signature + `"}]}`
	}
	signed := call(llmtest.Signature(""))
	contents := func(c ...string) string { return `{"contents":[` + strings.Join(c, ",") + `]}` }
	with := func(members string) string { return `{"contents":[` + user + `],` + members + `}` }
	messages := func(m string) string { return `{"model":"m","stream":true,"messages":[` + m + `]}` }

	const claude, responses = "/v1/messages", "/v1/responses"
	say := func(role string, blocks ...string) string {
		return `{"role":"` + role + `","content":[` + strings.Join(blocks, ",") + `]}`
	}
	hi, use := say("user", `{"type":"text","text":"Hi"}`), `{"type":"tool_use","id":"a","name":"f","input":{}}`
	answer := say("user", `{"type":"tool_result","tool_use_id":"a"}`)
	turns := func(m ...string) string {
		return `{"model":"m","stream":true,"max_tokens":9,"messages":[` + strings.Join(m, ",") + `]}`
	}
	input := func(items string) string { return `{"model":"m","stream":true,"store":false,"input":[` + items + `]}` }

	server := llmtest.NewServer(llmtest.Options{})
	defer server.Close()
	for _, c := range []struct{ path, body, want string }{
		{flash, contents(user, signed, result), `"OK"`},
		{flash, contents(user, call(""), result, user), `"OK"`},
		{old, contents(user, call(""), result), `"OK"`},
		{flash, contents(user, call(""), result), "missing a thought_signature"},
		{flash, contents(user, call("b3RoZXI="), result), "Corrupted"},
		{flash, contents(user, signed, user), "number of function response parts"},
		{flash, contents(user, signed, strings.Replace(result, `"1"`, `""`, 1)), "does not match"},
		{flash, contents(signed, result), "call turn comes immediately"},
		{flash, contents(result), "response turn comes immediately"},
		{flash, contents(user, signed), "ending with a model turn"},
		{flash, contents(`{"role":"user","parts":[]}`), "must not be empty"},
		{flash, contents(`{"role":"user","parts":[{}]}`), "required oneof"},
		{flash, contents(`{"role":"user","parts":[{"text":""}]}`), "empty text"},
		{flash, contents(`{"role":"user","parts":[{"text":"Hi","origin":"x"}]}`), "Invalid JSON payload"},
		{flash, contents(`{"role":"user","parts":[{"inlineData":{"mimeType":"image/png","data":"AAAA"}}]}`), "image is not valid"},
		{flash, with(`"tools":[{"functionDeclarations":[{"name":"a b"}]}]`), "Invalid function name"},
		{flash, with(`"tools":[{"functionDeclarations":[{"name":"f"},{"name":"f"}]}]`), "Duplicate"},
		{flash, with(`"tools":[{"functionDeclarations":[{"name":"f"}]},{"googleSearch":{}}]`), "Built-in tools"},
		{flash, with(`"generationConfig":{"thinkingConfig":{"thinkingLevel":"MINIMAL"}}`), "MINIMAL is not supported"},
		{old, with(`"generationConfig":{"thinkingConfig":{"thinkingLevel":"LOW"}}`), "level is not supported"},
		{chat, messages(`{"role":"user","content":"Hi"}`), `"OK"`},
		{chat, messages(`{"role":"tool","tool_call_id":"1","content":"x"}`), "must be a response"},
		{chat, messages(`{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":"{}"}}]}`), "must be followed"},
		{chat, messages(`{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"a.b","arguments":"{}"}}]}`), "valid name"},
		{claude, turns(hi, say("assistant", use), answer), `"OK"`},
		{claude, turns(hi, say("assistant", use), hi), "without `tool_result`"},
		{claude, turns(hi, say("assistant", use), answer, say("assistant", use), answer), "must be unique"},
		{claude, turns(hi, say("assistant", `{"type":"thinking","thinking":"","signature":"x"}`, use), answer), "different conversation"},
		{claude, turns(say("user", `{"type":"text","text":" "}`)), "non-whitespace"},
		{responses, input(`{"type":"message","role":"user","content":[{"type":"input_text","text":"Hi"}]}`), `"OK"`},
		{responses, input(`{"type":"reasoning","id":"rs_1","summary":[]}`), "not persisted"},
		{responses, input(`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"x"}`), "could not be verified"},
		{responses, input(`{"type":"function_call","id":"fc_2_after_rs_1","call_id":"a","name":"f","arguments":"{}"}`), "required 'reasoning' item"},
		{responses, input(`{"type":"function_call_output","call_id":"a","output":""}`), "one tool output"},
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+c.path, strings.NewReader(c.body))
		req.Header.Set("Anthropic-Version", "2023-06-01")
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(res.Body)
		res.Body.Close()
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%s\ngave %s, want %s", c.body, got, c.want)
		}
	}
	if accepted, rejected := len(server.Requests()), len(server.Rejected()); accepted != 6 || rejected != 28 {
		t.Errorf("recorded %d as accepted and %d as rejected", accepted, rejected)
	}
}
