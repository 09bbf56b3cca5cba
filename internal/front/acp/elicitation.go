package acp

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/wire/jsonx"
)

type elicitationParams struct {
	SessionID  string `json:"sessionId"`
	ToolCallID string `json:"toolCallId"`
	Mode       string `json:"mode"`
	Message    string `json:"message"`
	Schema     struct {
		Type       string               `json:"type"`
		Properties map[string]formField `json:"properties"`
	} `json:"requestedSchema"`
}

type formField struct {
	Type        string       `json:"type"`
	Title       string       `json:"title,omitzero"`
	Description string       `json:"description,omitzero"`
	OneOf       []formChoice `json:"oneOf,omitempty"`
	Items       struct {
		AnyOf []formChoice `json:"anyOf"`
	} `json:"items,omitzero"`
}

type formChoice struct {
	Const       string `json:"const"`
	Title       string `json:"title"`
	Description string `json:"description,omitzero"`
}

func fieldName(i int) string { return "q" + strconv.Itoa(i+1) }

func newField(q agent.Question) formField {
	field := formField{Type: "string", Title: cmp.Or(q.Header, q.Question), Description: q.Question}
	for _, option := range q.Options {
		field.OneOf = append(field.OneOf, formChoice{option.Label, option.Label, option.Description})
	}
	if q.MultiSelect {
		field.Type, field.Items.AnyOf, field.OneOf = "array", field.OneOf, nil
	}
	return field
}

// Ask puts the model's questions in a form.
func (t *turnClient) Ask(ctx context.Context, callID string, questions []agent.Question) ([]string, error) {
	params := elicitationParams{SessionID: t.session.ID(), ToolCallID: callID, Mode: "form", Message: questions[0].Question}
	if len(questions) > 1 {
		params.Message = "Pollux has some questions."
	}
	params.Schema.Type, params.Schema.Properties = "object", map[string]formField{}
	for i, question := range questions {
		params.Schema.Properties[fieldName(i)] = newField(question)
	}
	var result struct {
		Action  string               `json:"action"`
		Content map[string]jsonx.Raw `json:"content"`
	}
	if err := t.call(ctx, "elicitation/create", params, &result); err != nil || result.Action != "accept" {
		return nil, err
	}
	answers := make([]string, len(questions))
	for i := range answers {
		value := result.Content[fieldName(i)]
		var several []string
		if jsonx.Unmarshal(value, &several) == nil {
			answers[i] = strings.Join(several, ", ")
		} else if jsonx.Unmarshal(value, &answers[i]) != nil {
			answers[i] = string(value)
		}
	}
	return answers, nil
}
