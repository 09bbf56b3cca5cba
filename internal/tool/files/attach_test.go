package files

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pollux/internal/llm"
)

func TestMentions(t *testing.T) {
	p := newProject(t, map[string]string{
		"a.go": "1\n2\n3\n", "my notes": "n", "example.com": "e", "lib/@x/b": "b", "dist/c": "c", "key": "k", "bin": "\x00",
		".gitignore": "dist", ".geminiignore": "key",
	})
	const a, notes = "\n\n<file path=\"a.go\">\n1\n2\n3\n</file>", "\n\n<file path=\"my notes\">\nn\n</file>"
	for prompt, want := range map[string]string{
		"write to me@example.com, @nobody or @ @. @... @/": "",
		"@a.go":                     a,
		"(see @a.go), and @./a.go!": a,
		"is @a.go's end right?":     a,
		"看看，@a.go。":                 a,
		`@"my notes" @a.go`:         notes + a,
		`@my\ notes,@a.go`:          notes + a,
		"@a.go:2-3.":                "\n\n<file path=\"a.go\">\n[Lines 2-3 of 3.]\n2\n3\n</file>",
		"@lib/@x/b":                 "\n\n<file path=\"lib/@x/b\">\nb\n</file>",
		"@bin":                      "\n\n[@bin is not attached: bin is a binary file; only text, images and PDFs can be read]",
	} {
		if got := llm.Text(p.Mentions(t.Context(), prompt).Parts); got != want {
			t.Errorf("%s\n got %q\nwant %q", prompt, got, want)
		}
	}
	if got := llm.Text(p.Mentions(t.Context(), "@key @dist/c").Parts); strings.Count(got, "is ignored by") != 1 || !strings.Contains(got, "\nc\n</file>") {
		t.Errorf("got %q", got)
	}
	if parts, err := p.attach("dist"); err != nil || !strings.Contains(llm.Text(parts), "\nc\n</file>") {
		t.Errorf("got %v, %v", parts, err)
	}
	if parts, err := p.attach("key"); err == nil {
		t.Errorf("got %v", parts)
	}
}

func TestAttachFolder(t *testing.T) {
	p := newProject(t, map[string]string{
		"d/a": "first", "d/big": strings.Repeat("x\n", folderText), "d/e/c": "second", "d/p.png": samplePNG(), "d/.env": "x", ".gitignore": ".env",
	})
	parts, err := p.attach("d")
	want := "\n\n<folder path=\"d\">\nd/a\nd/big\nd/e/\nd/e/c\nd/p.png\n</folder>" +
		"\n\n<file path=\"d/a\">\nfirst\n</file>\n\n<file path=\"d/e/c\">\nsecond\n</file>" +
		"\n\n[2 files of d only named, being too large or not text.]"
	if got := llm.Text(parts); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAttachURI(t *testing.T) {
	p := newProject(t, map[string]string{"a b#c": "1\n2\n3\n", "p": samplePNG()})
	uri := func(name, fragment string) string {
		return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(p.root), "/") + "/" + name, Fragment: fragment}).String()
	}
	if parts, err := p.attach(uri("a b#c", "L2:2")); err != nil || !strings.Contains(llm.Text(parts), "of 3.]\n2\n</file>") {
		t.Errorf("got %v, %v", parts, err)
	}
	if parts, err := p.attach(uri("p", "")); err != nil || len(parts) != 2 || parts[1].Media.MIME != "image/png" {
		t.Errorf("got %v, %v", parts, err)
	}
	if _, err := p.attach(uri("missing", "")); !isMissing(err) {
		t.Errorf("got %v", err)
	}
}

func TestMentionsAreBounded(t *testing.T) {
	p := newProject(t, nil)
	var prompt strings.Builder
	for i := range 12 {
		p.write(fmt.Sprint(i), strings.Repeat(strings.Repeat("x", 99)+"\n", 1000))
		fmt.Fprintf(&prompt, "@%d ", i)
	}
	if got := llm.Text(p.Mentions(t.Context(), prompt.String()).Parts); len(got) > attachedText+2000 || !strings.Contains(got, "@11 is not attached") {
		t.Errorf("got %d bytes, ending in %q", len(got), got[len(got)-100:])
	}
}

func FuzzMentioned(f *testing.F) {
	f.Add(`a@b (@"c d") @e\ f,@g:1-2 @@ @" file://h/%zz#L1`)
	f.Fuzz(func(t *testing.T, prompt string) {
		words := mentioned(prompt)
		if len(words) > strings.Count(prompt, "@") {
			t.Fatalf("got %q", words)
		}
		if lines, ok := parseLines(prompt); ok && (lines.first < 1 || lines.last < lines.first) {
			t.Fatalf("got %v", lines)
		}
		if path, _, err := parseFileURI("file:" + prompt); err == nil && path == "" {
			t.Fatal("got no path and no error")
		}
	})
}

func TestImagesAreAttachedFromAnywhereAndReported(t *testing.T) {
	p := newProject(t, map[string]string{"a.go": "1\n"})
	outside, err := filepath.EvalSymlinks(t.TempDir())
	p.must(err)
	shot, notes := filepath.Join(outside, "Shot 1.png"), filepath.Join(outside, "notes.png")
	p.must(os.WriteFile(shot, []byte(samplePNG()), 0o600))
	p.must(os.WriteFile(notes, []byte("private"), 0o600))
	escaped := strings.ReplaceAll(shot, " ", `\ `)
	for _, prompt := range []string{escaped + " what is this", "see '" + shot + "'.", "@" + escaped, "(file://" + strings.ReplaceAll(shot, " ", "%20") + ")"} {
		got := p.Mentions(t.Context(), prompt)
		if len(got.Parts) != 2 || got.Parts[1].Media == nil || !slices.Equal(got.Notices, []string{"Attached " + shot + " (image/png)."}) {
			t.Errorf("%s: got %v, %v", prompt, got.Notices, got.Missed)
		}
	}
	got := p.Mentions(t.Context(), "@a.go @b.go @someone /no/such.png @"+notes)
	if fmt.Sprint(got.Notices) != "[Attached a.go (text).]" || len(got.Missed) != 2 || strings.Contains(llm.Text(got.Parts), "private") ||
		!strings.Contains(got.Missed[0], "@b.go") || !strings.Contains(got.Missed[1], "outside the workspace") {
		t.Errorf("got %+v", got)
	}
}
