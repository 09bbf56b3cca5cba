package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// MCPServer is one entry of mcpServers.
type MCPServer struct {
	Name      string
	Source    string // the file that defines it
	Transport string // "stdio", "http" or "sse"; empty for a url with no type

	Command string
	Args    []string
	Env     map[string]string // added to [Config.ChildEnv]
	Dir     string            // where Command runs

	URL              string
	Headers          map[string]string
	OAuth            OAuth
	AuthProviderType string

	Timeout      time.Duration // 0 if unset
	Trust        bool
	IncludeTools []string // nil includes every tool
	ExcludeTools []string
	Description  string

	disabled bool
}

// OAuth is how to sign in to a remote MCP server. All of it is optional.
type OAuth struct {
	ClientID         string
	ClientSecret     string
	AuthorizationURL string
	TokenURL         string
	RedirectURI      string
	Scopes           []string
}

// MCPFilter is what the settings and flags say about servers by name.
type MCPFilter struct {
	off      bool
	allowed  [][]string // a server must be in each
	excluded []string
	disabled []string
}

// Refuses returns why a server may not be used, or "" if it may.
// [Settings.MCPServers] has already been through it.
func (f MCPFilter) Refuses(name string) string {
	switch {
	case f.off:
		return "admin.mcp.enabled is false"
	case containsFold(f.excluded, name):
		return "it is in mcp.excluded"
	case slices.ContainsFunc(f.allowed, func(list []string) bool { return !containsFold(list, name) }):
		return "it is not in mcp.allowed or --allowed-mcp-server-names"
	case containsFold(f.disabled, name):
		return "it is disabled in " + serverEnablementName
	}
	return ""
}

// allow narrows the filter to names. As in Gemini CLI, an empty list sets no limit.
func (f *MCPFilter) allow(names []string) {
	if len(names) > 0 {
		f.allowed = append(f.allowed, names)
	}
}

const serverEnablementName = "mcp-server-enablement.json"

func serverName(s MCPServer) string { return s.Name }

// readServers adds the servers in n to list, each in place of its namesake.
func (l *loader) readServers(list []MCPServer, n node) []MCPServer {
	for name, member := range n.members() {
		if member.kind() == '"' { // as in "_comment": "..."
			l.ignore(member)
			continue
		}
		s := MCPServer{Name: name, Source: n.doc.path}
		var kind, httpURL string
		member.decode([]field{
			{"command", &s.Command}, {"args", &s.Args}, {"env", &s.Env}, {"cwd", &s.Dir},
			{"url", &s.URL}, {"httpUrl", &httpURL}, {"headers", &s.Headers},
			{"type", &kind},
			{"timeout", duration(&s.Timeout, time.Millisecond)},
			{"trust", &s.Trust}, {"description", &s.Description},
			{"includeTools", &s.IncludeTools}, {"excludeTools", &s.ExcludeTools},
			{"authProviderType", &s.AuthProviderType},
			{"oauth.enabled", nil}, {"oauth.scopes", &s.OAuth.Scopes},
			{"oauth.clientId", &s.OAuth.ClientID}, {"oauth.clientSecret", &s.OAuth.ClientSecret},
			{"oauth.authorizationUrl", &s.OAuth.AuthorizationURL}, {"oauth.tokenUrl", &s.OAuth.TokenURL},
			{"oauth.redirectUri", &s.OAuth.RedirectURI},
			{"disabled", &s.disabled}, {"enabled", opposite(&s.disabled)},
			// A subagent's file spells some of them otherwise.
			{"http_url", &httpURL}, {"include_tools", &s.IncludeTools}, {"exclude_tools", &s.ExcludeTools},
			{"auth.type", func(n node) {
				if kind := n.text(); kind != "oauth" {
					s.AuthProviderType = kind
				}
			}},
			{"auth.scopes", &s.OAuth.Scopes}, {"auth.client_id", &s.OAuth.ClientID}, {"auth.client_secret", &s.OAuth.ClientSecret},
			{"auth.authorization_url", &s.OAuth.AuthorizationURL}, {"auth.token_url", &s.OAuth.TokenURL},
			{"auth.redirect_uri", &s.OAuth.RedirectURI},
		}, l.ignore)
		// Other agents' files, which people paste from, have many words for a type.
		switch kind = strings.ToLower(kind); {
		case httpURL != "":
			s.Transport, s.URL = "http", httpURL
		case s.URL == "" && s.Command != "":
			s.Transport = "stdio"
		case kind == "sse" || kind == "stdio":
			s.Transport = kind
		case strings.Contains(kind, "http"):
			s.Transport = "http"
		}
		list = put(list, s, serverName)
	}
	return list
}

// addExtensionServer adds a server under the user's entry of the same name, if
// there is one. The user's values win, and a tool must pass both filters.
func (l *loader) addExtensionServer(s MCPServer) {
	s.Trust = false // only the user can waive approval
	if i := slices.IndexFunc(l.MCPServers, func(own MCPServer) bool { return own.Name == s.Name }); i >= 0 {
		own := l.MCPServers[i]
		if own.Command == "" && own.URL == "" {
			own.Source, own.Transport, own.Command, own.URL = s.Source, s.Transport, s.Command, s.URL
			own.Dir, own.AuthProviderType = cmp.Or(own.Dir, s.Dir), cmp.Or(own.AuthProviderType, s.AuthProviderType)
			own.Headers = overlay(s.Headers, own.Headers)
			if own.Args == nil {
				own.Args = s.Args
			}
			if own.OAuth.ClientID == "" {
				own.OAuth = s.OAuth
			}
		}
		own.Timeout, own.Description = cmp.Or(own.Timeout, s.Timeout), cmp.Or(own.Description, s.Description)
		own.Env = overlay(s.Env, own.Env)
		own.ExcludeTools = append(own.ExcludeTools, s.ExcludeTools...)
		if own.IncludeTools == nil {
			own.IncludeTools = s.IncludeTools
		} else if s.IncludeTools != nil {
			own.IncludeTools = slices.DeleteFunc(own.IncludeTools, func(tool string) bool { return !slices.Contains(s.IncludeTools, tool) })
		}
		s = own
	}
	l.MCPServers = put(l.MCPServers, s, serverName)
}

func overlay(under, over map[string]string) map[string]string {
	if len(under) == 0 {
		return over
	}
	merged := maps.Clone(under)
	maps.Copy(merged, over)
	return merged
}

// settleServers drops the servers that may not start and gives the rest a folder.
func (l *loader) settleServers() {
	if len(l.MCPServers) == 0 {
		return
	}
	l.readServerEnablement()
	l.MCPServers = slices.DeleteFunc(l.MCPServers, func(s MCPServer) bool {
		switch reason := l.MCP.Refuses(s.Name); {
		case reason != "":
			l.note("MCP server %s is not started: %s.", s.Name, reason)
		case s.disabled:
			l.note("MCP server %s is not started: %s disables it.", s.Name, s.Source)
		case s.Command == "" && s.URL == "":
			l.tell("MCP server %s is not started: %s gives it neither a command nor a url.", s.Name, s.Source)
		default:
			return false
		}
		return true
	})
	for i, s := range l.MCPServers {
		if s.Transport == "stdio" {
			l.MCPServers[i].Dir = l.resolve(l.serverBase(), s.Dir)
		}
	}
}

// serverBase returns the folder that servers start in. For an untrusted project
// it is an empty one, since npx, python -m and the like run code from there.
func (l *loader) serverBase() string {
	if l.Trust.Trusted {
		return l.Dir
	}
	dir := filepath.Join(l.Homes.Pollux, "empty")
	os.MkdirAll(dir, 0o700) //nolint:errcheck // without it the server fails to start, which is reported
	return dir
}

// readServerEnablement reads what `gemini mcp disable` saves.
func (l *loader) readServerEnablement() {
	enabled := map[string]bool{}
	for _, dir := range l.Homes.Dirs() {
		if root, ok := l.open(filepath.Join(dir, serverEnablementName)); ok {
			for name, member := range root.members() {
				member.decode([]field{{"enabled", func(n node) { enabled[name] = n.boolean() }}}, nil)
			}
		}
	}
	for name, on := range enabled {
		if !on {
			l.MCP.disabled = append(l.MCP.disabled, name)
		}
	}
}
