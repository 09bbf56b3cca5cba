package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"pollux/internal/agent"
	"pollux/internal/app/slash"
	"pollux/internal/fs/textfile"
	"pollux/internal/session"
	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
	"pollux/internal/tool/mcp"
	"pollux/internal/wire/termtext"
)

const doctorUsage = `Usage: pollux doctor [flags]

Shows the set-up of this folder and what in it is ignored, and checks the store
and each MCP server. It sends nothing to a model and prints no secret.

It takes the flags of pollux itself, such as --model and --skip-trust. It exits
52 if the set-up stops Pollux from starting, and 1 if another check fails.
`

// storePatience bounds the check of a store whose host does not answer.
const storePatience = 15 * time.Second

// checkup prints each section as soon as it is known.
type checkup struct {
	*app
	failed   []string // the titles of sections with a fault
	printErr error
}

func runDoctor(ctx context.Context, a *app, args []string) error {
	if err := a.flags.parse(args); err != nil {
		return err
	} else if a.flags.help {
		return a.print(doctorUsage)
	} else if a.flags.prompt != "" || a.flags.outputFormat != "" {
		return errors.New("pollux doctor takes no prompt and prints only text; see pollux doctor --help")
	}
	dir, err := a.dir()
	if err != nil {
		return err
	}
	c := &checkup{app: a}
	c.section("Pollux", fmt.Sprintf("%s on %s/%s", version, runtime.GOOS, runtime.GOARCH))
	p, fault := a.newProject(agent.Options{Dir: dir})
	if fault == nil {
		fault = c.checkProject(ctx, p)
	}
	if fault != nil {
		c.result("Set-up", "", fault)
	}
	place, err := c.checkStore(ctx, dir)
	c.result("Store", place, err)

	if err := cmp.Or(ctx.Err(), c.printErr); err != nil || len(c.failed) == 0 {
		return err
	}
	summary := fmt.Errorf("see what failed under %s", strings.Join(c.failed, ", "))
	if fault != nil {
		return exitError{exitConfig, summary}
	}
	return summary
}

// section prints nothing when it has no lines.
func (c *checkup) section(title string, lines ...string) {
	if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" }); len(lines) > 0 {
		body := strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ")
		c.printErr = cmp.Or(c.printErr, c.print(termtext.Safe(title+"\n  "+body+"\n")))
	}
}

func (c *checkup) result(title, text string, err error) {
	if err != nil {
		c.failed, text = append(c.failed, title), strings.TrimSpace(text+"\nFAILED: "+err.Error())
	}
	c.section(title, text)
}

// checkProject returns what would stop a session from starting.
func (c *checkup) checkProject(ctx context.Context, p *project) error {
	p.servers = p.startServers()
	defer p.close()

	trust := "not trusted"
	if p.Trust.Trusted {
		trust = "trusted"
	}
	c.section("Folder", p.Dir, trust+", because "+p.Trust.Reason)
	model, err := describeModel(p)
	c.result("Model", model, err)
	c.section("Files read", slices.Concat(p.Files, policyFiles(p.Policies), []string{p.system.Path})...)
	_, memory := p.contextFiles(false)
	c.section("Context files", slices.Clone(memory)...)
	c.listCustom(p)

	p.servers.Wait(ctx)
	c.section("MCP servers", p.serverStates()...)
	if slices.ContainsFunc(p.servers.Status(), func(s mcp.Status) bool { return s.State != mcp.Connected }) {
		c.failed = append(c.failed, "MCP servers")
	}
	_, policyErr := p.newPolicy()
	_, sandboxErr := p.confinement()
	p.report(p.ignored()...)
	c.section("Ignored", p.problems...)
	return errors.Join(policyErr, sandboxErr)
}

func describeModel(p *project) (string, error) {
	name := cmp.Or(p.app.flags.model, p.Model.Name)
	model, err := p.models().Open(name)
	if err != nil {
		return name, err
	}
	credential, err := p.models().Credential(name)
	text := model.Info().ID + "\n" + p.describeCredential(name)
	if file := p.EnvFile(credential.Source); file != "" {
		text += "\n" + credential.Source + " comes from " + file
	}
	return text, err
}

func policyFiles(p config.Policies) []string {
	return slices.DeleteFunc(slices.Concat(p.Extension, p.Project, p.User, p.Admin, p.System), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

func (c *checkup) listCustom(p *project) {
	commands, problems := custom.Commands(customDirs(p.CommandDirs), builtInNames())
	p.reportErrors(problems)
	c.section("Extensions", describeEach(p.Extensions, func(e config.Extension) string { return e.Name + "  " + e.Dir })...)
	c.section("Commands", describeEach(commands, func(command custom.Command) string {
		if err := command.Check(); err != nil {
			p.report(err.Error())
			return ""
		}
		return "/" + command.Name + "  " + command.Path
	})...)
	c.section("Skills", describeEach(p.skills(), func(s custom.Skill) string { return s.Name + "  " + s.Dir })...)
	c.section("Subagents", describeEach(p.agents(), func(a subagent) string {
		if p.Agents.Overrides[a.Name].Disabled {
			p.report("Subagent " + a.Name + " is not used: agents.overrides disables it.")
			return ""
		}
		return a.Name + "  " + a.Path
	})...)
	// A hook's command is not shown, since a variable may have put a secret in it.
	c.section("Hooks", describeEach(p.Hooks, func(g config.HookGroup) string {
		return fmt.Sprintf("%s  %s:%d", strings.TrimSpace(g.Event+" "+g.Matcher), g.File, g.Line)
	})...)
}

func builtInNames() []string {
	return describeEach(slash.Commands(slash.Sources{}), func(c agent.Command) string { return c.Name })
}

func describeEach[T any](items []T, describe func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = describe(item)
	}
	return lines
}

// checkStore returns where sessions are kept, and why they could not be.
func (c *checkup) checkStore(ctx context.Context, dir string) (string, error) {
	homes, err := config.FindHomes(os.Getenv)
	if err != nil {
		return "", err
	}
	store, err := c.store()
	if err != nil {
		return "", err
	}
	place := "PostgreSQL"
	if os.Getenv("POLLUX_STORE") == "" {
		projects := filepath.Join(homes.Pollux, "projects")
		place = "files in " + projects
		if err := checkWritable(projects); err != nil {
			return place, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	listing, err := store.List(ctx, session.Query{Project: dir})
	if err != nil {
		return place, err
	}
	damage := describeEach(listing.Damage, session.Damage.String)
	return strings.Join(append([]string{place, fmt.Sprint("sessions of this folder: ", len(listing.Sessions))}, damage...), "\n"), nil
}

// checkWritable writes a file in dir or, if that is yet to be made, in its nearest parent.
func checkWritable(dir string) error {
	for _, err := os.Stat(dir); textfile.Absent(err) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	file, err := os.CreateTemp(dir, ".pollux-doctor-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString("\n")
	return cmp.Or(err, file.Sync(), file.Close())
}
