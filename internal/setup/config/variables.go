package config

import (
	"strings"

	"pollux/internal/sys/proc"
)

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// variables are what the strings of a file may refer to. The zero value has none.
type variables struct {
	own map[string]string // an extension's
	env *environment      // nil where only ${NAME} of own is replaced
	// inherited leaves out the variables of a plain .env, as a child process does.
	inherited bool
}

func (v variables) expand(text string) string {
	return v.replace(text, func(_, value string) string { return value })
}

// expandCommand keeps values from becoming shell code, as the name of a folder
// could. One that has shell syntax in it is put in env, for the shell to expand.
func (v variables) expandCommand(command string) (expanded string, env map[string]string) {
	syntax, reference := "$`'\"\\;&|<>(){}#\n", "${"
	if proc.UsesPowerShell() {
		syntax, reference = "$`'\";&|<>(){}#\n‘’‚‛“”„", "${env:"
	}
	v.inherited = true
	return v.replace(command, func(name, value string) string {
		if !strings.ContainsAny(value, syntax) {
			return value
		}
		env = overlay(env, map[string]string{name: value})
		return reference + name + "}"
	}), env
}

// replace fills in $NAME, ${NAME} and ${NAME:-default}. Unlike [os.Expand] it
// leaves an unset variable as it was written, for a hook's shell.
func (v variables) replace(text string, render func(name, value string) string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	var out strings.Builder
	lastBrace := strings.LastIndexByte(text, '}')
	for at := 0; ; {
		before, rest, found := strings.Cut(text[at:], "$")
		if out.WriteString(before); !found {
			return out.String()
		}
		at += len(before) + 1
		length := nameLength(rest)
		name, fallback, hasFallback := rest[:length], "", false
		braced := strings.HasPrefix(rest, "{") && at < lastBrace
		if braced {
			length = strings.IndexByte(rest, '}') + 1
			name, fallback, hasFallback = strings.Cut(rest[1:length-1], ":-")
		}
		value, ok := v.own[name]
		if !ok && v.env != nil {
			if found, set := v.env.vars[foldName(name)]; set && (!v.inherited || !found.private) {
				value, ok = found.value, true
			}
		}
		switch {
		case v.env == nil && (!braced || hasFallback), !ok && !hasFallback:
			out.WriteString(text[at-1 : at+length])
		case value == "" && hasFallback:
			out.WriteString(fallback)
		default:
			out.WriteString(render(name, value))
		}
		at += length
	}
}

// nameLength returns how many letters, digits and underscores s starts with.
func nameLength(s string) int {
	if i := strings.IndexFunc(s, func(r rune) bool { return !strings.ContainsRune(wordCharacters, r) }); i >= 0 {
		return i
	}
	return len(s)
}
