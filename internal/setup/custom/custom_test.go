package custom

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pollux/internal/wire/jsonx"
)

type files map[string]string

func folder(t testing.TB, tree files) Dir {
	root := t.TempDir()
	for name, text := range tree {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return Dir{Path: root}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// named checks that there is one problem for each of want, and that it holds that text.
func named(t *testing.T, problems []error, want ...string) {
	t.Helper()
	if len(problems) != len(want) {
		t.Fatalf("problems are %q, want %q", problems, want)
	}
	for i, problem := range problems {
		if !strings.Contains(problem.Error(), want[i]) {
			t.Errorf("problem is %q, want %q", problem, want[i])
		}
	}
}

func TestCommands(t *testing.T) {
	command := func(description string) string { return fmt.Sprintf("prompt = 'p'\ndescription = %q", description) }
	extension := folder(t, files{"both.toml": command("ext"), "own.toml": command("ext")})
	extension.Extension = "ext"
	user := folder(t, files{
		"both.toml": command("user"), "help.toml": command("user"), "git/my commit.TOML": "\ufeffPrompt = '''\r\np'''\r\n",
		"bad.toml": "# c\nprompt = p", "empty.toml": "", "open.toml": "prompt = '!{ls'", "._both.toml": "\x00", "notes.md": "",
	})
	os.Symlink(user.Path, filepath.Join(user.Path, "git", "loop")) //nolint:errcheck // the result is the same without it
	project := folder(t, files{"both.toml": command("the\nproject")})

	commands, problems := Commands([]Dir{extension, user, project, {Path: filepath.Join(user.Path, "missing")}}, []string{"help"})
	var got []string
	for _, c := range commands {
		got = append(got, c.Name+" "+c.Description)
	}
	equal(t, got, []string{"both the project", "ext:both ext", "git:my_commit Custom command from my commit.TOML", "own ext", "user.help user"})
	named(t, problems, "bad.toml:2: skipped", "empty.toml: skipped: a command needs prompt", "open.toml: skipped: the !{ on line 1")
}

func TestSkillHeaders(t *testing.T) {
	for text, want := range map[string]string{
		"---\nname: s\ndescription: Plain.\n---\nbody":                         "Plain.",
		"\ufeff\r\n--- \r\nName: s\r\nDescription: 'It''s'\r\n---":             "It's",
		"---\nname: s\ndescription: |\n  Two\n  lines\nlicense: MIT\n---\n---": "Two lines",
		"---\ndescription: Use when: asked,\n  or: not\nname: s\n---\n":        "Use when: asked, or: not",
		"---\nname: s\ndescription: `code` first\n---\n":                       "`code` first",
		"---\nname: s # short\ndescription: \"A \\\"b\\\"\"\n---\n":            `A "b"`,
		"---\nname: s\ndescription: [draft]\n---\n":                            "[draft]",
		"---\nname: s\ndescription: Fine\nargument-hint: [a] [b]\n---\n":       "Fine",
		"---\nname: s\ndescription: Fine\nmetadata:\n\tname: other\n---\n":     "Fine",
	} {
		skills, problems := Skills([]Dir{folder(t, files{"s/SKILL.md": text})}, nil)
		if len(skills) != 1 || skills[0].Name != "s" || skills[0].Description != want {
			t.Errorf("%q gave %+v, %v", text, skills, problems)
		}
	}
}

func skill(name, description string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\nSteps for " + description + " in ${extensionPath}."
}

func TestSkills(t *testing.T) {
	weak := folder(t, files{
		"a/SKILL.md": skill("a", "weak"), "b/skill.md": skill("b", "lower case"), "off/SKILL.md": skill("off", "x"),
		"bare/SKILL.md": "# No header", "half/SKILL.md": "---\nname: x\n---", "other/x": "", "README.md": "",
	})
	strong := folder(t, files{"x/SKILL.md": skill("a", "strong"), "x/scripts/run.sh": "", "x/.git/HEAD": ""})
	strong.Expand = strings.NewReplacer("${extensionPath}", "here").Replace
	skills, problems := Skills([]Dir{weak, strong}, []string{"OFF"})
	named(t, problems, "bare", "half")
	if text := AnnounceSkills(skills); !strings.HasSuffix(text, "\n- a: strong\n- b: lower case") {
		t.Errorf("announced as %q", text)
	}

	activate := ActivateSkill(skills).Tool()
	equal(t, activate.Schema.IsValid(), true)
	_, err := activate.Prepare(t.Context(), jsonx.Raw(`{"name": "../a"}`))
	named(t, []error{err}, "the skills are a, b")
	action, err := activate.Prepare(t.Context(), jsonx.Raw(`{"name": "a"}`))
	if err != nil {
		t.Fatal(err)
	}
	result, err := action.Run(t.Context(), nil)
	if err != nil || !strings.Contains(result.Output, "Steps for strong in here.") || !strings.HasSuffix(result.Output, ":\nscripts/run.sh") {
		t.Errorf("got %q, %v", result.Output, err)
	}
}

func TestAgents(t *testing.T) {
	agent := func(name, more string) string {
		return "---\nname: " + name + "\ndescription: d\n" + more + "\n---\n\nPrompt.\n"
	}
	dir := folder(t, files{
		"a.md": agent("a", "model: inherit"), "b.md": agent("b", "tools: []\nmodel: pro\ntemperature: 0\nmax_turns: 3\ntimeout_mins: 1"),
		"c.md": agent("c", "tools: glob, read_file\nmcp_servers: {s: {command: x, args: [1.10]}}"), "_draft.md": "",
		"r.md": agent("r", "kind: remote"), "s.md": agent("s", "tool: [glob]"), "t.md": agent("t", "max_turns: 0"),
		"u.md": agent("u u", ""), "v.md": agent("v", "tools: [glob"), "w.md": agent("w", "tools: {glob: true}"),
	})
	agents, problems := Agents([]Dir{dir})
	named(t, problems, "only local", "s.md:4: skipped: tool is not one of", "t.md:4: skipped: max_turns", "u.md:2", "v.md", "w.md:4")
	for i := range agents {
		agents[i].Path = filepath.Base(agents[i].Path)
	}
	equal(t, agents, []Agent{
		{Name: "a", Description: "d", Path: "a.md", Prompt: "Prompt.", MaxTurns: 30, Timeout: 10 * time.Minute},
		{Name: "b", Description: "d", Path: "b.md", Prompt: "Prompt.", Tools: []string{}, Model: "pro", Temperature: new(0.0), MaxTurns: 3, Timeout: time.Minute},
		{Name: "c", Description: "d", Path: "c.md", Prompt: "Prompt.", Tools: []string{"glob", "read_file"}, Servers: []byte(`{"s":{"args":["1.10"],"command":"x"}}`), MaxTurns: 30, Timeout: 10 * time.Minute},
	})
}

func FuzzHeader(f *testing.F) {
	f.Add("name: &a x\ndescription: b: c\ntools: [*a]\n")
	f.Fuzz(func(t *testing.T, text string) {
		strict, _ := strictHeader(text)
		for _, fields := range []header{looseHeader(text), strict} {
			for key := range fields {
				if new(Agent).set(key, fields) == nil && strings.Contains(fields.text(key), "\n") {
					t.Errorf("%s has several lines", key)
				}
			}
		}
	})
}

func BenchmarkTwentyOfEach(b *testing.B) {
	commands, skills := files{}, files{}
	prose := strings.Repeat("Look at the change and say what is wrong with it.\n", 40)
	for i := range 20 {
		commands[fmt.Sprintf("c%d.toml", i)] = "description = 'Reviews a change'\nprompt = '''\n" + prose + "{{args}}'''\n"
		skills[fmt.Sprintf("s%d/SKILL.md", i)] = skill(fmt.Sprint("s", i), "Use this to review a change before it is merged.") + prose
	}
	commandDirs, skillDirs := []Dir{folder(b, commands)}, []Dir{folder(b, skills)}
	for b.Loop() {
		Commands(commandDirs, nil)
		Skills(skillDirs, nil)
	}
}

func TestOtherAgentsSubagentsArePassedOver(t *testing.T) {
	tree := files{}
	for name, keys := range map[string]string{
		"a": "tools: Read, Grep", "b": "tools: [read, edit]", "c": "tools: [mcp__hub__list]", "d": "model: sonnet", "e": "color: red",
		"ours": "tools: [search_file_content, glob, mcp_Hub_*]",
	} {
		tree[name+".md"] = "---\nname: " + name + "\ndescription: d\n" + keys + "\n---\n"
	}
	dir := folder(t, tree)
	agents, problems := Agents([]Dir{dir})
	named(t, problems, "another agent", "another agent", "another agent", "another agent", "another agent")
	equal(t, []any{len(agents), agents[0].Tools}, []any{1, []string{"grep_search", "glob", "mcp_Hub_*"}})
	dir.Extension = "e"
	agents, problems = Agents([]Dir{dir})
	equal(t, []int{len(agents), len(problems)}, []int{1, 0})
}

func TestClaudeCodesSkills(t *testing.T) {
	dir := folder(t, files{
		"bare/SKILL.md":   "---\nallowed-tools: Bash\n---\nCuts a\nrelease.\n\nSteps.",
		"deploy/SKILL.md": "---\nname: deploy\ndescription: d\ndisable-model-invocation: true\n---\n",
	})
	dir.Claude = true
	skills, problems := Skills([]Dir{dir}, nil)
	named(t, problems)
	equal(t, []any{len(skills), skills[0].Name, skills[0].Description}, []any{1, "bare", "Cuts a release."})

	many := slices.Repeat(skills, 2000)
	equal(t, strings.Count(AnnounceSkills(many), "- bare"), 2000)
	equal(t, strings.Count(AnnounceSkills(many), "Cuts"), claudeDescriptions/len("Cuts a release."))
}
