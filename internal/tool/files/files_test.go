package files

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pollux/internal/fs/workspace"
	"pollux/internal/llm"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

type args = map[string]any

// project is a workspace in a temporary folder.
type project struct {
	*Files
	t    testing.TB
	root string
	seen []tool.Sight
}

func newProject(t testing.TB, files map[string]string) *project {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	root := t.TempDir()
	p := &project{Files: New(workspace.New(workspace.Options{Root: root}), Options{}), t: t, root: root}
	for name, content := range files {
		p.write(name, content)
	}
	return p
}

func (p *project) write(name, content string) {
	p.t.Helper()
	path := filepath.Join(p.root, name)
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.must(os.WriteFile(path, []byte(content), 0o644))
}

func (p *project) onDisk(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.root, name))
	p.must(err)
	return string(data)
}

func (p *project) link(target, name string) {
	if err := os.Symlink(target, filepath.Join(p.root, name)); err != nil {
		p.t.Skip("no symbolic links here:", err)
	}
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) tool(name string) (found *tool.Tool) {
	for _, t := range p.Tools() {
		if t.Name == name {
			found = t
		}
	}
	return found
}

func (p *project) prepare(name string, a args) (*tool.Action, error) {
	raw, err := jsonx.Marshal(a)
	p.must(err)
	return p.tool(name).Prepare(context.Background(), raw)
}

func (p *project) run(name string, a args) (tool.Result, error) {
	action, err := p.prepare(name, a)
	if err == nil && action.Check != nil {
		err = action.Check(p.seen)
	}
	if err != nil {
		return tool.Result{}, err
	}
	result, err := action.Run(context.Background(), &tool.Env{})
	p.seen = append(p.seen, result.Saw...)
	return result, err
}

func (p *project) mustRun(name string, a args) {
	p.t.Helper()
	_, err := p.run(name, a)
	p.must(err)
}

func (p *project) attach(name string) ([]llm.Part, error) {
	attached, err := p.AttachPath(context.Background(), name)
	p.seen = append(p.seen, attached.Saw...)
	return attached.Parts, err
}

func (p *project) wantOutput(name string, a args, want string) {
	p.t.Helper()
	if got, err := p.run(name, a); err != nil || got.Output != want {
		p.t.Errorf("%s %.200v\n got %.600q, %v\nwant %.600q", name, a, got.Output, err, want)
	}
}

func (p *project) wantError(name string, a args, want string) {
	p.t.Helper()
	if got, err := p.run(name, a); err == nil || !strings.Contains(err.Error(), want) {
		p.t.Errorf("%s %.200v\n got %.600q, %v\nwant an error with %q", name, a, got.Output, err, want)
	}
}

func TestDeclarationsAreValidAndSmall(t *testing.T) {
	size := 0
	for _, tool := range newProject(t, nil).Tools() {
		schema := tool.Schema.Clone()
		if err := schema.Compact(); err != nil {
			t.Errorf("%s: %v", tool.Name, err)
		}
		size += len(tool.Name) + len(tool.Description) + len(schema)
	}
	if size > 4200 {
		t.Errorf("every request carries %d bytes of declarations", size)
	}
}

func TestSummaries(t *testing.T) {
	p := newProject(t, nil)
	for _, c := range []struct{ tool, args, title, location string }{
		{"read_file", `{"file_path":"./a/b.go","start_line":3,"end_line":9}`, "Read a/b.go (lines 3-9)", "a/b.go"},
		{"replace", `{"file_path":"a\nb"}`, `Edit "a\nb"`, "a\nb"},
		{"write_file", `{"file_path":7}`, "", ""},
		{"list_directory", `{"dir_path":"src"}`, "List src", ""},
		{"glob", `{"pattern":"**/*.go"}`, "Find `**/*.go`", ""},
		{"grep_search", `{"pattern":"a.b","dir_path":"src","include_pattern":"*.c"}`, "Search for `a.b` in src (`*.c`)", ""},
	} {
		got := p.tool(c.tool).Describe(jsonx.Raw(c.args))
		if got.Title != c.title || (c.location == "") != (got.Locations == nil) ||
			c.location != "" && got.Locations[0].Path != filepath.Join(p.root, c.location) {
			t.Errorf("%s %s: %+v", c.tool, c.args, got)
		}
	}
}

func TestCancelledCallsFail(t *testing.T) {
	p := newProject(t, map[string]string{"a": "a"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"read_file", "list_directory", "glob", "grep_search", "replace", "write_file"} {
		action, err := p.prepare(name, args{"file_path": "a", "pattern": "a", "content": "b", "old_string": "a", "new_string": "b"})
		p.must(err)
		if result, err := action.Run(ctx, &tool.Env{}); err == nil || p.onDisk("a") != "a" {
			t.Errorf("%s gave %q", name, result.Output)
		}
	}
}
