package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/tool"
)

func replace(old, replacement string) args {
	return args{"file_path": "f", "old_string": old, "new_string": replacement}
}

func TestReplace(t *testing.T) {
	for _, c := range []struct{ name, before, old, new, after string }{
		{"literal", "a $1 b", "$1", `$& \1`, `a $& \1 b`},
		{"BOM and CRLF", "\ufeffone\r\ntwo\r\nthree", "one\ntwo", "1\n1.5\n2", "\ufeff1\r\n1.5\r\n2\r\nthree"},
		{"new line in a CRLF file", "one\r\ntwo", "two", "two\nthree", "one\r\ntwo\r\nthree"},
		{"CRLF in the arguments", "one\ntwo\n", "one\r\ntwo", "1\r\n2", "1\n2\n"},
		{"mixed ends", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nx\nb\nC\nd", "a\r\nx\nb\nC\r\nd\n"},
		{"starts at a line end", "a\r\nb\r\n", "\nb", "", "a\r\n"},
		{"lone CR", "a\rb\nc\n", "c", "d", "a\rb\nd\n"},
		{"Latin-1", "caf\xe9 noir\n", "noir", "fort", "caf\xe9 fort\n"},
		{"an unknown encoding", "\x81\x8d a\n", "a", "b", "\x81\x8d b\n"},
		{"UTF-8 with a stray byte", "é \xff a\n", "é", "é é", "é é \xff a\n"},
		{"UTF-16", "\xff\xfea\x00\r\x00\n\x00b\x00", "b", "é\nc", "\xff\xfea\x00\r\x00\n\x00\xe9\x00\r\x00\n\x00c\x00"},
		{"empty file", "", "", "text", "text"},
		{"spaces for tabs", "{\n\tif x {\n\t\ty()\n\t}\n}\n", "  if x {\n    y()\n  }", "  if x {\n    if z {\n      y()\n    }\n  }", "{\n\tif x {\n\t\tif z {\n\t\t\ty()\n\t\t}\n\t}\n}\n"},
		{"tabs for spaces", "if x:\n  y()\n", "if x:\n\ty()\n", "if x:\n\tif z:\n\t\ty()\n", "if x:\n  if z:\n    y()\n"},
		{"dedented", "class A:\n    def f():\n        a()\n", "def f():\n    a()", "def f():\n    b()\n\ndef g():\n    c()", "class A:\n    def f():\n        b()\n\n    def g():\n        c()\n"},
		{"further out than any line", "  a\n    b\n", "        b", "        b\n      c", "  a\n    b\n  c\n"},
		{"bare first line", "\ta()\n\tb()\n", "a()\n    b()", "x()\n    b()\n    c()", "\tx()\n\tb()\n\tc()\n"},
		{"trailing blanks stay", "a  \r\nb\r\n", "a\nb", "a\nc", "a  \r\nc\r\n"},
		{"no final newline", "a\nb", "b\n", "c\n", "a\nc"},
		{"after a false start", " a\n a\n a\n b\n", "a\na\nb", "c", " a\n c\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t, map[string]string{"f": c.before})
			_, err := p.run("replace", replace(c.old, c.new))
			if got := p.onDisk("f"); err != nil || got != c.after {
				t.Errorf("got %q, %v; want %q", got, err, c.after)
			}
		})
	}
}

func TestReplaceRefuses(t *testing.T) {
	for _, c := range []struct {
		before string
		args   args
		want   string
	}{
		{"x\ny\nx\n", replace("x", "z"), "more than once, at lines 1, 3"},
		{"aaa", replace("aa", "b"), "more than once"},
		{"a\r\nb\na\nb\n", replace("a\nb", "c"), "more than once"},
		{"\ta\n\t\ta\n", replace("  a", "b"), "other whitespace, and then more than once, at lines 1, 2"},
		{"if x:\n  a()\nb()\n", replace("if x:\n  a()\n  b()", "c()"), "first differ at line 3:\nif x:\n  a()\nb()\n"},
		{"one\nfunc load(path string) error {\ntwo\n", replace("func load(name string) error {", ""), "lines 2-2, which first differ at line 2:\nfunc load(path"},
		{"one\n", replace("something else", ""), "Nothing in the file is like it"},
		{"a", replace("a", "a"), "as it is"},
		{"a", replace("", "b"), "old_string is empty"},
		{"a", args{"file_path": "f", "old_string": "a"}, "required"},
		{"a", args{"file_path": "g", "old_string": "a", "new_string": "b"}, "does not exist"},
		{"a\x00", replace("a", "b"), "binary"},
		{"caf\xe9", replace("caf", "→"), "must be ASCII"},
		{"\x90\xdd\x92\xe8 a", replace("a", "番号"), "must be ASCII"},
		{"\x95\x5c", replace(`\`, "/"), "middle of a character"},
		{"It is 5\u00a0euros.\n", replace("is 5 euros", ""), "U+00A0 (no-break space) where old_string has U+0020 (space)"},
		{"total\u200b = price\n", replace("total = price", ""), "U+200B (an invisible character)"},
		{strings.Repeat("a", 1<<16), args{"file_path": "f", "old_string": "a", "new_string": strings.Repeat("b", 1<<16), "allow_multiple": true}, "64 MiB"},
	} {
		p := newProject(t, map[string]string{"f": c.before})
		p.wantError("replace", c.args, c.want)
		if got := p.onDisk("f"); got != c.before {
			t.Errorf("%q became %q", c.before, got)
		}
	}
}

func TestReplaceAll(t *testing.T) {
	p := newProject(t, map[string]string{"f": "a a\r\nb\na\n"})
	p.wantOutput("replace", args{"file_path": "f", "old_string": "a", "new_string": "aa", "allow_multiple": true}, "Edited f at lines 1, 1, 3.")
	if got := p.onDisk("f"); got != "aa aa\r\nb\naa\n" {
		t.Errorf("got %q", got)
	}
}

func TestReplaceQuotesNothingFromAnIgnoredFile(t *testing.T) {
	p := newProject(t, map[string]string{".geminiignore": "f", "f": "API_TOKEN=hunter2\n"})
	if _, err := p.run("replace", replace("API_TOKEN=x", "")); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestWriteFile(t *testing.T) {
	for _, c := range []struct{ before, content, after string }{
		{"\ufeffa\r\nb\r\n", "a\nc\nd\n", "\ufeffa\r\nc\r\nd\r\n"},
		{"\ufeffa\n", "\ufeffb\n", "\ufeffb\n"},
		{"a\r\nb\nc\r\n", "b\nc\n", "b\nc\r\n"},
		{"a\n", "a\r\n", "a\r\n"},
		{"\xff\xfea\x00", "é", "\xff\xfe\xe9\x00"},
		{"a", "", ""},
	} {
		p := newProject(t, map[string]string{"f": c.before})
		p.mustRun("read_file", args{"file_path": "f"})
		_, err := p.run("write_file", args{"file_path": "f", "content": c.content})
		if got := p.onDisk("f"); err != nil || got != c.after {
			t.Errorf("%q over %q gave %q, %v; want %q", c.content, c.before, got, err, c.after)
		}
	}
	p := newProject(t, map[string]string{"f": "kept"})
	p.wantOutput("write_file", args{"file_path": "a/b/c", "content": "x"}, "Created a/b/c.")
	p.wantError("write_file", args{"file_path": "f"}, "content is required")
	p.wantError("write_file", args{"file_path": "a", "content": "x"}, "is a folder")
	p.wantError("write_file", args{"file_path": "new/", "content": ""}, "names a folder")
}

func TestEditOfAFileThatChangedIsRefused(t *testing.T) {
	for name, meddle := range map[string]func(p *project){
		"edited":  func(p *project) { p.write("f", "theirs") },
		"deleted": func(p *project) { p.must(os.Remove(filepath.Join(p.root, "f"))) },
		"relinked": func(p *project) {
			p.must(os.Rename(filepath.Join(p.root, "f"), filepath.Join(p.root, "g")))
			p.link("g", "f")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, map[string]string{"f": ""})
			action, err := p.prepare("write_file", args{"file_path": "f", "content": "ours"})
			p.must(err)
			meddle(p)
			_, err = action.Run(t.Context(), &tool.Env{})
			if data, _ := os.ReadFile(filepath.Join(p.root, "f")); err == nil || string(data) == "ours" {
				t.Errorf("the file holds %q after %v", data, err)
			}
		})
	}
}

func TestAChangeAnywhereInALargeFileIsNoticed(t *testing.T) {
	before := strings.Repeat("a", 200<<10)
	for _, theirs := range []string{before[1:], before + "a", before[1:] + "b", "b" + before[1:], ""} {
		p := newProject(t, map[string]string{"f": before})
		action, err := p.prepare("write_file", args{"file_path": "f", "content": "ours"})
		p.must(err)
		p.write("f", theirs)
		if _, err = action.Run(t.Context(), &tool.Env{}); err == nil || p.onDisk("f") != theirs {
			t.Errorf("a file of %d bytes was overwritten: %v", len(theirs), err)
		}
	}
}

func textOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 24), func(s []string) string { return strings.Join(s, "") })
}

func TestApplyTouchesOnlyWhatIsNamed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part := textOf("a", "b", " ", "\n", "\r\n", "\xe9")
		head, old, tail := part.Draw(t, "head"), part.Draw(t, "old"), part.Draw(t, "tail")
		text := withLF(part.Draw(t, "new"))
		start, end := len(withLF(head)), len(withLF(head+old))
		got := string(apply(head+old+tail, []change{{start, end, text}}))
		if !strings.HasPrefix(got, head) || !strings.HasSuffix(got, tail) || withLF(got) != withLF(head)+text+withLF(tail) {
			t.Fatalf("got %q", got)
		}
		if same := apply(head+old+tail, []change{{start, end, withLF(old)}}); string(same) != head+old+tail {
			t.Fatalf("an edit that changes nothing gave %q", same)
		}
	})
}

func TestLineRunsAgreesWithANaiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.SampledFrom([]string{"a\n", "b\n"})
		lines, want := rapid.SliceOfN(line, 0, 30).Draw(t, "lines"), rapid.SliceOfN(line, 1, 5).Draw(t, "want")
		var starts []int
		for i := 0; i+len(want) <= len(lines); i++ {
			if slices.Equal(lines[i:i+len(want)], want) {
				starts = append(starts, 2*i)
			}
		}
		if got := slices.Collect(lineRuns(strings.Join(lines, ""), want)); !slices.Equal(got, starts) {
			t.Fatalf("got %v, want %v", got, starts)
		}
	})
}

func TestReindentGivesTheFilesStyle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		units, depths := rapid.SampledFrom([]string{"\t", "  ", "    ", "   "}), rapid.SliceOfN(rapid.IntRange(0, 4), 0, 5)
		block := func(name string, depths []int, unit string, shift int) (text string) {
			for i, depth := range depths {
				text += fmt.Sprintln(strings.Repeat(unit, depth+shift)+name, i)
			}
			return text
		}
		old, replacement := append([]int{1, 2}, depths.Draw(t, "old")...), depths.Draw(t, "new")
		actual, written, shift := units.Draw(t, "file's"), units.Draw(t, "model's"), rapid.IntRange(0, 2).Draw(t, "shift")
		text := block("old", old, actual, shift)
		changes, err := locateLoosely(text, block("old", old, written, 0), block("new", replacement, written, 0))
		if err != nil {
			t.Fatal(err)
		}
		if got, want := string(apply(text, changes)), block("new", replacement, actual, shift); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLooseMatchesDifferOnlyInBlanks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part := textOf("a", " ", "\t", "\n", "\n")
		old := part.Draw(t, "old")
		text := part.Draw(t, "head") + strings.ReplaceAll(old, " ", "\t") + part.Draw(t, "tail")
		changes, err := locateLoosely(text, old, part.Draw(t, "new"))
		if err == nil && !slices.Equal(strings.Fields(text[changes[0].start:changes[0].end]), strings.Fields(old)) {
			t.Fatalf("got %+v", changes)
		}
		nearest(t.Context(), text, old)
	})
}

func FuzzEdit(f *testing.F) {
	f.Add("\xff\xfea\x00", "a", "b")
	f.Add("\ufeff\tif x {\r\n\t\ty\xe9\n\t}", "if x {\n  y\n}\n", " z\n\n   w")
	f.Add("a\n\n", " a\n\n", "\n")
	f.Fuzz(func(t *testing.T, data, old, replacement string) {
		doc, err := parseDocument([]byte(data))
		if err != nil || old == "" {
			return
		}
		if same, err := doc.encode([]byte(doc.text)); err != nil || string(same) != data {
			t.Fatalf("decoding and encoding gave %q, %v", same, err)
		}
		text := withLF(doc.text)
		changes, _, err := locate(text, old, replacement, false)
		if err != nil {
			nearest(t.Context(), text, old)
			return
		}
		head, _ := splitAtLF(doc.text, changes[0].start)
		_, tail := splitAtLF(doc.text, changes[0].end)
		if got := string(apply(doc.text, changes)); !strings.HasPrefix(got, head) || !strings.HasSuffix(got, tail) {
			t.Fatalf("got %q", got)
		}
	})
}
