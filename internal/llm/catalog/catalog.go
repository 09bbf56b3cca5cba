// Package catalog turns the environment and settings into models.
package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"pollux/internal/llm"
	"pollux/internal/llm/gemini"
	"pollux/internal/llm/remote"
)

// The ways to reach Gemini models, by their ids in ACP and in settings.
const (
	AuthAPIKey  = "gemini-api-key"
	AuthVertex  = "vertex-ai"
	AuthGateway = "gateway"
)

// Options is everything that chooses providers and credentials.
type Options struct {
	Getenv func(string) string
	// AuthType is one of the Auth constants. Any other value, such as Gemini
	// CLI's Google login, leaves the choice to the environment.
	AuthType  string
	APIKey    string  // from the client; it outranks the environment's
	Gateway   Gateway // from the client
	Providers []Provider
}

// Gateway is a server of the Gemini API. It is sent these headers and no other credential.
type Gateway struct {
	BaseURL string
	Headers map[string]string
}

// Provider is a server of Chat Completions. Its models are selected as "NAME/MODEL".
type Provider struct {
	Name          string
	BaseURL       string
	APIKeyEnv     string // the variable that holds its key, if it needs one
	ContextWindow int
	Models        []string // the ones to list; others can be selected too
}

// Catalog implements [llm.Catalog]. It is safe for concurrent use.
type Catalog struct {
	options Options
	google  func() (*google, error)

	mu     sync.Mutex
	opened map[string]llm.Model // kept for what they have learnt about their servers
}

// New returns a catalog. It reads nothing until it is used.
func New(options Options) *Catalog {
	c := &Catalog{options: options, opened: map[string]llm.Model{}}
	c.google = sync.OnceValues(c.findGoogle)
	return c
}

// env forgives the space or line break that is often pasted with a value.
func (c *Catalog) env(name string) string { return strings.TrimSpace(c.options.Getenv(name)) }

// Open implements [llm.Catalog].
func (c *Catalog) Open(name string) (llm.Model, error) {
	name = cmp.Or(strings.TrimSpace(name), "auto")
	c.mu.Lock()
	defer c.mu.Unlock()
	if model, ok := c.opened[name]; ok {
		return model, nil
	}
	model, _, err := c.open(name)
	if err == nil {
		c.opened[name] = model
	}
	return model, err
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
	_, credential, err := c.open(cmp.Or(strings.TrimSpace(model), "auto"))
	return credential, err
}

// IsGemini reports whether the named model is reached through Google or a gateway to it.
func (c *Catalog) IsGemini(model string) bool {
	prefix, _, hasPrefix := strings.Cut(strings.TrimSpace(model), "/")
	_, isProvider := c.provider(prefix)
	return !hasPrefix || !isProvider
}

func (c *Catalog) open(name string) (llm.Model, Credential, error) {
	prefix, id, hasPrefix := strings.Cut(name, "/")
	if p, ok := c.provider(prefix); ok && hasPrefix {
		return c.openChat(p, id)
	}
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

// List implements [llm.Catalog].
func (c *Catalog) List() []llm.Info {
	var list []llm.Info
	for _, name := range []string{
		"auto", flash, flashLite, c.resolve("pro"), "gemini-4-hydrogen", "gemini-4-neon", "gemini-4-argon", "gemini-4-carbon",
		"gemini-3-flash-preview", "gemini-2.5-pro",
	} {
		list = append(list, c.describeGemini(name))
	}
	for _, p := range c.options.Providers {
		for _, id := range p.Models {
			list = append(list, p.describe(id))
		}
	}
	return list
}

const (
	flash     = "gemini-3.8-flash"
	flashLite = "gemini-3.5-flash-lite"
	pro       = "gemini-3.1-pro-preview"
)

func (c *Catalog) resolve(name string) string {
	switch strings.ToLower(name) {
	case "auto", "auto-gemini-3", "flash":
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
