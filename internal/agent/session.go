package agent

import (
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"pollux/internal/guard/policy"
	"pollux/internal/session"
)

// Session is an open conversation. Its methods are safe for concurrent use.
type Session struct {
	*ledger
	options    Options
	agent      *Agent
	configured atomic.Pointer[Setup] // replaced when folders are added
	resumed    bool

	// These belong to the running turn.
	greeted  bool     // the start hooks have run
	greeting string   // their context, until a prompt takes it
	windows  sync.Map // by model: what a server that drops input was seen to hold
	undo     undoState

	running sync.Map // by id: what cancels each running call

	// steering orders words for a turn with its end.
	steering  sync.Mutex
	steerable *Turn

	// These need mu.
	mode       policy.Mode // outranks the stored one
	model      string      // likewise, until the next turn stores it
	level      string      // of thinking, likewise
	beforePlan modes       // what the model left to make a plan
	notices    []Notice
}

// ID returns the session's id.
func (s *Session) ID() string { return s.ref.ID }

// Transcript returns the conversation so far as the user saw it.
func (s *Session) Transcript(ctx context.Context) iter.Seq[session.Event] {
	return s.Held().Replay(ctx, s.store)
}

// Records returns those of [ledger.Held], which always include the latest turn's.
func (s *Session) Records() []*session.Record { return view(s.ledger, (*session.Conversation).Records) }

// Glance returns the end of the transcript without reading the log, and how many prompts come before it.
func (s *Session) Glance(ctx context.Context) (iter.Seq[session.Event], int) {
	held := s.Held()
	return held.Glance(ctx, s.store), held.EarlierPrompts()
}

// Prompted reports whether the session has a prompt that was not rewound.
func (s *Session) Prompted() bool {
	return view(s.ledger, func(c *session.Conversation) bool { return c.EarlierPrompts()+len(c.Prompts()) > 0 })
}

// Unfinished reports whether the latest turn had not ended when the log was last read.
func (s *Session) Unfinished() bool { return s.turn().Open }

// Notices returns what opening the session turned up, once. The next turn
// shows those that nobody took.
func (s *Session) Notices() []Notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	notices := s.notices
	s.notices = nil
	return notices
}

// Close ends the session's child processes. No turn may be running.
func (s *Session) Close() {
	s.configured.Load().Close()
	if s.greeted {
		s.configured.Load().Hooks.SessionEnd(context.Background(), "exit")
	}
}

// Attended reports whether a person is there to be asked.
func (s *Session) Attended() bool { return s.options.CanApprove }

// optionNotes returns a note of the options that the log does not have yet, which
// a load could not write.
func (s *Session) optionNotes() []*session.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	var note session.Note
	stored := s.conversation.Settings
	scope := session.Scope{Directories: s.options.Directories, SystemPrompt: s.options.SystemPrompt, ReplacePrompt: s.options.ReplacePrompt}
	if dir := Project(s.options.Dir); dir != s.ref.Project {
		scope.Dir = dir
	}
	if !slices.Equal(scope.Directories, stored.Scope.Directories) || scope.Dir != stored.Scope.Dir ||
		scope.SystemPrompt != stored.Scope.SystemPrompt || scope.ReplacePrompt != stored.Scope.ReplacePrompt {
		note.Scope = &scope
	}
	if s.model != stored.Model {
		note.Model = s.model
	}
	if s.level != stored.Thinking {
		note.Thinking = s.level
	}
	if note.Scope == nil && note.Model == "" && note.Thinking == "" {
		return nil
	}
	return []*session.Record{session.NewNote(note)}
}

// Policy returns the rules in force.
func (s *Session) Policy() *policy.Policy { return s.configured.Load().Policy }

// Jobs returns the session's background commands.
func (s *Session) Jobs() []Job { return s.configured.Load().Jobs() }

// StopJob ends one of them.
func (s *Session) StopJob(pid int) error { return s.configured.Load().StopJob(pid) }

// Latest reads what turns need of the session again, with what other processes have added.
func (s *Session) Latest(ctx context.Context) (*session.Conversation, error) {
	log, err := s.store.Recent(ctx, s.ref)
	if err != nil {
		return nil, err
	}
	return session.NewConversation(log), nil
}
