package cli

import (
	"cmp"
	"fmt"
	"os"
	"sync/atomic"

	"pollux/internal/front/acp"
	"pollux/internal/llm"
	"pollux/internal/llm/catalog"
	"pollux/internal/setup/config"
)

// credentials holds what a front end was given, in memory only. It implements [acp.Auth].
type credentials struct {
	app   *app
	login atomic.Pointer[login] // nil leaves everything to the environment
}

type login struct {
	acp.Login
	loggedOut bool
}

func (c *credentials) Login(given acp.Login) error {
	l := &login{Login: given}
	// The files are read only if the process's own environment will not do.
	if _, err := l.models(os.Getenv, config.Settings{}).Credential(c.app.flags.model); err != nil {
		if _, err := c.describeLocally(l); err != nil {
			return err
		}
	}
	c.login.Store(l)
	return nil
}

func (c *credentials) Logout() { c.login.Store(&login{loggedOut: true}) }

func (c *credentials) Status() (string, error) { return c.describeLocally(c.login.Load()) }

func (c *credentials) describeLocally(l *login) (string, error) {
	settings, err := c.app.localConfig()
	if err != nil {
		return "", err
	}
	return l.models(settings.Getenv, settings.Settings).describe(cmp.Or(c.app.flags.model, settings.Model.Name))
}

// catalog returns the models that a folder's set-up reaches with the present login.
func (c *credentials) catalog(settings *config.Config) *models {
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
		options.Providers = append(options.Providers, catalog.Provider(p))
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
