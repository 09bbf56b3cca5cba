package cli

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"pollux/internal/agent"
	"pollux/internal/app"
	"pollux/internal/front/acp"
	"pollux/internal/front/serve"
	"pollux/internal/host"
	"pollux/internal/setup/config"
)

type serveFlags struct{ listen, cert, key string }

func (a *program) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := command("serve", "Serve editors over WebSocket, with turns that outlive them", 0, 0, func(ctx context.Context, _ []string) error { return a.serve(ctx, f) })
	cmd.Long = "Serve editors over WebSocket, with turns that outlive them. Connect with pollux --acp --connect URL.\nThe flags of pollux itself, such as --model and --yolo, apply to every session."
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:7655", "Listen at `HOST:PORT`")
	cmd.Flags().StringVar(&f.cert, "tls-cert", "", "Use TLS, with the certificate in `FILE`")
	cmd.Flags().StringVar(&f.key, "tls-key", "", "The certificate's key is in `FILE`")
	return a.withMainFlags(cmd, runFlags()...)
}

func (a *program) serve(ctx context.Context, f serveFlags) error {
	homes, err := config.FindHomes(os.Getenv)
	if err != nil {
		return err
	}
	token, err := serve.ServerToken(os.Getenv(serve.TokenVariable), serve.TokenFile(homes.Pollux))
	if err != nil {
		return exitError{exitConfig, err}
	}
	// Sessions mask what is in this variable. No child inherits it, whichever way it is started.
	_ = os.Setenv(serve.TokenVariable, token)
	core := a.core()
	_ = os.Unsetenv(serve.TokenVariable)
	h, err := core.Host()
	if err != nil {
		return err
	}
	listener, err := serve.Listen(f.listen, serve.TokenFile(homes.Pollux), f.cert, f.key)
	if err != nil {
		return exitError{exitInput, err}
	}
	// Each store has a register of its own, since a server sees only its own store's sessions.
	store := sha256.Sum256([]byte(storeName(os.Getenv("POLLUX_STORE")) + "\x00" + os.Getenv("POLLUX_NAMESPACE")))
	register := filepath.Join(homes.Pollux, "serve", fmt.Sprintf("%x", store[:6]), "running-turns")
	h.Share(host.Sharing{Idle: time.Minute, Patience: 30 * time.Second, Register: register, Warn: a.warn})

	scheme := "ws"
	if f.cert != "" {
		scheme = "wss"
	}
	a.warn(fmt.Sprintf("serving at %s://%s%s", scheme, listener.Addr(), serve.Path))
	server := &serve.Server{Host: h, Token: token, Speak: func(client *host.Client, in io.Reader, out io.Writer) {
		options := acp.Options{Host: h, Client: client, Auth: serverAuth{&core.Credentials}, Version: version, Log: a.stderr}
		_ = acp.Serve(context.Background(), in, out, options) // its input ends with no error
	}}
	return server.Serve(ctx, listener)
}

// storeName leaves out of a store's URL what may change between restarts, such as its password.
func storeName(location string) string {
	u, err := url.Parse(location)
	if err != nil {
		return ""
	}
	return u.Host + u.Path
}

// serverAuth keeps one client from changing the credentials that all use.
type serverAuth struct{ *app.Credentials }

func (s serverAuth) Login(login host.Login) error {
	if login.APIKey != "" || login.BaseURL != "" || len(login.Headers) > 0 {
		return agent.Invalid("this server uses its own credentials for all of its clients, and takes none from an editor; set them where `pollux serve` runs")
	}
	_, err := s.Status()
	return err
}

func (serverAuth) Logout() {}

// bridge serves an editor from the server that --connect names.
func (a *program) bridge(ctx context.Context) error {
	homes, err := config.FindHomes(os.Getenv)
	if err != nil {
		return err
	}
	if a.flags.setUpSessions() {
		return serve.Refuse(a.stdin, a.stdout, badInput("the flags that set up a session do nothing with --connect; give them to `pollux serve`"))
	}
	remote, err := serve.NewRemote(a.flags.connect, os.Getenv(serve.TokenVariable), serve.TokenFile(homes.Pollux))
	if err != nil {
		return serve.Refuse(a.stdin, a.stdout, exitError{exitInput, err})
	}
	return serve.Bridge(ctx, a.stdin, a.stdout, remote, a.warn)
}

// setUpSessions reports whether any flag was given that a bridge would have to drop.
func (f *flags) setUpSessions() bool {
	lists := slices.Concat(f.directories, f.policies, f.adminPolicies, f.allowedTools, f.allowedServers, f.extensions)
	return len(lists) > 0 || f.mode != "" || f.model != "" || f.thinking != "" || f.appendSystemPrompt != "" || f.sandbox != nil || f.tokenBudget+f.maxSteps > 0
}
