package policy

import (
	"slices"
	"strings"
)

// arguments are those of a command whose every flag is known.
type arguments struct {
	flags       []string   // their names, as written
	groups      [][]string // each flag with its value
	operands    []string
	afterDashes []string // the last of the operands; not nil if there is a --
	// strays are values of flags that follow an operand, which BSD's tools take for files.
	strays []string
}

func (a arguments) has(flags ...string) bool {
	return slices.ContainsFunc(a.flags, func(flag string) bool { return slices.Contains(flags, flag) })
}

// without returns the flags and their values, but for those named.
func (a arguments) without(flags ...string) []string {
	var kept []string
	for i, flag := range a.flags {
		if !slices.Contains(flags, flag) {
			kept = append(kept, a.groups[i]...)
		}
	}
	return kept
}

// parseFlags reads args as getopt does, and fails at a flag that known does not
// list, abbreviations included. In known, "-n=" takes the next word if it has
// no value attached, "-U?" takes only an attached one, and "-#" is a number.
// Any long flag may have a value after an equals sign.
func parseFlags(args []string, known string) (a arguments, ok bool) {
	list := strings.Fields(known)
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			a.operands, a.afterDashes = append(a.operands, args...), args
			break
		}
		if arg == "-" || !strings.HasPrefix(arg, "-") {
			a.operands = append(a.operands, arg)
			continue
		}
		wantsValue, ok := a.addFlags(arg, list)
		if !ok || wantsValue && len(args) == 0 {
			return a, false
		}
		if wantsValue {
			last := len(a.groups) - 1
			a.groups[last] = append(a.groups[last], args[0])
			if a.operands != nil {
				a.strays = append(a.strays, args[0])
			}
			args = args[1:]
		}
	}
	return a, true
}

// addFlags adds one word, which may be several short flags.
func (a *arguments) addFlags(arg string, known []string) (wantsValue, ok bool) {
	add := func(name, written string) {
		a.flags, a.groups = append(a.flags, name), append(a.groups, []string{written})
	}
	if strings.HasPrefix(arg, "--") {
		name, _, attached := strings.Cut(arg, "=")
		add(name, arg)
		valued := slices.Contains(known, name+"=")
		return valued && !attached, valued || slices.Contains(known, name)
	}
	if strings.Trim(arg[1:], "0123456789") == "" && slices.Contains(known, "-#") {
		add("-#", arg)
		return false, true
	}
	for i := 1; i < len(arg); i++ {
		name := "-" + arg[i:i+1]
		if valued := slices.Contains(known, name+"="); valued || slices.Contains(known, name+"?") {
			add(name, "-"+arg[i:])
			return valued && i == len(arg)-1, true
		}
		if name == "-#" || !slices.Contains(known, name) {
			return false, false
		}
		add(name, name)
	}
	return false, true
}

// listed reports whether word is in a list of words.
func listed(word, list string) bool {
	for candidate := range strings.FieldsSeq(list) {
		if candidate == word {
			return true
		}
	}
	return false
}
