package tool

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/wire/jsonx"
)

// schema is the part of a JSON Schema that says what arguments are called and what they hold.
type schema struct {
	Type       any                `json:"type"`
	Properties map[string]*schema `json:"properties"`
	Items      *schema            `json:"items"`
}

// Arguments returns a built-in tool's arguments under the schema's names and in
// its types, so that hooks and policy judge the call that will run. An argument
// that would be dropped is an error, for the model to read.
func Arguments(toolSchema, raw jsonx.Raw) (jsonx.Raw, error) {
	var s schema
	if err := jsonx.Unmarshal(toolSchema, &s); err != nil {
		return nil, fmt.Errorf("the tool's schema is not valid: %w", err)
	}
	if len(bytes.TrimSpace(raw)) == 0 || raw.Kind() == 'n' {
		return jsonx.Raw("{}"), nil
	}
	s.Type = "object"
	return s.fit("the arguments", raw)
}

// fit returns a value in the schema's type. Small models put numbers, booleans and even arrays in quotes.
func (s *schema) fit(name string, value jsonx.Raw) (jsonx.Raw, error) {
	want, _ := s.Type.(string)
	if want == "" || value.Kind() == 'n' {
		return value, nil
	}
	given := value
	if text := ""; want != "string" && value.Kind() == '"' && jsonx.Unmarshal(value, &text) == nil {
		if text = strings.TrimSpace(text); want == "boolean" {
			text = strings.ToLower(text)
		}
		if jsonx.Raw(text).IsValid(jsonx.Options()) {
			value = jsonx.Raw(text)
		}
	}
	switch kind := value.Kind(); {
	case want == "object" && kind == '{':
		return s.fitObject(value)
	case want == "array" && kind == '[':
		return s.fitArray(name, value)
	case want == "integer" && kind == '0':
		if n, err := strconv.ParseFloat(string(value), 64); err == nil && n == math.Trunc(n) && math.Abs(n) <= 1<<53 {
			return strconv.AppendInt(nil, int64(n), 10), nil
		}
	case want == "string" && kind == '"', want == "number" && kind == '0', want == "boolean" && (kind == 't' || kind == 'f'):
		return value, nil
	}
	return nil, fmt.Errorf("%s must be of type %s, not %.60s", name, want, string(given))
}

func (s *schema) fitArray(name string, value jsonx.Raw) (jsonx.Raw, error) {
	if s.Items == nil {
		return value, nil
	}
	var items []jsonx.Raw
	err := jsonx.Unmarshal(value, &items)
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = s.Items.fit("each of "+name, items[i])
	}
	if err != nil {
		return nil, err
	}
	return jsonx.Marshal(items)
}

func (s *schema) fitObject(value jsonx.Raw) (jsonx.Raw, error) {
	if s.Properties == nil {
		return value, nil
	}
	members, err := membersOf(value)
	if err != nil {
		return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	out, earlier := []byte("{"), map[string]member{}
	for _, m := range members {
		name, known := s.nameFor(m.name)
		if m.value.Kind() == 'n' {
			continue // null is how some models leave an argument out
		} else if !known {
			return nil, s.unknown(m.name)
		}
		if property := s.Properties[name]; property != nil {
			if m.value, err = property.fit(name, m.value); err != nil {
				return nil, err
			}
		}
		if first, twice := earlier[name]; twice && bytes.Equal(first.value, m.value) {
			continue
		} else if twice {
			return nil, fmt.Errorf("%s and %s give %s two values; give it once", first.name, m.name, name)
		}
		if earlier[name] = m; len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(jsonx.AppendString(out, name), ':'), m.value...)
	}
	return append(out, '}'), nil
}

type member struct {
	name  string
	value jsonx.Raw
}

// membersOf returns an object's members in order, with any duplicates.
func membersOf(object jsonx.Raw) (members []member, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), jsonx.Options())
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		members = append(members, member{name, value.Clone()})
	}
	return members, nil
}

// plain makes filePath, file-path and FILE_PATH alike.
func plain(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// nameFor returns the one property that a given name can mean.
func (s *schema) nameFor(given string) (name string, ok bool) {
	if s.Properties[given] != nil {
		return given, true
	}
	var fitting []string
	for name := range s.Properties {
		if plain(name) == plain(given) {
			return name, true
		}
		if slices.Contains(strings.Fields(synonyms(name)), plain(given)) {
			fitting = append(fitting, name)
		}
	}
	if len(fitting) == 1 {
		return fitting[0], true
	}
	// These explain or order a call and change nothing that it does. Gemini CLI's tools have most of them.
	switch given {
	case "wait_for_previous", "description", "instruction", "reason", "explanation", "header", "placeholder":
		return given, true
	}
	return "", false
}

// synonyms are the names, in plain form, by which other agents' tools mean exactly the same.
// One with another unit or origin, as timeout or offset may have, is none.
func synonyms(name string) string {
	switch name {
	case "file_path":
		return "path file filename absolutepath targetfile"
	case "dir_path":
		return "path cwd dir directory folder workdir workingdir workingdirectory"
	case "command":
		return "cmd"
	case "content":
		return "contents text filetext"
	case "old_string":
		return "old oldstr oldtext"
	case "new_string":
		return "new newstr newtext"
	case "allow_multiple":
		return "replaceall"
	case "pattern":
		return "query regex"
	case "include_pattern":
		return "include glob"
	case "is_background":
		return "background runinbackground"
	case "start_line":
		return "linestart fromline"
	case "end_line":
		return "lineend toline"
	case "agent_name":
		return "agent subagenttype"
	}
	return ""
}

func (s *schema) unknown(given string) error {
	if len(given) > 80 {
		given = strings.ToValidUTF8(given[:80], "") + "…"
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	if len(names) == 0 {
		return fmt.Errorf("there is no argument %q, so nothing was done; this tool takes none", given)
	}
	hint := ""
	for _, name := range names {
		if a, b := plain(given), plain(name); len(a) > 3 && (strings.Contains(b, a) || levenshtein.ComputeDistance(a, b) <= 2) {
			hint = " Did you mean " + name + "?"
			break
		}
	}
	return fmt.Errorf("there is no argument %q, so nothing was done.%s The arguments are: %s", given, hint, strings.Join(names, ", "))
}
