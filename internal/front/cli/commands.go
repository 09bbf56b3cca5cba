package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pollux/internal/front/headless"
	"pollux/internal/wire/termtext"
)

// commands builds the tree of subcommands. It does nothing else, and a run with
// only flags never calls it.
func (a *program) commands() *cobra.Command {
	cobra.EnableCommandSorting, cobra.MousetrapHelpText = false, ""
	root := &cobra.Command{
		Use:  "pollux [flags] [PROMPT]",
		Long: "Pollux is a coding agent for editors, scripts and the terminal.",
		Example: `  pollux                  work in the terminal
  pollux -p PROMPT        answer one prompt and exit
  pollux --acp            serve an editor`,
		Args: cobra.ArbitraryArgs, Run: func(*cobra.Command, []string) {}, // [program.run] does its work
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetOut(a.stdout)
	root.SetErr(io.Discard)
	root.SetFlagErrorFunc(flagError)
	root.AddCommand(a.sessionsCommand(), a.attachCommand(), a.serveCommand(),
		a.mcpCommand(), a.extensionsCommand(), a.skillsCommand(), a.trustCommand(), a.doctorCommand(), a.adoptCommand(),
		a.completionCommand(),
		command("version", "Print the version", 0, 0, func(context.Context, []string) error { return a.print(version + "\n") }))
	root.InitDefaultHelpCmd()

	main := a.flags.define()
	root.Flags().SortFlags = false
	root.Flags().AddFlagSet(main)
	root.PersistentFlags().AddFlag(main.Lookup("debug"))
	root.SetGlobalNormalizationFunc(kebabCase)
	return root
}

// commandNamed returns the subcommand that a word names, or nil.
func commandNamed(word string) *cobra.Command {
	root := new(program).commands()
	if found, _, _ := root.Find([]string{word}); found != root {
		return found
	}
	return nil
}

// isCommandLine tells a subcommand from a prompt, which "help me with this" is.
func isCommandLine(args []string) bool {
	for len(args) > 0 && (args[0] == "-d" || args[0] == "--debug") {
		args = args[1:]
	}
	switch {
	case len(args) == 0 || strings.HasPrefix(args[0], "-"):
		return false
	case args[0] == "help":
		return len(args) == 1 || strings.HasPrefix(args[1], "-") || commandNamed(args[1]) != nil
	case args[0] == "version":
		return len(args) == 1 || strings.HasPrefix(args[1], "-")
	}
	return args[0] == cobra.ShellCompRequestCmd || commandNamed(args[0]) != nil
}

func (a *program) runCommand(ctx context.Context, args []string) error {
	root := a.commands()
	// Gemini CLI has no "sessions", in which a "true" may be text to search for.
	if found, _, _ := root.Find(args); !found.DisableFlagParsing && found.HasParent() && found.Parent().Name() != "sessions" {
		args = respell(found.Flags(), args)
	} else if args[0] == cobra.ShellCompRequestCmd {
		a.completeFlags(root)
	}
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

const unlimited = -1

// command returns a subcommand that takes from least to most operands.
func command(use, summary string, least, most int, run func(ctx context.Context, operands []string) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: summary,
		Args: func(cmd *cobra.Command, operands []string) error {
			if len(operands) < least || most != unlimited && len(operands) > most {
				return badInput("usage: %s %s", cmd.Parent().CommandPath(), use)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, operands []string) error { return run(cmd.Context(), operands) },
	}
	cmd.Flags().SortFlags = false
	return cmd
}

// group returns a command that holds others. An unknown one exits with status.
func group(name, summary string, status int, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: summary, RunE: func(cmd *cobra.Command, operands []string) error {
		if len(operands) == 0 || operands[0] == "help" {
			return cmd.Help()
		}
		var names []string
		for _, member := range members {
			names = append(names, member.Name())
		}
		return exitError{status, fmt.Errorf("%s has no command %q; it has %s", cmd.CommandPath(), operands[0], strings.Join(names, ", "))}
	}}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return exitError{status, flagError(cmd, err)} })
	cmd.AddCommand(members...)
	return cmd
}

func flagError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// withMainFlags gives a command the flags of pollux itself, which amend the set-up.
// It refuses those named in unused.
func (a *program) withMainFlags(cmd *cobra.Command, unused ...string) *cobra.Command {
	a.flags.define().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = true // its help says so in a sentence
		cmd.Flags().AddFlag(flag)
	})
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if i := slices.IndexFunc(unused, cmd.Flags().Changed); i >= 0 {
			return badInput("--%s does not go with pollux %s", unused[i], cmd.Name())
		}
		return a.flags.settle(cmd.Flags())
	}
	return cmd
}

// runFlags returns the flags that say what one run of pollux itself does.
func runFlags() []string {
	return strings.Fields(`prompt prompt-interactive output-schema resume continue finish connect
		session-id session-file delete-session worktree`)
}

// bashWithoutHelpers replaces the one part of cobra's script that needs the bash-completion package.
const bashWithoutHelpers = `__pollux_init_completion() { COMPREPLY=() words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[COMP_CWORD]}; }` + "\n"

func (a *program) completionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "completion SHELL", Short: "Print a completion script for bash, zsh, fish or powershell",
		Example: "  source <(pollux completion bash)", ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
	}
	cmd.RunE = func(_ *cobra.Command, operands []string) error {
		switch root := cmd.Root(); strings.Join(operands, " ") {
		case "bash":
			return cmp.Or(root.GenBashCompletionV2(a.stdout, true), a.print(bashWithoutHelpers))
		case "zsh":
			return root.GenZshCompletion(a.stdout)
		case "fish":
			return root.GenFishCompletion(a.stdout, true)
		case "powershell":
			return root.GenPowerShellCompletionWithDesc(a.stdout)
		}
		return badInput("name one shell: pollux completion bash, zsh, fish or powershell")
	}
	return cmd
}

func (a *program) completeFlags(root *cobra.Command) {
	words := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	for flag, complete := range map[string]cobra.CompletionFunc{
		"output-format": words(headless.Text, headless.JSON, headless.StreamJSON),
		"approval-mode": words("default", "auto_edit", "auto", "plan", "yolo"),
		"model":         a.completeModel, "resume": a.completeSession, "delete-session": a.completeSession,
	} {
		_ = root.RegisterFlagCompletionFunc(flag, complete) // it fails only for an unknown flag
	}
}

func (a *program) completeSession(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	names := []string{latest}
	sessions, _ := a.projectSessions(cmd.Context()) // a shell has nowhere to show an error
	for _, s := range sessions {
		names = append(names, cobra.CompletionWithDesc(s.ID, termtext.Safe(s.Title)))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *program) completeModel(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if settings, err := a.localConfig(); err == nil {
		for _, model := range a.core().Credentials.Catalog(settings).List() {
			names = append(names, model.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
