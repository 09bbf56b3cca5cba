package acp

import (
	"errors"

	"pollux/internal/host"
	"pollux/internal/wire/jsonrpc"
)

// Auth holds a connection's credentials, in memory only.
type Auth interface {
	// Login fails, changing nothing, if the method has no credential.
	Login(host.Login) error
	// Logout stops the use of any credential until the next Login.
	Logout()
	// Status describes the credential in use, or says why there is none.
	Status() (label string, err error)
}

const authMethods = `
	{"id": "gemini-api-key", "name": "Gemini API key", "description": "Use GEMINI_API_KEY, or a key that the editor holds",
		"_meta": {"api-key": {"provider": "google"}}},
	{"id": "vertex-ai", "name": "Vertex AI", "description": "Use Google Cloud credentials, or GOOGLE_API_KEY"},
	{"id": "gateway", "name": "Gateway", "description": "Use a gateway that speaks the Gemini API",
		"_meta": {"gateway": {"protocol": "google", "restartRequired": "false"}}},
	{"id": "anthropic-api-key", "name": "Anthropic API key", "description": "Use ANTHROPIC_API_KEY, or a key that the editor holds",
		"_meta": {"api-key": {"provider": "anthropic"}}},
	{"id": "openai-api-key", "name": "OpenAI API key", "description": "Use OPENAI_API_KEY, or a key that the editor holds",
		"_meta": {"api-key": {"provider": "openai"}}}`

// googleLogin is listed in version 1, because CodeCompanion stops without a word otherwise.
const googleLogin = `{"id": "oauth-personal", "name": "Log in with Google (not available)", "description": "Google allows this login only in its own programs"}`

type authenticateParams struct {
	MethodID string `json:"methodId"`
	Meta     struct {
		APIKey  string `json:"api-key"`
		Gateway struct {
			BaseURL string            `json:"baseUrl"`
			Headers map[string]string `json:"headers"`
		} `json:"gateway"`
	} `json:"_meta"`
}

func (s *server) authenticate(r *jsonrpc.Request, p authenticateParams) error {
	switch p.MethodID {
	case "gemini-api-key", "vertex-ai", "gateway", "anthropic-api-key", "openai-api-key":
	case "oauth-personal":
		return jsonrpc.Errorf(codeAuthRequired, "Google does not allow other programs to use Gemini CLI's login. "+
			"Set GEMINI_API_KEY and choose the method gemini-api-key, or use vertex-ai or gateway.")
	default:
		return invalid("there is no authentication method %q; use gemini-api-key, vertex-ai, gateway, anthropic-api-key or openai-api-key", p.MethodID)
	}
	err := s.Auth.Login(host.Login{Method: p.MethodID, APIKey: p.Meta.APIKey, BaseURL: p.Meta.Gateway.BaseURL, Headers: p.Meta.Gateway.Headers})
	if err == nil {
		s.replyAndAnnounceAuth(r)
	}
	return err
}

func (s *server) logout(r *jsonrpc.Request) error {
	if s.Host.Shared() {
		return errors.New("this server uses its own credentials, for all of its clients")
	}
	s.Auth.Logout()
	s.replyAndAnnounceAuth(r)
	return nil
}

type authStatus struct {
	State    string        `json:"state"`
	Accounts []authAccount `json:"accounts,omitempty"`
}

type authAccount struct {
	Label  string `json:"label"`
	Active bool   `json:"active"`
}

func (s *server) authStatus() authStatus {
	label, err := s.Auth.Status()
	if err != nil {
		return authStatus{State: "unauthenticated"}
	}
	return authStatus{State: "authenticated", Accounts: []authAccount{{Label: label, Active: true}}}
}

// replyAndAnnounceAuth tells a client that has asked for the status that it
// changed. Others may not know the notification.
func (s *server) replyAndAnnounceAuth(r *jsonrpc.Request) {
	s.running.Go(func() {
		if s.reply(r, empty{}, nil); s.watchesAuth.Load() {
			_ = s.conn.Notify("auth/status_update", s.authStatus())
		}
	})
}
