package headless

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tailscale/hujson"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// Schema is a JSON Schema that a run's result must be valid by.
type Schema struct {
	text     string
	resolved *jsonschema.Resolved
	result   string // the latest answer, if it was valid
}

// ParseSchema reads a schema of draft 7 or 2020-12 that refers to no other file.
func ParseSchema(data []byte) (*Schema, error) {
	data, err := hujson.Minimize(append(data, '\n'))
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(data, []byte("{")) && string(data) != "true" {
		return nil, errors.New("it is not an object")
	}
	var schema jsonschema.Schema
	if err := schema.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, err
	}
	all := subschemas(&schema)
	for _, s := range all {
		if err := checkKeywords(s); err != nil {
			return nil, err
		}
	}
	if err := checkReferences(resolved, all); err != nil {
		return nil, err
	}
	// The library finds out only now that it does not know a draft.
	if err := resolved.Validate(nil); err != nil && strings.Contains(err.Error(), "cannot validate version") {
		return nil, err
	}
	return &Schema{text: string(data), resolved: resolved}, nil
}

// checkKeywords refuses what the drafts forbid and the library lets by. No answer could be judged by it.
func checkKeywords(s *jsonschema.Schema) error {
	types := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if name != "" && !slices.Contains(types, name) {
			return fmt.Errorf("%q is not a type; use %s", name, strings.Join(types, ", "))
		}
	}
	for _, n := range []*int{s.MinLength, s.MaxLength, s.MinItems, s.MaxItems, s.MinContains, s.MaxContains, s.MinProperties, s.MaxProperties} {
		if n != nil && *n < 0 {
			return fmt.Errorf("a length or count cannot be %d", *n)
		}
	}
	if s.MultipleOf != nil && *s.MultipleOf <= 0 {
		return errors.New("multipleOf must be above 0")
	}
	if isEmpty(s.Types) || isEmpty(s.Enum) || isEmpty(s.AllOf) || isEmpty(s.AnyOf) || isEmpty(s.OneOf) {
		return errors.New("type, enum, allOf, anyOf and oneOf cannot be empty lists")
	}
	return nil
}

// isEmpty is false for a list that was left out.
func isEmpty[T any](list []T) bool { return list != nil && len(list) == 0 }

// Demand makes the report's result an answer that is valid by s, and returns what to ask of the model.
func (r *Report) Demand(s *Schema) *agent.Format {
	r.schema = s
	return &agent.Format{
		Instruction: "When the work is done, your final message must be one JSON value and nothing else, valid by this JSON Schema:\n" + s.text,
		Check:       s.check,
	}
}

func (s *Schema) check(answer string) error {
	s.result, answer = "", strings.TrimSpace(answer)
	if fenced, ok := strings.CutSuffix(answer, "```"); ok && strings.HasPrefix(fenced, "```") {
		_, answer, _ = strings.Cut(fenced, "\n")
	}
	var value any
	if err := json.Unmarshal([]byte(answer), &value); err != nil { // strictly, as the script's own reader may
		return fmt.Errorf("it is not one JSON value: %w", err)
	}
	if err := s.resolved.Validate(value); err != nil {
		return err
	}
	s.result = strings.TrimSpace(answer)
	return nil
}

// writeResult passes on the valid answer, in place of all the text that was held back.
func (r *Report) writeResult() error {
	if r.schema == nil {
		return nil
	} else if r.schema.result == "" {
		return errors.New("the run ended without an answer to check against the schema")
	}
	return r.format.event(session.Text{Text: r.schema.result})
}
