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
	info := infoOf(s.configured.Load(), s.modelName())
	info.InputTokens = windowOf(s.ledger, &s.windows, info)
	level := s.thinking()
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{
		Dir: s.options.Dir, Title: s.conversation.Title(), Mode: s.currentMode(),
		Model: info, Thinking: DefaultThinking, Context: contextSize(s.conversation),
	}
	if slices.Contains(info.ThinkingLevels, level) {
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
		{policy.Auto, "Auto", "Edits and runs commands without asking, in a sandbox with no network or credentials"},
		{policy.Plan, "Plan", "Reads and plans, and changes nothing"},
		{policy.Yolo, "YOLO", "Does everything without asking"},
	}, func(m ModeInfo) bool { return s.checkMode(m.Mode) != nil })
}

func (s *Session) checkMode(mode policy.Mode) error {
	if mode == policy.Yolo && s.configured.Load().NoYolo {
		return Invalid("the setting security.disableYoloMode forbids the mode yolo")
	}
	return nil
}

// currentMode needs s.mu.
func (s *Session) currentMode() policy.Mode {
	var stored policy.Mode
	if name := s.conversation.Settings.Mode; name != "" {
		if mode, err := policy.ParseMode(name); err == nil && s.checkMode(mode) == nil {
			stored = mode
		}
	}
	return cmp.Or(s.mode, stored, s.configured.Load().Mode, policy.Default)
}

// Models returns the models on offer. Others can be chosen by name.
func (s *Session) Models() []llm.Info { return s.configured.Load().Models().List() }

func (s *Session) modelName() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.model, s.conversation.Settings.Model, s.configured.Load().Model)
}

func (s *Session) openModel() (llm.Model, error) {
	return s.configured.Load().Models().Open(s.modelName())
}

func (s *Session) thinking() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.level, s.conversation.Settings.Thinking)
}

// Grants returns what the user has allowed for the rest of the session, in the policy's words.
func (s *Session) Grants() []string { return s.settings().Grants }

// Settings are changes to a session. What is empty stays as it is.
type Settings struct {
	Mode     string // from the next tool call on
	Model    string // from the next request on
	Thinking string // one of the model's levels, or [DefaultThinking]
	Title    string
	Revoke   []string // grants
}

// Set durably stores changes, in a turn or outside one.
func (s *Session) Set(ctx context.Context, changes Settings) error {
	note, err := s.checkSettings(changes)
	if err == nil {
		err = s.annotate(ctx, note)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if note.Mode != "" {
		s.mode, s.beforePlan = "", modes{}
	}
	if note.Model != "" {
		s.model = ""
	}
	if note.Thinking != "" {
		s.level = ""
	}
	return nil
}

// Set is [Session.Set] for a change that the turn makes, of which clients must be told.
func (t *Turn) Set(ctx context.Context, changes Settings) error {
	if err := t.Session.Set(ctx, changes); err != nil {
		return err
	} else if changes.Title != "" {
		return t.log.show(Titled{session.CleanTitle(changes.Title)})
	}
	return t.log.show(SettingsChanged{})
}

func (s *Session) checkSettings(changes Settings) (session.Note, error) {
	note := session.Note{Model: changes.Model, Thinking: strings.ToLower(changes.Thinking), Title: session.CleanTitle(changes.Title), Revoked: changes.Revoke}
	if changes.Mode != "" {
		mode, err := policy.ParseMode(changes.Mode)
		if err != nil {
			return note, Invalid("there is no mode %q; use default, autoEdit, auto, plan or yolo", changes.Mode)
		} else if err := s.checkMode(mode); err != nil {
			return note, err
		}
		note.Mode = string(mode)
	}
	if strings.ContainsFunc(note.Model, unicode.IsSpace) {
		return note, Invalid("%q is no model's name; give one word, such as flash", note.Model)
	} else if note.Model != "" {
		if _, err := s.configured.Load().Models().Open(note.Model); err != nil {
			return note, err
		}
	}
	if note.Mode+note.Model+note.Thinking+note.Title == "" && note.Revoked == nil {
		return note, Invalid("the value is empty")
	}
	return note, s.checkThinking(cmp.Or(note.Model, s.modelName()), note.Thinking)
}

func (s *Session) checkThinking(model, level string) error {
	if level == "" {
		return nil
	}
	if levels := append([]string{DefaultThinking}, infoOf(s.configured.Load(), model).ThinkingLevels...); !slices.Contains(levels, level) {
		return Invalid("this model has no thinking level %q; use one of %s", level, strings.Join(levels, ", "))
	}
	return nil
}
