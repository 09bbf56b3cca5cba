package cli

import (
	"strings"
	"unicode"

	"github.com/spf13/pflag"
)

// Gemini CLI's parser, yargs, takes more spellings of a flag than pflag does.

// kebabCase makes --outputFormat another name of --output-format.
func kebabCase(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	var kebab strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			kebab.WriteByte('-')
		}
		kebab.WriteRune(unicode.ToLower(r))
	}
	return pflag.NormalizedName(kebab.String())
}

// respell rewrites "--yolo true", "--no-yolo", "--y" and a "--resume" or "--worktree"
// with no value as pflag reads them. A flag's value stays as it is.
func respell(set *pflag.FlagSet, args []string) []string {
	var spelt []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return append(spelt, args[i:]...)
		}
		if name, _, _ := strings.Cut(arg, "="); len(name) == len("--y") && name[:2] == "--" && set.ShorthandLookup(name[2:]) != nil {
			arg = arg[1:]
		}
		name, negated := strings.CutPrefix(arg, "--no-")
		flag, next, last := openFlag(set, arg), "", i+1 == len(args)
		if !last {
			next = args[i+1]
		}
		switch {
		case flag == nil && negated && isSwitch(set.Lookup(name)):
			spelt = append(spelt, "--"+name+"=false")
		case isSwitch(flag) && (next == "true" || next == "false"):
			spelt, i = append(spelt, arg+"="+next), i+1
		case flag != nil && (flag.Name == "resume" || flag.Name == "worktree") && (last || strings.HasPrefix(next, "-")):
			spelt = append(spelt, arg, "")
		case flag != nil && !isSwitch(flag) && !last:
			spelt, i = append(spelt, arg, next), i+1
		default:
			spelt = append(spelt, arg)
		}
	}
	return spelt
}

// openFlag returns the flag that arg ends with, if arg gives it no value.
func openFlag(set *pflag.FlagSet, arg string) (flag *pflag.Flag) {
	if name, long := strings.CutPrefix(arg, "--"); long {
		return set.Lookup(name)
	}
	for i := 1; i < len(arg) && arg[0] == '-'; i++ {
		if i > 1 && !isSwitch(flag) {
			return nil
		}
		flag = set.ShorthandLookup(arg[i : i+1])
	}
	return flag
}

func isSwitch(flag *pflag.Flag) bool { return flag != nil && flag.Value.Type() == "bool" }
