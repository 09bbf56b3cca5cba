package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
)

// DefaultThinking leaves the thinking level to the model.
const DefaultThinking = "default"

// Status is a session's present state.
type Status struct {
	Dir      string
	Title    string
	Mode     policy.Mode
	Model    llm.Info
	Thinking string
	Context  int // about how many tokens of the model's window are used
}

// Status returns the session's present state.
func (s *Session) Status() Status {
	info := s.modelInfo()
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{
		Dir: s.options.Dir, Title: s.conversation.Title(), Mode: s.currentMode(),
		Model: info, Thinking: DefaultThinking, Context: contextSize(s.conversation),
	}
	if level := s.conversation.Settings.Thinking; slices.Contains(info.ThinkingLevels, level) {
		status.Thinking = level
	}
	return status
}

// ModeInfo describes a mode.
type ModeInfo struct {
	Mode              policy.Mode
	Name, Description string
}

// Modes returns the modes that the session can be put in.
func (s *Session) Modes() []ModeInfo {
	return slices.DeleteFunc([]ModeInfo{
		{policy.Default, "Default", "Asks before edits and commands"},
		{policy.AutoEdit, "Auto Edit", "Edits files without asking, and asks before commands"},
		{policy.Plan, "Plan", "Reads and plans, and changes nothing"},
		{policy.Yolo, "YOLO", "Does everything without asking"},
	}, func(m ModeInfo) bool { return s.checkMode(m.Mode) != nil })
}

func (s *Session) checkMode(mode policy.Mode) error {
	if mode == policy.Yolo && s.setup.NoYolo {
		return Invalid("the setting security.disableYoloMode forbids the mode yolo")
	}
	return nil
}

// currentMode needs s.mu.
func (s *Session) currentMode() policy.Mode {
	stored, err := policy.ParseMode(s.conversation.Settings.Mode)
	if err != nil || s.conversation.Settings.Mode == "" || s.checkMode(stored) != nil {
		stored = ""
	}
	return cmp.Or(s.mode, stored, s.setup.Mode, policy.Default)
}

// SetMode changes the mode from the next tool call on, and stores it.
func (s *Session) SetMode(ctx context.Context, name string) error {
	mode, err := policy.ParseMode(name)
	if err != nil || name == "" {
		return Invalid("there is no mode %q; use default, autoEdit, plan or yolo", name)
	}
	if err := s.checkMode(mode); err != nil {
		return err
	}
	return s.note(ctx, session.Note{Mode: string(mode)})
}

// Models returns the models on offer. Others can be chosen by name.
func (s *Session) Models() []llm.Info { return s.setup.Models().List() }

// SetModel changes the model from the next request on, and stores it.
func (s *Session) SetModel(ctx context.Context, name string) error {
	if name == "" || strings.ContainsFunc(name, unicode.IsSpace) {
		return Invalid("%q is no model's name; give one word, such as flash", name)
	}
	if _, err := s.setup.Models().Open(name); err != nil {
		return err
	}
	return s.note(ctx, session.Note{Model: name})
}

// SetThinking chooses one of the model's thinking levels, or [DefaultThinking].
func (s *Session) SetThinking(ctx context.Context, level string) error {
	levels := append([]string{DefaultThinking}, s.modelInfo().ThinkingLevels...)
	if !slices.Contains(levels, level) {
		return Invalid("this model has no thinking level %q; use one of %s", level, strings.Join(levels, ", "))
	}
	return s.note(ctx, session.Note{Thinking: level})
}

// SetTitle stores a title.
func (s *Session) SetTitle(ctx context.Context, title string) error {
	return s.note(ctx, session.Note{Title: session.CleanTitle(title)})
}

func (s *Session) modelName() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.model, s.conversation.Settings.Model, s.setup.Model)
}

func (s *Session) openModel() (llm.Model, error) { return s.setup.Models().Open(s.modelName()) }

// modelInfo works without credentials, so that a session always loads.
func (s *Session) modelInfo() llm.Info {
	if model, err := s.openModel(); err == nil {
		return model.Info()
	}
	return llm.Info{Name: cmp.Or(s.modelName(), "auto")}
}

// AnnounceSettings tells the client that the turn changed a setting.
func (t *Turn) AnnounceSettings() error { return t.show(SettingsChanged{}) }
