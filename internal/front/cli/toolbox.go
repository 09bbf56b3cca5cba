package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"pollux/internal/fs/workspace"
	"pollux/internal/llm"
	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
	"pollux/internal/tool"
	"pollux/internal/tool/files"
	"pollux/internal/tool/mcp"
	"pollux/internal/tool/shell"
	"pollux/internal/tool/web"
)

func (p *project) prepareTools() {
	p.workspace = sync.OnceValue(func() *workspace.Workspace {
		readOnly := []string{p.scratch.dir}
		for _, skill := range p.skills() {
			readOnly = append(readOnly, skill.Dir)
		}
		return workspace.New(workspace.Options{Root: p.Dir, Dirs: p.dirs, ReadOnly: readOnly, Editor: p.options.Editor})
	})
	p.files = sync.OnceValue(func() *files.Files { return files.New(p.workspace(), fileOptions(p.Config)) })
	p.builtIn = sync.OnceValue(func() []*tool.Tool {
		p.shell = shell.New(p.shellOptions())
		tools := slices.Concat(p.files().Tools(), p.shell.Tools(), []*tool.Tool{web.Fetch()})
		if skills := p.skills(); len(skills) > 0 {
			tools = append(tools, custom.ActivateSkill(skills).Tool())
		}
		return tools
	})
}

func fileOptions(settings *config.Config) files.Options {
	c := settings.Context
	return files.Options{NoGitIgnore: !c.RespectGitIgnore, NoGeminiIgnore: !c.RespectGeminiIgnore, IgnoreFiles: c.CustomIgnoreFiles}
}

func (p *project) shellOptions() shell.Options {
	settings, env := p.Config.Tools, p.ChildEnv()
	options := shell.Options{
		ResolveDir: p.workspace().Dir, Env: env, Scratch: p.scratch.dir, Terminal: p.options.Terminal,
		Inactivity: settings.InactivityTimeout, OutputLimit: settings.TruncateOutputAt,
		Workspace: slices.Concat(p.workspace().Dirs(), settings.SandboxAllowedPaths), Protected: p.Homes.Dirs(),
	}
	// In the settings, zero means no limit.
	if options.Inactivity == 0 {
		options.Inactivity = -1
	}
	if options.OutputLimit == 0 {
		options.OutputLimit = unlimitedOutput
	}
	if options.Terminal != nil {
		for _, variable := range os.Environ() {
			if name, _, _ := strings.Cut(variable, "="); !slices.Contains(env, variable) {
				options.Withheld = append(options.Withheld, name)
			}
		}
	}
	return options
}

// unlimitedOutput is as much as any model's window holds.
const unlimitedOutput = 4 << 20

// Wait implements [agent.Toolbox].
func (p *project) Wait(ctx context.Context) { p.servers.Wait(ctx) }

// Tools implements [agent.Toolbox].
func (p *project) Tools(model llm.Info) []*tool.Tool {
	return append(p.builtInFor(model), p.servers.Tools(model)...)
}

func (p *project) builtInFor(model llm.Info) []*tool.Tool {
	tools := slices.Clip(p.builtIn())
	if model.CanSearch {
		tools = append(tools, web.Search())
	}
	return tools
}

// startServers connects to the settings' servers and the client's, which win by name.
func (p *project) startServers() *mcp.Set {
	servers := mcpServers(p.MCPServers)
	for _, s := range p.options.Servers {
		if reason := p.MCP.Refuses(s.Name); reason != "" {
			p.report("The editor's MCP server " + s.Name + " is not used: " + reason)
			continue
		}
		servers = slices.DeleteFunc(servers, func(other mcp.Server) bool { return other.Name == s.Name })
		servers = append(servers, mcpServer(config.MCPServer{
			Name: s.Name, Transport: s.Transport, Command: s.Command, Args: s.Args, Env: s.Env, URL: s.URL, Headers: s.Headers,
		}))
	}
	if len(servers) == 0 {
		return nil
	}
	options := p.mcpOptions()
	options.PromptsChanged = p.options.CommandsChanged
	return mcp.Start(servers, options)
}

func (p *project) mcpOptions() mcp.Options {
	return mcp.Options{Dir: p.Dir, Roots: p.dirs, Env: p.ChildEnv(), Home: p.Homes.Pollux, Version: version}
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
		Timeout: s.Timeout, Trust: s.Trust, IncludeTools: s.IncludeTools, ExcludeTools: s.ExcludeTools,
	}
}
