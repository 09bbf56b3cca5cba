package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/setup/config"
	"pollux/internal/tool"
	"pollux/internal/tool/mcp"
	"pollux/internal/wire/transport"
)

// startServers connects to the session's servers.
func (p *project) startServers() *mcp.Set {
	options := p.mcpOptions()
	options.PromptsChanged = p.options.CommandsChanged
	return mcp.Start(p.serversOf(p.Config), options)
}

// serversOf returns the settings' servers and the client's, which win by name.
func (p *project) serversOf(settings *config.Config) []mcp.Server {
	servers := mcpServers(settings.MCPServers)
	for _, s := range p.options.Servers {
		if reason := settings.MCP.Refuses(s.Name); reason != "" {
			p.report("The editor's MCP server " + s.Name + " is not used: " + reason)
			continue
		}
		servers = slices.DeleteFunc(servers, func(other mcp.Server) bool { return other.Name == s.Name })
		servers = append(servers, mcpServer(config.MCPServer{
			Name: s.Name, Transport: s.Transport, Command: s.Command, Args: s.Args, Env: s.Env, URL: s.URL, Headers: s.Headers,
		}))
	}
	return servers
}

func (p *project) mcpOptions() mcp.Options {
	return mcp.Options{
		Dir: p.Dir, Roots: p.dirs, Env: p.ServerEnv, Network: transport.From(p.Getenv), Home: p.Homes.Pollux, Version: p.app.options.Version,
	}
}

func (p *project) serverTools() []*tool.Tool { return p.servers.Tools() }

// secrets returns every credential that the session knows now. Signing in and
// reloading servers add to them.
func (p *project) secrets() []string {
	secrets := append(p.Secrets(), p.servers.Secrets()...)
	for _, a := range p.agents() {
		for _, server := range a.servers {
			secrets = append(secrets, server.Secrets()...)
		}
	}
	return secrets
}

func mcpServers(configured []config.MCPServer) []mcp.Server {
	var servers []mcp.Server
	for _, s := range configured {
		servers = append(servers, mcpServer(s))
	}
	return servers
}

func mcpServer(s config.MCPServer) mcp.Server {
	return mcp.Server{
		Name: s.Name, Description: s.Description, Command: s.Command, Args: s.Args, Env: s.Env, Dir: s.Dir,
		URL: s.URL, Transport: s.Transport, Headers: s.Headers, AuthProvider: s.AuthProviderType,
		OAuth: mcp.OAuth{
			ClientID: s.OAuth.ClientID, ClientSecret: s.OAuth.ClientSecret, AuthorizationURL: s.OAuth.AuthorizationURL,
			TokenURL: s.OAuth.TokenURL, RedirectURI: s.OAuth.RedirectURI, Scopes: s.OAuth.Scopes,
		},
		Timeout: s.Timeout, Trust: s.Trust, IncludeTools: s.IncludeTools, ExcludeTools: s.ExcludeTools, Secrets: s.Secrets(),
	}
}

func (p *project) serverStates() []string {
	var states []string
	for _, status := range p.servers.Status() {
		states = append(states, status.String())
	}
	return states
}

// ServerStates connects to a folder's MCP servers, and returns how each fared
// and what the user should know about the set-up.
func (a *App) ServerStates(ctx context.Context, dir string) (states, notices []string, err error) {
	p, err := a.newProject(agent.Options{Dir: dir})
	if err != nil {
		return nil, nil, err
	}
	for _, notice := range p.Notices {
		if notice.Tell || strings.HasPrefix(notice.Text, "MCP server") {
			notices = append(notices, notice.Text)
		}
	}
	p.servers = p.startServers()
	defer p.servers.Close()
	p.servers.Wait(ctx)
	return p.serverStates(), notices, ctx.Err()
}

// SignIn signs in to an MCP server, given by name or URL. The user must open the page that show is given.
func (a *App) SignIn(ctx context.Context, dir, name string, show func(page string, childEnv []string)) error {
	p, err := a.newProject(agent.Options{Dir: dir})
	if err != nil {
		return err
	}
	servers := p.MCPServers
	for _, subagent := range p.agents() {
		servers = slices.Concat(servers, subagent.servers)
	}
	server, found := FindServer(servers, name)
	if strings.Contains(name, "://") { // a server that only an editor knows
		server, found = config.MCPServer{Name: name, URL: name}, true
	}
	if !found {
		return agent.Invalid("no MCP server %q is in use here; for one that your editor adds, give its URL", name)
	}
	if err := mcp.SignIn(ctx, mcpServer(server), p.mcpOptions(), func(page string) { show(page, p.ChildEnv()) }); err != nil {
		return fmt.Errorf("signing in: %w", err)
	}
	return nil
}

// FindServer looks a server up by the name that a user gives.
func FindServer(servers []config.MCPServer, name string) (config.MCPServer, bool) {
	for _, s := range servers {
		if s.Name == name {
			return s, true
		}
	}
	return config.MCPServer{}, false
}
