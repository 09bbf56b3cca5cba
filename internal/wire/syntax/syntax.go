// Package syntax finds what to highlight in source code.
package syntax

import (
	"embed"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
)

//go:embed lexers/*.xml
var files embed.FS

// lexers reads only their names. Each parses its rules when it is first used.
var lexers = sync.OnceValue(func() *chroma.LexerRegistry {
	registry := chroma.NewLexerRegistry()
	paths, _ := fs.Glob(files, "lexers/*.xml") // the pattern is valid
	for _, path := range paths {
		registry.Register(chroma.MustNewXMLLexer(files, path))
	}
	return registry
})

// The lexers backtrack, and odd code must not freeze the screen. What is past
// these limits stays plain.
const (
	maxSize = 32 << 10
	maxTime = 250 * time.Millisecond
)

// Kind is the part that a token plays.
type Kind string

const (
	Plain    Kind = ""
	Keyword  Kind = "keyword"
	String   Kind = "string"
	Constant Kind = "constant" // also a number or a built-in type
	Name     Kind = "name"
	Comment  Kind = "comment"
	Added    Kind = "added"
	Removed  Kind = "removed"
)

// Token is text of one kind, without a newline.
type Token struct {
	Text string
	Kind Kind
}

// LanguageOf returns the language of a file, or "" if it is none that is known.
func LanguageOf(path string) string {
	lexer := lexers().Match(path)
	if lexer == nil {
		lexer = lexerOf(strings.TrimPrefix(filepath.Ext(path), "."))
	}
	if lexer == nil {
		return ""
	}
	return lexer.Config().Name
}

func lexerOf(language string) chroma.Lexer {
	switch language = strings.ToLower(language); language {
	case "":
		return nil
	case "jsonc", "jsonl":
		language = "json"
	case "jsx":
		language = "tsx"
	case "hcl":
		language = "terraform"
	}
	return lexers().Get(language)
}

// Highlight returns the tokens of each line of code. The language is named as a
// Markdown fence would, and code in an unknown one stays plain.
func Highlight(language, code string) [][]Token {
	lines := [][]Token{nil}
	take := func(n int, kind Kind) {
		for i, text := range strings.Split(code[:n], "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			switch line := &lines[len(lines)-1]; {
			case text == "":
			case len(*line) > 0 && (*line)[len(*line)-1].Kind == kind:
				(*line)[len(*line)-1].Text += text
			default:
				*line = append(*line, Token{text, kind})
			}
		}
		code = code[n:]
	}
	// The tokens are cut from code itself, so that no lexer can change what is shown.
	next := tokenise(language, code[:min(len(code), maxSize)])
	for start := time.Now(); code != "" && time.Since(start) < maxTime; {
		token := next()
		n := min(len(token.Value), len(code))
		if token == chroma.EOF || code[:n] != token.Value[:n] {
			break
		}
		take(n, kindOf(token.Type))
	}
	take(len(code), Plain)
	return lines
}

func tokenise(language, code string) chroma.Iterator {
	if lexer := lexerOf(language); lexer != nil {
		if next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code+"\n"); err == nil {
			return next
		}
	}
	return chroma.Literator()
}

func kindOf(t chroma.TokenType) Kind {
	switch {
	case t == chroma.GenericDeleted:
		return Removed
	case t == chroma.GenericInserted:
		return Added
	case t.InSubCategory(chroma.LiteralString):
		return String
	case t == chroma.KeywordType, t == chroma.KeywordConstant, t == chroma.GenericSubheading, t.InSubCategory(chroma.LiteralNumber):
		return Constant
	case t.InCategory(chroma.Keyword), t == chroma.CommentPreproc, t == chroma.OperatorWord:
		return Keyword
	case t.InCategory(chroma.Comment):
		return Comment
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameTag, t == chroma.NameBuiltin, t == chroma.NameDecorator:
		return Name
	}
	return Plain
}
