package app

import (
	"cmp"
	"fmt"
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
}

func (l *login) models(getenv func(string) string, settings config.Settings) *models {
	options := catalog.Options{Getenv: getenv, AuthType: settings.Security.AuthType}
	if l != nil {
		options.AuthType, options.APIKey = cmp.Or(l.Method, options.AuthType), l.APIKey
		options.Gateway = catalog.Gateway{BaseURL: l.BaseURL, Headers: l.Headers}
	}
	for _, p := range settings.Providers {
		options.Providers = append(options.Providers, catalog.Provider{Name: p.Name, BaseURL: p.BaseURL, APIKeyEnv: p.APIKeyEnv, ContextWindow: p.ContextWindow, Models: p.Models})
	}
	return &models{Catalog: catalog.New(options), login: l, enforced: settings.Security.EnforcedAuthType}
}

func (m *models) Open(name string) (llm.Model, error) {
	if m.login != nil && m.login.loggedOut {
		return nil, &llm.Error{Class: llm.Auth, Message: "you have logged out; authenticate again to go on"}
	}
	if m.enforced != "" {
		if credential, err := m.Credential(name); err == nil && credential.Method != m.enforced {
			message := fmt.Sprintf("the setting security.auth.enforcedType allows only %s, not %s", m.enforced, credential.Method)
			return nil, &llm.Error{Class: llm.Auth, Message: message}
		}
	}
	return m.Catalog.Open(name)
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
		p.catalog.Store(current)
	}
	return current
}

func (p *project) describeCredential(model string) string {
	description, err := p.models().describe(model)
	if err != nil {
		return err.Error()
	}
	return description
}
