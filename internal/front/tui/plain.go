package tui

import (
	"bufio"
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"pollux/internal/agent"
	"pollux/internal/front/tui/diffview"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/termtext"
)

const (
	// unwrapped is a width that leaves wrapping to the terminal.
	unwrapped = 1 << 20
)

// plain is the console for a screen reader. It writes whole lines that say in
// words what they are, and leaves editing to the terminal.
type plain struct {
	Options
	lines *bufio.Reader
	state *term.State

	mu      sync.Mutex
	partial strings.Builder // of an answer's line
	speaker string          // what the current run of text is
	calls   map[string]session.CallStarted

	cancel  context.CancelFunc // set during a turn
	started time.Time
	lent    bool // the turn's command had the terminal
	reading bool
	ended   bool
	waiter  chan string // takes the next line
	ahead   []string    // the lines that nobody was waiting for
}

func newPlain(options Options) *plain {
	p := &plain{Options: options, lines: bufio.NewReader(options.In), calls: map[string]session.CallStarted{}}
	p.state, _ = term.GetState(int(options.In.Fd()))
	p.say("Pollux " + options.Version + ". Type /help for the commands.")
	return p
}

func (p *plain) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended = true; p.state == nil {
		return nil
	}
	return term.Restore(int(p.In.Fd()), p.state) // a key may be half read
}

func (p *plain) say(lines ...string) {
	p.speaker = ""
	if p.partial.Len() > 0 {
		lines = append([]string{p.partial.String()}, lines...)
		p.partial.Reset()
	}
	for _, line := range lines {
		fmt.Fprintln(p.Out, termtext.Safe(line))
	}
}

func stripped(rows []string) []string {
	for i, row := range rows {
		rows[i] = ansi.Strip(row)
	}
	return rows
}

func (p *plain) show(events ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, event := range events {
		p.tell(event, false)
	}
}

func (p *plain) tell(event any, thoughts bool) {
	switch e := event.(type) {
	case opened:
		status := e.session.Status()
		p.say(fmt.Sprintf("Folder %s, model %s, mode %s.", abbreviate(status.Dir), modelName(status), modeName(status.Mode)))
	case replay:
		for _, past := range e.events {
			if prompt, ok := past.(session.Prompt); ok {
				p.say("You: " + labels(prompt.Blocks))
			}
			p.tell(past, e.unfolded)
		}
		p.say()
	case busy:
		p.cancel, p.started, p.lent = e.cancel, time.Now(), false
		if !e.shell || runtime.GOOS == "windows" { // where a command gets no terminal
			p.listen(false)
		}
	case session.Ended:
		p.tell(ending(e), false)
	case session.Steered:
		p.say("The model will read that at its next step.")
	case deferred:
		if p.cancel == nil && p.waiter != nil {
			p.waiter <- e.text
			p.waiter = nil
		} else {
			p.ahead = append(p.ahead, e.text)
			p.say("That will be sent after this turn.")
		}
	case copied:
		fmt.Fprint(p.Out, ansi.SetSystemClipboard(e.text))
	case idle:
		if p.cancel = nil; e.cut {
			for _, text := range p.ahead {
				p.say("Not sent: " + text)
			}
			p.ahead = nil
		}
		if p.say(); !p.lent && time.Since(p.started) >= longTurn {
			fmt.Fprint(p.Out, bell)
		}
	case session.Text:
		if thoughts || !e.Thought {
			p.write(e)
		}
	case session.CallStarted, agent.Resumed, session.Rewritten, agent.CallRunning, session.CallEnded:
		p.tellCall(e)
	case session.Todos:
		for _, todo := range e.Items {
			p.say("To do, " + strings.ReplaceAll(todo.Status, "_", " ") + ": " + todo.Description)
		}
	case session.Compacted:
		p.say("The model's history was compressed here.")
	case agent.Notice:
		p.say(e.Text)
	case failure:
		p.say("Error: " + e.err.Error())
	}
}

func (p *plain) tellCall(event any) {
	switch e := event.(type) {
	case session.CallStarted:
		p.calls[e.ID] = e
	case agent.Resumed:
		p.calls[e.ID] = e.CallStarted
	case session.Rewritten:
		p.calls[e.ID] = session.CallStarted(e)
	case agent.CallRunning:
		// Only a command is likely to be waited for.
		if call := p.calls[e.ID]; e.Output == "" && call.Kind == tool.Execute {
			p.say("Running: " + call.Title)
		}
	case session.CallEnded:
		if e.Name != todoTool || e.Status != session.Completed {
			p.say(sentence(string(e.Status)) + ": " + p.calls[e.ID].Title)
			if !p.lent {
				p.say(outputOf(e.Output)...)
			}
		}
		for _, diff := range e.Diffs {
			rows, _ := diffview.New(diff).Rows(unwrapped, 0)
			p.say(stripped(rows)...)
		}
		delete(p.calls, e.ID)
	}
}

func (p *plain) write(piece session.Text) {
	speaker := "Pollux: "
	if piece.Thought {
		speaker = "Thought: "
	}
	if speaker != p.speaker {
		p.say()
		p.partial.WriteString(speaker)
	}
	for line := range strings.Lines(piece.Text) {
		p.partial.WriteString(strings.TrimRight(line, "\r\n"))
		if line == "\n" && p.partial.Len() == 0 {
			p.say("")
		} else if strings.HasSuffix(line, "\n") {
			p.say()
		}
	}
	p.speaker = speaker
}
