package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"pollux/internal/front/headless"
	"pollux/internal/guard/policy"
)

// flags are the options of the main command.
type flags struct {
	prompt       string // from -p, -i or the positional words
	headless     bool   // -p was given
	interactive  bool   // -i was given
	acp          bool
	model        string
	outputFormat string
	mode         policy.Mode
	sandbox      *bool // nil leaves it to the mode and the settings

	resume, sessionID, sessionFile, deleteSession string
	listSessions, listModels, listExtensions      bool

	skipTrust, screenReader, debug, help, version bool

	directories, policies, adminPolicies, allowedTools, allowedServers, extensions list
}

// list is a flag that can be repeated or given values separated by commas.
// Unlike pflag's own it takes quotes as they are, and keeps "tool(a, b)" whole.
type list []string

func (l *list) String() string { return strings.Join(*l, ",") }

func (*list) Type() string { return "list" }

func (l *list) Set(value string) error {
	item := ""
	for piece := range strings.SplitSeq(value, ",") {
		if item += piece; strings.Count(item, "(") > strings.Count(item, ")") {
			item += ","
		} else if item = strings.TrimSpace(item); item != "" {
			*l, item = append(*l, item), ""
		}
	}
	if item != "" {
		*l = append(*l, strings.TrimSuffix(item, ","))
	}
	return nil
}

func (f *flags) define() *pflag.FlagSet {
	set := pflag.NewFlagSet("pollux", pflag.ContinueOnError)
	set.SortFlags = false
	set.SetOutput(io.Discard)
	set.StringVarP(&f.prompt, "prompt", "p", "", "Answer `TEXT`, after any piped input, and exit")
	set.StringVarP(&f.prompt, "prompt-interactive", "i", "", "Send `TEXT`, then stay in the terminal")
	set.BoolVar(&f.acp, "acp", false, "Serve an editor over the Agent Client Protocol")
	set.BoolVar(&f.acp, "experimental-acp", false, "The same as --acp")
	set.StringVarP(&f.model, "model", "m", "", "Use the model `ID`, an alias, or PROVIDER/NAME")
	set.StringVarP(&f.outputFormat, "output-format", "o", "", "Print `FORMAT`: text, json or stream-json")
	set.String("approval-mode", "", "Start in `MODE`: default, auto_edit, plan or yolo")
	set.BoolP("yolo", "y", false, "The same as --approval-mode yolo")
	set.BoolP("sandbox", "s", false, "Confine commands in every mode; =false lifts it in yolo too")
	set.StringVarP(&f.resume, "resume", "r", "", "Continue `SESSION`: an id, a prefix, an index or latest")
	set.Lookup("resume").NoOptDefVal = latest
	set.StringVar(&f.sessionID, "session-id", "", "Give the new session this `ID`")
	set.StringVar(&f.sessionFile, "session-file", "", "Start a new session from the session `FILE`")
	set.BoolVar(&f.listSessions, "list-sessions", false, "List this folder's sessions")
	set.StringVar(&f.deleteSession, "delete-session", "", "Delete `SESSION`")
	set.BoolVar(&f.listModels, "list-models", false, "List the models on offer")
	set.BoolVarP(&f.listExtensions, "list-extensions", "l", false, "List the extensions in use")
	set.BoolVar(&f.skipTrust, "skip-trust", false, "Trust this folder for this run")
	set.Var(&f.directories, "include-directories", "Add `FOLDERS` to the workspace")
	set.Var(&f.policies, "policy", "Read policy files or folders at `PATHS`")
	set.Var(&f.adminPolicies, "admin-policy", "Read an administrator's policies at `PATHS`")
	set.Var(&f.allowedTools, "allowed-tools", "Run `TOOLS` without asking")
	set.Var(&f.allowedServers, "allowed-mcp-server-names", "Use only the MCP servers `NAMES`")
	set.VarP(&f.extensions, "extensions", "e", "Use only the extensions `NAMES`, or none")
	set.BoolVar(&f.screenReader, "screen-reader", false, "Write plain lines in the terminal")
	set.BoolVarP(&f.debug, "debug", "d", false, "Say on standard error what was read and ignored")
	set.BoolVarP(&f.version, "version", "v", false, "Print the version")
	set.BoolVarP(&f.help, "help", "h", false, "Print this help")
	return set
}

// lacking returns what to do in place of a flag or command that only Gemini CLI has.
func lacking(arg string) string {
	switch name, _, _ := strings.Cut(arg, "="); name {
	case "-w", "--worktree":
		return "run `git worktree add` and start Pollux there"
	case "--raw-output", "--accept-raw-output-risk":
		return "output to a pipe or file is always unchanged"
	case "extensions", "extension", "skills", "skill", "hooks", "hook":
		return "those already installed are used, and `pollux doctor` lists them"
	case "models", "gemma":
		return "use --list-models"
	}
	return ""
}

func (f *flags) parse(args []string) error {
	set := f.define()
	if err := set.Parse(joinValues(args)); err != nil {
		// The failure is still reported in the format that was asked for.
		set.ParseErrorsAllowlist.UnknownFlags = true
		_ = set.Parse(joinValues(args))
		for _, arg := range args {
			if instead := lacking(arg); instead != "" && strings.HasPrefix(arg, "-") {
				return fmt.Errorf("the flag %s is not part of Pollux: %s", arg, instead)
			}
		}
		return fmt.Errorf("%w; see pollux --help", err)
	}
	if err := checkFirstWord(set); err != nil {
		return err
	}
	f.headless, f.interactive = set.Changed("prompt"), set.Changed("prompt-interactive")
	if set.Changed("sandbox") {
		confine, _ := set.GetBool("sandbox")
		f.sandbox = &confine
	}
	for _, group := range [][]string{{"prompt", "prompt-interactive"}, {"yolo", "approval-mode"}, {"resume", "session-id"}, {"resume", "session-file"}} {
		if set.Changed(group[0]) && set.Changed(group[1]) {
			return fmt.Errorf("--%s and --%s cannot be used together", group[0], group[1])
		}
	}
	if set.NArg() > 0 && f.prompt != "" {
		return fmt.Errorf("there is a prompt both in a flag and in the words %q; put it in quotes after the flag", strings.Join(set.Args(), " "))
	}
	if set.NArg() > 0 {
		f.prompt = strings.Join(set.Args(), " ")
	}
	if !slices.Contains([]string{"", headless.Text, headless.JSON, headless.StreamJSON}, f.outputFormat) {
		return fmt.Errorf("there is no output format %q; use text, json or stream-json", f.outputFormat)
	}
	if set.Changed("delete-session") && f.deleteSession == "" || set.Changed("resume") && f.resume == "" {
		return exitError{exitInput, errors.New("the session's name is empty; give an id, an index or latest")}
	}
	return f.parseMode(set)
}

// checkFirstWord keeps a command from being sent to the model as a prompt.
func checkFirstWord(set *pflag.FlagSet) error {
	switch word := set.Arg(0); {
	case set.ArgsLenAtDash() == 0:
	case lacking(word) != "":
		return fmt.Errorf("the command %q is not part of Pollux: %s. To send it as a prompt, use -p", word, lacking(word))
	case slices.ContainsFunc(subcommands(), func(c subcommand) bool { return c.name == word }):
		return fmt.Errorf("put the command %q before any flag. To send it as a prompt, use -p", word)
	}
	return nil
}

func (f *flags) parseMode(set *pflag.FlagSet) (err error) {
	if yolo, _ := set.GetBool("yolo"); yolo {
		f.mode = policy.Yolo
	}
	if name, _ := set.GetString("approval-mode"); set.Changed("approval-mode") {
		f.mode, err = policy.ParseMode(name)
	}
	return err
}

// joinValues rewrites the optional values that pflag takes only after an equals sign.
func joinValues(args []string) []string {
	var joined []string
	for i := 0; i < len(args); i++ {
		arg, next := args[i], "-"
		if i+1 < len(args) {
			next = args[i+1]
		}
		switch {
		case arg == "--":
			return append(joined, args[i:]...)
		case arg == "--no-sandbox":
			arg = "--sandbox=false"
		case (arg == "--resume" || arg == "-r") && !strings.HasPrefix(next, "-"):
			arg, i = "--resume="+next, i+1
		case (arg == "--sandbox" || arg == "-s") && (next == "true" || next == "false"):
			arg, i = "--sandbox="+next, i+1
		}
		joined = append(joined, arg)
	}
	return joined
}

func usage() string {
	var text strings.Builder
	text.WriteString(`Pollux is a coding agent for editors, scripts and the terminal.

Usage:
  pollux [flags] [PROMPT]    work in the terminal
  pollux -p PROMPT [flags]   answer one prompt and exit
  pollux --acp [flags]       serve an editor
  pollux COMMAND --help

Commands:
`)
	for _, command := range subcommands() {
		fmt.Fprintf(&text, "  %-12s%s\n", command.name, command.summary)
	}
	text.WriteString("\nFlags:\n" + new(flags).define().FlagUsages())
	return text.String()
}
