package agent

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"pollux/internal/guard/policy"
	"pollux/internal/session"
)

// Session is an open conversation. Its methods are safe for concurrent use.
type Session struct {
	store   session.Store
	ref     session.Ref
	options Options
	setup   *Setup
	resumed bool

	// These belong to the running turn.
	greeted  bool   // the start hooks have run
	greeting string // their context, until a prompt takes it
	window   int    // the limit that an overflow error stated for windowOf
	windowOf string

	mu           sync.Mutex
	conversation *session.Conversation
	end          session.Position
	writer       session.Writer // set during a turn
	mode         policy.Mode    // outranks the stored one
	model        string         // likewise, until the next turn stores it
	beforePlan   modes          // what the model left to make a plan
	notices      []Notice
}

// ID returns the session's id.
func (s *Session) ID() string { return s.ref.ID }

// Transcript returns the conversation so far as the user saw it.
func (s *Session) Transcript() iter.Seq[session.Event] {
	return view(s, (*session.Conversation).Transcript)
}

// Records returns the records that were not rewound.
func (s *Session) Records() []*session.Record { return view(s, (*session.Conversation).Records) }

// Prompts returns the prompts that a rewind can go back to.
func (s *Session) Prompts() []*session.Record { return view(s, (*session.Conversation).Prompts) }

func view[T any](s *Session, of func(*session.Conversation) T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return of(s.conversation)
}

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
	s.setup.Close()
	if s.greeted {
		s.setup.Hooks.SessionEnd(context.Background(), "exit")
	}
}

// acquire makes this the session's one writer, caught up with all others.
func (s *Session) acquire(ctx context.Context) (session.Writer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writer != nil {
		return nil, session.ErrBusy
	}
	err := s.lock(ctx)
	return s.writer, err
}

func (s *Session) release() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unlock()
}

// lock, unlock and write need s.mu.
func (s *Session) lock(ctx context.Context) error {
	writer, log, err := s.store.Lock(ctx, s.ref, s.end)
	if err != nil {
		return err
	}
	if log != nil {
		s.conversation, s.beforePlan = session.NewConversation(log), modes{}
	}
	s.writer = writer
	return nil
}

func (s *Session) unlock() error {
	writer := s.writer
	s.writer, s.end = nil, writer.End()
	return unsaved(writer.Close())
}

func (s *Session) write(records ...*session.Record) error {
	if len(records) == 0 {
		return nil
	}
	if err := s.writer.Append(records...); err != nil {
		return unsaved(err)
	}
	s.conversation.Add(records...)
	return nil
}

// append saves records during a turn.
func (s *Session) append(records ...*session.Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write(records...)
}

func (s *Session) draft(piece *session.Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return unsaved(s.writer.Draft(piece))
}

// note durably saves a note, in a turn or outside one.
func (s *Session) note(ctx context.Context, note session.Note) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writer == nil {
		if err := s.lock(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.unlock()) }()
	}
	if err := s.write(session.NewNote(note)); err != nil {
		return err
	}
	if note.Mode != "" {
		s.mode, s.beforePlan = "", modes{}
	}
	if note.Model != "" {
		s.model = ""
	}
	return unsaved(s.writer.Sync())
}

// optionNotes returns a note of the options that the log does not have yet, which
// a load could not write. It needs s.mu.
func (s *Session) optionNotes() []*session.Record {
	var note session.Note
	stored := s.conversation.Settings
	scope := session.Scope{Directories: s.options.Directories, SystemPrompt: s.options.SystemPrompt, ReplacePrompt: s.options.ReplacePrompt}
	if !slices.Equal(scope.Directories, stored.Scope.Directories) || scope.SystemPrompt != stored.Scope.SystemPrompt || scope.ReplacePrompt != stored.Scope.ReplacePrompt {
		note.Scope = &scope
	}
	if s.model != stored.Model {
		note.Model = s.model
	}
	if note.Scope == nil && note.Model == "" {
		return nil
	}
	return []*session.Record{session.NewNote(note)}
}

var errUnsaved = errors.New("the session could not be saved")

func unsaved(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errUnsaved, err)
}

// Attended reports whether a person is there to be asked.
func (s *Session) Attended() bool { return s.options.CanApprove }
