package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"pollux/internal/wire/jsonx"
)

func cleanText(text string) (string, bool) {
	var input any
	_ = jsonx.Unmarshal([]byte(text), &input)
	schema, lossy := cleanSchema(input)
	return string(schema), lossy
}

// property wraps the schema of one argument.
func property(schema string) string { return `{"properties":{"a":` + schema + `},"type":"object"}` }

var schemaCases = []struct {
	name, in, want string
	lossy          bool
}{
	{name: "absent", in: `null`, want: `{"properties":{},"type":"object"}`},
	{name: "not an object", in: `{"type":"array"}`},
	{name: "kept", in: property(`{"default":"x","description":"d","enum":["x"],"type":["string","null"]}`), want: property(`{"default":"x","description":"d","enum":["x"],"type":["string","null"]}`)},
	{name: "malformed keywords", in: property(`{"type":"int","enum":[],"required":true,"minLength":"3","$schema":"x"}`), want: property(`{}`)},
	{name: "array without items", in: property(`{"type":"ARRAY"}`), want: property(`{"items":{},"type":"array"}`)},
	{name: "tuple", in: property(`{"items":[{"type":"string"},true]}`), want: property(`{"items":{"anyOf":[{"type":"string"},{}]}}`)},
	{name: "undefined required", in: `{"properties":{"a":true},"required":["a","b","a"]}`, want: `{"properties":{"a":{}},"required":["a"],"type":"object"}`},
	{name: "argument named like a keyword", in: `{"properties":{"$ref":{"type":"string"}}}`, want: `{"properties":{"$ref":{"type":"string"}},"type":"object"}`},
	{name: "reference", in: `{"properties":{"a":{"$ref":"#/$defs/x~1y","description":"near"}},"$defs":{"x/y":{"type":"string","description":"far"}}}`, want: property(`{"description":"near","type":"string"}`)},
	{name: "dangling", in: property(`{"$ref":"#/$defs/gone","description":"d"}`), want: property(`{"description":"d"}`), lossy: true},
	{name: "remote", in: property(`{"$ref":"https://example.invalid/s.json"}`), want: property(`{}`), lossy: true},
	{name: "recursive", in: property(`{"$ref":"#"}`), want: property(`{"type":"object"}`)},
	{name: "cycle of aliases", in: property(`{"$ref":"#/properties/a"}`), want: property(`{}`)},
	{name: "alternatives at the root", in: `{"oneOf":[{"properties":{"a":{"const":1}},"required":["a"]},{"properties":{"a":{"const":2}}}]}`, want: property(`{"anyOf":[{"const":1},{"const":2}]}`)},
	{name: "deep", in: strings.Repeat(`{"properties":{"a":`, 50) + "{}" + strings.Repeat("}}", 50),
		want: property(strings.Repeat(`{"properties":{"a":`, schemaDepth-1) + "{}" + strings.Repeat("}}", schemaDepth-1)), lossy: true},
}

func TestCleanSchema(t *testing.T) {
	for _, c := range schemaCases {
		if got, lossy := cleanText(c.in); got != c.want || lossy != c.lossy {
			t.Errorf("%s: got %s (lossy: %v), want %s", c.name, got, lossy, c.want)
		}
	}
}

func TestReferencesThatMultiplyStaySmall(t *testing.T) {
	var levels []string
	for i := range 40 {
		levels = append(levels, fmt.Sprintf(`"%d":{"anyOf":[%s{}]}`, i, strings.Repeat(fmt.Sprintf(`{"$ref":"#/d/%d"},`, i+1), 10)))
	}
	if got, lossy := cleanText(`{"properties":{"a":{"$ref":"#/d/0"}},"d":{` + strings.Join(levels, ",") + `}}`); got == "" || len(got) > 20_000 || !lossy {
		t.Errorf("got %d bytes (lossy: %v)", len(got), lossy)
	}
}

// Whatever comes in, what goes out is a valid schema that refers to nothing.
func FuzzCleanSchema(f *testing.F) {
	for _, c := range schemaCases {
		f.Add(c.in)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := cleanText(text)
		if got == "" || strings.Contains(got, `"pattern"`) { // Go does not have JavaScript's expressions
			return
		}
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(got))
		must(t, err)
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(jsonschema.SchemeURLLoader{})
		must(t, compiler.AddResource("urn:tool", document))
		_, err = compiler.Compile("urn:tool")
		must(t, err)
	})
}

func TestPromptArguments(t *testing.T) {
	p := Prompt{arguments: []*sdk.PromptArgument{{Name: "city", Required: true}, {Name: "state"}}}
	for typed, want := range map[string]map[string]string{
		`New York`:                            {"city": "New York"},
		`St John's --state NL`:                {"city": "St John's", "state": "NL"},
		`--state="a \"b\"" --city=C:\$HOME`:   {"city": `C:\$HOME`, "state": `a "b"`},
		`--verbose "unclosed  quote`:          {"city": "--verbose unclosed  quote"},
		`--state=NY`:                          nil,
		`--city=Paris --state=Texas and more`: nil,
	} {
		if got, err := p.bind(typed); !maps.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %q, %v", typed, got, err)
		}
	}
}

func FuzzSplitWords(f *testing.F) {
	f.Add(`a "b \" c" d\`, "é\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		splitWords(a)
		want := []string{string([]rune(a + ".")), string([]rune(b + "."))}
		quote := func(word string) string { return `"` + strings.ReplaceAll(word, `"`, `\"`) + `"` }
		if got := splitWords(quote(want[0]) + " " + quote(want[1])); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
