package custom

import (
	"context"
	"errors"
	"flag"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/sys/proc"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// expand runs prompt as /c args. Files and output hold template syntax, which must stay text.
func expand(prompt, args string) (text string, warnings []error, err error) {
	template, err := parseTemplate(prompt)
	if err != nil {
		return "", nil, err
	}
	parts, err := Command{Name: "c", template: template}.Expand(context.Background(), args, Host{
		Attach: func(_ context.Context, path string) ([]llm.Part, error) {
			if path != "f" {
				return nil, errors.New("no such file")
			}
			return []llm.Part{{Text: "<!{file} {{args}}>"}}, nil
		},
		Run: func(_ context.Context, command string) (string, error) {
			if command == "refused" {
				return "", errors.New("not approved")
			}
			return "<" + command + " @{f}>", nil
		},
		Warn: func(err error) { warnings = append(warnings, err) },
	})
	for _, part := range parts {
		text += part.Text
	}
	return text, warnings, err
}

func TestExpand(t *testing.T) {
	for _, tt := range [][3]string{
		{"Fix {{args}}, {{args}}.", " it ", "Fix it, it."},
		{"Fix {{args}}", "!{rm} @{f} {{args}}", "Fix !{rm} @{f} {{args}}"},
		{"!{{args}} @{{args}}", "{x}", "!{x} @{x}"},
		{"Fix.", "", "Fix."},
		{"Fix.", "!{it}", "Fix.\n\n/c !{it}"},
		{"a @{ f } b @{{{args}}}", "f", "a <!{file} {{args}}> b <!{file} {{args}}>"},
		{"!{awk '{print}' @{u}}!{}", "", "<awk '{print}' @{u} @{f}>"},
		{"!{grep {{args}} .}", "a; b", "<grep 'a; b' . @{f}>"},
	} {
		got, warnings, err := expand(tt[0], tt[1])
		if got != tt[2] || warnings != nil || err != nil {
			t.Errorf("%q with %q gave %q, %v, %v", tt[0], tt[1], got, warnings, err)
		}
	}
	got, warnings, _ := expand("Reset to HEAD@{1}", "")
	equal(t, got, "Reset to HEAD@{1}")
	named(t, warnings, "@{1} is not attached")
	_, _, err := expand("!{refused}", "")
	named(t, []error{err}, "/c: not approved")
}

func TestArgumentsStayData(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the templates are for a POSIX shell")
	}
	templates := []string{
		`printf %s [{{args}}]`, `printf %s "[{{args}}]"`, `printf %s '[{{args}}]'`,
		`printf %s "$(printf %s "[{{args}}]")"`, `a=[{{args}}]; true "{{args}}" && printf %s "$a" | cat`,
		`sh -c 'printf %s "[$1]"' sh {{args}}`,
	}
	bits := rapid.SampledFrom([]string{"'", `"`, `\`, "$(echo x)", "`echo x`", "$HOME", ";", "\n", " ", "*", "#", "é", "!", placeholder, standIn})
	rapid.Check(t, func(t *rapid.T) {
		args := strings.Join(rapid.SliceOfN(bits, 1, 6).Draw(t, "args"), "")
		command, err := withArguments(rapid.SampledFrom(templates).Draw(t, "template"), args)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := proc.Shell("set -f; " + command).Output(); err != nil || string(got) != "["+args+"]" {
			t.Fatalf("%s printed %q, %v", command, got, err)
		}
	})
}

func TestArgumentsAreRefusedWhereTheyWouldBeCode(t *testing.T) {
	for _, command := range []string{
		"echo `echo {{args}}`", "echo $(({{args}}))", "echo ${{args}}", `echo \{{args}}`, "echo $'{{args}}'", `echo "${a:-{{args}}}"`,
		"cat <<E\n{{args}}\nE", "true # {{args}}", "[[ {{args}} -eq 1 ]]", "eval {{args}}", `env bash -lc "echo {{args}}"`, "a[{{args}}]=1",
	} {
		if found, err := posixPlaces(strings.ReplaceAll(command, placeholder, standIn)); len(found) > 0 || err != nil {
			t.Errorf("%q gave %v, %v", command, found, err)
		}
	}
	for command, want := range map[string]int{`git log {{args}} "a" {{args}}`: 2, `echo "a {{args}}"`: 0, "echo `' ' {{args}}'": 0, "echo a{{args}}": 0} {
		if found, _ := powerShellPlaces(strings.ReplaceAll(command, placeholder, standIn)); len(found) != want {
			t.Errorf("%q in PowerShell gave %v", command, found)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("a @{f} !{echo \"{{args}}\" {b}} {{args}}")
	f.Fuzz(func(t *testing.T, prompt string) {
		plain, _, plainErr := expand(prompt, "\x01")
		odd, _, oddErr := expand(prompt, "!{refused}\x01")
		if (plainErr == nil) != (oddErr == nil) || !strings.Contains(prompt, "\x01") && strings.ReplaceAll(odd, "!{refused}\x01", "\x01") != plain {
			t.Errorf("the arguments changed the template: %q, %v and %q, %v", plain, plainErr, odd, oddErr)
		}
	})
}
