package acp

import (
	"cmp"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/llm"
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
	ID           string        `json:"id"`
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

// state describes the session's settings in both dialects.
func (c *chat) state(sessionID string) *openResult {
	status := c.session.Status()
	state := &openResult{SessionID: sessionID}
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
	return state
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

func (s *server) setMode(r *request, p settingParams) (empty, error) {
	_, err := s.setConfigOption(r, settingParams{SessionID: p.SessionID, ConfigID: "mode", Value: p.ModeID})
	return empty{}, err
}

func (s *server) setModel(r *request, p settingParams) (empty, error) {
	_, err := s.setConfigOption(r, settingParams{SessionID: p.SessionID, ConfigID: "model", Value: p.ModelID})
	return empty{}, err
}

func (s *server) setConfigOption(r *request, p settingParams) (*configOptions, error) {
	c, err := s.chat(p.SessionID)
	if err != nil {
		return nil, err
	}
	switch p.ConfigID {
	case "mode":
		err = c.session.SetMode(r.ctx, p.Value)
	case "model":
		err = c.session.SetModel(r.ctx, p.Value)
	case "thinking":
		err = c.session.SetThinking(r.ctx, p.Value)
	default:
		err = invalid("there is no option %q; use mode, model or thinking", p.ConfigID)
	}
	if err != nil {
		return nil, err
	}
	// A client may draw either dialect, whichever one it asked in.
	return &configOptions{ConfigOptions: c.state("").ConfigOptions}, c.announceSettings(s.conn.Queue)
}

type modeUpdate struct {
	Kind          string `json:"sessionUpdate"`
	CurrentModeID string `json:"currentModeId"`
}

func (c *chat) announceSettings(send sender) error {
	id, state := c.session.ID(), c.state("")
	return cmp.Or(
		send.update(id, modeUpdate{"current_mode_update", state.Modes.CurrentModeID}),
		send.update(id, configOptions{"config_option_update", state.ConfigOptions}),
	)
}
