package catalog_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/llm/catalog"
	"pollux/internal/llm/llmtest"
)

// with returns a catalog of options and variables written as "A=1 B=2".
func with(options catalog.Options, variables string) *catalog.Catalog {
	e := env{}
	for pair := range strings.SplitSeq(variables, " ") {
		name, value, _ := strings.Cut(pair, "=")
		e[name] = value
	}
	options.Getenv = e.get
	return catalog.New(options)
}

func TestModelNamesBecomePaths(t *testing.T) {
	server := serve(t, llmtest.Options{})
	for name, want := range map[string]string{
		"": "gemini-3.8-flash", "auto": "gemini-3.8-flash", " Flash ": "gemini-3.8-flash", "flash-lite": "gemini-3.5-flash-lite",
		"pro": "gemini-3.1-pro-preview-customtools", "gemini-3-pro-preview": "gemini-3.1-pro-preview-customtools", "auto-gemini-2.5": "gemini-2.5-pro",
		"models/gemini-9": "gemini-9", "team/model": "team/model", "odd name?#%": "odd name?#%",
	} {
		succeed(t, geminiAPI.with(name).open(t, server.URL+"/base?key="+secret, env{"GOOGLE_GENAI_API_VERSION": "v1"}), ask("Hi"))
		equal(t, server.Last().Path, "/base/v1/models/"+want+":streamGenerateContent")
	}
	for name, want := range map[string]string{
		"publishers/other/models/m":          "projects/my-project/locations/global/publishers/other/models/m",
		"projects/p/locations/l/endpoints/1": "projects/p/locations/l/endpoints/1",
	} {
		succeed(t, vertex.with(name).open(t, server.URL, nil), ask("Hi"))
		equal(t, server.Last().Path, "/v1beta1/"+want+":streamGenerateContent")
	}
}

func TestWhichCredentialIsInUse(t *testing.T) {
	const google, editor = "https://generativelanguage.googleapis.com", "the editor's credentials"
	for _, c := range []struct {
		options                catalog.Options
		variables, model, want string
	}{
		{catalog.Options{}, "GEMINI_API_KEY=k", "", "gemini-api-key|GEMINI_API_KEY|" + google},
		{catalog.Options{AuthType: "oauth-personal"}, "GEMINI_API_KEY=k", "", "gemini-api-key|GEMINI_API_KEY|" + google},
		{catalog.Options{APIKey: "k"}, "GEMINI_API_KEY=k", "", "gemini-api-key|" + editor + "|" + google},
		{catalog.Options{AuthType: catalog.AuthAPIKey}, "GEMINI_API_KEY=k GOOGLE_GENAI_USE_VERTEXAI=true", "", "gemini-api-key|GEMINI_API_KEY|" + google},
		{catalog.Options{}, "GEMINI_API_KEY=k GOOGLE_API_KEY=k GOOGLE_GENAI_USE_VERTEXAI=true", "", "vertex-ai|GOOGLE_API_KEY|https://aiplatform.googleapis.com"},
		{catalog.Options{}, "GOOGLE_GEMINI_BASE_URL=https://me:pass@host/x?key=k", "", "gateway||https://host/x"},
		{catalog.Options{}, "GOOGLE_GEMINI_BASE_URL=https://host GEMINI_CLI_CUSTOM_HEADERS=A:b", "", "gateway|GEMINI_CLI_CUSTOM_HEADERS|https://host"},
		{catalog.Options{}, "OPENAI_API_KEY=k", "openai/m", "openai|OPENAI_API_KEY|https://api.openai.com/v1"},
		{catalog.Options{}, "OPENAI_BASE_URL=http://host/v1", "openai/m", "openai||http://host/v1"},
	} {
		got, err := with(c.options, c.variables).Credential(c.model)
		if err != nil {
			t.Errorf("%s: %v", c.variables, err)
		}
		equal(t, got.Method+"|"+got.Source+"|"+got.Endpoint, c.want)
	}
}

func TestAFaultySetUpNamesItsFix(t *testing.T) {
	const onVertex = "GOOGLE_GENAI_USE_VERTEXAI=true "
	keyed := func(variable string) catalog.Options {
		return catalog.Options{Providers: []catalog.Provider{{Name: "lab", BaseURL: "http://host", APIKeyEnv: variable}}}
	}
	for _, c := range []struct {
		options          catalog.Options
		variables, model string
		class            llm.Class
		fix              string
	}{
		{catalog.Options{}, "GEMINI_API_KEY=\n", "", llm.Auth, "set GEMINI_API_KEY"},
		{catalog.Options{AuthType: "oauth-personal"}, "", "", llm.Auth, "Google login"},
		{catalog.Options{AuthType: catalog.AuthGateway}, "GEMINI_API_KEY=k", "", llm.Auth, "GOOGLE_GEMINI_BASE_URL"},
		{catalog.Options{}, "GEMINI_API_KEY=" + secret + "\nx", "", llm.Auth, "correct GEMINI_API_KEY"},
		{catalog.Options{}, "GOOGLE_GEMINI_BASE_URL=" + secret, "", llm.Fatal, "correct GOOGLE_GEMINI_BASE_URL"},
		{catalog.Options{}, "GEMINI_API_KEY=k POLLUX_STALL_TIMEOUT_MS=5s", "", llm.Fatal, "milliseconds"},
		{catalog.Options{}, "GEMINI_API_KEY=k", "models/../x", llm.Fatal, "--list-models"},
		{catalog.Options{}, "", "ollama/qwen", llm.Fatal, `No provider is named "ollama"`},
		{catalog.Options{}, onVertex, "", llm.Auth, "GOOGLE_CLOUD_PROJECT"},
		{catalog.Options{}, onVertex + "GOOGLE_CLOUD_PROJECT=a/b", "", llm.Fatal, "project's id"},
		{catalog.Options{}, onVertex + "GOOGLE_CLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=host.invalid/x", "", llm.Fatal, "us-central1"},
		{catalog.Options{}, "", "openai/m", llm.Auth, "OPENAI_API_KEY"},
		{catalog.Options{}, "OPENAI_API_KEY=k", "openai/", llm.Fatal, "openai/NAME"},
		{catalog.Options{}, "OPENAI_BASE_URL=localhost:11434", "openai/m", llm.Fatal, "correct OPENAI_BASE_URL"},
		{keyed("LAB_KEY"), "", "lab/m", llm.Auth, "set LAB_KEY"},
		{keyed(secret), "", "lab/m", llm.Auth, "providers.lab.apiKeyEnv"},
	} {
		_, err := with(c.options, c.variables).Open(c.model)
		wantError(t, err, c.class, c.fix)
	}
}

func TestACredentialGoesOnlyWhereItWasGivenFor(t *testing.T) {
	server := serve(t, llmtest.Options{})
	models := with(catalog.Options{
		APIKey:    secret,
		Gateway:   catalog.Gateway{BaseURL: server.URL},
		Providers: []catalog.Provider{{Name: "lab", BaseURL: server.URL + "/v1"}, {Name: "openai", BaseURL: server.URL + "/v1"}},
	}, "GEMINI_API_KEY=k GOOGLE_API_KEY=k OPENAI_API_KEY=k GEMINI_CLI_CUSTOM_HEADERS=X-Team:k")
	for _, name := range []string{"auto", "lab/m", "openai/m"} {
		model, err := models.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		succeed(t, model, ask("Hi"))
		equal(t, slices.Sorted(maps.Keys(server.Last().Header)), []string{"Content-Length", "Content-Type", "User-Agent"})
	}
}

func TestHeadersFromTheEnvironment(t *testing.T) {
	server := serve(t, llmtest.Options{})
	succeed(t, geminiAPI.open(t, server.URL, env{
		"GEMINI_CLI_CUSTOM_HEADERS": "x-team: a, b,X-Url:https://host:1/,", "GEMINI_API_KEY_AUTH_MECHANISM": "bearer", "GEMINI_API_KEY": " key\r\n",
	}), ask("Hi"))
	for name, want := range map[string]string{"X-Team": "a, b", "X-Url": "https://host:1/", "Authorization": "Bearer key", "X-Goog-Api-Key": "key"} {
		equal(t, server.Last().Header.Get(name), want)
	}
}

func TestEveryListedModelOpensAsListed(t *testing.T) {
	lab := catalog.Provider{Name: "lab", BaseURL: "http://host/v1", ContextWindow: 32768, Models: []string{"qwen"}}
	models := with(catalog.Options{Providers: []catalog.Provider{lab}}, "GEMINI_API_KEY=k")
	list := models.List()
	last := list[len(list)-1]
	equal(t, []any{list[0].Name, last.Name, last.InputTokens}, []any{"auto", "lab/qwen", 32768})
	for _, info := range list {
		model, err := models.Open(info.Name)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, model.Info(), info)
	}
}
