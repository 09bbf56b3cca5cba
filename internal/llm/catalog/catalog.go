// Package catalog turns the environment and settings into models.
package catalog

import (
	"slices"
	"strings"
	"sync"

	"pollux/internal/llm"
	"pollux/internal/llm/gemini"
	"pollux/internal/llm/remote"
)

// The ways to reach models, by their ids in ACP and in settings.
const (
	AuthAPIKey  = "gemini-api-key"
	AuthVertex  = "vertex-ai"
	AuthGateway = "gateway"

	AuthAnthropic = "anthropic-api-key"
	AuthOpenAI    = "openai-api-key"
)

// AuthForKey returns the way that an API key is for, going by how its maker's keys begin.
func AuthForKey(key string) string {
	switch key = strings.TrimSpace(key); {
	case strings.HasPrefix(key, "sk-ant-"):
		return AuthAnthropic
	case strings.HasPrefix(key, "sk-"):
		return AuthOpenAI
	}
	return AuthAPIKey
}

// Options is everything that chooses providers and credentials.
type Options struct {
	Getenv func(string) string
	// AuthType is one of the Auth constants. Any other value, such as Gemini
	// CLI's Google login, leaves the choice to the environment.
	AuthType  string
	APIKey    string  // from the client, for AuthType; it outranks the environment's
	Gateway   Gateway // from the client
	Providers []Provider
	// VertexRequestType and VertexSharedRequestType choose how Vertex AI bills.
	VertexRequestType, VertexSharedRequestType string
}

// Gateway is a server of the Gemini API. It is sent these headers and no other credential.
type Gateway struct {
	BaseURL string
	Headers map[string]string
}

// Catalog implements [llm.Catalog]. It is safe for concurrent use.
type Catalog struct {
	options Options
	google  func() (*google, error)

	mu     sync.Mutex
	opened map[string]openModel // kept for what they have learnt about their servers
}

type openModel struct {
	model      llm.Model
	credential Credential
}

// New returns a catalog. It reads nothing until it is used.
func New(options Options) *Catalog {
	c := &Catalog{options: options, opened: map[string]openModel{}}
	c.google = sync.OnceValues(c.findGoogle)
	return c
}

// env forgives the space or line break that is often pasted with a value.
func (c *Catalog) env(name string) string {
	if name == "" {
		return ""
	}
	return strings.TrimSpace(c.options.Getenv(name))
}

// Open implements [llm.Catalog].
func (c *Catalog) Open(name string) (llm.Model, error) {
	opened, err := c.openOnce(name)
	return opened.model, err
}

func (c *Catalog) openOnce(name string) (openModel, error) {
	name = c.spell(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	if opened, ok := c.opened[name]; ok {
		return opened, nil
	}
	model, credential, err := c.open(name)
	if err == nil {
		c.opened[name] = openModel{model, credential}
	}
	return openModel{model, credential}, err
}

// Credential describes how a model is reached. It holds no secret.
type Credential struct {
	Method   string // an Auth constant, or a provider's name
	Source   string // where the secret comes from, such as "GEMINI_API_KEY"; "" if none is sent
	Endpoint string
}

// Credential tells, without using the network, how the named model would be
// reached. It fails when [Catalog.Open] would.
func (c *Catalog) Credential(model string) (Credential, error) {
	opened, err := c.openOnce(model)
	return opened.credential, err
}

// IsGemini reports whether the named model is reached through Google or a gateway to it.
func (c *Catalog) IsGemini(model string) bool {
	_, _, isProvider := c.serverOf(c.spell(model))
	return !isProvider
}

// ID returns the name of the model that a short name, or none, now stands for.
func (c *Catalog) ID(name string) string { return c.resolve(c.spell(name)) }

func (c *Catalog) spell(name string) string {
	if name = strings.TrimSpace(name); name == "" || name == auto {
		return c.defaultModel()
	}
	return name
}

func (c *Catalog) open(name string) (llm.Model, Credential, error) {
	if s, id, ok := c.serverOf(name); ok {
		return c.openAt(s, id)
	}
	prefix, _, hasPrefix := strings.Cut(name, "/")
	g, err := c.google()
	// A gateway may have any name for a model; Google has only its resources.
	if hasPrefix && !slices.Contains([]string{"models", "tunedModels", "projects", "publishers"}, prefix) && (err != nil || !g.custom) {
		return nil, Credential{}, remote.Errorf(llm.Fatal,
			"No provider is named %q; add it to \"providers\" in settings, or use openai/NAME with OPENAI_BASE_URL.", prefix)
	}
	if err != nil {
		return nil, Credential{}, err
	}
	if slices.Contains(strings.Split(name, "/"), "..") {
		return nil, Credential{}, remote.Errorf(llm.Fatal, "%q is not a model's name; pollux --list-models shows some.", name)
	}
	return g.service.Open(c.describeGemini(name)), g.credential, nil
}

// List implements [llm.Catalog]. The default comes first.
func (c *Catalog) List() []llm.Info {
	var list []llm.Info
	for _, name := range []string{
		auto, flash, flashLite, c.resolve("pro"), "gemini-4-hydrogen", "gemini-4-neon", "gemini-4-argon", "gemini-4-carbon",
		"gemini-3-flash-preview", "gemini-2.5-pro",
	} {
		list = append(list, c.describeGemini(name))
	}
	first := c.defaultModel()
	if _, err := c.google(); first != auto && err != nil {
		list = nil // none of them would work
	} else if first != auto {
		list = list[1:]
	}
	for _, s := range c.servers() {
		for _, id := range s.Models {
			list = append(list, s.describe(id))
		}
	}
	if i := slices.IndexFunc(list, func(info llm.Info) bool { return info.Name == first }); i > 0 {
		list = slices.Concat(list[i:i+1], list[:i], list[i+1:])
	}
	return list
}

const (
	auto      = "auto"
	flash     = "gemini-3.8-flash"
	flashLite = "gemini-3.5-flash-lite"
	pro       = "gemini-3.1-pro-preview"
)

func (c *Catalog) resolve(name string) string {
	switch strings.ToLower(name) {
	case auto, "auto-gemini-3", "flash":
		return flash
	case "flash-lite":
		return flashLite
	case "pro", "gemini-3-pro-preview":
		if c.authType() == AuthVertex {
			return pro
		}
		return pro + "-customtools"
	case "auto-gemini-2.5":
		return "gemini-2.5-pro"
	}
	return name
}

func (c *Catalog) describeGemini(name string) llm.Info {
	info := gemini.Describe(c.resolve(name), c.googleOrigin())
	info.Name, info.DisplayName, info.Description = name, name, "Gemini"
	if name != info.ID {
		info.Description = "Currently " + info.ID
	}
	return info
}
