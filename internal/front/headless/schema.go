package headless

import (
	"errors"
	"fmt"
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
	var schema jsonschema.Schema
	if err := schema.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, err
	}
	// The library finds out only now that it does not know a draft.
	if err := resolved.Validate(nil); err != nil && strings.Contains(err.Error(), "cannot validate version") {
		return nil, err
	}
	return &Schema{text: string(data), resolved: resolved}, nil
}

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
