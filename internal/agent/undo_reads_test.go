//go:build unix

package agent

import "testing"

func TestOnlyPlainLookingGoesWithoutASnapshot(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			`rg -n "a\(" -g '*.go'`, `find . -name "*.go" -type f`, "sed -n '10,$p' a.go",
			"ls -la *.go", `cd src && grep -rn "a b" . 2>/dev/null | head -5`, "git status -s; git diff HEAD~ 2>&1", "echo 'a > b'",
		},
		false: {
			"rm a", "ls; rm a", "echo x > a", "echo x >& a", "cat <> a", "echo $(rm a)", "echo `rm a`", "cat <(rm a)", `echo "${a:=$(rm a)}"`,
			"PATH=. ls", "a=b", "./ls", "l's'", "ls() { rm a; }; ls", "git diff --output=a", `git diff "--output=a"`, `git diff \--output=a`, "git diff *",
			"rg --pre=rm a", "find . '-del'ete", "find . -fprint a", "find *", `find . $'\x2ddelete'`, "sed -n 1p -i a", "sed -n 'w p' a", "sed -i 1d a",
			"git -c alias.x=y status", "git checkout .", "git", "cat <<X\n$(rm a)\nX", "if", "for a in b; do ls; done",
		},
	} {
		for _, command := range commands {
			if onlyLooks(command) != want {
				t.Errorf("onlyLooks(%q) is not %v", command, want)
			}
		}
	}
}
