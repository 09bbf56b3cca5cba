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

	"github.com/spf13/cobra"

	"pollux/internal/fs/textfile"
	"pollux/internal/session"
	"pollux/internal/setup/config"
	"pollux/internal/wire/termtext"
)

const doctorHelp = `Shows the set-up of this folder and what in it is ignored, and checks the store
and each MCP server. It sends nothing to a model and prints no secret.

It takes the flags of pollux itself, such as --model and --skip-trust. It exits
52 if the set-up stops Pollux from starting, and 1 if another check fails.`

// storePatience bounds the check of a store whose host does not answer.
const storePatience = 15 * time.Second

// checkup prints each section as soon as it is known.
type checkup struct {
	*program
	failed   []string // the titles of sections with a fault
	printErr error
}

func (a *program) doctorCommand() *cobra.Command {
	cmd := command("doctor", "Show the set-up in use and check its health", 0, unlimited, a.doctor)
	cmd.Long = doctorHelp
	return a.withMainFlags(cmd)
}

func (a *program) doctor(ctx context.Context, operands []string) error {
	if len(operands) > 0 || a.flags.prompt != "" || a.flags.outputFormat != "" {
		return errors.New("pollux doctor takes no prompt and prints only text; see pollux doctor --help")
	}
	dir, err := a.dir()
	if err != nil {
		return err
	}
	c := &checkup{program: a}
	c.Section("Pollux", fmt.Sprintf("%s on %s/%s", version, runtime.GOOS, runtime.GOARCH))
	fault := a.core().Check(ctx, dir, c)
	if fault != nil {
		c.Result("Set-up", "", fault)
	}
	place, err := c.checkStore(ctx, dir)
	c.Result("Store", place, err)

	if err := cmp.Or(ctx.Err(), c.printErr); err != nil || len(c.failed) == 0 {
		return err
	}
	summary := fmt.Errorf("see what failed under %s", strings.Join(c.failed, ", "))
	if fault != nil {
		return exitError{exitConfig, summary}
	}
	return summary
}

// Section prints nothing when it has no lines.
func (c *checkup) Section(title string, lines ...string) {
	if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" }); len(lines) > 0 {
		body := strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ")
		c.printErr = cmp.Or(c.printErr, c.print(termtext.Safe(title+"\n  "+body+"\n")))
	}
}

func (c *checkup) Result(title, text string, err error) {
	if err != nil {
		c.failed, text = append(c.failed, title), strings.TrimSpace(text+"\nFAILED: "+err.Error())
	}
	c.Section(title, text)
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
	place += fmt.Sprint("\nsessions of this folder: ", len(listing.Sessions))
	for _, damage := range listing.Damage {
		place += "\n" + damage.String()
	}
	return place, nil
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
