package headless

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseSchemaRefusesAnInvalidOne(t *testing.T) {
	for _, text := range []string{
		``, `null`, `[]`, `false`, `{"type":"nope"}`, `{"type":["string","int"]}`, `{"type":[]}`, `{"type":3}`, `{"enum":[]}`, `{"anyOf":[]}`,
		`{"properties":{"a":{"items":{"type":"str"}}}}`, `{"$defs":{"a":{"minLength":-1}}}`, `{"multipleOf":0}`, `{"required":true}`,
		`{"pattern":"("}`, `{"$ref":"#/nowhere"}`, `{"$ref":"other.json"}`, `{"$schema":"http://json-schema.org/draft-04/schema#"}`,
		`{"$ref":"#/not"}`, `{"properties":{"a":{"$dynamicRef":"#/items"}}}`,
	} {
		if _, err := ParseSchema([]byte(text)); err == nil {
			t.Errorf("%s was taken", text)
		}
	}
}

func TestParseSchemaTakesAValidOne(t *testing.T) {
	for _, text := range []string{
		`true`, ` {} // anything`, `{"type":["string","null"],"minLength":0}`, `{"properties":{"type":{"const":{"type":"nope"}}},"additionalProperties":false}`,
		`{"properties":{"child":{"$ref":"#"}}}`, `{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"type":"integer"}]}`,
	} {
		if _, err := ParseSchema([]byte(text)); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestParseSchemaRefusesALoop(t *testing.T) {
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`
	loops := []string{
		`{"$ref":"#"}`, `{"$dynamicRef":"#"}`,
		`{"$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}]}},"properties":{"a":{"$ref":"#/$defs/a"}}}`,
		`{"$defs":{"a/b c":{"$ref":"#/$defs/a~1b%20c"}}}`,
		`{"properties":{"a":{"$ref":"#/properties/b"},"b":{"$ref":"#/properties/a"}}}`,
		`{"$id":"https://example.com/a","$ref":"b","$defs":{"b":{"$id":"b","$ref":"a"}}}`,
		`{"items":{"$id":"urn:example:a","not":{"$ref":"#"}}}`,
		`{"$dynamicAnchor":"a","$dynamicRef":"#a"}`,
		`{"$id":"https://example.com/a","$dynamicAnchor":"x","$ref":"b","$defs":{"b":{"$id":"b","$dynamicRef":"#x","$defs":{"x":{"$dynamicAnchor":"x"}}}}}`,
		`{"$ref":"#/contentSchema","contentSchema":{"items":{"$ref":"#/contentSchema/items"}}}`,
		`{` + draft7 + `,"definitions":{"a":{"$id":"#a","not":{"$ref":"#a"}}}}`,
		`{` + draft7 + `,"dependencies":{"a":{"$ref":"#"}}}`,
	}
	for _, way := range []string{
		`"allOf":[%s]`, `"anyOf":[true,%s]`, `"oneOf":[%s]`, `"not":%s`, `"if":%s`, `"if":true,"then":%s`, `"if":false,"else":%s`, `"dependentSchemas":{"a":%s}`,
	} {
		loops = append(loops, fmt.Sprintf(`{"$anchor":"a",`+way+`}`, `{"$ref":"#a"}`))
	}
	for _, text := range loops {
		if _, err := ParseSchema([]byte(text)); err == nil || !strings.Contains(err.Error(), "leads back to itself") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestRecursiveSchemasJudgeAnswers(t *testing.T) {
	for _, text := range []string{
		`{"$anchor":"list","type":"array","items":{"$ref":"#list"}}`,
		`{"$id":"https://example.com/list","type":"array","items":{"anyOf":[{"$ref":"list"},{"$ref":"#"}]}}`,
		`{"$dynamicAnchor":"list","type":"array","items":{"$dynamicRef":"#list"}}`,
		`{"$id":"https://example.com/a","$dynamicAnchor":"x","type":"array","$ref":"b","$defs":{"b":{"$id":"b","$dynamicAnchor":"x","items":{"$dynamicRef":"#x"}}}}`,
		// The same pointer means another schema under another $id.
		`{"$ref":"#/$defs/a","$defs":{"a":{"$id":"urn:example:a","$ref":"#/$defs/a","$defs":{"a":{"type":"array","items":{"$ref":"#"}}}}}}`,
	} {
		schema, err := ParseSchema([]byte(text))
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if good, bad := schema.check(`[[],[[]]]`), schema.check(`[[],[[1]]]`); good != nil || bad == nil {
			t.Errorf("%s: %v, and %v", text, good, bad)
		}
	}
}
