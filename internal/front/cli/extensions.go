package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pollux/internal/front/headless"
	"pollux/internal/setup/config"
	"pollux/internal/setup/install"
	"pollux/internal/sys/proc"
	"pollux/internal/wire/termtext"
	"pollux/internal/wire/transport"
)

// installRun is a run of "pollux extensions" or "pollux skills", with the flags of all their commands.
type installRun struct {
	*program
	settings  *config.Config
	installer *install.Installer
	scope     install.Scope

	ref, path, format                                  string
	consent, all, autoUpdate, preRelease, skipSettings bool
}

// start reads the set-up. Only a command that reports on it has the extensions
// loaded, so that one which stops Pollux can still be removed.
func (c *installRun) start(cmd *cobra.Command, _ []string) (err error) {
	if flag := cmd.Flags().Lookup("scope"); flag != nil {
		if c.scope = install.Scope(strings.ToLower(flag.Value.String())); c.scope != install.User && c.scope != install.Workspace {
			return badInput("--scope is user or workspace, not %q", flag.Value)
		}
	}
	if name := cmd.CommandPath(); cmd.Name() != "list" && name != "pollux skills enable" && name != "pollux skills disable" {
		c.flags.extensions = list{"none"}
	}
	if c.settings, err = c.localConfig(); err != nil {
		return err
	}
	c.installer = install.New(install.Options{
		Homes: c.settings.Homes, Dir: c.settings.Dir, GitHubToken: c.settings.Getenv("GITHUB_TOKEN"), Network: transport.From(c.settings.Getenv),
		Env: c.settings.InstallerEnv(), Forbids: c.settings.ForbidsExtension, Consent: c.askConsent, Warn: c.warn,
	})
	return nil
}

func (c *installRun) askConsent(ctx context.Context, summary string) error {
	if fmt.Fprint(c.stderr, termtext.Safe(summary)); c.consent {
		return nil
	}
	agreed, err := c.confirm(ctx, "Nobody has checked this, and it acts with your rights. Install it?", "so nothing was changed; --consent agrees without asking")
	if err == nil && !agreed {
		return errors.New("you declined, so nothing was changed")
	}
	return err
}

func (c *installRun) say(format string, args ...any) error {
	return c.print(termtext.Safe(fmt.Sprintf(format, args...)) + "\n")
}

// group is [group] with the flags that several commands share.
func (c *installRun) group(name, summary string, members ...*cobra.Command) *cobra.Command {
	for _, member := range members {
		member.PreRunE = c.start
		if slices.Contains([]string{"install", "link", "update"}, member.Name()) {
			member.Flags().BoolVar(&c.consent, "consent", false, "Agree to what will run, without the question")
		}
	}
	cmd := group(name, summary, exitFailure, members...)
	cmd.Aliases = []string{strings.TrimSuffix(name, "s")}
	return cmd
}

func withScope(cmd *cobra.Command, usual install.Scope) *cobra.Command {
	cmd.Flags().StringP("scope", "s", string(usual), "`SCOPE` is user, or workspace for this folder")
	return cmd
}

func (a *program) extensionsCommand() *cobra.Command {
	c := &installRun{program: a}
	add := command("install SOURCE", "Install from a git URL, an archive or a folder", 1, 1, c.installExtension)
	add.Flags().StringVar(&c.ref, "ref", "", "Install this branch, tag or commit `REF`")
	add.Flags().BoolVar(&c.preRelease, "pre-release", false, "Take GitHub's pre-releases too")
	add.Flags().BoolVar(&c.skipSettings, "skip-settings", false, "Do not ask for its settings")
	add.Flags().BoolVar(&c.autoUpdate, "auto-update", false, "Has no effect: nothing updates by itself")
	list := command("list", "List the installed extensions", 0, 0, c.listInstalled)
	list.Flags().StringVarP(&c.format, "output-format", "o", headless.Text, "Print `FORMAT`: text or json")
	update := command("update {NAME | --all}", "Fetch an extension's source again", 0, 1, c.updateExtensions)
	uninstall := command("uninstall {NAME... | --all}", "Remove extensions, with their settings", 0, unlimited, c.uninstallExtensions)
	for _, cmd := range []*cobra.Command{update, uninstall} {
		cmd.Flags().BoolVar(&c.all, "all", false, "Take every extension")
	}
	create := command("new PATH [TEMPLATE]", "Start an extension of your own", 1, 2, c.newExtension)
	create.Long = create.Short + ". TEMPLATE is one of " + strings.Join(install.Templates(), ", ") + "."
	return c.group("extensions", "Install, update and remove extensions", add,
		command("link PATH", "Use a folder where it lies", 1, 1, c.linkExtension), list, update,
		withScope(command("enable NAME", "Use an extension again", 1, 1, c.switchExtension(true)), install.User),
		withScope(command("disable NAME", "Stop using an extension", 1, 1, c.switchExtension(false)), install.User),
		uninstall,
		withScope(command("config [NAME [SETTING]]", "Ask for the values of an extension's settings", 0, 2, c.configureExtensions), install.User),
		command("validate PATH", "Check an extension's files", 1, 1, c.validateExtension), create)
}

func (c *installRun) installExtension(ctx context.Context, operands []string) error {
	source, err := install.ParseSource(operands[0], c.ref)
	if err != nil {
		return err
	}
	if c.autoUpdate {
		c.warn("nothing updates by itself; pollux extensions update --all does it when you choose")
	}
	source.PreRelease = c.preRelease
	return c.addExtension(ctx, source, "installed")
}

func (c *installRun) linkExtension(ctx context.Context, operands []string) error {
	source, err := install.ParseLink(operands[0])
	if err != nil {
		return err
	}
	return c.addExtension(ctx, source, "linked")
}

func (c *installRun) addExtension(ctx context.Context, source install.Source, done string) error {
	e, err := c.installer.InstallExtension(ctx, source)
	if err != nil {
		return err
	}
	if err := c.say("Extension %q %s and enabled.", e.Name, done); err != nil {
		return err
	}
	return c.askMissingSettings(ctx, e)
}

// askMissingSettings asks only in a terminal, as a script's input is meant for something else.
func (c *installRun) askMissingSettings(ctx context.Context, e install.Extension) error {
	for _, setting := range e.Settings {
		if c.installer.HasSetting(e, setting.EnvVar) {
			continue
		}
		if c.skipSettings || !isTerminal(c.stdin) {
			c.warn(fmt.Sprintf("%s has no saved value; pollux extensions config %s asks for it", setting.EnvVar, e.Name))
		} else if err := c.askSetting(ctx, e, setting, install.User); err != nil {
			return err
		}
	}
	return nil
}

func (c *installRun) askSetting(ctx context.Context, e install.Extension, setting config.ExtensionSetting, scope install.Scope) error {
	question := fmt.Sprintf("%s: %s. %s\nValue of %s (Enter leaves it as it is): ", e.Name, cmp.Or(setting.Name, setting.EnvVar), setting.Description, setting.EnvVar)
	value, err := c.ask(ctx, question, setting.Sensitive)
	if errors.Is(err, io.EOF) {
		return badInput("there was no value for %s on standard input", setting.EnvVar)
	} else if err != nil || value == "" {
		return err
	}
	return c.installer.SaveSetting(e.Name, setting.EnvVar, value, scope)
}

func (c *installRun) configureExtensions(ctx context.Context, operands []string) error {
	c.all = len(operands) == 0
	extensions, err := c.chosen(operands[:min(1, len(operands))])
	if err != nil {
		return err
	}
	asked := 0
	for _, e := range extensions {
		for _, setting := range e.Settings {
			if len(operands) == 2 && !strings.EqualFold(operands[1], setting.Name) && operands[1] != setting.EnvVar {
				continue
			}
			asked++
			if err := c.askSetting(ctx, e, setting, c.scope); err != nil {
				return err
			}
		}
	}
	if asked == 0 && len(operands) == 2 {
		return fmt.Errorf("extension %s has no setting %q; leave it out to be asked for each", operands[0], operands[1])
	} else if asked == 0 {
		return c.say("There are no settings to ask for.")
	}
	return nil
}

// chosen returns the extensions that a command names, or with --all every one.
func (c *installRun) chosen(names []string) (extensions []install.Extension, err error) {
	if c.all == (len(names) > 0) {
		return nil, errors.New("give either an extension's name or --all")
	} else if c.all {
		return c.installer.Extensions()
	}
	for _, name := range names {
		e, err := c.installer.Extension(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(extensions, func(other install.Extension) bool { return other.Name == e.Name }) {
			extensions = append(extensions, e)
		}
	}
	return extensions, nil
}

// forChosen goes on past an extension that fails.
func (c *installRun) forChosen(ctx context.Context, names []string, do func(install.Extension) error) error {
	extensions, err := c.chosen(names)
	if err == nil && len(extensions) == 0 {
		return c.say("No extensions are installed.")
	}
	for i := 0; i < len(extensions) && ctx.Err() == nil; i++ {
		err = errors.Join(err, do(extensions[i]))
	}
	return cmp.Or(ctx.Err(), err)
}

func (c *installRun) updateExtensions(ctx context.Context, names []string) error {
	return c.forChosen(ctx, names, func(old install.Extension) error {
		if !old.CanUpdate() {
			return c.say("Extension %q has no source to fetch: it is used as it is in %s.", old.Name, old.Dir)
		}
		e, changed, err := c.installer.UpdateExtension(ctx, old)
		if err != nil {
			return err
		} else if !changed {
			return c.say("Extension %q is already up to date.", old.Name)
		}
		return errors.Join(c.say("Extension %q updated: %s → %s.", e.Name, old.Version, e.Version), c.askMissingSettings(ctx, e))
	})
}

func (c *installRun) uninstallExtensions(ctx context.Context, names []string) error {
	return c.forChosen(ctx, names, func(e install.Extension) error {
		err := c.installer.UninstallExtension(ctx, e)
		if c.all && errors.Is(err, install.ErrNotOurs) {
			c.warn(err.Error())
			return nil
		} else if err != nil {
			return err
		}
		return c.say("Extension %q uninstalled.", e.Name)
	})
}

func switched(on bool) string {
	if on {
		return "enabled"
	}
	return "disabled"
}

func (c *installRun) switchExtension(on bool) func(context.Context, []string) error {
	return func(ctx context.Context, names []string) error {
		return c.forChosen(ctx, names, func(e install.Extension) error {
			if reason := c.settings.ForbidsExtension(e.Source.Kind, e.Source.Location); on && reason != "" {
				return fmt.Errorf("extension %s stays off: %s", e.Name, reason)
			}
			if err := c.installer.SwitchExtension(e.Name, c.scope, on); err != nil {
				return err
			}
			return c.say("Extension %q %s in the %s scope.", e.Name, switched(on), c.scope)
		})
	}
}

// listedExtension has the names of Gemini CLI's, but for Reason.
type listedExtension struct {
	Name    string         `json:"name"`
	Version string         `json:"version"`
	Path    string         `json:"path"`
	Active  bool           `json:"isActive"`
	Reason  string         `json:"reason,omitzero"` // why it is not active
	Source  install.Source `json:"installMetadata,omitzero"`
}

func (c *installRun) listInstalled(context.Context, []string) error {
	if c.format != headless.Text && c.format != headless.JSON {
		return fmt.Errorf("there is no output format %q; use text or json", c.format)
	}
	extensions, err := c.installer.Extensions()
	if err != nil {
		return err
	}
	var listed []listedExtension
	var lines []string
	for _, e := range extensions {
		entry := listedExtension{Name: e.Name, Version: e.Version, Path: e.Dir, Source: e.Source, Reason: c.settings.UnusedExtensions[e.Name]}
		entry.Source.Location = e.Source.String()
		entry.Active = e.Broken == nil && slices.ContainsFunc(c.settings.Extensions, func(used config.Extension) bool { return used.Name == e.Name })
		state := "in use"
		if !entry.Active {
			if e.Broken != nil {
				entry.Reason = e.Broken.Error()
			}
			state = "not in use: " + entry.Reason
		}
		listed, lines = append(listed, entry), append(lines, strings.TrimSpace(e.Name+" "+e.Version)+", "+state, "  Path: "+e.Dir)
		if e.Source.Kind != "" {
			lines = append(lines, fmt.Sprintf("  Source: %s (%s)", e.Source, strings.TrimSpace(e.Source.Kind+" "+e.Source.Revision())))
		}
	}
	if c.format == headless.JSON {
		return c.printJSON(listed)
	}
	return c.say("%s", cmp.Or(strings.Join(lines, "\n"), "No extensions are installed."))
}

func (c *installRun) validateExtension(_ context.Context, operands []string) error {
	summary, ignored, err := install.Validate(operands[0])
	for _, notice := range ignored {
		c.warn(notice)
	}
	if err != nil {
		return err
	}
	return c.say("%sIt is valid.", summary)
}

func (c *installRun) newExtension(_ context.Context, operands []string) error {
	if err := install.NewExtension(operands[0], append(operands, "")[1]); err != nil {
		return err
	}
	return c.say("Created %s. To try it: pollux extensions link %s", operands[0], proc.Quote(operands[0]))
}
