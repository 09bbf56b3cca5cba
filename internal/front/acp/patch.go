package acp

import (
	"fmt"
	"strings"

	"pollux/internal/session"
)

type fileChange struct {
	Operation string `json:"operation"`
	Path      string `json:"path"`
}

type patch struct {
	Format string `json:"format"`
	Text   string `json:"text"`
}

// diffContent shows changes as old and new text in version 1, and as a patch in version 2.
func (c *chat) diffContent(diffs []session.Diff) (content []callContent) {
	for i, diff := range diffs {
		operation, old := "modify", &diff.Old
		if diff.Created {
			operation, old = "add", nil
		}
		if !c.client.v2 {
			entry := callContent{Type: "diff", Path: diff.Path, OldText: old, NewText: &diff.New}
			entry.Meta.Kind = operation
			content = append(content, entry)
			continue
		}
		// The pieces of one change follow each other down the file.
		if i == 0 || diff.Path != diffs[i-1].Path || diff.Skipped <= diffs[i-1].Skipped {
			content = append(content, callContent{Type: "diff", Changes: []fileChange{{operation, diff.Path}}, Patch: &patch{"git_patch", patchHeader(diff)}})
		}
		content[len(content)-1].Patch.Text += strings.TrimPrefix(diff.Unified("", ""), "--- \n+++ \n")
	}
	return content
}

func patchHeader(diff session.Diff) string {
	path := gitQuoted(diff.Path)
	header, from, to := "diff --git "+path+" "+path+"\n", path, path
	if strings.Contains(diff.Path, " ") {
		from, to = from+"\t", to+"\t" // as Git ends such a name
	}
	if diff.Created {
		header, from = header+"new file mode 100644\n", "/dev/null"
	}
	if diff.Old == diff.New {
		return header
	}
	return header + "--- " + from + "\n+++ " + to + "\n"
}

// gitQuoted quotes a path as Git does by default: in C's way, and only if it must.
func gitQuoted(path string) string {
	var quoted strings.Builder
	for _, b := range []byte(path) {
		if i := strings.IndexByte("\a\b\t\n\v\f\r\"\\", b); i >= 0 {
			quoted.WriteString(`\` + `abtnvfr"\`[i:i+1])
		} else if b < ' ' || b > '~' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.Len() == len(path) {
		return path
	}
	return `"` + quoted.String() + `"`
}
