package catalog

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/anthropic"
	"pollux/internal/llm/openai"
	"pollux/internal/llm/remote"
)

// The values of [Provider.API].
const (
	APIChat      = "chat"
	APIResponses = "responses"
	APIAnthropic = "anthropic"
)

const defaultWindow = 128_000

// Provider is a server of other than Gemini's API. Its models are selected as "NAME/MODEL".
type Provider struct {
	Name          string
	BaseURL       string
	API           string // "" goes by the address
	APIKeyEnv     string // the variable that holds its key, if it needs one
	ContextWindow int
	Models        []string // the ones to list; others can be selected too
}

// maker is a provider that needs no settings.
type maker struct {
	name, title, auth, api, url string
	urlEnv, keyEnv              string
	tokenEnv, headersEnv        string
	models                      string // the first is the default
}

var makers = [...]maker{{
	name: "anthropic", title: "Anthropic", auth: AuthAnthropic, api: APIAnthropic, url: "https://api.anthropic.com",
	urlEnv: "ANTHROPIC_BASE_URL", keyEnv: "ANTHROPIC_API_KEY", tokenEnv: "ANTHROPIC_AUTH_TOKEN", headersEnv: "ANTHROPIC_CUSTOM_HEADERS",
	models: "claude-opus-5-6 claude-sonnet-5-6 claude-haiku-5-5 claude-fable-5-2",
}, {
	name: "openai", title: "OpenAI", auth: AuthOpenAI, url: "https://api.openai.com/v1",
	urlEnv: "OPENAI_BASE_URL", keyEnv: "OPENAI_API_KEY",
	models: "gpt-6.2-sol gpt-6.3-astra gpt-6.1-terra gpt-6-luna",
}}

// server is a provider with its secret.
type server struct {
	Provider
	maker       maker // zero for one from settings, which gets none of a maker's variables
	key, source string
}

// servers returns those of the settings, then the makers that those do not replace.
func (c *Catalog) servers() []server {
	var all []server
	for _, p := range c.options.Providers {
		all = append(all, server{Provider: p, key: c.env(p.APIKeyEnv), source: p.APIKeyEnv})
	}
	for _, m := range makers {
		if slices.ContainsFunc(all, func(s server) bool { return strings.EqualFold(s.Name, m.name) }) {
			continue
		}
		s := server{Provider: Provider{Name: m.name, BaseURL: cmp.Or(c.env(m.urlEnv), m.url), API: m.api}, maker: m}
		switch given := strings.TrimSpace(c.options.APIKey); {
		case given != "" && c.options.AuthType == m.auth:
			s.key, s.source = given, fromClient
		case c.env(m.keyEnv) == "" && c.env(m.tokenEnv) != "":
			s.key, s.source = c.env(m.tokenEnv), m.tokenEnv
		default:
			s.key, s.source = c.env(m.keyEnv), m.keyEnv
		}
		if s.key != "" {
			s.Models = strings.Fields(m.models)
		}
		all = append(all, s)
	}
	return all
}

// serverOf returns the provider that a model's name starts with, and the rest of the name.
func (c *Catalog) serverOf(name string) (_ server, id string, ok bool) {
	prefix, id, hasPrefix := strings.Cut(name, "/")
	if !hasPrefix {
		return server{}, "", false
	}
	for _, s := range c.servers() {
		if !strings.EqualFold(s.Name, prefix) {
			continue
		}
		// A gateway of the Gemini API may offer Claude under such a name.
		if s.maker.api == APIAnthropic && s.key == "" && s.BaseURL == s.maker.url {
			if g, err := c.google(); err == nil && g.custom {
				break
			}
		}
		return s, id, true
	}
	return server{}, "", false
}

// defaultModel is Gemini's, unless the only credential is for another provider
// or the editor logged in to one.
func (c *Catalog) defaultModel() string {
	_, err := c.google()
	noGemini := llm.ClassOf(err) == llm.Auth && c.authType() == AuthAPIKey && c.clientKey()+c.env("GEMINI_API_KEY") == ""
	chosen := c.options.AuthType == AuthAnthropic || c.options.AuthType == AuthOpenAI
	if !noGemini && !chosen {
		return auto
	}
	for _, s := range c.servers() {
		if chosen && s.maker.auth == c.options.AuthType {
			return s.Name + "/" + strings.Fields(s.maker.models)[0]
		}
	}
	for _, s := range c.servers() {
		if noGemini && len(s.Models) > 0 && (s.key != "" || s.APIKeyEnv == "") {
			return s.Name + "/" + s.Models[0]
		}
	}
	return auto
}

func (s server) host() string {
	if u, err := url.Parse(strings.TrimSpace(s.BaseURL)); err == nil {
		return strings.ToLower(u.Hostname())
	}
	return ""
}

func (s server) api() string {
	switch host := s.host(); {
	case s.API != "":
		return s.API
	case host == "api.openai.com", strings.HasSuffix(host, ".api.openai.com"):
		return APIResponses
	case host == "api.anthropic.com":
		return APIAnthropic
	}
	return ""
}

func (s server) describe(id string) llm.Info {
	name, describe, description := s.Name+"/"+id, openai.Describe, "OpenAI-compatible"
	switch s.api() {
	case APIAnthropic:
		describe, description = anthropic.Describe, "Anthropic Messages"
	case APIResponses:
		description = "OpenAI Responses"
	}
	window, levels := describe(id)
	window = cmp.Or(max(s.ContextWindow, 0), window)
	return llm.Info{
		Name: name, ID: id, DisplayName: name, Description: description,
		Origin:      name, // one provider can front models that refuse each other's ids
		InputTokens: cmp.Or(window, defaultWindow), WindowGuessed: window == 0, ThinkingLevels: levels,
	}
}

func (c *Catalog) openAt(s server, id string) (llm.Model, Credential, error) {
	credential := Credential{Method: s.Name}
	if id == "" {
		return nil, credential, remote.Errorf(llm.Fatal, "%q names no model; write %s/NAME.", s.Name+"/", s.Name)
	}
	endpoint := &remote.Endpoint{Name: fmt.Sprintf("the %q provider", s.Name), Header: s.header(c.env(s.maker.headersEnv)), Advice: s.advice(id)}
	if err := s.missingKey(); err != nil {
		return nil, credential, err
	}
	if s.key != "" {
		credential.Source = s.source
	}
	if err := c.complete(endpoint, s.BaseURL); err != nil {
		return nil, credential, err
	}
	credential.Endpoint = endpoint.Address()
	api := openai.Either
	switch s.api() {
	case APIAnthropic:
		endpoint.Plain = http.Header{"Anthropic-Version": {anthropic.Version}}
		return anthropic.New(endpoint, s.describe(id)), credential, nil
	case APIResponses:
		api = openai.Responses
	case APIChat:
		api = openai.Chat
	}
	return openai.New(endpoint, s.describe(id), api), credential, nil
}

// header returns the credential and more headers, which come one on each line.
func (s server) header(more string) http.Header {
	header := http.Header{}
	for line := range strings.Lines(more) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	if s.key == "" {
		return header
	}
	apiKey := s.api() == APIAnthropic && s.source != s.maker.tokenEnv
	if apiKey {
		header.Set("X-Api-Key", s.key)
	}
	// Many other servers of Anthropic's API read only a bearer token.
	if !apiKey || s.maker.name == "" && s.host() != "api.anthropic.com" {
		header.Set("Authorization", "Bearer "+s.key)
	}
	return header
}

func (s server) advice(id string) remote.Advice {
	setting := "providers." + s.Name
	advice := remote.Advice{
		Address:    cmp.Or(s.maker.urlEnv, setting+".baseUrl in settings"),
		Credential: cmp.Or(s.source, setting+".apiKeyEnv in settings, which names the variable that holds the key"),
	}
	advice.Model = fmt.Sprintf("the model's name %q and %s", id, advice.Address)
	if s.api() != APIAnthropic {
		advice.Model += ", which usually ends in /v1"
	}
	return advice
}

func (s server) missingKey() error {
	switch {
	case s.key != "":
	case s.BaseURL == s.maker.url:
		return remote.Errorf(llm.Auth, "No key for %s; set %s, or %s for another server.", s.maker.title, s.maker.keyEnv, s.maker.urlEnv)
	case s.APIKeyEnv != "":
		variable := s.APIKeyEnv
		if variable != strings.ToUpper(variable) { // it may be the key itself, put there by mistake
			variable = "the environment variable that providers." + s.Name + ".apiKeyEnv names"
		}
		return remote.Errorf(llm.Auth, "No key for the %q provider; set %s.", s.Name, variable)
	}
	return nil
}
