package syntax

import (
	"slices"
	"strings"
	"testing"
)

// samples has, for the name of a fence, a file's name, some code, and a part of it to highlight.
var samples = map[string][3]string{
	"Go": {"a.go", "return nil", "return"}, "py": {"a.py", "def f(): pass", "def"}, "js": {"a.mjs", "const a = 1", "const"},
	"ts": {"a.tsx", "let a = 1", "let"}, "jsx": {"a.jsx", "let a = 1", "let"}, "shell": {"a.sh", "if a; then b; fi", "then"},
	"jsonc": {"a.json", `{"a": true}`, "true"}, "yml": {"a.yaml", "a: 1", "1"}, "rs": {"a.rs", "fn main() {}", "fn"},
	"c": {"a.h", "return 0;", "return"}, "cpp": {"a.cc", "class A {};", "class"}, "csharp": {"a.cs", "using System;", "using"},
	"java": {"A.java", "class A {}", "class"}, "sql": {"a.sql", "select 1", "select"}, "toml": {"a.toml", "a = true", "true"},
	"patch": {"a.diff", "+new", "+new"}, "xml": {"a.svg", "<p/>", "<p/>"}, "html": {"a.html", "<script>let a</script>", "let"},
	"css": {"a.css", "a { color: red }", "color"}, "php": {"a.php", "<?php\necho 1;", "echo"}, "rb": {"Gemfile", "def f; end", "def"},
	"kotlin": {"a.kt", "fun f() {}", "fun"}, "swift": {"a.swift", "func f() {}", "func"}, "dart": {"a.dart", "return 1;", "return"},
	"scala": {"a.scala", "val a = 1", "val"}, "lua": {"a.lua", "local a", "local"}, "r": {"a.R", "if (a) 1", "if"},
	"perl": {"a.pl", "my $a;", "my"}, "powershell": {"a.ps1", "if ($a) {}", "if"}, "dockerfile": {"dir/Dockerfile", "RUN echo a", "echo"},
	"make": {"Makefile", "all:\n\techo a", "all"}, "hcl": {"a.tf", "a = true", "true"}, "ini": {"a.ini", "[a]", "[a]"},
}

func TestEveryLanguageIsKnownByFenceAndByFile(t *testing.T) {
	for fence, sample := range samples {
		for _, language := range []string{fence, LanguageOf(sample[0])} {
			tokens := slices.Concat(Highlight(language, sample[1])...)
			if !slices.ContainsFunc(tokens, func(t Token) bool { return strings.TrimSpace(t.Text) == sample[2] && t.Kind != Plain }) {
				t.Errorf("%s, as %q: %q is not marked in %v", fence, language, sample[2], tokens)
			}
		}
	}
	if language := LanguageOf("notes.txt") + LanguageOf("go"); language != "" {
		t.Errorf("plain text is taken for %s", language)
	}
}

func FuzzHighlightKeepsTheCode(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample[1] + "\r\n/* \"open \xff")
	}
	f.Fuzz(func(t *testing.T, code string) {
		for language := range samples {
			var shown strings.Builder
			for _, line := range Highlight(language, code) {
				for _, token := range line {
					shown.WriteString(token.Text)
				}
				shown.WriteString("\n")
			}
			if shown.String() != code+"\n" {
				t.Errorf("%s made %q of %q", language, &shown, code)
			}
		}
	})
}
