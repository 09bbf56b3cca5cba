// Package mcptest has a loopback authorization server for tests, as strict as
// the MCP specification.
package mcptest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"pollux/internal/wire/jsonx"
)

// Authority signs anyone in who follows the protocol, and guards one MCP server.
type Authority struct {
	URL       string // of the authorization server
	ServerURL string // of the MCP server

	mu              sync.Mutex
	redirects       map[string]string     // by client id
	codes           map[string]url.Values // the authorization request behind each
	access, refresh string                // the only valid ones
	refreshes       int
}

// Protect serves server behind a new authority.
func Protect(t testing.TB, server http.Handler) *Authority {
	a := &Authority{redirects: map[string]string{}, codes: map[string]url.Values{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"issuer": a.URL, "authorization_endpoint": a.URL + "/a", "token_endpoint": a.URL + "/t",
			"registration_endpoint": a.URL + "/r", "response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"}})
	})
	mux.HandleFunc("POST /r", a.register)
	mux.HandleFunc("GET /a", a.authorize)
	mux.HandleFunc("POST /t", a.token)
	authority := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(authority.Close)
	resource := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		valid := a.access != "" && r.Header.Get("Authorization") == "Bearer "+a.access
		metadata := object{"resource": a.ServerURL, "authorization_servers": []string{a.URL}}
		a.mu.Unlock()
		switch {
		case r.URL.Path == "/metadata":
			reply(w, http.StatusOK, metadata)
		case valid:
			server.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="http://%s/metadata"`, r.Host))
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(resource.Close)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.URL, a.ServerURL = authority.URL, resource.URL+"/mcp"
	return a
}

// Expire makes the access token invalid.
func (a *Authority) Expire() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.access = ""
}

// Revoke makes both tokens invalid.
func (a *Authority) Revoke() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.access, a.refresh = "", ""
}

// Refreshes counts the refresh tokens that were redeemed.
func (a *Authority) Refreshes() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.refreshes
}

// KnownClient needs no registration and may use any redirect to loopback.
const KnownClient = "known"

func (a *Authority) register(w http.ResponseWriter, r *http.Request) {
	var client struct {
		Redirects []string `json:"redirect_uris"`
	}
	if json.UnmarshalRead(r.Body, &client) != nil || len(client.Redirects) != 1 {
		reply(w, http.StatusBadRequest, object{"error": "invalid_client_metadata"})
		return
	}
	id := rand.Text()
	a.redirects[id] = client.Redirects[0]
	reply(w, http.StatusCreated, object{"client_id": id, "redirect_uris": client.Redirects, "token_endpoint_auth_method": "none"})
}

func (a *Authority) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	client, redirect := q.Get("client_id"), q.Get("redirect_uri")
	known := a.redirects[client] == redirect || client == KnownClient && strings.HasPrefix(redirect, "http://127.0.0.1:")
	if !known || q.Get("code_challenge_method") != "S256" || q.Get("resource") != a.ServerURL || q.Get("state") == "" {
		reply(w, http.StatusBadRequest, object{"error": "invalid_request"})
		return
	}
	code := rand.Text()
	a.codes[code] = q
	http.Redirect(w, r, redirect+"?"+url.Values{"code": {code}, "state": {q.Get("state")}}.Encode(), http.StatusFound)
}

func (a *Authority) token(w http.ResponseWriter, r *http.Request) {
	valid := r.FormValue("resource") == a.ServerURL
	if r.FormValue("grant_type") == "refresh_token" {
		if valid = valid && a.refresh != "" && r.FormValue("refresh_token") == a.refresh; valid {
			a.refreshes++
		}
	} else {
		asked := a.codes[r.FormValue("code")]
		delete(a.codes, r.FormValue("code"))
		valid = valid && asked.Get("redirect_uri") == r.FormValue("redirect_uri") &&
			asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	}
	if !valid {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	a.access, a.refresh = rand.Text(), rand.Text()
	reply(w, http.StatusOK, object{"access_token": a.access, "refresh_token": a.refresh, "token_type": "Bearer", "expires_in": 3600})
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body object) {
	data, _ := jsonx.Marshal(body)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data)
}
