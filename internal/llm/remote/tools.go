package remote

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
)

// WireName returns a tool's name within the rules of OpenAI and Anthropic,
// which unlike Gemini's allow no dot or colon.
func WireName(name string) string {
	const longest = 64
	safe := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	if safe == name && name != "" && len(name) <= longest {
		return name
	}
	suffix := "_" + digest(name)
	return safe[:min(len(safe), longest-len(suffix))] + suffix
}

// declaredName undoes [WireName]. Every API needs a name on a call in its history.
func declaredName(tools []llm.ToolSpec, name string) string {
	for _, spec := range tools {
		if spec.Name == name || WireName(spec.Name) == name {
			return spec.Name
		}
	}
	return cmp.Or(name, "unnamed_tool")
}

// CallIDs spells the ids in a message of calls, or in the message of their results.
type CallIDs struct {
	Own bool // the server issued them
	// Step tells the messages of calls apart, for servers that want ids to be
	// unique in a whole conversation. Others number every reply's calls afresh.
	Step int
}

// IDsAt returns the CallIDs of the message at index i.
func IDsAt(messages []*llm.Message, i int, origin string) CallIDs {
	ids := CallIDs{Own: messages[i].Origin == origin}
	switch {
	case ids.Own:
	case messages[i].Role == llm.RoleModel:
		ids.Step = i
	case slices.ContainsFunc(messages[i].Parts, func(p llm.Part) bool { return p.Result != nil }):
		ids.Step = i - 1
	}
	return ids
}

// ID returns the id that the server issued for the call at index, or else one
// of nine letters and digits, which is all that Mistral's templates accept.
func (c CallIDs) ID(id string, index int) string {
	if c.Own && id != "" && !strings.HasPrefix(id, llm.LocalIDPrefix) {
		return id
	}
	return digest(fmt.Sprint(c.Step, " ", index, " ", id))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base32.StdEncoding.EncodeToString(sum[:])[:9]
}

// ObjectSchema returns a tool's schema as OpenAI and Anthropic insist on it: an
// object with properties, and no alternatives at the top.
func ObjectSchema(schema jsonx.Raw) jsonx.Raw {
	if bytes.Contains(schema, []byte(`"properties"`)) && !bytes.Contains(schema, []byte(`Of"`)) {
		return schema
	}
	// What cannot be read adds nothing.
	members, properties := map[string]jsonx.Raw{}, map[string]jsonx.Raw{}
	_ = jsonx.Unmarshal(Arguments(schema), &members)
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		var branches []objectSchema
		_ = jsonx.Unmarshal(members[keyword], &branches)
		for _, branch := range branches {
			maps.Copy(properties, branch.Properties)
		}
		delete(members, keyword)
	}
	var top objectSchema
	_ = jsonx.Unmarshal(schema, &top)
	maps.Copy(properties, top.Properties)
	members["type"] = jsonx.Raw(`"object"`)
	members["properties"], _ = jsonx.Marshal(properties)
	completed, _ := jsonx.Marshal(members)
	return completed
}

type objectSchema struct {
	Properties map[string]jsonx.Raw `json:"properties"`
}

// Arguments returns a call's arguments, or an empty object if it has none.
func Arguments(args jsonx.Raw) jsonx.Raw {
	if args.Kind() != '{' {
		return jsonx.Raw("{}")
	}
	return args
}

// ArgumentText spells arguments as the session log does, so that a loaded
// session sends the same bytes as a live one.
func ArgumentText(args jsonx.Raw) string {
	text, err := jsonx.Marshal(Arguments(args))
	if err != nil {
		return "{}"
	}
	return string(text)
}

// readArguments mends the slips whose meaning is certain. It never closes what
// was left open, since half of a file's content must not be written.
func readArguments(text []byte) (jsonx.Raw, bool) {
	args := jsonx.Raw(bytes.TrimSpace(text))
	var inner string
	if args.Kind() == '"' && jsonx.Unmarshal(args, &inner) == nil { // encoded twice
		args = jsonx.Raw(strings.TrimSpace(inner))
	}
	if len(args) == 0 || string(args) == "null" {
		return Arguments(nil), true
	}
	if args.Kind() == '{' && args.IsValid(jsonx.Options()) {
		return args, true
	}
	return soleObject(mendJSON(args))
}

// soleObject returns the one object in text. Some servers stream an empty one
// before it, or repeat it whole at the end. Two that differ may be two calls.
func soleObject(text []byte) (sole jsonx.Raw, ok bool) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), jsonx.Options())
	for {
		value, err := dec.ReadValue()
		if err != nil {
			return sole, errors.Is(err, io.EOF) && sole != nil
		}
		value = value.Clone()
		switch {
		case value.Kind() != '{' || value.Compact(jsonx.Options()) != nil:
			return nil, false
		case sole == nil || string(sole) == "{}":
			sole = value
		case string(value) != "{}" && !bytes.Equal(value, sole):
			return nil, false
		}
	}
}

// mendJSON escapes control characters in strings and drops trailing commas.
func mendJSON(text []byte) jsonx.Raw {
	out := make([]byte, 0, len(text))
	inString, escaped := false, false
	for _, c := range text {
		switch {
		case escaped:
			escaped = false
		case c == '"':
			inString = !inString
		case inString && c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
			continue
		case inString:
			escaped = c == '\\'
		case c == '}' || c == ']':
			out = bytes.TrimSuffix(bytes.TrimRight(out, " \t\r\n"), comma)
		}
		out = append(out, c)
	}
	return out
}

// ResultText is a result for an API that has no place for an error.
func ResultText(r llm.Response) string {
	switch {
	case r.Error != "" && r.Output != "":
		return r.Output + "\nError: " + r.Error
	case r.Error != "":
		return "Error: " + r.Error
	case strings.TrimSpace(r.Output) != "":
		return r.Output
	}
	return Nothing
}

// LeftOut stands for media of a type that an API does not take.
func LeftOut(m *llm.Media) string {
	return "(Left out: " + m.MIME + " data, which this model's API does not take.)"
}

// IsImage reports whether m is a picture that OpenAI and Anthropic both take.
func IsImage(m *llm.Media) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/webp", "image/gif"}, m.MIME)
}
