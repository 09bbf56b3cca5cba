package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = "..", os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %q: %v", args, err)
	}
	return string(out)
}

// layers lists the packages from the top. One may import those of lower layers
// and those inside its own folder.
var layers = [][]string{
	{"front/cli"},
	{"front"},
	{"app"},
	{"host"},
	{"agent"},
	{"llm/catalog", "session/geminicli", "session/postgres/pgtest", "setup/install"},
	{"llm/gemini", "llm/openai", "llm/anthropic", "session/jsonl", "session/postgres", "session/export", "session/search", "tool/files", "tool/shell", "tool/web", "tool/mcp", "setup/custom"},
	{"llm/remote", "llm/llmtest", "session/storetest", "guard", "setup"},
	{"session"},
	{"fs"},
	{"tool"},
	{"llm"},
	{"guard/secret", "sys", "wire", "fs/textfile"},
}

// place returns the entry of layers that a package comes under, and its layer.
func place(pkg string) (entry string, layer int) {
	layer = -1
	for i, entries := range layers {
		for _, candidate := range entries {
			if strings.HasPrefix(pkg+"/", candidate+"/") && len(candidate) > len(entry) {
				entry, layer = candidate, i
			}
		}
	}
	return entry, layer
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	const agent, implementations = 4, 6 // the lowest layer of them; only app and cli may choose one
	for line := range strings.Lines(goCommand(t, "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "./internal/...")) {
		packages := strings.Fields(line)
		from, layer := place(strings.TrimPrefix(packages[0], "pollux/internal/"))
		if layer < 0 {
			t.Errorf("%s is in no layer", packages[0])
		}
		for _, imported := range packages[1:] {
			name, ours := strings.CutPrefix(imported, "pollux/internal/")
			to, below := place(name)
			aboveImplementations := layer <= agent && from != "app" && from != "front/cli"
			if ours && to != from && (below <= layer || aboveImplementations && below > agent && below <= implementations) {
				t.Errorf("%s imports %s", packages[0], imported)
			}
		}
	}
}

func TestDocumentedFlagsAreInHelp(t *testing.T) {
	w := newWorld(t)
	flags := func(text, pattern string) []string {
		var names []string
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
		return slices.Sorted(slices.Values(names))
	}
	inHelp := flags(w.ok("--help"), `(?m)^ +((?:-\w, )?--[\w-]+)`)
	documented := flags(string(must(os.ReadFile("../docs/command-line.md")))+string(must(os.ReadFile("../docs/scripting.md"))), "(?m)^\\| `((?:-\\w, )?--[\\w-]+)")
	contains(t, strings.Join(documented, " "), "--resume", "--output-schema")
	for _, flag := range documented {
		if !slices.Contains(inHelp, flag) {
			t.Errorf("--help lacks %s", flag)
		}
	}
}

func TestVersionIsBare(t *testing.T) {
	if version := newWorld(t).ok("--version"); !regexp.MustCompile(`^\d+\.\d+\.\d+\n$`).MatchString(version) {
		t.Errorf("--version printed %q", version)
	}
}

func TestExample(t *testing.T) {
	t.Parallel()
	contains(t, goCommand(t, "run", "./examples/survive", binary), "Nothing was lost", `"Hello, world\n"`)
}
