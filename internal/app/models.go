package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"pollux/internal/host"
	"pollux/internal/llm"
	"pollux/internal/llm/catalog"
	"pollux/internal/setup/config"
)

// Credentials holds what a front end was given, in memory only.
type Credentials struct {
	app   *App
	login atomic.Pointer[login] // nil leaves everything to the environment
}

type login struct {
	host.Login
	loggedOut bool
}

func (c *Credentials) Login(given host.Login) error {
	l := &login{Login: given}
	// The files are read only if the process's own environment will not do.
	if _, err := l.models(c.app.options.Getenv, config.Settings{}).Credential(c.app.options.Model); err != nil {
		if _, err := c.describeLocally(l); err != nil {
			return err
		}
	}
	c.login.Store(l)
	return nil
}

func (c *Credentials) Logout() { c.login.Store(&login{loggedOut: true}) }

func (c *Credentials) Status() (string, error) { return c.describeLocally(c.login.Load()) }

func (c *Credentials) describeLocally(l *login) (string, error) {
	settings, err := c.app.Config(c.app.options.Dir)
	if err != nil {
		return "", err
	}
	return l.models(settings.Getenv, settings.Settings).describe(cmp.Or(c.app.options.Model, settings.Model.Name))
}

// Catalog returns the models that a folder's set-up reaches with the present login.
func (c *Credentials) Catalog(settings *config.Config) *models {
	return c.login.Load().models(settings.Getenv, settings.Settings)
}

// models is a catalog that honours a logout and an administrator's choice of credential.
type models struct {
	*catalog.Catalog
	login    *login
	enforced string
	configs  config.ModelConfigs
	onKey    func(variable string) // told where the key of each opened model comes from
}

func (l *login) models(getenv func(string) string, settings config.Settings) *models {
	options := catalog.Options{Getenv: getenv, AuthType: settings.Security.AuthType}
	options.VertexRequestType, options.VertexSharedRequestType = settings.Vertex.RequestType, settings.Vertex.SharedRequestType
	if l != nil {
		options.AuthType, options.APIKey = cmp.Or(l.Method, options.AuthType), l.APIKey
		options.Gateway = catalog.Gateway{BaseURL: l.BaseURL, Headers: l.Headers}
	}
	for _, p := range settings.Providers {
		options.Providers = append(options.Providers, catalog.Provider{Name: p.Name, BaseURL: p.BaseURL, API: p.API, APIKeyEnv: p.APIKeyEnv, ContextWindow: p.ContextWindow, Models: p.Models})
	}
	return &models{Catalog: catalog.New(options), login: l, enforced: settings.Security.EnforcedAuthType, configs: settings.ModelConfigs}
}

func (m *models) Open(name string) (llm.Model, error) {
	if m.login != nil && m.login.loggedOut {
		return nil, &llm.Error{Class: llm.Auth, Message: "you have logged out; authenticate again to go on"}
	}
	target, g := m.configs.Resolve(name, "", m.ID)
	credential, err := m.Catalog.Credential(target)
	if err != nil {
		return nil, err
	}
	if m.enforced != "" && credential.Method != m.enforced {
		message := fmt.Sprintf("the setting security.auth.enforcedType allows only %s, not %s", m.enforced, credential.Method)
		return nil, &llm.Error{Class: llm.Auth, Message: message}
	}
	if m.onKey != nil {
		m.onKey(credential.Source)
	}
	model, err := m.Catalog.Open(target)
	if target == name {
		name = ""
	}
	if err != nil || name == "" && g == (config.Generation{}) {
		return model, err
	}
	return llm.Tuned(model, name, g.ThinkingLevel, tuningOf(g)), nil
}

func tuningOf(g config.Generation) llm.Tuning {
	return llm.Tuning{Temperature: g.Temperature, TopP: g.TopP, TopK: g.TopK, OutputTokens: g.MaxOutputTokens, ThinkingBudget: g.ThinkingBudget}
}

func (m *models) target(name string) string {
	target, _ := m.configs.Resolve(name, "", m.ID)
	return target
}

// Credential and IsGemini follow the aliases in the settings.
func (m *models) Credential(name string) (catalog.Credential, error) {
	return m.Catalog.Credential(m.target(name))
}

func (m *models) IsGemini(name string) bool { return m.Catalog.IsGemini(m.target(name)) }

// List adds those aliases.
func (m *models) List() []llm.Info {
	list := m.Catalog.List()
	for _, alias := range m.configs.Aliases() {
		if !slices.ContainsFunc(list, func(info llm.Info) bool { return info.Name == alias }) {
			id := m.ID(m.target(alias))
			list = append(list, llm.Info{Name: alias, ID: id, DisplayName: alias, Description: "Currently " + id})
		}
	}
	return list
}

// describe says how a model is reached, without any secret.
func (m *models) describe(name string) (string, error) {
	if _, err := m.Open(name); err != nil {
		return "", err
	}
	credential, err := m.Credential(name)
	return fmt.Sprintf("%s (%s) at %s", credential.Method, cmp.Or(credential.Source, "no key"), credential.Endpoint), err
}

// models keeps a catalog, with its tokens, until the login changes.
func (p *project) models() *models {
	current := p.catalog.Load()
	if current == nil || current.login != p.app.Credentials.login.Load() {
		current = p.app.Credentials.Catalog(p.Config)
		current.onKey = func(variable string) {
			if notice := p.KeyNotice(variable); notice != "" {
				p.report(notice)
			}
		}
		p.catalog.Store(current)
	}
	return current
}

// loginSecrets returns the keys and gateway headers that a front end gave.
func (p *project) loginSecrets() []string {
	l := p.app.Credentials.login.Load()
	if l == nil {
		return nil
	}
	secrets := []string{strings.TrimSpace(l.APIKey)}
	for _, value := range l.Headers {
		words := strings.Fields(value)
		secrets = append(secrets, words[max(len(words)-1, 0):]...) // without a scheme such as Bearer
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

func (p *project) describeCredential(model string) string {
	description, err := p.models().describe(model)
	if err != nil {
		return err.Error()
	}
	return description
}
