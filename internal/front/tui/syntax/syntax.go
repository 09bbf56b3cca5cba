// Package syntax highlights source code.
package syntax

import (
	"embed"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"

	"pollux/internal/front/tui/ink"
)

//go:embed lexers/*.xml
var files embed.FS

var lexers sync.Map // file name to chroma.Lexer, parsed on first use

// The lexers backtrack, and odd code must not freeze the screen. What is past
// these limits stays plain.
const (
	maxSize = 16 << 10
	maxTime = 250 * time.Millisecond
)

// Highlight styles code in a language, which is named as a Markdown fence or a
// file extension would. Code in any other language stays plain.
func Highlight(language, code string) []ink.Span {
	plain := []ink.Span{{Text: code}}
	lexer := lexerOf(language)
	if lexer == nil || len(code) > maxSize {
		return plain
	}
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code+"\n")
	if err != nil {
		return plain
	}
	// The spans are cut from code itself, so that no lexer can change what is shown.
	var spans []ink.Span
	start := time.Now()
	for token := next(); token != chroma.EOF && code != ""; token = next() {
		n := min(len(token.Value), len(code))
		if code[:n] != token.Value[:n] {
			break
		}
		spans, code = append(spans, styleOf(token.Type).Span(code[:n])), code[n:]
		if time.Since(start) > maxTime {
			break
		}
	}
	return append(spans, ink.Span{Text: code})
}

func lexerOf(language string) chroma.Lexer {
	name := fileOf(strings.ToLower(language))
	if lexer, ok := lexers.Load(name); ok {
		return lexer.(chroma.Lexer)
	}
	lexer, err := chroma.NewXMLLexer(files, "lexers/"+name+".xml")
	if err != nil {
		return nil
	}
	lexers.Store(name, lexer)
	return lexer
}

func fileOf(language string) string {
	switch language {
	case "golang":
		return "go"
	case "py", "python3":
		return "python"
	case "ts", "tsx", "js", "jsx", "mjs", "cjs", "javascript":
		return "typescript"
	case "sh", "shell", "zsh":
		return "bash"
	case "jsonc", "jsonl":
		return "json"
	case "yml":
		return "yaml"
	case "rs":
		return "rust"
	case "c", "h", "c++", "cc", "hpp":
		return "cpp"
	case "patch":
		return "diff"
	case "html", "svg":
		return "xml"
	}
	return language
}

func styleOf(t chroma.TokenType) ink.Style {
	switch {
	case t == chroma.GenericDeleted:
		return ink.Red
	case t == chroma.GenericInserted, t.InSubCategory(chroma.LiteralString):
		return ink.Green
	case t == chroma.KeywordType, t == chroma.KeywordConstant, t == chroma.GenericSubheading, t.InSubCategory(chroma.LiteralNumber):
		return ink.Cyan
	case t.InCategory(chroma.Keyword), t == chroma.CommentPreproc, t == chroma.OperatorWord:
		return ink.Magenta
	case t.InCategory(chroma.Comment):
		return ink.Faint
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameTag, t == chroma.NameBuiltin, t == chroma.NameDecorator:
		return ink.Blue
	}
	return ink.Plain
}
