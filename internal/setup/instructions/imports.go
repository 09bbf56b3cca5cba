package instructions

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strings"

	"pollux/internal/fs/textfile"
)

const (
	maxDepth    = 5
	maxProblems = 20
)

// expand writes the text of the file at path, with each @import replaced by
// the file that it names. One that cannot be read stays as it was written.
func (g *gatherer) expand(text, path, root string, depth int) {
	written := 0
	for start, name := range imports(text) {
		imported, target := "", locate(name, filepath.Dir(path), g.Home)
		err := fmt.Errorf("imports may be nested %d deep", maxDepth)
		if depth < maxDepth {
			imported, err = g.read(target, root)
		}
		if err == nil {
			fmt.Fprintf(&g.out, "%s<import file=%q>\n", text[written:start], name)
			g.expand(imported, target, root, depth+1)
			g.out.WriteString("\n</import>")
			written = start + len("@") + len(name)
		} else if (errors.Is(err, errSecret) || !errors.Is(err, errSeen) && looksLikeFile(name)) && len(g.Problems) < maxProblems {
			if textfile.Absent(err) {
				err = errors.New("there is no such file")
			}
			g.Problems = append(g.Problems, fmt.Errorf("%s: @%s is not imported: %w", path, name, err))
		}
	}
	g.out.WriteString(text[written:])
}

// looksLikeFile tells an import that failed from @someone or @scope/package.
func looksLikeFile(name string) bool {
	return strings.ContainsAny(name[:1], "./~") || strings.EqualFold(filepath.Ext(name), ".md")
}

// imports yields the offset and path of each word that starts with @, outside code.
func imports(text string) iter.Seq2[int, string] {
	const space = " \t\r\n"
	return func(yield func(int, string) bool) {
		unclosed := len(text) + 1 // the shortest run of backticks that has no partner
		for at := 0; ; {
			next := strings.IndexAny(text[at:], "@`")
			if next < 0 {
				return
			}
			start := at + next
			rest := text[start:]
			if after := strings.TrimLeft(rest, "`"); len(after) < len(rest) {
				fence := rest[:len(rest)-len(after)]
				at = start + len(fence)
				if len(fence) >= unclosed {
					continue
				}
				if end := strings.Index(after, fence); end >= 0 {
					at += end + len(fence)
				} else {
					unclosed = len(fence)
				}
				continue
			}
			at = start + 1
			if start > 0 && !strings.ContainsAny(text[start-1:start], space) {
				continue
			}
			name := rest[1:]
			if end := strings.IndexAny(name, space); end >= 0 {
				name = name[:end]
			}
			if at += len(name); name != "" && !yield(start, name) {
				return
			}
		}
	}
}
