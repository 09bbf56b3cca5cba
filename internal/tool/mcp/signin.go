package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// OAuth is what the settings say about signing in. What they leave out is discovered.
type OAuth struct {
	ClientID, ClientSecret     string
	AuthorizationURL, TokenURL string
	RedirectURI                string
	Scopes                     []string
}

// signInWait is how long a session waits for the browser to come back.
const signInWait = 10 * time.Minute

// BeginSignIn returns the page at which the user signs in to a server. Once
// they have, the server is connected; a failure is among the [Set.Problems].
func (s *Set) BeginSignIn(ctx context.Context, name string) (page string, _ error) {
	servers := s.current()
	i := slices.IndexFunc(servers, func(srv *server) bool { return srv.Name == name })
	if i < 0 {
		return "", fmt.Errorf("no MCP server %q is in use here", name)
	}
	srv := servers[i]
	waiting, cancel := context.WithTimeout(context.WithoutCancel(ctx), signInWait)
	pages, failed := make(chan string, 1), make(chan error, 1)
	s.signingIn.Go(func() {
		defer cancel()
		shown := false
		err := SignIn(waiting, srv.Server, s.options, func(page string) {
			shown = true
			pages <- page
		})
		switch {
		case err == nil:
			srv.requestSync()
		case !shown:
			failed <- err
		case !srv.isClosed():
			s.mu.Lock()
			defer s.mu.Unlock()
			srv.report(fmt.Sprintf("signing in failed: %v", err))
		}
	})
	s.signingIn.Go(func() {
		select {
		case <-srv.closed:
			cancel()
		case <-waiting.Done():
		}
	})
	select {
	case page := <-pages:
		return page, nil
	case err := <-failed:
		return "", err
	case <-ctx.Done():
		cancel()
		return "", ctx.Err()
	}
}

// SignIn authorizes Pollux to use a remote server and keeps the tokens under
// the home. It calls show with the page that the user must open, and waits for
// the browser to come back.
func SignIn(ctx context.Context, s Server, options Options, show func(page string)) error {
	base, err := options.Network.New(nil)
	if err != nil {
		return err
	}
	defer base.CloseIdleConnections()
	gate, err := newGate(s, base)
	if err != nil {
		return fmt.Errorf("only remote servers have a sign-in: %w", err)
	}
	listener, redirect, err := listen(cmp.Or(s.OAuth.RedirectURI, "http://127.0.0.1:0/oauth/callback"))
	if err != nil {
		return fmt.Errorf("oauth.redirectUri: %w", err)
	}
	defer listener.Close()
	flow := &signIn{Server: s, listener: listener, redirect: redirect, show: show, tokens: newTokens(options.Home, s.URL, base)}
	if s.OAuth.AuthorizationURL != "" && s.OAuth.TokenURL != "" && s.OAuth.ClientID != "" {
		return flow.configured(ctx)
	}
	return flow.discovered(ctx, gate)
}

type signIn struct {
	Server
	listener net.Listener
	redirect *url.URL
	show     func(page string)
	tokens   *tokens
	resource string // as the authorization request named it
}

func isLoopback(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return addr.IsLoopback() || u.Hostname() == "localhost"
}

func listen(redirectURI string) (net.Listener, *url.URL, error) {
	redirect, err := url.Parse(redirectURI)
	if err != nil || redirect.Scheme != "http" || !isLoopback(redirect) || redirect.Port() == "" {
		return nil, nil, errors.New("it must be of the form http://localhost:PORT/PATH")
	}
	listener, err := net.Listen("tcp", redirect.Host)
	if err != nil {
		return nil, nil, err
	}
	redirect.Host = net.JoinHostPort(redirect.Hostname(), fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	return listener, redirect, nil
}

// discovered finds the authorization server from the MCP server's refusal, and
// registers with it unless the settings name a client.
func (f *signIn) discovered(ctx context.Context, gate gate) error {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:              f.redirect.String(),
		AuthorizationCodeFetcher: f.fetchCode,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		Client:                   f.tokens.client,
		NewTokenSource: func(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), f.keep(config, token)
		},
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              "Pollux",
			RedirectURIs:            []string{f.redirect.String()},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		}},
	}
	if len(f.OAuth.Scopes) > 0 {
		config.ScopeFilter = func([]string) []string { return f.OAuth.Scopes }
	}
	if f.OAuth.ClientID != "" {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: f.OAuth.ClientID}
		if f.OAuth.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: f.OAuth.ClientSecret}
		}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":0,"method":"ping"}`
	if strings.EqualFold(f.Transport, "sse") {
		method, body = http.MethodGet, ""
	}
	req, err := http.NewRequestWithContext(ctx, method, f.URL, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := (&http.Client{Transport: gate, Timeout: 30 * time.Second}).Do(req)
	if err != nil {
		return errors.New(f.explain(err))
	}
	resp.Body.Close()
	// Whatever the status was, the user has asked to sign in.
	err = handler.Authorize(ctx, req, &http.Response{StatusCode: http.StatusUnauthorized, Header: resp.Header, Body: http.NoBody})
	if err != nil && f.resource == "" && ctx.Err() == nil { // it failed before there was a page to show
		return fmt.Errorf("%.300w\nIf the server has a sign-in, its oauth settings may need clientId, authorizationUrl and tokenUrl", err)
	}
	return err
}

// configured uses the endpoints in the settings, for a server that publishes none.
func (f *signIn) configured(ctx context.Context) error {
	config := &oauth2.Config{ClientID: f.OAuth.ClientID, ClientSecret: f.OAuth.ClientSecret, Scopes: f.OAuth.Scopes,
		RedirectURL: f.redirect.String(), Endpoint: oauth2.Endpoint{AuthURL: f.OAuth.AuthorizationURL, TokenURL: f.OAuth.TokenURL}}
	verifier, resource := oauth2.GenerateVerifier(), oauth2.SetAuthURLParam("resource", f.URL)
	answer, err := f.fetchCode(ctx, &auth.AuthorizationArgs{URL: config.AuthCodeURL(rand.Text(), oauth2.S256ChallengeOption(verifier), resource)})
	if err != nil {
		return err
	}
	token, err := config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, f.tokens.client), answer.Code, oauth2.VerifierOption(verifier), resource)
	if err != nil {
		return err
	}
	return f.keep(config, token)
}

func (f *signIn) keep(config *oauth2.Config, token *oauth2.Token) error {
	g := grant{Resource: f.resource, TokenURL: config.Endpoint.TokenURL, AuthStyle: config.Endpoint.AuthStyle,
		ClientID: config.ClientID, ClientSecret: config.ClientSecret}
	g.take(token)
	return f.tokens.save(g)
}

// fetchCode sends the user to a page and waits for the redirect that answers it.
func (f *signIn) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || page.Scheme != "https" && (page.Scheme != "http" || !isLoopback(page)) {
		return nil, fmt.Errorf("the sign-in page is not an https URL: %q", args.URL)
	}
	f.resource = page.Query().Get("resource")
	answers := make(chan url.Values, 1)
	callback := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != page.Query().Get("state") {
			http.Error(w, "This is not the sign-in that Pollux is waiting for.", http.StatusBadRequest)
			return
		}
		const text = "Pollux has your answer. You can close this page.\n"
		// Complete on the wire before the server is closed.
		w.Header().Set("Content-Length", fmt.Sprint(len(text)))
		fmt.Fprint(w, text)
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go callback.Serve(f.listener) //nolint:errcheck // it returns when closed
	defer callback.Close()
	f.show(args.URL)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("the sign-in was refused: %s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
}
