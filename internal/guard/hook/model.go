package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
)

// modelRequest is a request as hooks see it: only the text of its messages.
type modelRequest struct {
	Model    string               `json:"model"`
	Messages []modelMessage       `json:"messages"`
	Config   map[string]jsonx.Raw `json:"config"`
}

type modelMessage struct {
	Role    llm.Role `json:"role"`
	Content string   `json:"content"`
}

type modelResponse struct {
	Text       string      `json:"text"`
	Candidates []candidate `json:"candidates"`
	Usage      struct {
		Input  int `json:"promptTokenCount"`
		Output int `json:"candidatesTokenCount"`
		Total  int `json:"totalTokenCount"`
	} `json:"usageMetadata"`
}

type candidate struct {
	Content struct {
		Role  llm.Role `json:"role"`
		Parts []string `json:"parts"`
	} `json:"content"`
	FinishReason string `json:"finishReason,omitzero"`
}

type toolConfig struct {
	Mode    string   `json:"mode"`
	Allowed []string `json:"allowedFunctionNames"`
}

func (r modelRequest) with(changes modelRequest) modelRequest {
	r.Model = cmp.Or(changes.Model, r.Model)
	if changes.Messages != nil {
		r.Messages = changes.Messages
	}
	if len(changes.Config) > 0 {
		r.Config = changes.Config
	}
	return r
}

func (r *modelResponse) usable() bool {
	return r != nil && len(r.Candidates) > 0 && len(r.Candidates[0].Content.Parts) > 0
}

func (r *modelResponse) text() string { return strings.Join(r.Candidates[0].Content.Parts, "") }

// modelOutcome is the part of an [Outcome] that the decorator acts on.
type modelOutcome struct {
	request        modelRequest // the changes alone
	response       *modelResponse
	noTools, force bool
	allowed        []string
}

func (m *modelOutcome) add(s specific) {
	m.request = m.request.with(s.Request)
	if s.Response.usable() {
		m.response = s.Response
	}
	if c := s.ToolConfig; c != nil {
		m.noTools = m.noTools || strings.EqualFold(c.Mode, "NONE")
		m.force = m.force || strings.EqualFold(c.Mode, "ANY")
		m.allowed = append(m.allowed, c.Allowed...)
	}
}

// Model returns model with the BeforeModel, BeforeToolSelection and AfterModel
// hooks around each attempt, or model itself if there are none. A hook that
// refuses fails the attempt with an [*llm.Error] of class Fatal. catalog opens
// a model that a hook asks for. tell is called, during Stream, with each
// outcome that has Messages or Warnings.
func (r *Runner) Model(model llm.Model, catalog llm.Catalog, tell func(Outcome)) llm.Model {
	if !r.has(beforeModel) && !r.has(beforeToolSelection) && !r.has(afterModel) {
		return model
	}
	return &hookedModel{model, r, catalog, tell}
}

type hookedModel struct {
	llm.Model
	runner  *Runner
	catalog llm.Catalog
	tell    func(Outcome)
}

func (m *hookedModel) Stream(ctx context.Context, original *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	req, shown := *original, modelRequest{Model: m.Info().ID, Messages: textOf(original.Messages)}
	before, err := m.fire(ctx, beforeModel, input{LLMRequest: shown})
	if err != nil {
		return nil, err
	}
	if before.response != nil && before.response.text() != "" {
		return &llm.Reply{Parts: []llm.Part{{Text: before.response.text()}}, Stop: llm.StopEnd}, nil
	}
	if before.request.Messages != nil {
		req.Messages = withText(req.Messages, before.request.Messages)
	}
	if len(before.request.Config) > 0 {
		m.warn("a BeforeModel hook set llm_request.config, which Pollux does not apply")
	}
	model, err := m.choose(before.request.Model)
	if err != nil {
		return nil, err
	}
	shown = shown.with(before.request)
	if req.Tools, err = m.selectTools(ctx, shown, req.Tools); err != nil {
		return nil, err
	}
	if !m.runner.has(afterModel) {
		return model.Stream(ctx, &req, onText)
	}
	// Nothing is shown until the hooks have seen all of it, or a secret could
	// pass a filter by arriving in two pieces.
	reply, err := model.Stream(ctx, &req, func([]llm.Part) error { return nil })
	if err != nil {
		return nil, err
	}
	reviewed, err := m.review(ctx, shown, reply)
	if err != nil && req.Wasted != nil {
		req.Wasted(reply.Usage)
	}
	return reviewed, err
}

func (m *hookedModel) fire(ctx context.Context, event string, in input) (modelOutcome, error) {
	o := m.runner.fire(ctx, event, "", in)
	if len(o.Messages)+len(o.Warnings) > 0 {
		m.tell(o.advice())
	}
	if ctx.Err() == nil && (o.Blocked || o.Stop) && event != beforeToolSelection {
		return o.model, &llm.Error{Message: fmt.Sprintf("stopped by a hook (%s): %s", event, o.Reason)}
	}
	return o.model, ctx.Err()
}

func (m *hookedModel) warn(text string) { m.tell(Outcome{Warnings: []string{text}}) }

func (m *hookedModel) choose(name string) (llm.Model, error) {
	if name == "" || name == m.Info().ID {
		return m.Model, nil
	}
	model, err := m.catalog.Open(name)
	if err == nil && model.Info().Origin != m.Info().Origin {
		// The reply would be saved under the wrong origin, and its signatures misused.
		err = &llm.Error{Message: fmt.Sprintf("a BeforeModel hook asked for %s, but a hook can only choose among the models of the session's provider", name)}
	}
	return model, err
}

func (m *hookedModel) selectTools(ctx context.Context, shown modelRequest, tools []llm.ToolSpec) ([]llm.ToolSpec, error) {
	o, err := m.fire(ctx, beforeToolSelection, input{LLMRequest: shown})
	if err != nil || o.noTools {
		return nil, err
	}
	if o.force {
		m.warn("a BeforeToolSelection hook set the mode ANY, which Pollux treats as AUTO")
	}
	if len(o.allowed) == 0 {
		return tools, nil
	}
	return slices.DeleteFunc(slices.Clone(tools), func(t llm.ToolSpec) bool { return !slices.Contains(o.allowed, t.Name) }), nil
}

// review passes a reply's thoughts, then its answer, to the AfterModel hooks.
func (m *hookedModel) review(ctx context.Context, shown modelRequest, reply *llm.Reply) (*llm.Reply, error) {
	reviewed := *reply
	for _, thought := range []bool{true, false} {
		text := textIn(reviewed.Parts, thought)
		if thought && text == "" {
			continue
		}
		response := &modelResponse{Text: text, Candidates: make([]candidate, 1)}
		c, usage := &response.Candidates[0], &response.Usage
		c.Content.Role, c.Content.Parts = llm.RoleModel, []string{text}
		if !thought {
			c.FinishReason = map[llm.Stop]string{llm.StopEnd: "STOP", llm.StopMaxTokens: "MAX_TOKENS", llm.StopRefusal: "SAFETY"}[reply.Stop]
			usage.Input, usage.Output, usage.Total = reply.Usage.Input, reply.Usage.Output, reply.Usage.Total()
		}
		o, err := m.fire(ctx, afterModel, input{LLMRequest: shown, LLMResponse: response})
		if err != nil {
			return nil, err
		}
		if o.response != nil && o.response.text() != text {
			reviewed.Parts = replaceText(reviewed.Parts, thought, o.response.text())
		}
	}
	if reply.Stop == llm.StopEnd && !slices.ContainsFunc(reviewed.Parts, func(p llm.Part) bool { return !p.Thought }) {
		return nil, &llm.Error{Message: "an AfterModel hook removed the whole answer"}
	}
	return &reviewed, nil
}

func textIn(parts []llm.Part, thought bool) string {
	var text strings.Builder
	for _, p := range parts {
		if p.Thought == thought {
			text.WriteString(p.Text)
		}
	}
	return text.String()
}

// replaceText returns parts with text in place of their thoughts or their
// ordinary text. Calls, results and media stay.
func replaceText(parts []llm.Part, thought bool, text string) []llm.Part {
	isOld := func(p llm.Part) bool {
		return p.Thought == thought && p.Call == nil && p.Result == nil && p.Media == nil
	}
	at := max(slices.IndexFunc(parts, isOld), 0)
	parts = slices.DeleteFunc(slices.Clone(parts), isOld)
	if text == "" {
		return parts
	}
	return slices.Insert(parts, at, llm.Part{Text: text, Thought: thought})
}

func textOf(messages []*llm.Message) []modelMessage {
	var texts []modelMessage
	for _, m := range messages {
		if text := llm.Text(m.Parts); text != "" {
			texts = append(texts, modelMessage{m.Role, text})
		}
	}
	return texts
}

// withText gives the messages that have text the hook's texts, in order. Roles,
// calls and results stay as they are, and surplus texts join the last message,
// so the request remains one that the API accepts.
func withText(messages []*llm.Message, texts []modelMessage) []*llm.Message {
	messages = slices.Clone(messages)
	set := func(i int, parts []llm.Part) {
		messages[i] = &llm.Message{Role: messages[i].Role, Origin: messages[i].Origin, Parts: parts}
	}
	for i, m := range messages {
		old := llm.Text(m.Parts)
		if old == "" {
			continue
		}
		text := "[removed by a hook]"
		if len(texts) > 0 {
			text, texts = cmp.Or(texts[0].Content, text), texts[1:]
		}
		if text != old {
			set(i, replaceText(m.Parts, false, text))
		}
	}
	for _, extra := range texts {
		if last := len(messages) - 1; extra.Content != "" {
			set(last, append(slices.Clone(messages[last].Parts), llm.Part{Text: "\n\n" + extra.Content}))
		}
	}
	return messages
}
