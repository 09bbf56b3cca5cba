package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pollux/internal/fs/workspace"
	"pollux/internal/guard/secret"
	"pollux/internal/llm"
	"pollux/internal/tool"
)

// callsOn are the calls that reach one file's content, among them an edit that fails.
func callsOn(path string) map[string]args {
	return map[string]args{
		"read_file":   {"file_path": path},
		"grep_search": {"dir_path": path, "pattern": "."},
		"write_file":  {"file_path": path, "content": "x"},
		"replace":     {"file_path": path, "old_string": "API_TOKEN=made-up", "new_string": "API_TOKEN=made-up"},
	}
}

func realTempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestSecretFilesNeedApproval(t *testing.T) {
	const content = "API_TOKEN=made-up-0001\n"
	p := newProject(t, map[string]string{"d/.env": content, "d/plain": "API_TOKEN\n", ".git/config": content, "stored": content, ".env/bin/x": ""})
	p.link("d/.env", "alias")
	p.link("stored", ".env.local")
	for _, path := range []string{"d/.env", "alias", ".env.local", ".git/config", ".ENV.new"} {
		for name, a := range callsOn(path) {
			if action, err := p.prepare(name, a); err != nil || len(action.Secrets) != 1 {
				t.Errorf("%s %s: %+v, %v", name, path, action, err)
			}
		}
	}
	if action, err := p.prepare("list_directory", args{"dir_path": ".env"}); err != nil || action.Secrets != nil {
		t.Errorf("a folder: %+v, %v", action, err)
	}
	const note = "[Left out as secret: d/.env. Reading one by name asks the user.]"
	p.wantOutput("grep_search", args{"pattern": "TOKEN", "dir_path": "d", "no_ignore": true}, "d/plain\n1:API_TOKEN\n"+note+"\n")
	if parts, err := p.attach("d"); err != nil || !strings.Contains(llm.Text(parts), note) || strings.Contains(llm.Text(parts), "made-up") {
		t.Errorf("got %v, %v", parts, err)
	}

	action, err := p.prepare("read_file", args{"file_path": "later"})
	p.must(err)
	p.link("d/.env", "later")
	if result, err := action.Run(t.Context(), &tool.Env{}); err == nil {
		t.Errorf("a link made after approval gave %q", result.Output)
	}
}

func TestCommandsTeachTheMaskerTheirSecretFiles(t *testing.T) {
	p := newProject(t, map[string]string{"node_modules/a/.env": "API_TOKEN=made-up-0001\n"})
	p.ExpectSecrets(&tool.Action{Command: "cd node_modules && cat 'a/.env'"})
	if got := p.Mask("made-up-0001 our-key-0002", "our-key-0002"); got != secret.Mark+" "+secret.Mark {
		t.Error(got)
	}
}

func TestOutsidePathsAreQuestions(t *testing.T) {
	p := newProject(t, nil)
	outside := realTempDir(t)
	file := filepath.Join(outside, "notes")
	p.must(os.WriteFile(file, []byte("needle"), 0o644))
	p.link(outside, "dir")
	p.link(file, "file")
	up := "../" + filepath.Base(outside)
	wantQuestion := func(name string, a args, path string) {
		t.Helper()
		action, err := p.prepare(name, a)
		if err != nil || !slices.Equal(action.Outside, []string{path}) || (action.Caution == "") != p.tool(name).ReadOnly {
			t.Errorf("%s %v: %+v, %v", name, a, action, err)
		}
	}
	for _, path := range []string{file, "dir/notes", "file", up + "/notes"} {
		for name, a := range callsOn(path) {
			wantQuestion(name, a, file)
		}
		p.wantOutput("read_file", args{"file_path": path}, "needle")
		if parts, err := p.attach(path); err == nil {
			t.Errorf("%s was attached: %v", path, parts)
		}
	}
	for _, name := range []string{"list_directory", "glob", "grep_search"} {
		wantQuestion(name, args{"dir_path": "dir", "pattern": "."}, outside)
	}
	wantQuestion("glob", args{"pattern": outside + "/*"}, outside)
	wantQuestion("grep_search", args{"pattern": "needle", "include_pattern": up + "/*"}, outside)
	p.wantOutput("grep_search", args{"pattern": "needle"}, "No matches.\n")
	p.wantOutput("grep_search", args{"pattern": "needle", "dir_path": outside}, file+"\n1:needle\n")
	p.mustRun("write_file", args{"file_path": "dir/new/f", "content": "x"})
	p.wantOutput("read_file", args{"file_path": "dir/new/f"}, "x")
	p.must(os.WriteFile(filepath.Join(outside, ".geminiignore"), []byte("new/"), 0o644))
	p.wantError("read_file", args{"file_path": "dir/new/f"}, ".geminiignore")
}

func TestDependenciesAndScratchNeedNoQuestion(t *testing.T) {
	p := newProject(t, nil)
	top := realTempDir(t)
	t.Setenv("GOMODCACHE", filepath.Join(top, "mod"))
	t.Setenv("NUGET_PACKAGES", os.Getenv("HOME"))
	p.must(os.Mkdir(filepath.Join(top, "mod"), 0o755))
	p.Files = New(workspace.New(workspace.Options{Root: p.root, Scratch: filepath.Join(top, "a", "scratch")}), Options{})
	for path, asks := range map[string]bool{
		top + "/mod/x@v1/x.go": false, top + "/lib/site-packages/x.py": false, top + "/a/scratch/log": false,
		top + "/mod/../other": true, "~/notes": true,
	} {
		if action, err := p.prepare("read_file", args{"file_path": path}); err != nil || (action.Outside != nil) != asks {
			t.Errorf("%s: %+v, %v", path, action, err)
		}
	}
	p.mustRun("write_file", args{"file_path": top + "/a/scratch/log", "content": "x"})
	p.wantOutput("grep_search", args{"pattern": "x"}, "No matches.\n")
	if action, err := p.prepare("write_file", args{"file_path": top + "/mod/x.go", "content": ""}); err != nil || action.Outside == nil {
		t.Errorf("a write to a dependency: %+v, %v", action, err)
	}
}

func TestIncludedFolderBeatsAnOuterGitignore(t *testing.T) {
	for _, rule := range []string{"libs/", "libs/*", "libs/**"} {
		p := newProject(t, map[string]string{
			".gitignore": rule, ".geminiignore": "hidden", "libs/other/a": "",
			"libs/mine/a": "", "libs/mine/hidden": "", "libs/mine/.gitignore": "out", "libs/mine/out": "",
		})
		p.Files = New(workspace.New(workspace.Options{Root: p.root, Dirs: []string{"libs/mine"}}), Options{})
		p.wantOutput("glob", args{"pattern": "**/[a-z]*"}, "libs/mine/a\n")
	}
}

func TestMissingFilesSuggestTheirNeighbours(t *testing.T) {
	p := newProject(t, map[string]string{"src/zebra.go": "", "src/cart.go": "", "lib/util.go": "", "src/key": "", ".geminiignore": "key"})
	p.wantError("read_file", args{"file_path": "src/carts.go"}, "Nearby are src/cart.go, src/zebra.go")
	p.wantError("read_file", args{"file_path": "src/util.go"}, "That name is at lib/util.go")
	p.wantError("grep_search", args{"dir_path": "scr/deep", "pattern": "x"}, "Nearby are src/")
}

func TestGlobsAreBounded(t *testing.T) {
	p := newProject(t, map[string]string{"aaaaaaaa": ""})
	bomb := strings.Repeat("{a,a}", 40) + "b"
	p.wantOutput("glob", args{"pattern": strings.Repeat("{a,b}", 8)}, "aaaaaaaa\n")
	p.wantError("glob", args{"pattern": bomb}, "more than 256")
	p.wantError("glob", args{"pattern": strings.Repeat("[a]/", 40)}, "more than 256")
	p.wantError("grep_search", args{"pattern": "x", "include_pattern": bomb}, "more than 256")
	p.wantError("list_directory", args{"ignore": []string{bomb}}, "more than 256")
}
