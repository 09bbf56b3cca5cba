package install

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"pollux/internal/setup/custom"
)

func TestConvertAgent(t *testing.T) {
	for head, want := range map[string][]string{
		"model: opus\ncolor: red":                           nil,
		"tools: Read, Edit, MultiEdit, Bash(git:*), Task":   {"read_file", "replace"},
		"tools:\n  - Grep\n  - mcp__db__query\nmodel: fast": {"grep_search", "mcp_db_query"},
		`tools: ["TodoWrite"]`:                              {},
	} {
		dir := write(t.TempDir(), "a.txt", "---\r\nname: a\r\ndescription: Use when: it fails.\n"+head+"\n---\nBe brief.")
		agents, problems := custom.Agents([]custom.Dir{{Path: write(dir, "a.md", string(must(convertAgent(must(readDocument(filepath.Join(dir, "a.txt")))))))}})
		equal(t, problems, nil)
		equal(t, []any{agents[0].Description, agents[0].Prompt, agents[0].Tools}, []any{"Use when: it fails.", "Be brief.", want})
	}
	_, err := convertAgent(document{header: map[string]string{"disallowedTools": "Bash"}})
	fails(t, err, "disallowedTools")
}

func FuzzConvert(f *testing.F) {
	f.Add("---\nname: a\ndescription: >\n  b\n---\nRun !`git status` on $ARGUMENTS \"\"\"")
	f.Fuzz(func(t *testing.T, text string) {
		dir := write(t.TempDir(), "a.txt", text)
		converted, err := convertCommand(must(readDocument(filepath.Join(dir, "a.txt"))))
		var command struct{ Prompt string }
		if err == nil && utf8.ValidString(text) && (toml.Unmarshal(converted, &command) != nil || strings.Contains(command.Prompt, "$ARGUMENTS")) {
			t.Errorf("it became %s", converted)
		}
	})
}
