// Package agent is the one loop behind every front end. It knows no protocol
// and no screen: input comes as [Work] for a [Session], and output goes to a
// [Client] after it has been saved.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"pollux/internal/guard/policy"
	"pollux/internal/session"
	"pollux/internal/sys/realpath"
	"pollux/internal/tool"
)

// ErrInvalid marks an error in what the caller asked for.
var ErrInvalid = errors.New("invalid input")

type invalidError string

func (e invalidError) Error() string        { return string(e) }
func (e invalidError) Is(target error) bool { return target == ErrInvalid }

// Invalid returns an error that is [ErrInvalid].
func Invalid(format string, args ...any) error { return invalidError(fmt.Sprintf(format, args...)) }

// Agent opens sessions.
type Agent struct {
	Store session.Store
	// Configure builds what a session works with. It is called on the path of
	// every load, so it leaves what it can for later.
	Configure func(log *session.Log, options Options) (*Setup, error)
}

// Options are a front end's part in a session.
type Options struct {
	Dir string // absolute
	ID  string // for a new session; "" means a random one

	// Mode and Model outrank what the session has stored. A mode given here is
	// not stored, so that one run with --yolo does not loosen the next.
	Mode            policy.Mode
	Model, Thinking string
	// Stay makes a loaded session work in its own folder, while that exists, in place of Dir.
	Stay bool
	// Directories, unless nil, and SystemPrompt, unless empty, replace what
	// the session has stored.
	Directories   []string
	SystemPrompt  string
	ReplacePrompt bool

	CanApprove bool // [Client.Approve] reaches a person
	CanAsk     bool // [Client.Ask] does
	Servers    []Server
	Editor     tool.Editor
	Terminal   tool.Terminal
	// CommandsChanged, if set, is called from any goroutine when a server's prompts come or go.
	CommandsChanged func()
}

// Server is an MCP server that a client brings.
type Server struct {
	Name      string
	Transport string // "http", "sse", or else a command
	Command   string
	Args      []string
	Env       map[string]string
	URL       string
	Headers   map[string]string
}

// New creates a session that starts with records. It can be loaded from then on.
func (a *Agent) New(ctx context.Context, options Options, records ...*session.Record) (*Session, error) {
	if options.ID != "" && !session.ValidID(options.ID) {
		return nil, Invalid("%q cannot be a session id; use up to 128 letters, digits, hyphens and underscores", options.ID)
	}
	header := session.NewHeader(options.ID, Project(options.Dir))
	header.Script = !options.CanApprove
	return a.create(ctx, &session.Log{Header: header, Records: records}, options)
}

// Fork creates a session that starts as a copy of another.
func (a *Agent) Fork(ctx context.Context, id string, options Options) (*Session, error) {
	log, err := read(ctx, a.Store.Read, id, options)
	if err != nil {
		return nil, err
	}
	return a.create(ctx, session.NewConversation(log).Fork(Project(options.Dir), 0), options)
}

// create stores a log as a new session, unless no model could answer in it.
func (a *Agent) create(ctx context.Context, log *session.Log, options Options) (*Session, error) {
	s, err := a.open(log, options)
	if err != nil {
		return nil, err
	}
	if s.model == "" && s.configured.Load().PinModel {
		s.model = s.configured.Load().Model
	}
	notes := s.optionNotes()
	if _, err = s.openModel(); err == nil {
		s.end, err = a.Store.Create(ctx, log.Header, append(log.Records, notes...)...)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.conversation.Add(notes...)
	return s, nil
}

// Load opens a stored session and writes nothing.
func (a *Agent) Load(ctx context.Context, id string, options Options) (*Session, error) {
	log, err := read(ctx, a.Store.Recent, id, options)
	if err != nil {
		return nil, err
	}
	return a.open(log, options)
}

func read(ctx context.Context, how func(context.Context, session.Ref) (*session.Log, error), id string, options Options) (*session.Log, error) {
	log, err := how(ctx, session.Ref{ID: id, Project: Project(options.Dir)})
	if err == session.ErrNotFound { //nolint:errorlint // a store that wraps it has named the session
		err = fmt.Errorf("%w: %q", err, id)
	}
	return log, err
}

func (a *Agent) open(log *session.Log, options Options) (*Session, error) {
	ledger := newLedger(a.Store, log, options.Dir)
	stored, notices := ledger.conversation.Settings.Scope, DamageNotices(log.Damage)
	if own := cmp.Or(stored.Dir, log.Header.Project); options.Stay && isDir(own) && Project(own) != Project(options.Dir) {
		options.Dir = own
		notices = append(notices, Notice{Text: "This session works in its own folder, " + own + ". `pollux sessions fork` copies it to this one.", Warning: true})
	}
	if !isDir(options.Dir) {
		// Not ErrInvalid: clients take that code to mean that the session is gone.
		return nil, fmt.Errorf("%s is not a folder that Pollux can work in; choose one that exists", options.Dir)
	}
	if options.Directories == nil {
		options.Directories = stored.Directories
	}
	if options.SystemPrompt == "" {
		options.SystemPrompt, options.ReplacePrompt = stored.SystemPrompt, stored.ReplacePrompt
	}
	setup, err := a.Configure(log, options)
	if err != nil {
		return nil, err
	}
	s := &Session{
		ledger: ledger, agent: a, options: options, notices: notices, resumed: len(log.Records) > 0 || log.Recap != nil,
		mode: options.Mode, model: options.Model, level: strings.ToLower(options.Thinking),
	}
	s.configured.Store(setup)
	if err := s.checkThinking(s.modelName(), s.level); err != nil {
		s.Close()
		return nil, err
	}
	for _, mode := range []policy.Mode{options.Mode, setup.Mode} {
		if err := s.checkMode(mode); err != nil {
			s.Close()
			return nil, err
		}
	}
	if !options.CanApprove && options.Mode == "" && s.currentMode() == policy.Yolo {
		s.notices = append(s.notices, Notice{Text: "This session was left in yolo mode; --approval-mode overrides that.", Warning: true})
	}
	return s, nil
}

// DamageNotices words what a reading of a log skipped.
func DamageNotices(damage []session.Damage) []Notice {
	if len(damage) == 0 {
		return nil
	}
	text := damage[0].String()
	if len(damage) > 1 {
		text += fmt.Sprintf(", and %d more that `pollux sessions verify` lists", len(damage)-1)
	}
	return []Notice{{Text: text, Warning: true}}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Project returns the one name of a folder under which its sessions are listed.
func Project(dir string) string { return realpath.Of(dir) }
