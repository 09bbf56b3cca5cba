package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pollux/internal/guard/secret"
)

func write(content string) args { return args{"file_path": "f", "content": content} }

func TestWriteNeedsAllOfThePresentFileSeen(t *testing.T) {
	p := newProject(t, map[string]string{"f": "\ufeff" + numbered(1, 2500) + strings.Repeat("é", 3000) + "\r\nend"})
	read := func(a args) { a["file_path"] = "f"; p.mustRun("read_file", a) }
	p.wantError("write_file", write("x"), "you have not read it")
	read(args{})
	p.wantError("write_file", write("x"), "only part of f, so nothing was written; use replace, or first read the rest, from line 2001")
	read(args{"start_line": 2001})
	p.wantError("write_file", write("x"), "from line 2501")
	read(args{"start_line": 2501, "start_column": 2001})
	p.mustRun("replace", replace("end", "END"))
	p.mustRun("write_file", write("one\n"))
	p.mustRun("write_file", write("two\n"))

	p.write("f", "two\ntheirs\n")
	p.wantError("write_file", write("x"), "has changed since you read it")
	p.mustRun("replace", replace("two", "2"))
	p.wantError("write_file", write("x"), "only part")
	_, err := p.attach("f")
	p.must(err)
	p.mustRun("write_file", write("x"))

	p.write("f", "from the editor")
	p.seen = p.Embedded("file://"+filepath.ToSlash(p.root)+"/f", "from the editor")
	p.mustRun("write_file", write("x"))
}

func TestWhatCannotBeSeenIsNotOverwritten(t *testing.T) {
	for before, want := range map[string]string{"\xc4\xe3\xba\xc3 n = 1\n": "not valid UTF-8", "a\x00": "binary"} {
		p := newProject(t, map[string]string{"f": before})
		_, _ = p.run("read_file", args{"file_path": "f"})
		p.wantError("write_file", write("n = 2\n"), want)
	}
	p := newProject(t, map[string]string{"gbk": "\xc4\xe3 a\n"})
	p.mustRun("read_file", args{"file_path": "gbk"})
	p.wantError("write_file", write("\ufffd a\n"), "not UTF-8")
}

func TestMaskedSecretsAreNotOverwritten(t *testing.T) {
	p := newProject(t, map[string]string{".env": "API_TOKEN=made-up-0001\n"})
	p.mustRun("read_file", args{"file_path": ".env"})
	p.wantError("write_file", args{"file_path": ".env", "content": "API_TOKEN=\n"}, "would be lost")
	p.mustRun("write_file", args{"file_path": ".env.test", "content": "API_TOKEN=made-up-0002\n"})
	p.mustRun("write_file", args{"file_path": ".env.test", "content": "API_TOKEN=made-up-0003\n"})
}

func TestStandInsAreNotSaved(t *testing.T) {
	const old = "a()\nb()\n"
	for _, line := range []string{
		"// rest of code ...", "# ... existing code ...", "/* ... (rest of the file unchanged) */", "<!-- other sections remain the same -->",
		"// Rest of the code", "  // existing methods here", "(... rest of the functions)", "{/* … keep existing imports */}", "-- omitted for brevity",
		"KEY=" + secret.Mark, strings.Repeat("x", 2000) + cutMark, "[Lines 1-2000 of 2500. For more, call read_file with start_line 2001.]",
		"[512 bytes left out. It is saved.]",
	} {
		if checkWhole(old, "a()\n"+line+"\n") == nil {
			t.Errorf("%.60q was accepted", line)
		}
		if err := checkWhole(old+line, "a()\n"+line+"\n"); err != nil {
			t.Errorf("kept from the file: %v", err)
		}
	}
	for _, line := range []string{
		"// The rest of the file is parsed lazily.", "# Existing tests cover this.", "...", "// ...", "...rest,", "# Other settings", "as he wrote […]",
		"// Loading...", "// other code may call this...",
	} {
		if err := checkWhole(old, "a()\n"+line+"\n"); err != nil {
			t.Error(err)
		}
	}
	p := newProject(t, map[string]string{"f": old})
	p.wantError("replace", replace("b()", "// ... rest of code"), "would be lost")
	p.mustRun("replace", replace("b()", "b()\n// ... rest of code"))
	p.wantError("write_file", args{"file_path": "new", "content": secret.Mark}, "stands for a secret")
}

func TestDoubtfulCommentsCountOnlyWhereCodeGoes(t *testing.T) {
	const old = "a()\nb()\nc()\n"
	for _, line := range []string{
		"# ...", "<!-- existing content -->", "# [previous code]", "// ... keep the rest", "# b() unchanged", "pass  # ... rest of implementation",
		"// ... (truncated)", "// rest stays the same", "// <unchanged>", "# (no changes below this line)", "// ... 其余代码保持不变 ...",
	} {
		if checkWhole(old, "a()\n"+line+"\n") == nil {
			t.Errorf("%q was accepted", line)
		}
		if err := checkWhole(old, "a()\n"+line+"\nd()\nc()\n"); err != nil {
			t.Error(err)
		}
	}
}

func TestUndecodedTextCanBeQuotedAndKeepsItsBytes(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, want string }{
		{"nom=caf\xe9\nb=1\n", "nom=caf\ufffd\nb=1", "b=2\nname=caf\ufffd", "b=2\nname=caf\xe9\n"},
		{"# \xe9t\xe9\r\nb=1\r\n", "# \ufffdt\ufffd\n", "", "b=1\r\n"},
		{"a # \x95\\\nb # \x8e\xa6\n", "a # \ufffd\\\nb", "c # \ufffd\\\nd", "c # \x95\\\nd # \x8e\xa6\n"},
		// The rest would have to be guessed.
		{"a \xe9\nb \xe8\n", "a \ufffd\nb \ufffd", "c \ufffd", ""},
		{"a \xe9\na \xe8\n", "a \ufffd", "b", ""},
		{"a \xe9\n", "a ", "b\ufffd ", ""},
		{"a \x95\\\n", "a \ufffd", "b", ""},
	} {
		p := newProject(t, map[string]string{"f": c.file})
		if c.want == "" {
			p.wantError("replace", replace(c.old, c.replacement), "old_string")
		} else if p.mustRun("replace", replace(c.old, c.replacement)); p.onDisk("f") != c.want {
			t.Errorf("%q became %q", c.file, p.onDisk("f"))
		}
	}
}

func TestEmptyResultsSayWhy(t *testing.T) {
	p := newProject(t, map[string]string{"f": "a\u00a0= 1\ns = “q”\n", ".gitignore": "*.log\n", "a.log": "x"})
	p.wantError("replace", replace("a = 1", "b"), "U+00A0")
	p.wantError("replace", replace(`s = "q"`, "b"), "U+201C")
	p.wantOutput("grep_search", args{"pattern": "x", "dir_path": "a.log", "after": 175}, "a.log\n1:x\n[Context is cut to 50 lines; read_file gives more.]\n")
	p.wantOutput("glob", args{"pattern": "*.log"}, "No files match, but ignored ones were left out. Set respect_git_ignore to false for those that git ignores.\n")
	p.wantOutput("grep_search", args{"pattern": "x", "include_pattern": "*.log"}, "No matches, but ignored files were left out. Set no_ignore for those that git ignores.\n")
}

func TestAnotherUnicodeFormMakesNoTwin(t *testing.T) {
	p := newProject(t, map[string]string{"e\u0301/cafe\u0301": "theirs"})
	ours := args{"file_path": "\u00e9/caf\u00e9", "content": "ours"}
	p.wantError("write_file", ours, "you have not read it")
	p.wantOutput("read_file", ours, "theirs")
	p.mustRun("write_file", ours)
	if entries, _ := os.ReadDir(p.root); len(entries) != 1 || p.onDisk("e\u0301/cafe\u0301") != "ours" {
		t.Errorf("got %v", entries)
	}
}
