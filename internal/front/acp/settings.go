package acp

import (
	"cmp"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/llm"
	"pollux/internal/wire/jsonrpc"
)

type modeState struct {
	CurrentModeID  string     `json:"currentModeId"`
	AvailableModes []modeInfo `json:"availableModes"`
}

type modeInfo struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

// modelState is Gemini CLI's; the schema has config options in its place.
type modelState struct {
	CurrentModelID  string      `json:"currentModelId"`
	AvailableModels []modelInfo `json:"availableModels"`
}

type modelInfo struct {
	ModelID     string `json:"modelId"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
}

type configOption struct {
	ID           string        `json:"id,omitzero"`
	ConfigID     string        `json:"configId,omitzero"` // version 2's name for ID
	Name         string        `json:"name"`
	Category     string        `json:"category"`
	Type         string        `json:"type"`
	CurrentValue string        `json:"currentValue"`
	Options      []optionValue `json:"options"`
}

type optionValue struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
}

// state describes the session's settings in both dialects of version 1, or as version 2 does.
func (c *chat) state() *openResult {
	status := c.session.Status()
	state := new(openResult)
	state.Modes.CurrentModeID, state.Models.CurrentModelID = string(status.Mode), status.Model.Name
	mode := configOption{ID: "mode", Name: "Mode", Category: "mode", Type: "select", CurrentValue: string(status.Mode)}
	for _, m := range c.session.Modes() {
		state.Modes.AvailableModes = append(state.Modes.AvailableModes, modeInfo{string(m.Mode), m.Name, m.Description})
		mode.Options = append(mode.Options, optionValue{string(m.Mode), m.Name, m.Description})
	}

	models := c.session.Models()
	if !slices.ContainsFunc(models, func(m llm.Info) bool { return m.Name == status.Model.Name }) {
		models = append(models, status.Model)
	}
	model := configOption{ID: "model", Name: "Model", Category: "model", Type: "select", CurrentValue: status.Model.Name}
	for _, m := range models {
		name := cmp.Or(m.DisplayName, m.Name)
		state.Models.AvailableModels = append(state.Models.AvailableModels, modelInfo{m.Name, name, m.Description})
		model.Options = append(model.Options, optionValue{m.Name, name, m.Description})
	}
	state.ConfigOptions = []configOption{mode, model}

	if levels := status.Model.ThinkingLevels; len(levels) > 0 {
		thinking := configOption{ID: "thinking", Name: "Thinking", Category: "thought_level", Type: "select", CurrentValue: status.Thinking}
		for _, level := range append([]string{agent.DefaultThinking}, levels...) {
			thinking.Options = append(thinking.Options, optionValue{Value: level, Name: strings.ToUpper(level[:1]) + level[1:] + " thinking"})
		}
		state.ConfigOptions = append(state.ConfigOptions, thinking)
	}
	if !c.client.v2 {
		return state
	}
	for i, option := range state.ConfigOptions {
		state.ConfigOptions[i].ID, state.ConfigOptions[i].ConfigID = "", option.ID
	}
	return &openResult{ConfigOptions: state.ConfigOptions}
}

type settingParams struct {
	SessionID string `json:"sessionId"`
	ModeID    string `json:"modeId"`
	ModelID   string `json:"modelId"`
	ConfigID  string `json:"configId"`
	Value     string `json:"value"`
}

type configOptions struct {
	Kind          string         `json:"sessionUpdate,omitzero"`
	ConfigOptions []configOption `json:"configOptions"`
}

// set serves both dialects. A client may draw either, so the change is announced in both.
func (s *server) set(r *jsonrpc.Request, p settingParams) error {
	var op host.Set
	switch {
	case r.Method == "session/set_mode":
		op.Mode = p.ModeID
	case r.Method == "session/set_model":
		op.Model = p.ModelID
	case p.ConfigID == "mode":
		op.Mode = p.Value
	case p.ConfigID == "model":
		op.Model = p.Value
	case p.ConfigID == "thinking":
		op.Thinking = p.Value
	default:
		return invalid("there is no option %q; use mode, model or thinking", p.ConfigID)
	}
	return s.submit(r, p.SessionID, op, func(result host.Result, err error) {
		if err != nil || r.Method != "session/set_config_option" {
			s.reply(r, empty{}, err)
		} else {
			s.reply(r, &configOptions{ConfigOptions: result.Subscriber.(*chat).state().ConfigOptions}, nil)
		}
	})
}

type modeUpdate struct {
	Kind          string `json:"sessionUpdate"`
	CurrentModeID string `json:"currentModeId"`
}

func (c *chat) announceSettings(send sender) error {
	id, state := c.session.ID(), c.state()
	if !c.client.v2 {
		if err := send.update(id, modeUpdate{"current_mode_update", state.Modes.CurrentModeID}); err != nil {
			return err
		}
	}
	return send.update(id, configOptions{"config_option_update", state.ConfigOptions})
}
