package storetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pollux/internal/fs/checkpoint"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// Project is the folder of the sessions that tests create.
const Project = "/home/ada/engine"

// T is what ordinary tests and property tests have in common.
type T interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

// Prompt returns a prompt of plain text.
func Prompt(text string) *session.Record { return session.NewPrompt([]session.Block{{Text: text}}) }

// Answer returns an answer of plain text.
func Answer(text string) *session.Record {
	r := session.NewMessage(session.TypeModel)
	r.Content = []llm.Part{{Text: text}}
	return r
}

// Piece returns a copy of an answer that holds only text.
func Piece(answer *session.Record, text string) *session.Record {
	piece := *answer
	piece.Content = []llm.Part{{Text: text}}
	return &piece
}

// Turns returns a conversation of n turns, with answers of about size bytes.
func Turns(n, size int) []*session.Record {
	var records []*session.Record
	for range n {
		answer := Answer(strings.Repeat("The mill weaves \"algebraic\" patterns.\n", size/38+1))
		answer.Model, answer.Origin, answer.Usage = "gemini-3-flash", llm.OriginGemini, llm.Usage{Input: 1200, Output: 300}
		records = append(records, Prompt("What does the mill do next, and why?"), answer)
	}
	return records
}

// EveryKind returns a conversation that uses every field of a record. It is the
// same on every call, and it is what the frozen log of version 1 holds.
func EveryKind() (session.Header, []*session.Record) {
	start := time.Date(2026, 3, 14, 9, 26, 53, 589e6, time.UTC)
	header := session.NewHeader("0b5e7c1a-1111-4222-8333-944445555666", Project)
	header.Started, header.Version, header.ForkedFrom, header.Imported, header.Recovered = start, 1, "earlier", true, true
	image := &llm.Media{MIME: "image/png", Data: "iVBORw0KGgo="}
	path := Project + "/mill.go"
	note := func(note session.Note) *session.Record { return &session.Record{Note: &note} }
	result := func(id string, result llm.Result, outcome session.Outcome) *session.Record {
		return &session.Record{ID: id, Type: session.TypeUser, Content: []llm.Part{{Result: &result}}, Meta: session.Meta{Outcome: &outcome}}
	}
	records := []*session.Record{
		note(session.Note{Mode: "autoEdit", Model: "pro", Thinking: "high", Scope: &session.Scope{Directories: []string{"/home/ada/cards"}, SystemPrompt: "Be brief.", ReplacePrompt: true}}),
		{ID: "p1", Type: session.TypeUser, Content: []llm.Part{{Text: "Fix the mill \u2028 ⚙"}, {Media: image}, {Text: "[notes](file:///notes.md)"}}, Meta: session.Meta{Shown: []session.Shown{
			{Part: new(0)},
			{Block: session.Block{URI: "file:///plan.png", MIME: "image/png", Blob: true}, Part: new(1)},
			{Block: session.Block{URI: "file:///notes.md", Link: true, Name: "notes"}},
			{Block: session.Block{Text: "@plan", Media: image}},
		}}},
		{ID: "a1", Type: session.TypeModel, Model: "gemini-3-pro", Content: []llm.Part{
			{Text: "The carry is wrong.", Thought: true},
			{Text: "Fixing it."},
			{Call: &llm.Call{ID: "c1", Name: "replace", Args: jsonx.Raw(`{"file_path":"mill.go"}`)}, Signature: "c2lnbmVk"},
			{Call: &llm.Call{ID: "c2", Name: "write_todos", Args: jsonx.Raw(`{}`)}},
		}, Meta: session.Meta{Origin: llm.OriginGemini, Usage: llm.Usage{Input: 900, Cached: 100, Output: 40, Thoughts: 7}, Calls: []tool.Summary{
			{Kind: tool.Edit, Title: "Edit mill.go", Locations: []tool.Location{{Path: path, Line: 2}}},
			{Kind: tool.Think, Title: "Plan"},
		}}},
		note(session.Note{Grants: []string{"replace"}}),
		note(session.Note{Edit: &session.Edit{
			Path: path, Base: []byte("a\x00\xff=1\n"), Head: 4, Tail: 1, Middle: []byte("2"),
			Before: checkpoint.Digest([]byte("a\x00\xff=1\n")),
			After:  checkpoint.Digest([]byte("a\x00\xff=2\n")),
		}}),
		result("r1", llm.Result{ID: "c1", Name: "replace", Response: llm.Response{Output: "Done."}, Media: []llm.Part{{Media: image}}},
			session.Outcome{Status: session.Completed, Echo: true, Diffs: []session.Diff{{Path: path, Old: "1", New: "2", Created: true, Skipped: 3}}}),
		result("r2", llm.Result{ID: "c2", Name: "write_todos", Response: llm.Response{Error: "No."}},
			session.Outcome{Status: session.Denied, Display: "Denied.", Todos: []tool.Todo{{Description: "Test it", Status: "pending"}}}),
		{ID: "h1", Type: session.TypeUser, Content: []llm.Part{{Text: "A hook adds this."}}, Meta: session.Meta{Hidden: true}},
		{ID: "u1", Type: session.TypeAside, Content: []llm.Part{{Call: &llm.Call{ID: "c3", Name: "run_shell_command", Args: jsonx.Raw(`{"command":"ls"}`)}}}},
		{ID: "u2", Type: session.TypeAside, Content: []llm.Part{{Result: &llm.Result{ID: "c3", Name: "run_shell_command", Response: llm.Response{Output: "mill.go"}}}},
			Meta: session.Meta{Outcome: &session.Outcome{Status: session.Failed, Echo: true}, Instructions: []string{Project + "/AGENTS.md"}}},
		note(session.Note{Merged: "5f2a"}),
		note(session.Note{Withheld: &session.Withheld{Messages: []string{"p1"}, MediaOnly: true}}),
		note(session.Note{Title: "The mill"}),
		{ID: "p2", Type: session.TypeUser, Content: []llm.Part{{Text: "Never mind."}}, Meta: session.Meta{Title: "The mill"}},
		{RewindTo: "p2"},
		note(session.Note{Command: &session.Command{ID: "m1", Input: "/stats", Output: "One turn."}}),
		{ID: "p3", Type: session.TypeUser, Content: []llm.Part{{Text: "Go on."}}, Meta: session.Meta{Title: "The mill"}},
		note(session.Note{Compaction: &session.Compaction{ID: "k1", Summary: "The carry was fixed.", KeepFrom: "p3", Shed: []string{"r1"}}}),
		{ID: "a3", Type: session.TypeModel, Content: []llm.Part{{Text: "All done."}}},
	}
	for i, r := range records {
		r.Time = start.Add(time.Duration(i+1) * time.Second)
	}
	return header, records
}

// Create stores a new session in [Project].
func Create(t T, store session.Store, records ...*session.Record) session.Ref {
	t.Helper()
	header := session.NewHeader("", Project)
	_, err := store.Create(t.Context(), header, records...)
	Must(t, err)
	return session.Ref{ID: header.ID, Project: Project}
}

// Read returns a session that must load.
func Read(t T, store session.Reader, ref session.Ref) *session.Log {
	t.Helper()
	log, err := store.Read(t.Context(), ref)
	Must(t, err)
	return log
}

// Lock returns the writer of a session that must be free. The caller closes it.
func Lock(t T, store session.Store, ref session.Ref) session.Writer {
	t.Helper()
	w, _, err := store.Lock(t.Context(), ref, session.Unknown)
	Must(t, err)
	return w
}

// Append adds records to a session as one turn would.
func Append(t T, store session.Store, ref session.Ref, records ...*session.Record) {
	t.Helper()
	w := Lock(t, store, ref)
	Must(t, w.Append(records...), w.Sync(), w.Close())
}

// Must ends the test at the first error.
func Must(t T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
}

// Equal ends the test unless got and want are the same.
func Equal[V any](t T, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%.4000s", diff)
	}
}

// CheckHistory returns an error unless messages satisfy [llm.Request].
func CheckHistory(messages []*llm.Message) error {
	if n := len(messages); n == 0 || messages[0].Role != llm.RoleUser || messages[n-1].Role != llm.RoleUser {
		return fmt.Errorf("%d messages do not start and end with the user", len(messages))
	}
	var calls []string
	for i, message := range messages {
		if message.Role != llm.RoleUser && (message.Role != llm.RoleModel || messages[i-1].Role == llm.RoleModel) || len(message.Parts) == 0 {
			return fmt.Errorf("message %d has the role %q and %d parts", i, message.Role, len(message.Parts))
		}
		var asked, answered []string
		for _, part := range message.Parts {
			switch {
			case part.Call != nil:
				asked = append(asked, part.Call.ID+" "+part.Call.Name)
			case part.Result != nil:
				answered = append(answered, part.Result.ID+" "+part.Result.Name)
			case part.Text == "" && part.Media == nil && part.Signature == "":
				return fmt.Errorf("message %d has an empty part", i)
			}
		}
		if !slices.Equal(answered, calls) || message.Role == llm.RoleUser && asked != nil {
			return fmt.Errorf("message %d answers %q and calls %q after the calls %q", i, answered, asked, calls)
		}
		calls = asked
	}
	return nil
}
