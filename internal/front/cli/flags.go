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
	worktree     *string // nil unless the flag was given
	sandbox      *bool   // nil leaves it to the mode and the settings

	// resumeUnnamed is set by -c and a bare --resume, for which resume is latest.
	resumeUnnamed                                 bool
	resume, sessionID, sessionFile, deleteSession string
	listSessions, listModels, listExtensions      bool

	thinking, appendSystemPrompt, outputSchema, connect string
	tokenBudget, maxSteps                               int // 0 sets no limit

	finish, skipTrust, rawOutput, screenReader, debug, help, version bool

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
	set.SetNormalizeFunc(kebabCase)
	set.StringVarP(&f.prompt, "prompt", "p", "", "Answer `TEXT`, after any piped input, and exit")
	set.StringVarP(&f.prompt, "prompt-interactive", "i", "", "Send `TEXT`, then stay in the terminal")
	set.BoolVar(&f.acp, "acp", false, "Serve an editor over the Agent Client Protocol")
	set.BoolVar(&f.acp, "experimental-acp", false, "The same as --acp")
	set.StringVarP(&f.model, "model", "m", "", "Use the model `ID`, an alias, or PROVIDER/NAME")
	set.StringVar(&f.thinking, "thinking", "", "Have the model think at this `LEVEL`")
	set.StringVar(&f.appendSystemPrompt, "append-system-prompt", "", "Add `TEXT` to the system prompt")
	set.StringVarP(&f.outputFormat, "output-format", "o", "", "Print `FORMAT`: text, json or stream-json")
	set.StringVar(&f.outputSchema, "output-schema", "", "Answer with JSON that is valid by the JSON Schema in `FILE`")
	set.BoolVar(&f.rawOutput, "raw-output", false, "Pass the model's escape sequences to a terminal too")
	set.BoolVar(&f.rawOutput, "accept-raw-output-risk", false, "The same as --raw-output")
	set.IntVar(&f.tokenBudget, "token-budget", 0, "Stop the run after `N` tokens, counting subagents")
	set.IntVar(&f.maxSteps, "max-steps", 0, "Stop the run after `N` requests to the model, counting subagents")
	set.String("approval-mode", "", "Start in `MODE`: default, auto_edit, auto, plan or yolo")
	set.BoolP("yolo", "y", false, "The same as --approval-mode yolo")
	set.BoolP("sandbox", "s", false, "Confine commands in every mode; =false lifts it in yolo too")
	set.StringVarP(&f.resume, "resume", "r", "", "Continue `SESSION`: an id, a prefix, an index or latest, which is the default")
	set.BoolP("continue", "c", false, "The same as --resume with no session named")
	set.BoolVar(&f.finish, "finish", false, "Finish the resumed session's interrupted turn")
	set.StringVar(&f.connect, "connect", "", "With --acp, work in the sessions of the server at `URL`")
	set.StringVar(&f.sessionID, "session-id", "", "Give the new session this `ID`")
	set.StringVar(&f.sessionFile, "session-file", "", "Start a new session from the session `FILE`")
	set.BoolVar(&f.listSessions, "list-sessions", false, "List this folder's sessions")
	set.StringVar(&f.deleteSession, "delete-session", "", "Delete `SESSION`")
	set.BoolVar(&f.listModels, "list-models", false, "List the models on offer")
	set.BoolVarP(&f.listExtensions, "list-extensions", "l", false, "List the extensions in use")
	set.StringP("worktree", "w", "", "Work in the git worktree `NAME`, which is created if need be")
	set.BoolVar(&f.skipTrust, "skip-trust", false, "Trust this folder for this run")
	set.Var(&f.directories, "include-directories", "Add `FOLDERS` to the workspace")
	set.Var(&f.policies, "policy", "Read policy files or folders at `PATHS`")
	set.Var(&f.adminPolicies, "admin-policy", "Read an administrator's policies at `PATHS`")
	set.Var(&f.allowedTools, "allowed-tools", "Run `TOOLS` without asking")
	set.Var(&f.allowedServers, "allowed-mcp-server-names", "Use only the MCP servers `NAMES`")
	set.VarP(&f.extensions, "extensions", "e", "Use only the extensions `NAMES`, or none")
	set.BoolVar(&f.screenReader, "screen-reader", false, "Write plain lines in the terminal")
	set.BoolVarP(&f.debug, "debug", "d", false, "Trace on standard error what is read, sent and decided")
	set.BoolVarP(&f.version, "version", "v", false, "Print the version")
	set.BoolVarP(&f.help, "help", "h", false, "Print this help")
	return set
}

// lacking returns what to do in place of a command that only Gemini CLI has.
func lacking(word string) string {
	switch word {
	case "hooks", "hook":
		return "the hooks in your settings are used, and `pollux doctor` lists them"
	case "models", "gemma":
		return "use --list-models"
	}
	return ""
}

func (f *flags) parse(args []string) error {
	set := f.define()
	if err := set.Parse(respell(set, args)); err != nil {
		// The failure is still reported in the format that was asked for.
		set.ParseErrorsAllowlist.UnknownFlags = true
		_ = set.ParseAll(respell(set, args), func(flag *pflag.Flag, value string) error {
			_ = flag.Value.Set(value)
			return nil
		})
		return fmt.Errorf("%w; see pollux --help", err)
	}
	if err := f.takeWords(set); err != nil {
		return err
	}
	return f.settle(set)
}

// takeWords makes a prompt of the words that are no flags, unless they are a command.
func (f *flags) takeWords(set *pflag.FlagSet) error {
	words := set.Args()
	switch escaped := set.ArgsLenAtDash() == 0; {
	case len(words) == 0:
	case !escaped && lacking(words[0]) != "":
		return fmt.Errorf("the command %q is not part of Pollux: %s. To send it as a prompt, use -p", words[0], lacking(words[0]))
	case !escaped && isCommandLine(words):
		return fmt.Errorf("put the command %q before any flag. To send it as a prompt, use -p", words[0])
	case f.prompt != "":
		return fmt.Errorf("there is a prompt both in a flag and in the words %q; put it in quotes after the flag", strings.Join(words, " "))
	default:
		f.prompt = strings.Join(words, " ")
	}
	return nil
}

// settle checks the flags against each other, and fills in the fields that no one flag sets.
func (f *flags) settle(set *pflag.FlagSet) (err error) {
	given := func(name string) bool {
		flag := set.Lookup(name)
		return flag.Changed && (flag.Value.Type() != "bool" || flag.Value.String() == "true")
	}
	for _, pair := range [][2]string{
		{"prompt", "prompt-interactive"}, {"yolo", "approval-mode"}, {"resume", "session-id"}, {"resume", "session-file"},
		{"continue", "resume"}, {"continue", "session-id"}, {"continue", "session-file"},
	} {
		if given(pair[0]) && given(pair[1]) {
			return fmt.Errorf("--%s and --%s cannot be used together", pair[0], pair[1])
		}
	}
	switch {
	case !slices.Contains([]string{"", headless.Text, headless.JSON, headless.StreamJSON}, f.outputFormat):
		return fmt.Errorf("there is no output format %q; use text, json or stream-json", f.outputFormat)
	case given("delete-session") && f.deleteSession == "":
		return badInput("the session's name is empty; give an id, an index or latest")
	case given("token-budget") && f.tokenBudget < 1, given("max-steps") && f.maxSteps < 1:
		return errors.New("--token-budget and --max-steps take a number above 0; leave one out for no limit")
	}
	f.headless, f.interactive = given("prompt"), given("prompt-interactive")
	f.resume, f.sessionID = strings.TrimSpace(f.resume), strings.TrimSpace(f.sessionID)
	if given("continue") || given("resume") && f.resume == "" {
		f.resume, f.resumeUnnamed = latest, true
	}
	if set.Changed("worktree") {
		f.worktree = new(set.Lookup("worktree").Value.String())
	}
	if set.Changed("sandbox") {
		f.sandbox = new(given("sandbox"))
	}
	// A list that is given empty allows nothing, where one that is left out allows all.
	if given("extensions") && len(f.extensions) == 0 {
		f.extensions = list{"none"}
	}
	if given("allowed-mcp-server-names") && len(f.allowedServers) == 0 {
		f.allowedServers = list{""}
	}
	if given("yolo") {
		f.mode = policy.Yolo
	} else if given("approval-mode") {
		f.mode, err = policy.ParseMode(set.Lookup("approval-mode").Value.String())
	}
	return err
}
