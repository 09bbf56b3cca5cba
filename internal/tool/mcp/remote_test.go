package mcp

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"pollux/internal/wire/transport"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/tool"
	"pollux/internal/tool/mcp/mcptest"
)

func addTool(server *sdk.Server, name string, run func(context.Context, *sdk.CallToolRequest) string) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: object{"type": "object"}}, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: run(ctx, req)}}}, nil
	})
}

func echoServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "echo"}, nil)
	addTool(server, "echo", func(_ context.Context, req *sdk.CallToolRequest) string { return string(req.Params.Arguments) })
	return server
}

func streamable(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func legacy(server *sdk.Server) http.Handler {
	return sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestTransports(t *testing.T) {
	for name, c := range map[string]struct {
		handler   func(*sdk.Server) http.Handler
		transport string
	}{"http": {streamable, "http"}, "sse": {legacy, "sse"}, "http untold": {streamable, ""}, "sse untold": {legacy, ""}} {
		t.Run(name, func(t *testing.T) {
			server := echoServer()
			handler := c.handler(server)
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Key") != "k" {
					t.Errorf("%s without the header", r.Method)
				}
				handler.ServeHTTP(w, r)
			})
			set := start(t, Options{}, Server{Name: "s", URL: address, Transport: c.transport, Headers: map[string]string{"x-key": "k"}})
			wantIn(t, output(t, set, "mcp_s_echo", `{"id":12345678901234567891}`), `{"id":12345678901234567891}`)
			addTool(server, "later", nil)
			eventually(t, "the new tool appears", func() bool { return slices.Contains(names(set.Tools()), "mcp_s_later") })
		})
	}
}

func TestHeadersStayWithTheirServer(t *testing.T) {
	handler := streamable(echoServer())
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), "secret") {
			t.Errorf("another origin was sent %v", r.Header)
		}
		handler.ServeHTTP(w, r)
	})
	first := serve(t, http.RedirectHandler(other, http.StatusTemporaryRedirect).ServeHTTP)
	set := start(t, Options{}, Server{Name: "s", URL: first + "?key=secret", Headers: map[string]string{"X-Key": "secret", "Authorization": "secret"}})
	wantIn(t, output(t, set, "mcp_s_echo", `{"a":1}`), `{"a":1}`)
}

func TestReportsHoldNoKey(t *testing.T) {
	address := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	set := start(t, Options{}, Server{Name: "s", URL: address + "/secret?key=secret"})
	if said := fmt.Sprint(set.Problems(), set.Status()); strings.Contains(said, "secret") || !strings.Contains(said, "disconnected") {
		t.Error(said)
	}
}

func TestForgottenSessionIsRenewed(t *testing.T) {
	var current atomic.Value
	current.Store(streamable(echoServer()))
	address := serve(t, func(w http.ResponseWriter, r *http.Request) { current.Load().(http.Handler).ServeHTTP(w, r) })
	set := start(t, Options{}, Server{Name: "s", URL: address})
	current.Store(streamable(echoServer()))
	wantIn(t, output(t, set, "mcp_s_echo", `{"a":1}`), `{"a":1}`)
}

func TestServerThatStallsItsStreamAndItsFarewell(t *testing.T) {
	t.Parallel()
	handler := streamable(echoServer())
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			<-r.Context().Done()
			return
		}
		handler.ServeHTTP(w, r)
	})
	wantIn(t, output(t, start(t, Options{}, Server{Name: "s", URL: address}), "mcp_s_echo", `{"a":1}`), `{"a":1}`)
}

func TestProgressAndCancel(t *testing.T) {
	server, cancelled := echoServer(), make(chan struct{})
	addTool(server, "slow", func(ctx context.Context, req *sdk.CallToolRequest) string {
		_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: 1, Total: 4, Message: "going"})
		<-ctx.Done()
		close(cancelled)
		return ""
	})
	set := start(t, Options{}, Server{Name: "s", URL: serve(t, streamable(server).ServeHTTP)})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	action, err := prepare(ctx, set, "mcp_s_slow", "{}")
	must(t, err)
	var shown string
	_, err = action.Run(ctx, &tool.Env{Progress: func(text string) { shown = text; cancel() }})
	wantIn(t, fmt.Sprint(shown, err), "1/4 going", "canceled")
	<-cancelled
	wantIn(t, output(t, set, "mcp_s_echo", `{"a":1}`), `{"a":1}`)
}

// browse plays a user who agrees.
func browse(t *testing.T) func(string) {
	return func(page string) {
		resp, err := http.Get(page)
		must(t, err)
		resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			t.Fatalf("the sign-in page answered %s", resp.Status)
		}
	}
}

func TestSignIn(t *testing.T) {
	for name, configure := range map[string]func(*Server, *mcptest.Authority){
		"registered": func(*Server, *mcptest.Authority) {},
		"sse":        func(s *Server, _ *mcptest.Authority) { s.Transport = "sse" },
		"known":      func(s *Server, _ *mcptest.Authority) { s.OAuth.ClientID = mcptest.KnownClient },
		"configured": func(s *Server, a *mcptest.Authority) {
			s.OAuth = OAuth{ClientID: mcptest.KnownClient, AuthorizationURL: a.URL + "/a", TokenURL: a.URL + "/t"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			handler := streamable(echoServer())
			if name == "sse" {
				handler = legacy(echoServer())
			}
			authority, options := mcptest.Protect(t, handler), Options{Home: t.TempDir()}
			s := Server{Name: "s", URL: authority.ServerURL}
			configure(&s, authority)
			before := start(t, options, s)
			wantIn(t, before.Problems(), "`pollux mcp auth s`")
			wantIn(t, before.Status(), string(NeedsAuth))

			must(t, SignIn(t.Context(), s, options, browse(t)))
			info, err := os.Stat(newTokens(options.Home, s.URL, nil).path)
			must(t, err)
			if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				t.Errorf("the tokens have mode %v", info.Mode())
			}
			sets := []*Set{start(t, options, s), start(t, options, s), start(t, options, s)}
			authority.Expire()
			var calls sync.WaitGroup
			for _, set := range sets {
				calls.Go(func() {
					result, err := call(t.Context(), set, "mcp_s_echo", `{"a":1}`)
					wantIn(t, fmt.Sprint(result.Output, err), `{"a":1}`)
				})
			}
			calls.Wait()
			if n := authority.Refreshes(); n != 1 {
				t.Errorf("%d refreshes, want one for all", n)
			}
			authority.Revoke()
			_, err = call(t.Context(), sets[0], "mcp_s_echo", "{}")
			wantIn(t, err, "`pollux mcp auth s`")
		})
	}
}

func TestExpiredTokenIsRefreshedAndStaysWithItsURL(t *testing.T) {
	authority, options := mcptest.Protect(t, streamable(echoServer())), Options{Home: t.TempDir()}
	s := Server{Name: "s", URL: authority.ServerURL}
	must(t, SignIn(t.Context(), s, options, browse(t)))
	file := newTokens(options.Home, s.URL, nil)
	g := file.load()
	g.Expiry = time.Now()
	must(t, file.save(g))
	wantIn(t, start(t, options, s).Status(), ": connected")
	if authority.Refreshes() != 1 {
		t.Error("no refresh")
	}
	start(t, options, Server{Name: "s", URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("a namesake was sent the token")
		}
		http.NotFound(w, r)
	})})
}

func TestSignInIgnoresStrayCallbacksAndReportsRefusal(t *testing.T) {
	authority := mcptest.Protect(t, http.NotFoundHandler())
	err := SignIn(t.Context(), Server{URL: authority.ServerURL}, Options{Home: t.TempDir()}, func(page string) {
		u, _ := url.Parse(page)
		for _, query := range []string{"?code=c&state=other", "?error=access_denied&state=" + u.Query().Get("state")} {
			resp, err := http.Get(u.Query().Get("redirect_uri") + query)
			must(t, err)
			resp.Body.Close()
		}
	})
	wantIn(t, err, "refused: access_denied")
}

func TestSignInFromASession(t *testing.T) {
	authority := mcptest.Protect(t, streamable(echoServer()))
	set := start(t, Options{Home: t.TempDir()}, Server{Name: "s", URL: authority.ServerURL}, stub(t, "local", "{}"))
	_, err := set.BeginSignIn(t.Context(), "local")
	wantIn(t, err, "only remote")
	_, err = set.BeginSignIn(t.Context(), "s") // abandoned, which must not hold up Close
	must(t, err)
	page, err := set.BeginSignIn(t.Context(), "s")
	must(t, err)
	browse(t)(page)
	eventually(t, "the server connects", func() bool { return set.Status()[0].State == Connected })
	wantIn(t, output(t, set, "mcp_s_echo", `{"a":1}`), `{"a":1}`)
	if len(set.Secrets()) == 0 {
		t.Error("its token is not among the secrets")
	}
}

func TestExtraAuthorityHoldsForServersAndSignIn(t *testing.T) {
	server := httptest.NewUnstartedServer(streamable(echoServer()))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	s := Server{Name: "s", URL: server.URL, Transport: "http"}
	wantIn(t, start(t, Options{}, s).Problems(), "certificate")
	wantIn(t, SignIn(t.Context(), s, Options{}, nil), "certificate")

	options := Options{Network: transport.From(func(name string) string { return map[string]string{"NODE_EXTRA_CA_CERTS": file}[name] })}
	wantIn(t, output(t, start(t, options, s), "mcp_s_echo", `{"a":1}`), `{"a":1}`)
	if err := SignIn(t.Context(), s, options, nil); err == nil || strings.Contains(err.Error(), "certificate") {
		t.Errorf("signing in to a server with no sign-in gave %v", err)
	}
}
