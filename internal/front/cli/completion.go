package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

func runCompletion(_ context.Context, a *program, args []string) error {
	switch strings.Join(args, " ") {
	case "bash":
		return a.print(bashCompletion())
	case "zsh":
		return a.print(zshCompletion())
	case "fish":
		return a.print(fishCompletion())
	case "-h", "--help":
		return a.print("Usage: pollux completion bash|zsh|fish\n\nFor example, in ~/.bashrc: source <(pollux completion bash)\n")
	}
	return badInput("name one shell: pollux completion bash, zsh or fish")
}

// completable is a flag as a shell sees it.
type completable struct {
	long, short, help string
	takesValue        bool
	values            string // a word list or a command substitution; "" for files
}

func completables() []completable {
	const sessions = `latest $(pollux --list-sessions 2>/dev/null | sed -n "s/.*\[\(.*\)\]$/\1/p")`
	values := map[string]string{
		"output-format": "text json stream-json", "approval-mode": "default auto_edit plan yolo",
		"model": `$(pollux --list-models 2>/dev/null | cut -d" " -f1)`, "resume": sessions, "delete-session": sessions,
	}
	var all []completable
	new(flags).define().VisitAll(func(f *pflag.Flag) {
		_, help := pflag.UnquoteUsage(f)
		help = strings.NewReplacer("'", "", ":", ",").Replace(help)
		all = append(all, completable{f.Name, f.Shorthand, help, f.Value.Type() != "bool", values[f.Name]})
	})
	return all
}

func (c completable) spellings() []string {
	if c.short == "" {
		return []string{"--" + c.long}
	}
	return []string{"--" + c.long, "-" + c.short}
}

func bashCompletion() string {
	var cases strings.Builder
	var options, commands []string
	for _, c := range completables() {
		options = append(options, "--"+c.long)
		if c.values != "" {
			fmt.Fprintf(&cases, "    %s) words=%s ;;\n", strings.Join(c.spellings(), "|"), `"`+c.values+`"`)
		}
	}
	for _, command := range subcommands() {
		commands = append(commands, command.name)
		fmt.Fprintf(&cases, "    %s) words='%s' ;;\n", command.name, strings.Join(command.verbs, " "))
	}
	return fmt.Sprintf(`_pollux() {
  local current=${COMP_WORDS[COMP_CWORD]} words=
  [[ $COMP_CWORD == 1 ]] && words='%s'
  case ${COMP_WORDS[COMP_CWORD-1]} in
%s  esac
  [[ $current == -* ]] && words='%s'
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _pollux pollux
`, strings.Join(commands, " "), &cases, strings.Join(options, " "))
}

func zshCompletion() string {
	var specs, cases strings.Builder
	for _, c := range completables() {
		value := ""
		if c.values != "" {
			value = ":value:{compadd -- " + c.values + "}"
		} else if c.takesValue {
			value = ":value:_files"
		}
		for _, spelling := range c.spellings() {
			fmt.Fprintf(&specs, "    '*%s[%s]%s' \\\n", spelling, c.help, value)
		}
	}
	var commands []string
	for _, command := range subcommands() {
		commands = append(commands, command.name)
		fmt.Fprintf(&cases, "    %s) if (( CURRENT == 3 )); then compadd -- %s; else _files; fi; return ;;\n", command.name, strings.Join(command.verbs, " "))
	}
	return fmt.Sprintf(`#compdef pollux
_pollux() {
  (( CURRENT > 2 )) && case $words[2] in
%s  esac
  _arguments \
%s    '1:command:(%s)' '*:file:_files'
}
if [[ $funcstack[1] == _pollux ]]; then _pollux "$@"; else compdef _pollux pollux; fi
`, &cases, &specs, strings.Join(commands, " "))
}

func fishCompletion() string {
	var script strings.Builder
	for _, command := range subcommands() {
		fmt.Fprintf(&script, "complete -c pollux -n __fish_use_subcommand -f -a %s -d '%s'\n", command.name, command.summary)
		fmt.Fprintf(&script, "complete -c pollux -n '__fish_seen_subcommand_from %s' -a '%s'\n", command.name, strings.Join(command.verbs, " "))
	}
	for _, c := range completables() {
		fmt.Fprintf(&script, "complete -c pollux -l %s -d '%s'", c.long, c.help)
		if c.short != "" {
			script.WriteString(" -s " + c.short)
		}
		if c.values != "" {
			fmt.Fprintf(&script, " -x -a '%s'", strings.NewReplacer("$(", "(", "$/", `\\$/`).Replace(c.values))
		} else if c.takesValue {
			script.WriteString(" -r")
		}
		script.WriteString("\n")
	}
	return script.String()
}
