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

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"pollux/internal/app"
	"pollux/internal/setup/config"
	"pollux/internal/wire/termtext"
)

func (a *program) mcpCommand() *cobra.Command {
	var scope string
	remove := command("remove NAME", "Remove a server", 1, 1, func(_ context.Context, name []string) error { return a.removeServer(name[0], scope) })
	remove.Flags().StringVarP(&scope, "scope", "s", "project", "`SCOPE` is project or user")
	return group("mcp", "Add, remove and list MCP servers", exitFailure, a.addServerCommand(), remove,
		command("enable NAME", "Use a server again", 1, 1, func(_ context.Context, name []string) error { return a.switchServer(name[0], true) }),
		command("disable NAME", "Stop using a server, in every project", 1, 1, func(_ context.Context, name []string) error { return a.switchServer(name[0], false) }),
		command("list", "Connect to each server and show how it is", 0, 0, a.listServers),
		command("auth NAME", "Sign in to a remote server", 1, 1, func(ctx context.Context, name []string) error { return a.signIn(ctx, name[0]) }))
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

func (a *program) addServerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add [flags] NAME {COMMAND [ARGS...] [-- ARGS...] | URL}", Short: "Add a server", DisableFlagParsing: true}
	f, set := new(addFlags), cmd.Flags()
	set.SortFlags = false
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
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		known, words := splitKnownFlags(set, args)
		if err := set.Parse(known); err != nil {
			return flagError(cmd, err)
		} else if set.Changed("help") {
			return cmd.Help()
		}
		return a.addServer(f, words)
	}
	return cmd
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
		if flag != nil && (flag.Name == "help" || flag.Name == "debug") {
			flag = nil // many servers have these too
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

func (a *program) addServer(f *addFlags, words []string) error {
	if len(words) < 2 || words[0] == "" || words[1] == "" {
		return badInput("mcp add takes a name, then a command or URL; see pollux mcp add --help")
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
		file := config.ProjectSettingsFile(settings.Dir)
		return settings, file, settings.CheckProjectFile(file)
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

func (a *program) listServers(ctx context.Context, _ []string) error {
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
