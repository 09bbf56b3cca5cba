package policy

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"pollux/internal/fs/textfile"
)

// CheckExtension returns an error if the policies in an extension's folder,
// which need not exist, hold a restriction that cannot be honoured.
func CheckExtension(dir string) error {
	_, err := New(Options{Files: Files{Extension: []string{dir}}})
	return err
}

func (p *Policy) addFiles(f Files) error {
	hasSystem := false
	read := map[string]bool{} // policyPaths may name a project's file, and so raise it
	for i, places := range slices.Backward([][]string{f.Extension, f.Project, f.User, f.Admin, f.System}) {
		from := tier(i)
		if from == adminTier && hasSystem {
			from = userTier
		}
		for _, place := range places {
			paths, err := filesAt(place)
			if err != nil {
				return fmt.Errorf("reading policies: %w", err)
			}
			for _, path := range paths {
				if read[path] {
					continue
				}
				read[path] = true
				text, err := textfile.Read(path)
				if err != nil {
					return fmt.Errorf("reading policies: %w", err)
				}
				if err := p.addFile(path, text, from); err != nil {
					return err
				}
				hasSystem = hasSystem || from == systemTier
			}
		}
	}
	return nil
}

func filesAt(place string) ([]string, error) {
	info, err := os.Stat(place)
	switch {
	case textfile.Absent(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return []string{place}, nil
	}
	entries, err := os.ReadDir(place)
	var paths []string
	for _, entry := range entries {
		// Emacs and macOS leave .#NAME.toml and ._NAME.toml beside the real file.
		litter := strings.HasPrefix(entry.Name(), ".#") || strings.HasPrefix(entry.Name(), "._")
		if strings.EqualFold(filepath.Ext(entry.Name()), ".toml") && !entry.IsDir() && !litter {
			paths = append(paths, filepath.Join(place, entry.Name()))
		}
	}
	return paths, err
}

// policyFile is decoded strictly, since a misspelt condition would widen its rule.
type policyFile struct {
	remarks
	Rules    []map[string]any `toml:"rule"`
	Checkers []map[string]any `toml:"safety_checker"`
}

// remarks are keys that people add for the reader, which Gemini CLI passes over.
type remarks struct {
	ID, Name, Title, Description, Comment, Note, Notes, Reason, Version any
}

// addFile skips the permissions that it cannot honour, which is safe, and fails at such a restriction.
func (p *Policy) addFile(path string, text []byte, from tier) error {
	var loose map[string]any
	if err := toml.Unmarshal(text, &loose); err != nil {
		return decodeError(path, err)
	}
	var file policyFile
	if err := decodeStrictly(text, &file); err != nil {
		return decodeError(path, err)
	}
	place := tablePlaces(path, text)
	for i, checker := range file.Checkers {
		// No file tool leaves the workspace unasked, which is all that this one checks.
		if c, _ := checker["checker"].(map[string]any); c["type"] != "in-process" || c["name"] != "allowed-path" {
			return fmt.Errorf("%s: Pollux cannot run this safety_checker; replace it with a rule or a BeforeTool hook", place("safety_checker", i))
		}
	}
	for i, table := range file.Rules {
		source := place("rule", i)
		r, err := compileRule(table, from, source, p.split)
		notice := ""
		switch {
		case !allows(table) && err != nil:
			return fmt.Errorf("%s: %w", source, err)
		case !allows(table):
		case from == extensionTier:
			continue
		case err != nil:
			notice = fmt.Sprintf("%s: this allow rule is ignored: %v.", source, err)
		case isGeminis(path, from):
			notice = idleInGemini(path, source, from, loose, table)
		}
		if notice == "" {
			p.rules = append(p.rules, r)
		} else if !slices.Contains(p.Ignored, notice) {
			p.Ignored = append(p.Ignored, notice)
		}
	}
	return nil
}

func allows(table map[string]any) bool {
	for key, value := range table {
		if decision, _ := value.(string); strings.EqualFold(key, "decision") && !strings.EqualFold(decision, "allow") {
			return false
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(table)), func(key string) bool { return strings.EqualFold(key, "decision") })
}

func decodeStrictly(text []byte, into any) error {
	return toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
}

// compileRule decodes each rule apart, so that a mistake in one leaves the others.
func compileRule(table map[string]any, from tier, source string, split splitter) (rule, error) {
	var written fileRule
	text, err := toml.Marshal(table)
	if err == nil {
		err = decodeStrictly(text, &written)
	}
	if err != nil {
		_, cause := decodeCause(err)
		return rule{}, errors.New(cause)
	}
	return written.compile(from, source, split)
}

func decodeError(path string, err error) error {
	line, cause := decodeCause(err)
	if line == 0 {
		return fmt.Errorf("%s: %s", path, cause)
	}
	return fmt.Errorf("%s:%d: %s", path, line, cause)
}

func decodeCause(err error) (line int, cause string) {
	cause = strings.TrimPrefix(err.Error(), "toml: ")
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ = first.Position()
		return line, fmt.Sprintf("unknown key %q; correct or remove it", strings.Join(first.Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = malformed.Position()
		if key := malformed.Key(); len(key) > 0 && strings.Contains(cause, "struct field") {
			cause = key[len(key)-1] + " has a value of the wrong type"
		}
	}
	return line, cause
}

// tablePlaces returns a function that gives FILE:LINE for the i-th [[name]].
func tablePlaces(path string, text []byte) func(name string, i int) string {
	lines := map[string][]int{}
	var parser unstable.Parser
	parser.Reset(text)
	for line, counted := 1, uint32(0); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.ArrayTable {
			key := node.Child()
			line += bytes.Count(text[counted:key.Raw.Offset], []byte("\n"))
			counted = key.Raw.Offset
			name := strings.ToLower(string(key.Data))
			lines[name] = append(lines[name], line)
		}
	}
	return func(name string, i int) string {
		if i >= len(lines[name]) { // written as an inline array
			return fmt.Sprintf("%s (%s %d)", path, name, i+1)
		}
		return fmt.Sprintf("%s:%d", path, lines[name][i])
	}
}
