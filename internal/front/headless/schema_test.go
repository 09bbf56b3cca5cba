package headless

import "testing"

func TestParseSchemaRefusesAnInvalidOne(t *testing.T) {
	for _, text := range []string{
		``, `null`, `[]`, `false`, `{"type":"nope"}`, `{"type":["string","int"]}`, `{"type":[]}`, `{"type":3}`, `{"enum":[]}`, `{"anyOf":[]}`,
		`{"properties":{"a":{"items":{"type":"str"}}}}`, `{"$defs":{"a":{"minLength":-1}}}`, `{"multipleOf":0}`, `{"required":true}`,
		`{"pattern":"("}`, `{"$ref":"#/nowhere"}`, `{"$ref":"other.json"}`, `{"$schema":"http://json-schema.org/draft-04/schema#"}`,
		`{"$ref":"#"}`, `{"$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}]}},"properties":{"a":{"$ref":"#/$defs/a"}}}`,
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
