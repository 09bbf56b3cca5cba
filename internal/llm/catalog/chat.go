package catalog

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/openai"
	"pollux/internal/llm/remote"
)

const (
	openAI        = "openai" // the provider that needs no settings
	openAIURL     = "https://api.openai.com/v1"
	defaultWindow = 128_000
)

func (c *Catalog) provider(name string) (Provider, bool) {
	for _, p := range c.options.Providers {
		if strings.EqualFold(p.Name, name) {
			return p, true
		}
	}
	return Provider{Name: openAI}, strings.EqualFold(name, openAI)
}

func (p Provider) describe(id string) llm.Info {
	name, window := p.Name, p.ContextWindow
	if window <= 0 {
		window = defaultWindow
	}
	return llm.Info{
		Name: name + "/" + id, ID: id, DisplayName: name + "/" + id, Description: "OpenAI-compatible",
		Origin:      name + "/" + id, // one provider can front models that refuse each other's ids
		InputTokens: window, ThinkingLevels: openai.ThinkingLevels(),
	}
}

func (c *Catalog) openChat(p Provider, id string) (llm.Model, Credential, error) {
	name := p.Name
	if id == "" {
		return nil, Credential{}, remote.Errorf(llm.Fatal, "%q names no model; write %s/NAME.", name+"/", name)
	}
	setting := "providers." + name
	advice := remote.Advice{Address: setting + ".baseUrl in settings"}
	needsKey := p.APIKeyEnv != ""
	// OPENAI_API_KEY was given for OPENAI_BASE_URL, so a URL from settings does not get it.
	if name == openAI && p.BaseURL == "" {
		p.BaseURL, p.APIKeyEnv = cmp.Or(c.env("OPENAI_BASE_URL"), openAIURL), cmp.Or(p.APIKeyEnv, "OPENAI_API_KEY")
		advice.Address = "OPENAI_BASE_URL"
	}
	advice.Credential = cmp.Or(p.APIKeyEnv, setting+".apiKeyEnv in settings, which names the variable that holds the key")
	advice.Model = fmt.Sprintf("the model's name %q and %s, which usually ends in /v1", id, advice.Address)

	endpoint := &remote.Endpoint{Name: fmt.Sprintf("the %q provider", name), Header: http.Header{}, Advice: advice}
	credential := Credential{Method: name}
	if key := c.env(p.APIKeyEnv); key != "" {
		endpoint.Header.Set("Authorization", "Bearer "+key)
		credential.Source = p.APIKeyEnv
	} else if p.BaseURL == openAIURL && name == openAI {
		return nil, credential, remote.Errorf(llm.Auth, "No key for OpenAI; set OPENAI_API_KEY, or OPENAI_BASE_URL for another server.")
	} else if needsKey {
		variable := p.APIKeyEnv
		if variable != strings.ToUpper(variable) { // it may be the key itself, put there by mistake
			variable = "the environment variable that " + setting + ".apiKeyEnv names"
		}
		return nil, credential, remote.Errorf(llm.Auth, "No key for %s; set %s.", endpoint.Name, variable)
	}
	if err := c.complete(endpoint, p.BaseURL); err != nil {
		return nil, credential, err
	}
	credential.Endpoint = endpoint.Address()
	return openai.New(endpoint, p.describe(id)), credential, nil
}
