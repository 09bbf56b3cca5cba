package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"pollux/internal/app"
	"pollux/internal/setup/config"
	"pollux/internal/wire/termtext"
)

const mcpUsage = `Usage:
  pollux mcp add [flags] NAME COMMAND [ARGS...] [-- ARGS...]
  pollux mcp add [flags] NAME URL
  pollux mcp remove [--scope SCOPE] NAME
  pollux mcp enable|disable NAME
  pollux mcp list         Connect to each server and show how it is
  pollux mcp auth NAME    Sign in to a remote server

Flags of add:
`

func runMCP(ctx context.Context, a *program, args []string) error {
	err := pflag.ErrHelp
	if len(args) > 0 {
		err = a.runMCPVerb(ctx, args[0], args[1:])
	}
	if errors.Is(err, pflag.ErrHelp) {
		return a.print(mcpUsage + new(addFlags).set().FlagUsages())
	}
	return err
}

func (a *program) runMCPVerb(ctx context.Context, verb string, args []string) error {
	set := pflag.NewFlagSet(verb, pflag.ContinueOnError)
	set.Usage = func() {}
	switch verb {
	case "add":
		return a.addServer(args)
	case "remove":
		scope := set.StringP("scope", "s", "project", "")
		if err := parseMCPArgs(set, args, 1); err != nil {
			return err
		}
		return a.removeServer(set.Arg(0), *scope)
	case "enable", "disable":
		if err := parseMCPArgs(set, args, 1); err != nil {
			return err
		}
		return a.switchServer(set.Arg(0), verb == "enable")
	case "list":
		if err := parseMCPArgs(set, args, 0); err != nil {
			return err
		}
		return a.listServers(ctx)
	case "auth":
		if err := parseMCPArgs(set, args, 1); err != nil {
			return err
		}
		return a.signIn(ctx, set.Arg(0))
	case "help", "-h", "--help":
		return pflag.ErrHelp
	}
	return fmt.Errorf("mcp has no command %q; it has add, remove, enable, disable, list and auth", verb)
}

func parseMCPArgs(set *pflag.FlagSet, args []string, names int) error {
	if err := set.Parse(args); err != nil {
		return err
	}
	if set.NArg() != names {
		return badInput("mcp %s takes %s; see pollux mcp --help", set.Name(), []string{"no arguments", "one server's name"}[names])
	}
	return nil
}

// serverEntry is a member of mcpServers.
type serverEntry struct {
	Command      string            `json:"command,omitzero"`
	Args         []string          `json:"args,omitempty"`
	Env          map[string]string `json:"env,omitempty"`
	URL          string            `json:"url,omitzero"`
	Type         string            `json:"type,omitzero"`
	Headers      map[string]string `json:"headers,omitempty"`
	Timeout      uint              `json:"timeout,omitzero"`
	Trust        bool              `json:"trust,omitzero"`
	Description  string            `json:"description,omitzero"`
	IncludeTools []string          `json:"includeTools,omitzero"`
	ExcludeTools []string          `json:"excludeTools,omitzero"`
}

type addFlags struct {
	serverEntry
	scope, transport string
	env, headers     []string
}

func (f *addFlags) set() *pflag.FlagSet {
	set := pflag.NewFlagSet("add", pflag.ContinueOnError)
	set.SortFlags, set.Usage = false, func() {}
	set.StringVarP(&f.scope, "scope", "s", "project", "`SCOPE` is project or user")
	set.StringVarP(&f.transport, "transport", "t", "", "`TYPE` is stdio, http or sse (default: stdio, or for a URL whichever answers)")
	set.StringVar(&f.transport, "type", "", "")
	set.Lookup("type").Hidden = true
	set.StringArrayVarP(&f.env, "env", "e", nil, "Give the command `NAME=value`")
	set.StringArrayVarP(&f.headers, "header", "H", nil, "Send the URL the header `'Name: value'`")
	set.UintVar(&f.Timeout, "timeout", 0, "Wait `MS` milliseconds for each answer (default 600000)")
	set.BoolVar(&f.Trust, "trust", false, "Run its tools without asking")
	set.StringVar(&f.Description, "description", "", "Describe it with `TEXT`")
	set.StringSliceVar(&f.IncludeTools, "include-tools", nil, "Use only the tools `NAMES`")
	set.StringSliceVar(&f.ExcludeTools, "exclude-tools", nil, "Leave out the tools `NAMES`")
	return set
}

// splitKnownFlags takes set's flags from anywhere before "--", as Gemini CLI does.
// Other flags after the first two words are the server's.
func splitKnownFlags(set *pflag.FlagSet, args []string) (known, words []string) {
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		var flag *pflag.Flag
		if long, ok := strings.CutPrefix(name, "--"); ok {
			flag = set.Lookup(long)
		} else if len(name) == 2 && name[0] == '-' {
			flag = set.ShorthandLookup(name[1:])
		}
		switch {
		case args[i] == "--":
			return known, append(words, args[i+1:]...)
		case flag != nil && flag.NoOptDefVal == "" && !hasValue && i+1 < len(args):
			known = append(known, args[i], args[i+1])
			i++
		case flag != nil || len(words) < 2 && strings.HasPrefix(name, "-"):
			known = append(known, args[i])
		default:
			words = append(words, args[i])
		}
	}
	return known, words
}

// entry returns the settings for a server that is reached by target.
func (f *addFlags) entry(target string, args []string) (serverEntry, error) {
	entry := f.serverEntry
	u, err := url.Parse(target)
	isURL := err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	switch {
	case !slices.Contains([]string{"", "stdio", "http", "sse"}, f.transport):
		return entry, badInput("--transport is stdio, http or sse, not %q; put the server's own flags after --", f.transport)
	case f.transport != "" && isURL == (f.transport == "stdio"):
		return entry, badInput("--transport stdio takes a command; http and sse take a URL that starts with http:// or https://")
	case isURL && len(args)+len(f.env) > 0:
		return entry, badInput("a URL takes no arguments and no --env; --header sends it a key")
	case isURL:
		entry.URL, entry.Type = target, f.transport
		entry.Headers, err = namedValues("--header", f.headers, ":")
	case len(f.headers) > 0:
		return entry, badInput("--header is for a URL; put the server's own flags after --")
	default:
		entry.Command, entry.Args = target, args
		entry.Env, err = namedValues("--env", f.env, "=")
	}
	return entry, err
}

func namedValues(flag string, pairs []string, separator string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, separator)
		if name = strings.TrimSpace(name); !found || name == "" {
			// It is not quoted, since it may be a key.
			return nil, badInput("%s takes NAME%svalue; put the server's own flags after --", flag, separator)
		}
		values[name] = strings.TrimSpace(value)
	}
	return values, nil
}

func (a *program) addServer(args []string) error {
	var f addFlags
	set := f.set()
	known, words := splitKnownFlags(set, args)
	if err := set.Parse(known); err != nil {
		return err
	}
	if len(words) < 2 || words[0] == "" || words[1] == "" {
		return badInput("mcp add takes a name, then a command or URL; see pollux mcp --help")
	}
	entry, err := f.entry(words[1], words[2:])
	if err != nil {
		return err
	}
	settings, file, err := a.settingsFile(f.scope)
	if err != nil {
		return err
	}
	if err := config.Set(file, entry, "mcpServers", words[0]); err != nil {
		return err
	}
	if !settings.Trust.Trusted && file != settings.Homes.SettingsFile() {
		a.warn("this folder is not trusted, so its servers will not start until you run pollux trust")
	}
	return a.print(termtext.Safe(fmt.Sprintf("MCP server %q saved in %s.\n", words[0], file)))
}

func (a *program) settingsFile(scope string) (*config.Config, string, error) {
	settings, err := a.localConfig()
	switch {
	case err != nil:
		return nil, "", err
	case scope == "user":
		return settings, settings.Homes.SettingsFile(), nil
	case scope == "project":
		return settings, config.ProjectSettingsFile(settings.Dir), nil
	}
	return nil, "", badInput("--scope is project or user, not %q", scope)
}

func (a *program) removeServer(name, scope string) error {
	settings, file, err := a.settingsFile(scope)
	if err != nil {
		return err
	}
	err = config.Remove(file, "mcpServers", name)
	switch s, found := app.FindServer(settings.MCPServers, name); {
	case errors.Is(err, config.ErrNotSet) && !found:
		return badInput("%s has no MCP server %q", file, name)
	case errors.Is(err, config.ErrNotSet) && s.Source == settings.Homes.SettingsFile():
		return badInput("MCP server %q is the user's; add --scope user", name)
	case errors.Is(err, config.ErrNotSet):
		return badInput("MCP server %q comes from %s, not %s; remove it there, or list it in mcp.excluded", name, s.Source, file)
	case err != nil:
		return err
	}
	if settings, err = a.localConfig(); err != nil {
		return err
	}
	if s, found := app.FindServer(settings.MCPServers, name); found {
		a.warn(fmt.Sprintf("%s still defines a server of that name", s.Source))
	}
	return a.print(termtext.Safe(fmt.Sprintf("MCP server %q removed from %s.\n", name, file)))
}

// switchServer saves a choice for every project, in Pollux's copy of the file
// that Gemini CLI keeps them in. That copy wins.
func (a *program) switchServer(name string, on bool) error {
	settings, err := a.localConfig()
	if err != nil {
		return err
	}
	if _, found := app.FindServer(settings.MCPServers, name); !found && settings.MCP.Refuses(name) == "" {
		return badInput("no MCP server %q is in use here; see pollux mcp list", name)
	}
	file := filepath.Join(settings.Homes.Pollux, "mcp-server-enablement.json")
	if err := config.Set(file, on, strings.ToLower(name), "enabled"); err != nil {
		return err
	}
	if !on {
		return a.print(termtext.Safe(fmt.Sprintf("MCP server %q disabled.\n", name)))
	}
	if settings, err = a.localConfig(); err != nil {
		return err
	}
	if reason := settings.MCP.Refuses(name); reason != "" {
		return badInput("MCP server %q stays off: %s", name, reason)
	}
	return a.print(termtext.Safe(fmt.Sprintf("MCP server %q enabled.\n", name)))
}

// openBrowser does what it can: the page is also printed.
func openBrowser(page string, env []string) {
	cmd := exec.Command("xdg-open", page)
	switch runtime.GOOS {
	case "darwin":
		cmd = exec.Command("open", page)
	case "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", page)
	}
	cmd.Env = env
	_ = cmd.Start()
}

func (a *program) listServers(ctx context.Context) error {
	dir, err := a.dir()
	if err != nil {
		return err
	}
	states, notices, err := a.core().ServerStates(ctx, dir)
	for _, notice := range notices {
		a.warn(notice)
	}
	if err != nil {
		return err
	} else if len(states) == 0 {
		return a.print("No MCP servers are in use. Add one with pollux mcp add.\n")
	}
	return a.print(termtext.Safe(strings.Join(states, "\n") + "\n"))
}

func (a *program) signIn(ctx context.Context, name string) error {
	dir, err := a.dir()
	if err != nil {
		return err
	}
	err = a.core().SignIn(ctx, dir, name, func(page string, env []string) {
		_ = a.print("Open this page to sign in:\n" + termtext.Safe(page) + "\n")
		if isTerminal(a.stdout) {
			openBrowser(page, env)
		}
	})
	if err != nil {
		return err
	}
	return a.print("Signed in.\n")
}
