package tool

import (
	"context"
	"io"
	"os"

	"pollux/internal/llm"
)

// Env is what the agent lends to a running call.
type Env struct {
	CallID string // as the client knows it
	// Progress shows the user the latest few kilobytes of output, in place of
	// what it showed before. Each call is saved, so ten a second are enough.
	// It must not be called after Run returns.
	Progress func(output string)
	// ShowTerminal tells the client that the call runs in one of its terminals.
	ShowTerminal func(id string)
	// Confine says that commands must run in the sandbox.
	Confine bool
	// ByUser says that the user wrote the call, and wants all of its output.
	ByUser bool
	// Attach, if set, lends a command the user's terminal. It gets our end of the command's own, to type into and
	// to size, and returns where the output is shown. That is closed when the command has ended.
	Attach func(terminal *os.File) io.WriteCloser
	// Isolate says that the sandbox must also keep them from the network and from credentials.
	Isolate bool
	// Model is the session's current model.
	Model llm.Model
	// Complete makes a request of it, which is retried, recorded and counted like any other.
	Complete func(ctx context.Context, request *llm.Request) (*llm.Reply, error)
	// Offered reports whether the policy lets the model have a tool.
	Offered func(*Tool) bool
}

// Files reads and writes the workspace, by absolute path.
type Files interface {
	// Read returns an error that is [io/fs.ErrNotExist] for a missing file.
	Read(ctx context.Context, path string) ([]byte, error)
	// Write leaves the old file or the new one, whenever it is interrupted.
	Write(ctx context.Context, path string, data []byte) error
	Remove(path string) error
	// Dirs returns the workspace's folders, the project's first.
	Dirs() []string
}

// Editor is a client's view of text files, unsaved buffers included. A client
// may offer either function without the other.
type Editor struct {
	ReadText  func(ctx context.Context, path string) (string, error)
	WriteText func(ctx context.Context, path, text string) error
}

// Terminal starts a command in a terminal of the client's.
type Terminal func(ctx context.Context, command TerminalCommand) (Process, error)

// TerminalCommand is a program for a [Terminal] to run.
type TerminalCommand struct {
	Path        string
	Args        []string
	Dir         string
	Env         []string // NAME=value, added to the client's own
	OutputLimit int      // how many of the last bytes the client keeps
}

// Process is a command in a client's terminal.
type Process interface {
	ID() string
	// Wait returns the exit code, or the name of the signal that ended the command.
	Wait(ctx context.Context) (code int, signal string, err error)
	Output(ctx context.Context) (text string, truncated bool, err error)
	// Release ends the command if it still runs. It does not wait for the client.
	Release()
}
