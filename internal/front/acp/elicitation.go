package acp

import (
	"cmp"
	"strconv"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/host"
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

// formRequest puts the model's questions in a form.
func (c *chat) formRequest(q *host.Question) elicitationParams {
	params := elicitationParams{SessionID: c.session.ID(), ToolCallID: q.CallID, Mode: "form", Message: q.Questions[0].Question}
	if len(q.Questions) > 1 {
		params.Message = "Pollux has some questions."
	}
	params.Schema.Type, params.Schema.Properties = "object", map[string]formField{}
	for i, question := range q.Questions {
		params.Schema.Properties[fieldName(i)] = newField(question)
	}
	return params
}

func formAnswer(raw jsonx.Raw, answer *host.Answer) error {
	var result struct {
		Action  string               `json:"action"`
		Content map[string]jsonx.Raw `json:"content"`
	}
	if err := jsonx.Unmarshal(raw, &result); err != nil || result.Action != "accept" {
		return err
	}
	answers := make([]string, len(answer.Question.Questions))
	for i := range answers {
		value := result.Content[fieldName(i)]
		var several []string
		if jsonx.Unmarshal(value, &several) == nil {
			answers[i] = strings.Join(several, ", ")
		} else if jsonx.Unmarshal(value, &answers[i]) != nil {
			answers[i] = string(value)
		}
	}
	answer.Answers = answers
	return nil
}
