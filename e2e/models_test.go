package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// modelsProvider adds the provider "lab" to the settings.
func modelsProvider(w *world, url string) {
	w.settings(fmt.Sprintf(`{"providers": {"lab": {"baseUrl": %q, "apiKeyEnv": "LAB_KEY", "contextWindow": 32768, "models": ["qwen"]}}}`, url+"/v1"))
	w.setenv("LAB_KEY=lab-key-12345")
}

func TestLocalModelNeedsNoGoogleKey(t *testing.T) {
	w := newWorld(t)
	w.setenv("GEMINI_API_KEY=", "GOOGLE_GEMINI_BASE_URL=", "OPENAI_BASE_URL="+w.model.URL+"/v1")
	w.model.Queue(llmtest.Think("Hm.", llmtest.UseAll(writeCall("a.txt", "one"), writeCall("b.txt", "two"))), llmtest.Say("Written."))
	equal(t, w.ok("-m", "openai/qwen3:8b", "--approval-mode", "auto_edit", "-p", "Write them."), "Written.\n")
	equal(t, []string{w.read("a.txt"), w.read("b.txt"), w.model.Last().Model, w.model.Last().Key}, []string{"one", "two", "qwen3:8b", ""})

	e := w.editor("-m", "openai/qwen3:8b")
	contains(t, string(e.ok("session/new", e.where("")).Result), `"modelId":"openai/qwen3:8b"`)
}

func TestProvidersAreListedWithoutTheNetwork(t *testing.T) {
	w := newWorld(t)
	modelsProvider(w, w.model.URL)
	contains(t, w.ok("--list-models"), "gemini-3.8-flash", "lab/qwen")
	contains(t, w.ok("--list-models", "-o", "json"), "32768")
	e := w.editor()
	contains(t, string(e.ok("session/new", e.where("")).Result), `"modelId":"lab/qwen"`)
	equal(t, w.model.Connections(), 0)
}

func TestSessionMovesAmongProvidersAndProcesses(t *testing.T) {
	w := newWorld(t)
	modelsProvider(w, w.model.URL)
	w.write("note.txt", "NOTE")
	first := w.editor()
	id := first.newSession()
	first.exit()
	for i, model := range []string{"flash", "lab/qwen", "gemini-2.5-pro", "lab/qwen", "gemini-4-neon"} {
		e := w.editor()
		e.load(id)
		e.ok("session/set_model", obj{"sessionId": id, "modelId": model})
		e.use(id, readCall("note.txt"), readCall("note.txt"))
		e.exit()
		sent := w.model.Last()
		equal(t, strings.Count(sent.Body, "NOTE"), 2*(i+1))
		if model == "lab/qwen" {
			equal(t, sent.Key, "lab-key-12345")
			lacks(t, sent.Body, llmtest.Signature("test-api-key"), `"call1"`)
		} else {
			contains(t, sent.Body, llmtest.Signature("test-api-key"), `"call1"`)
			lacks(t, sent.Body, `"call_`, "pollux_")
		}
	}
}

func TestRequestExtendsTheOneOfAnEarlierProcess(t *testing.T) {
	for _, model := range []string{"flash", "gemini-2.5-pro", "lab/qwen"} {
		t.Run(model, func(t *testing.T) {
			w := newWorld(t)
			modelsProvider(w, w.model.URL)
			w.write("note.txt", "é \u2028 <b>\n")
			// The log respells JSON, and servers send it with spaces and escapes.
			const args = `{"start_line": 1.0, "file_path": "n\u006fte.txt"}`
			call := `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"read_file","args":` + args + `}}]},"finishReason":"STOP"}]}`
			if model == "lab/qwen" {
				call = fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"read_file","arguments":%q}}]},"finish_reason":"stop"}]}`, args)
			}
			w.model.Queue(func(_ *llmtest.Request, res *llmtest.Response) {
				res.Think("Hm.")
				fmt.Fprintf(res.HTTP, "data: %s\n\n", call)
			}, func(r *llmtest.Request, res *llmtest.Response) {
				res.Text("Re", "ad.")
				res.Send("STOP", llmtest.Part{Signature: llmtest.Signature(r.Key)})
			})
			e := w.editor("-m", model)
			id := e.newSession()
			e.prompt(id, "One.")
			e.prompt(id, "Two.")
			e.kill()
			before := w.model.Last().Body

			e = w.editor("-m", model)
			e.load(id)
			e.prompt(id, "Three.")
			before = strings.TrimSuffix(before, "]}")
			equal(t, w.model.Last().Body[:len(before)], before)
		})
	}
}

func TestChangeOfKeyLeavesTheLogAlone(t *testing.T) {
	w := newWorld(t)
	w.allowRejections = true
	e := w.editor()
	id := e.newSession()
	e.use(id, readCall("missing.txt"))
	e.exit()
	before := w.read(w.log(id))
	contains(t, before, llmtest.Signature("test-api-key"))

	w.setenv("GEMINI_API_KEY=another-key")
	e = w.editor()
	e.load(id)
	e.use(id, readCall("missing.txt"))
	e.prompt(id, "More.")
	equal(t, w.model.Rejected(), []string{"Corrupted thought signature."})
	equal(t, w.read(w.log(id))[:len(before)], before)
	lacks(t, w.read(w.log(id)), "skip_thought")
}

func TestVertexWithCredentialsFromADotEnvFile(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Key: "access-token"})
	tokens := httptest.NewServer(http.HandlerFunc(func(res http.ResponseWriter, _ *http.Request) {
		res.Header().Set("Content-Type", "application/json")
		fmt.Fprint(res, `{"access_token":"access-token","expires_in":3600}`)
	}))
	defer tokens.Close()
	w.write("~/adc.json", fmt.Sprintf(`{"type":"authorized_user","refresh_token":"r","token_uri":%q}`, tokens.URL))
	w.write("~/.gemini/.env", "GOOGLE_CLOUD_PROJECT=my-project\nGOOGLE_CLOUD_LOCATION=eu\nGOOGLE_APPLICATION_CREDENTIALS="+w.path("~/adc.json"))
	w.setenv("GOOGLE_VERTEX_BASE_URL="+w.model.URL, "GCE_METADATA_HOST="+tokens.Listener.Addr().String())
	e := w.editor()
	e.ok("authenticate", obj{"methodId": "vertex-ai"})
	e.use(e.newSession(), readCall("missing.txt"))
	contains(t, w.model.Last().Path, "/projects/my-project/locations/eu/")
}

func TestGatewayGetsOnlyItsOwnHeaders(t *testing.T) {
	w := newWorld(t)
	gateway := llmtest.NewServer(llmtest.Options{Key: "gateway-token"})
	defer gateway.Close()
	e := w.editor()
	e.ok("authenticate", obj{"methodId": "gateway", "_meta": obj{"gateway": obj{"baseUrl": gateway.URL, "headers": obj{"Authorization": "Bearer gateway-token"}}}})
	e.prompt(e.newSession(), "Hi.")
	equal(t, gateway.Last().Header.Get("X-Goog-Api-Key"), "")
	equal(t, w.model.Connections(), 0)
}

func TestSessionOutlivesAWrongSetUpAndLeaksNoKey(t *testing.T) {
	w := newWorld(t)
	modelsProvider(w, w.model.URL)
	e := w.editor("--debug")
	id := e.newSession()
	e.ok("session/set_model", obj{"sessionId": id, "modelId": "lab/qwn"})
	w.model.Queue(llmtest.Fail(404, "model 'qwn' not found"), llmtest.Fail(401, "Incorrect API key provided: lab-key-12345"))
	wrongName, wrongKey := e.fails("session/prompt", promptOf(id, "One.")), e.fails("session/prompt", promptOf(id, "Two."))
	contains(t, wrongName.Message, "model 'qwn' not found", "providers.lab.baseUrl")
	contains(t, wrongKey.Message, "Incorrect API key", "check LAB_KEY")
	contains(t, e.fails("session/set_model", obj{"sessionId": id, "modelId": "lab/"}).Message, "lab/NAME")

	e.ok("session/set_model", obj{"sessionId": id, "modelId": "lab/qwen"})
	equal(t, e.prompt(id, "Three.").text(), "OK")
	e.exit()
	lacks(t, fmt.Sprint(wrongKey, e.stderr.String(), e.shown().json(), w.stored()), "lab-key-12345")
}
