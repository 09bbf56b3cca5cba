package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"pollux/internal/fs/textfile"
)

// maxBrackets bounds nesting, and with it the parser's stack.
const maxBrackets = 100_000

// document is a JSON file that may hold comments and trailing commas.
type document struct {
	path string
	text []byte
	variables
	fail      func(*Error)
	extension bool // it belongs to one, and not to the user
}

// node is a value in a document; the zero node is a key that is not set.
// Settings are read from nodes rather than by reflection, whose first use costs
// more than all of loading, and which cannot give the line of a bad value.
type node struct {
	doc   *document
	key   string // dotted, from the top of the document
	value *hujson.Value
}

// read returns a file's text, or false if the file is missing or at fault.
func (l *loader) read(path string) ([]byte, bool) {
	text, err := textfile.Read(path)
	if err != nil {
		if !textfile.Absent(err) {
			l.fail(fileError(path, err))
		}
		return nil, false
	}
	l.Files = append(l.Files, path)
	return text, true
}

func fileError(path string, err error) *Error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path {
		err = pathErr.Err
	}
	return &Error{File: path, Err: err}
}

// open returns the object in a file, or false if the file is missing or at fault.
func (l *loader) open(path string) (node, bool) {
	text, ok := l.read(path)
	if !ok {
		return node{}, false
	}
	value, err := parseObject(path, text)
	if err != nil {
		l.fail(err)
		return node{}, false
	}
	return node{doc: &document{path: path, text: text, variables: variables{env: l.env}, fail: l.fail}, value: value}, true
}

// parseObject parses text, which holds one object or nothing but comments.
func parseObject(path string, text []byte) (*hujson.Value, *Error) {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, &Error{File: path, Err: fmt.Errorf("it holds more than %d lists and objects", maxBrackets)}
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n') // a final // comment needs its line end
	}
	if hujson.Extra(text).IsValid() {
		text = append(bytes.TrimLeft(text, "\n"), "{}\n"...)
	}
	value, err := hujson.Parse(text)
	if err != nil {
		return nil, syntaxError(path, text, err)
	}
	if value.Value.Kind() != '{' {
		return nil, &Error{File: path, Line: lineAt(text, value.StartOffset), Err: errors.New("the file must hold one object, { ... }")}
	}
	return &value, nil
}

func syntaxError(path string, text []byte, err error) *Error {
	var line, column int
	fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) //nolint:errcheck // without a position there is still the cause
	cause := errors.Unwrap(err).Error()
	// The parser quotes a bad literal, which may be a secret.
	if strings.HasPrefix(cause, `invalid literal: "`) {
		cause = `this string has no closing quote, or a backslash that should be written \\`
	} else if strings.HasPrefix(cause, "invalid literal") {
		cause = "names and text need straight double quotes, comments start with //, and true, false and null are lower case"
	}
	line = min(line, lineAt(text, len(text)-1))
	return &Error{File: path, Line: line, Err: fmt.Errorf("not valid JSON at column %d: %s", column, cause)}
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

func (n node) isSet() bool { return n.value != nil }

func (n node) kind() hujson.Kind { return n.value.Value.Kind() }

// reject stops the start with a message that begins with n's key.
func (n node) reject(format string, args ...any) {
	cause := fmt.Errorf("%s %s", n.key, fmt.Sprintf(format, args...))
	n.doc.fail(&Error{File: n.doc.path, Line: lineAt(n.doc.text, n.value.StartOffset), Err: cause})
}

// members yields an object's members in order. One that is null is not set.
func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		object, ok := n.value.Value.(*hujson.Object)
		if !ok {
			n.reject("must be an object, { ... }")
			return
		}
		for i := range object.Members {
			name := unquote(object.Members[i].Name.Value)
			member := node{doc: n.doc, key: name, value: &object.Members[i].Value}
			if n.key != "" {
				member.key = n.key + "." + name
			}
			if member.kind() != 'n' && !yield(name, member) {
				return
			}
		}
	}
}

// elements returns a list's elements. Any other value is a list of one.
func (n node) elements() []node {
	array, ok := n.value.Value.(*hujson.Array)
	if !ok {
		return []node{n}
	}
	elements := make([]node, len(array.Elements))
	for i := range elements {
		elements[i] = node{doc: n.doc, key: n.key, value: &array.Elements[i]}
	}
	return elements
}

func unquote(value hujson.ValueTrimmed) string {
	literal, _ := value.(hujson.Literal)
	if literal.Kind() == '"' && !bytes.Contains(literal, []byte(`\`)) {
		return string(literal[1 : len(literal)-1])
	}
	return literal.String()
}

// text returns a string, number or boolean with its variables filled in. Numbers
// and booleans are in turn read from text, so that they can come from a variable.
func (n node) text() string { return n.doc.expand(n.literal()) }

func (n node) literal() string {
	if kind := n.kind(); kind == '{' || kind == '[' || kind == 'n' {
		n.reject("must be a single value, not a list, an object or null")
		return ""
	}
	return unquote(n.value.Value)
}

func (n node) boolean() bool {
	value, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(n.text())))
	if err != nil {
		n.reject("must be true or false")
	}
	return value
}

func (n node) isTrue() bool { return n.isSet() && n.boolean() }

func (n node) number() float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(n.text()), 64)
	if err != nil || math.IsNaN(value) {
		n.reject("must be a number")
		return 0
	}
	return value
}

// list never returns nil: an empty list of what is allowed allows nothing.
func (n node) list() []string {
	list := []string{}
	for _, element := range n.elements() {
		list = append(list, element.text())
	}
	return list
}

// field says where the value of a dotted key goes. The target is a pointer to a
// string, bool, int, []string, map[string]string or node, or a func(node).
// A nil target passes the key over.
type field struct {
	key    string
	target any
}

// decode stores an object's members in fields, matching keys in any letter case,
// and hands each other member to unknown, if that is not nil.
func (n node) decode(fields []field, unknown func(node)) { n.decodeUnder("", fields, unknown) }

func (n node) decodeUnder(prefix string, fields []field, unknown func(node)) {
	for name, member := range n.members() {
		key := prefix + name
		if i := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.key, key) }); i >= 0 {
			member.store(fields[i].target)
		} else if slices.ContainsFunc(fields, func(f field) bool { return hasPrefixFold(f.key, key) && f.key[len(key)] == '.' }) {
			member.decodeUnder(key+".", fields, unknown)
		} else if unknown != nil {
			unknown(member)
		}
	}
}

// hasPrefixFold reports whether s is prefix and more, in any letter case.
func hasPrefixFold(s, prefix string) bool {
	return len(s) > len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func (n node) store(target any) {
	switch target := target.(type) {
	case nil:
	case *string:
		*target = strings.TrimSpace(n.text())
	case *bool:
		*target = n.boolean()
	case *int: // Gemini CLI writes "no limit" as -1
		*target = int(min(math.Ceil(max(n.number(), 0)), math.MaxInt32))
	case *[]string:
		*target = n.list()
	case *map[string]string:
		*target = map[string]string{}
		for name, member := range n.members() {
			(*target)[name] = member.text()
		}
	case *node:
		*target = n
	case func(node):
		target(n)
	default:
		panic(fmt.Sprintf("config: %s has a target of type %T", n.key, target))
	}
}

// union is a target that adds to a list what it does not yet hold.
func union(list *[]string) func(node) {
	return func(n node) {
		for _, item := range n.list() {
			*list = append(*list, strings.TrimSpace(item))
		}
		*list = unique(*list)
	}
}

func unique(list []string) []string {
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}

// duration is a target for a number of units.
func duration(d *time.Duration, unit time.Duration) func(node) {
	const century = 100 * 365 * 24 * time.Hour
	return func(n node) { *d = time.Duration(min(max(n.number(), 0)*float64(unit), float64(century))) }
}

// choice is a target for one of a few lower-case words.
func choice(s *string, words ...string) func(node) {
	return func(n node) {
		if *s = strings.ToLower(strings.TrimSpace(n.text())); !slices.Contains(words, *s) {
			n.reject("must be one of %s", strings.Join(words, ", "))
		}
	}
}

// opposite is a target for a boolean that is kept the other way round.
func opposite(b *bool) func(node) { return func(n node) { *b = !n.boolean() } }

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(strings.TrimSpace(item), s) })
}
