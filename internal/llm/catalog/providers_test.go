package catalog_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pollux/internal/llm"
	"pollux/internal/llm/catalog"
	"pollux/internal/llm/llmtest"
	"pollux/internal/wire/jsonx"
)

const (
	secret = "s3cret-key-0123456789"
	png    = "iVBORw0KGgoAAAANSUhEUg=="
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

// provider is one way to reach a model. The contract holds for each.
type provider struct {
	name, model string
	// configure points options at the server, with secret as the credential.
	configure func(t testing.TB, url string, e env, o *catalog.Options)
}

var providers = []provider{
	{"gemini", "flash", func(_ testing.TB, url string, e env, _ *catalog.Options) {
		e["GEMINI_API_KEY"], e["GOOGLE_GEMINI_BASE_URL"] = secret, url
	}},
	{"gemini-2.5", "gemini-2.5-pro", func(_ testing.TB, url string, e env, o *catalog.Options) {
		o.APIKey, e["GOOGLE_GEMINI_BASE_URL"] = secret, url+"/"
	}},
	{"vertex", "pro", func(t testing.TB, url string, e env, o *catalog.Options) {
		o.AuthType, e["GOOGLE_VERTEX_BASE_URL"], e["GOOGLE_CLOUD_PROJECT"] = catalog.AuthVertex, url, "my-project"
		e["GOOGLE_APPLICATION_CREDENTIALS"] = userCredentials(t, tokenService(t, func() (string, int) { return secret, 3600 }))
	}},
	{"gateway", "gemini-4-neon", func(_ testing.TB, url string, _ env, o *catalog.Options) {
		o.Gateway = catalog.Gateway{BaseURL: url + "/llm", Headers: map[string]string{"authorization": "Bearer " + secret}}
	}},
	{"openai", "openai/gpt-test", func(_ testing.TB, url string, e env, _ *catalog.Options) {
		e["OPENAI_API_KEY"], e["OPENAI_BASE_URL"] = secret, url+"/v1"
	}},
	{"named", "local/org/model:7b", func(_ testing.TB, url string, e env, o *catalog.Options) {
		e["LOCAL_KEY"], o.Providers = secret, []catalog.Provider{{Name: "local", BaseURL: url + "/v1/", APIKeyEnv: "LOCAL_KEY"}}
	}},
	{"anthropic", "anthropic/claude-opus-5-6", func(_ testing.TB, url string, e env, _ *catalog.Options) {
		e["ANTHROPIC_API_KEY"], e["ANTHROPIC_BASE_URL"] = secret, url
	}},
	{"anthropic-budget", "a/claude-haiku-4-5", func(_ testing.TB, url string, e env, o *catalog.Options) {
		e["A_KEY"], o.Providers = secret, []catalog.Provider{{Name: "a", BaseURL: url + "/v1", APIKeyEnv: "A_KEY", API: catalog.APIAnthropic}}
	}},
	{"responses", "r/gpt-6", func(_ testing.TB, url string, e env, o *catalog.Options) {
		e["R_KEY"], o.Providers = secret, []catalog.Provider{{Name: "r", BaseURL: url + "/v1", APIKeyEnv: "R_KEY", API: catalog.APIResponses}}
	}},
}

var geminiAPI, vertex, openAI, claude, responses = providers[0], providers[2], providers[4], providers[6], providers[8]

func (p provider) with(model string) provider {
	p.model = model
	return p
}

func (p provider) open(t testing.TB, url string, extra env) llm.Model {
	t.Helper()
	e := env{}
	options := catalog.Options{Getenv: e.get}
	p.configure(t, url, e, &options)
	maps.Copy(e, extra)
	model, err := catalog.New(options).Open(p.model)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func serve(t testing.TB, options llmtest.Options) *llmtest.Server {
	server := llmtest.NewServer(options)
	t.Cleanup(server.Close)
	return server
}

func forEach(t *testing.T, test func(*testing.T, provider)) {
	for _, p := range providers {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

// contract runs test against a fresh server through every provider.
func contract(t *testing.T, test func(*testing.T, *llmtest.Server, llm.Model)) {
	forEach(t, func(t *testing.T, p provider) {
		server := serve(t, llmtest.Options{Key: secret})
		test(t, server, p.open(t, server.URL, nil))
	})
}

func ask(text string) *llm.Request {
	return &llm.Request{System: "Be brief.", Messages: []*llm.Message{llm.UserText(text)}, Tools: []llm.ToolSpec{
		{Name: "read_file", Description: "Reads.", Schema: jsonx.Raw(`{"type":"object","properties":{"path":{"type":"string"}}}`)},
		{Name: "mcp_db.main:query"},
	}}
}

func ignore([]llm.Part) error { return nil }

func succeed(t testing.TB, model llm.Model, req *llm.Request) *llm.Reply {
	t.Helper()
	reply, err := model.Stream(t.Context(), req, ignore)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// fail expects an error of the class whose message has each of the words and no secret.
func fail(t *testing.T, model llm.Model, req *llm.Request, class llm.Class, words ...string) llm.Error {
	t.Helper()
	reply, err := model.Stream(t.Context(), req, ignore)
	if reply != nil {
		t.Fatalf("got the reply %+v", reply)
	}
	return wantError(t, err, class, words...)
}

func wantError(t *testing.T, err error, class llm.Class, words ...string) llm.Error {
	t.Helper()
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Class != class {
		t.Fatalf("got %#v, want class %d", err, class)
	}
	for _, word := range words {
		if !strings.Contains(e.Message, word) {
			t.Errorf("%q does not say %q", e.Message, word)
		}
	}
	if strings.Contains(e.Message, secret) || strings.Contains(e.Message, "\n") {
		t.Errorf("%q has the secret or a line break", e.Message)
	}
	return *e
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// reusesConnections allows one more, which net/http opens if a busy machine delays it.
func reusesConnections(t *testing.T, server *llmtest.Server) {
	t.Helper()
	if server.Connections() > 2 {
		t.Errorf("%d requests took %d connections", len(server.Requests()), server.Connections())
	}
}

// record adds a reply and the results of its calls to req, as the agent does.
func record(req *llm.Request, model llm.Model, reply *llm.Reply, result llm.Result) {
	origin := model.Info().Origin
	results := &llm.Message{Role: llm.RoleUser, Origin: origin}
	for i, p := range reply.Parts {
		if p.Call == nil {
			continue
		}
		if p.Call.ID == "" {
			p.Call.ID = fmt.Sprint(llm.LocalIDPrefix, len(req.Messages), "_", i)
		}
		result.ID, result.Name = p.Call.ID, p.Call.Name
		results.Parts = append(results.Parts, llm.Part{Result: new(result)})
	}
	if len(results.Parts) == 0 {
		results = llm.UserText("Go on.")
	}
	req.Messages = append(req.Messages, &llm.Message{Role: llm.RoleModel, Parts: reply.Parts, Origin: origin}, results)
}

func write(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
