package policy

import (
	"slices"
	"strings"
)

// part is one thing that a command line does.
type part struct {
	text        string // as written; empty for an unusual part
	words       []word // none if it is not a simple command
	assignments int    // how many of the first words are NAME=value
	redirects   bool   // it opens a file or feeds in text
	files       []word // those that it opens so
	repeats     bool   // the line has a loop
	substitutes bool   // it uses the output of another part
	unreadable  bool   // it could be anything
}

// word is an argument with its quotes removed.
type word struct {
	text   string
	varies bool // only the shell can tell its value, so text is as written
	glob   bool // it varies by * and ? alone
}

// splitter returns at least one part for a line.
type splitter func(line string) []part

// unusual returns a part for a construct that no prefix or pattern may approve.
// The commands inside it are parts of their own.
func unusual() part { return part{redirects: true, substitutes: true} }

// unreadable returns a part that could do anything.
func unreadable() part { return part{redirects: true, substitutes: true, unreadable: true} }

// plainWords returns the words of text if it is one command and nothing in it varies.
func (split splitter) plainWords(text string) ([]string, bool) {
	parts := split(text)
	if len(parts) != 1 || parts[0].redirects {
		return nil, false
	}
	var words []string
	for _, w := range parts[0].words {
		// A restriction such as "rm -rf ~" or "rm -rf /*" is about the word as written.
		if w.varies && strings.ContainsAny(w.text, "`(") {
			return nil, false
		}
		words = append(words, w.text)
	}
	return words, words != nil
}

// startsWith is the match that approves: word for word.
func (p part) startsWith(prefix []string) bool {
	return len(p.words) >= len(prefix) && slices.EqualFunc(p.words[:len(prefix)], prefix, func(w word, text string) bool { return w.text == text })
}

// bare returns the command without its assignments, quotes and redirections.
func (p part) bare() string {
	var texts []string
	for _, w := range p.words[p.assignments:] {
		texts = append(texts, w.text)
	}
	return strings.Join(texts, " ")
}

// commands returns each run of words that the part may execute: itself without
// its assignments and, after a program such as sudo or xargs, every later one.
func (p part) commands() [][]word {
	if p.assignments == len(p.words) {
		return nil
	}
	command := p.words[p.assignments:]
	all := [][]word{command}
	if runsArguments(programName(command[0].text)) {
		const reach = 200 // far more words than a wrapper takes for itself
		for i := 1; i < min(len(command), reach); i++ {
			all = append(all, command[i:])
		}
	}
	return all
}

// resembles is the match that restricts. It sees through assignments, wrappers,
// the program's folder and the order of flags.
func (p part) resembles(prefix []string) bool {
	return p.startsWith(prefix) || slices.ContainsFunc(p.commands(), func(command []word) bool {
		program := programName(command[0].text)
		if program != programName(prefix[0]) {
			return false
		}
		var args []string
		for _, w := range command[1:min(len(command), maxParts)] {
			args = append(args, w.text)
		}
		flags, operands := sortArguments(program, args)
		wantedFlags, wanted := sortArguments(program, prefix[1:])
		return len(operands) >= len(wanted) && slices.Equal(operands[:len(wanted)], wanted) &&
			!slices.ContainsFunc(wantedFlags, func(flag string) bool { return !slices.Contains(flags, flag) })
	})
}

// sortArguments takes -rf for -r and -f, and the value of git's -C or -c for a flag.
func sortArguments(program string, args []string) (flags, operands []string) {
	const longestCluster = len("-rfv")
	for i, arg := range args {
		switch {
		case program == "git" && operands == nil && i > 0 && listed(args[i-1], "-C -c"), strings.HasPrefix(arg, "--"):
			flags = append(flags, arg)
		case len(arg) < 2 || arg[0] != '-':
			operands = append(operands, arg)
		case len(arg) > longestCluster:
			flags = append(flags, arg)
		default:
			for _, letter := range arg[1:] {
				flags = append(flags, "-"+string(letter))
			}
		}
	}
	return flags, operands
}

// mayBecome reports whether the shell's expansions could give the part this prefix.
func (p part) mayBecome(prefix []string) bool {
	for i, w := range p.words[p.assignments:] {
		switch {
		case i == len(prefix):
			return false
		case w.varies:
			return true
		case i == 0 && programName(w.text) != programName(prefix[0]), i > 0 && w.text != prefix[i]:
			return false
		}
	}
	return false
}

// scripts returns the text that the part hands to another shell, as in
// bash -c '...' and eval '...'.
func (p part) scripts() []string {
	var scripts []string
	for _, command := range p.commands() {
		if program := programName(command[0].text); isShell(program) || listed(program, "eval trap iex invoke-expression") {
			const reach = 10 // the script follows a few flags at most
			for _, w := range command[1:min(len(command), reach)] {
				scripts = append(scripts, w.text)
			}
			break
		}
	}
	return scripts
}
