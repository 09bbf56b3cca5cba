package slash

import (
	"context"
	"fmt"
	"strings"

	"pollux/internal/agent"
)

// refusals keep Gemini CLI's other commands, and the terminal's own, from reaching the model as prompts.
func refusals() (all []agent.Command) {
	const terminal = "it works in the terminal, where /help shows its form"
	for _, entry := range [][2]string{
		{"chat", "every session is saved as it goes: /rename names it, /resume or `pollux --resume` returns to it, `pollux sessions fork` keeps a point in it, and /export shares it"},
		{"export-session", "use /export"},
		{"shells bashes", "use /jobs"},
		{"restore", "use /rewind or /undo"},
		{"clear new", terminal + "; elsewhere, start a new session"},
		{"resume", terminal + "; elsewhere, use `pollux --resume` or the editor's history"},
		{"auth login logout", terminal + "; elsewhere, set an API key in the environment or in the editor"},
		{"mode", terminal + "; elsewhere, use --approval-mode or the editor's choice of mode"},
		{"copy transcript quit exit", terminal},
		{"shortcuts ?", "/help lists the commands, and in the terminal the keys"},
		{"commands", "/help lists them, and new ones are read when Pollux starts"},
		{"settings", "edit ~/.pollux/settings.json; `pollux doctor` shows what is in use"},
		{"editor", "set $VISUAL or $EDITOR"},
		{"vim", "Ctrl+G in the terminal writes the prompt in $EDITOR"},
		{"theme footer statusline corgi", "the screen takes its colours from the terminal, and has no other looks"},
		{"terminal-setup", "Ctrl+J makes a new line in every terminal"},
		{"ide", "run `pollux --acp` as the editor's agent"},
		{"docs", "the manual is in the docs folder of Pollux's source"},
		{"bug bug-memory profile", "`pollux doctor` and `pollux --debug` give what a report needs"},
		{"privacy", "Pollux collects nothing, and sends only what your work asks for"},
		{"upgrade", "Pollux has no plans to choose from, and does not update itself"},
		{"setup-github oncall", "run `pollux -p` in a workflow"},
		{"gemma", "serve the model locally and choose it with /model openai/NAME"},
		{"voice", "use the system's dictation"},
	} {
		for name := range strings.FieldsSeq(entry[0]) {
			all = append(all, agent.Command{Name: name, Unlisted: true, Unsaved: name == "auth" || name == "login", Shows: always, Run: func(context.Context, *agent.Turn, string) (agent.Reply, error) {
				return agent.Reply{}, fmt.Errorf("/%s is not available here: %s", name, entry[1])
			}})
		}
	}
	return all
}
