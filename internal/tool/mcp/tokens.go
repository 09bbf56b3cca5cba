package mcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"pollux/internal/fs/textfile"
	"pollux/internal/wire/jsonx"
)

// grant is what signing in to a server yields.
type grant struct {
	Resource     string           `json:"resource"`
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitzero"`
	AccessToken  string           `json:"accessToken"`
	RefreshToken string           `json:"refreshToken,omitzero"`
	Expiry       time.Time        `json:"expiry,omitzero"`
}

func (g *grant) take(token *oauth2.Token) {
	g.AccessToken, g.RefreshToken, g.Expiry = token.AccessToken, token.RefreshToken, token.Expiry
}

// stale reports whether the access token should be, and can be, replaced.
func (g *grant) stale(refused string) bool {
	expired := !g.Expiry.IsZero() && time.Until(g.Expiry) < 10*time.Second
	return g.RefreshToken != "" && (expired || g.AccessToken == refused)
}

// tokens is the file that holds one server's grant. It is named after the URL,
// so a project that reuses a server's name does not get its token, and is read
// for every request, so processes share refreshes and sign-ins.
type tokens struct {
	path   string
	client *http.Client // for the authorization server
}

func newTokens(home, serverURL string, base http.RoundTripper) *tokens {
	return &tokens{filepath.Join(home, "mcp-oauth", fmt.Sprintf("%x.json", sha256.Sum256([]byte(serverURL)))), oauthClient(base)}
}

// load takes a missing or damaged file for no grant, which signing in mends.
func (t *tokens) load() grant {
	var g grant
	if data, err := os.ReadFile(t.path); err != nil || jsonx.Unmarshal(data, &g) != nil {
		return grant{}
	}
	return g
}

// current returns an access token, or "" if the user has not signed in.
// refused is one that the server has just turned down.
func (t *tokens) current(ctx context.Context, refused string) (string, error) {
	g := t.load()
	if !g.stale(refused) {
		return g.AccessToken, nil
	}
	// A refresh token may work only once, so one process at a time uses it.
	lock := flock.New(t.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if g = t.load(); !g.stale(refused) {
		return g.AccessToken, nil
	}
	// Unlike oauth2.Config, this can add the resource that MCP demands in every token request.
	refresh := clientcredentials.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource}}}
	token, err := refresh.Token(context.WithValue(ctx, oauth2.HTTPClient, t.client))
	if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok && e.Response.StatusCode < 500 && e.Response.StatusCode != http.StatusTooManyRequests {
		return "", errSignIn
	}
	if err != nil {
		return "", fmt.Errorf("refreshing its token: %w", err)
	}
	g.take(token)
	return g.AccessToken, t.save(g)
}

func (t *tokens) save(g grant) error {
	data, err := jsonx.Marshal(g)
	if err != nil {
		return err
	}
	return textfile.Replace(t.path, data, textfile.Private)
}

// oauthClient follows no redirect that would carry a code or token elsewhere.
func oauthClient(base http.RoundTripper) *http.Client {
	return &http.Client{Transport: base, Timeout: 30 * time.Second, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if len(via) >= 10 || req.Method != http.MethodGet && !(gate{home: via[0].URL}).owns(req.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}
