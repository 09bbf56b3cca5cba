package tui

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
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
	pasteGap  = 10 * time.Millisecond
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
		p.say(fmt.Sprintf("Folder %s, model %s, mode %s.", abbreviate(p.Dir), modelName(status), modeName(status.Mode)))
	case replay:
		for _, past := range e.events {
			if prompt, ok := past.(session.Prompt); ok {
				p.say("You: " + labels(prompt.Blocks))
			}
			p.tell(past, e.unfolded)
		}
		p.say()
	case busy:
		p.cancel = e.cancel
		p.listen(false)
	case idle:
		if p.cancel = nil; e.cut {
			p.ahead = nil
		}
		p.say()
	case session.Text:
		if thoughts || !e.Thought {
			p.write(e)
		}
	case session.CallStarted, agent.CallRunning, session.CallEnded:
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
	case agent.CallRunning:
		// Only a command is likely to be waited for.
		if call := p.calls[e.ID]; e.Output == "" && call.Kind == tool.Execute {
			p.say("Running: " + call.Title)
		}
	case session.CallEnded:
		if e.Name != todoTool || e.Status != session.Completed {
			p.say(sentence(string(e.Status)) + ": " + p.calls[e.ID].Title)
			p.say(outputOf(e.Output)...)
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

// listen reads a line unless that is under way, and during a turn goes on
// reading. It needs p.mu. A read cannot be interrupted, so the last may end
// only with the process.
func (p *plain) listen(secret bool) {
	if p.reading || p.ended {
		return
	}
	p.reading = true
	go func() {
		line, err := p.readInput(secret)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.reading, p.ended = false, p.ended || err != nil
		switch {
		case p.ended && p.waiter != nil:
			close(p.waiter)
		case p.ended:
		case p.cancel != nil && strings.TrimSpace(line) == "/stop":
			p.cancel()
		case p.waiter != nil:
			p.waiter <- line
			p.waiter = nil
		default:
			if p.ahead = append(p.ahead, line); strings.TrimSpace(line) != "" {
				p.say("That will be sent after this turn.")
			}
		}
		if p.cancel != nil {
			p.listen(false)
		}
	}()
}

// readInput returns a line, or all the lines of a paste.
func (p *plain) readInput(secret bool) (string, error) {
	if secret {
		line, err := term.ReadPassword(int(p.In.Fd()))
		return string(line), err
	}
	var lines []string
	for {
		line, err := p.lines.ReadString('\n')
		if lines = append(lines, strings.TrimRight(line, "\r\n")); err != nil || !p.pasting() {
			return strings.Join(lines, "\n"), err
		}
	}
}

// pasting reports whether more follows a line sooner than anyone types.
// Bracketed paste would tell for certain, but takes escape sequences.
func (p *plain) pasting() bool {
	if p.lines.Buffered() > 0 || readable(p.In, pasteGap) {
		return true
	}
	// The terminal holds back a line that has not ended, except in raw mode.
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return false
	}
	state, err := term.MakeRaw(int(p.In.Fd()))
	if err != nil {
		return false
	}
	defer term.Restore(int(p.In.Fd()), state) //nolint:errcheck // close tries again
	return readable(p.In, 0)
}

// await says lines and a prompt, and returns the next line to be typed.
func (p *plain) await(ctx context.Context, prompt string, secret bool, lines ...string) (string, error) {
	waiter := make(chan string, 1)
	p.mu.Lock()
	p.say(lines...)
	fmt.Fprint(p.Out, termtext.Safe(prompt))
	if p.waiter = waiter; p.ended {
		close(waiter)
	}
	p.listen(secret)
	p.mu.Unlock()
	line, ok := "", false
	select {
	case line, ok = <-waiter:
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiter = nil; secret || !ok {
		p.say("")
	}
	if !ok {
		return "", io.EOF
	}
	return line, nil
}

func (p *plain) read(ctx context.Context) (input string, err error) {
	p.mu.Lock()
	if len(p.ahead) > 0 {
		input, p.ahead = p.ahead[0], p.ahead[1:]
	}
	p.mu.Unlock()
	for strings.TrimSpace(input) == "" && err == nil {
		input, err = p.await(ctx, "You: ", false)
	}
	// A paste can send itself by ending in a line break, so it must not be a command.
	if strings.Contains(input, "\n") && strings.ContainsAny(input[:1], "!/") {
		input = " " + input
	}
	return input, err
}

func (p *plain) ask(ctx context.Context, d *dialog) (answer, error) {
	var body []string
	if d.body != nil {
		body = stripped(d.body(unwrapped))
	}
	for query := ""; ; body = nil {
		lines, offered := append(body, d.title), searchChoices(d.choices, query)
		if d.search {
			offered = offered[:min(len(offered), choicesShown)]
		}
		for i, index := range offered {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%d. %s, %s", i+1, d.choices[index].label, d.choices[index].hint), ", "))
		}
		line, err := p.await(ctx, plainPrompt(d), d.secret, lines...)
		line = strings.TrimSpace(line)
		switch picked := pick(line, offered); {
		case err != nil:
			return answer{}, err
		case line == "":
			return answer{}, errDismissed
		case d.agrees(line):
			return answer{picked: []int{0}}, nil
		case len(picked) == 1 || len(picked) > 1 && d.multi:
			return answer{picked: picked}, nil
		case d.field != "":
			return answer{text: line}, nil
		case d.search:
			query = line
		}
	}
}

func plainPrompt(d *dialog) string {
	prompt := "Type a number"
	switch {
	case len(d.choices) == 0:
		return d.field + " "
	case d.multi:
		prompt = "Type numbers"
	}
	if d.search {
		prompt += ", or words to search for"
	} else if d.field != "" {
		prompt += ", or words for \"" + strings.TrimSuffix(d.field, ":") + "\""
	}
	return prompt + ". Enter alone cancels: "
}

// pick returns the choices that a line of numbers names, or nil if it is anything else.
func pick(line string, offered []int) (picked []int) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > len(offered) {
			return nil
		}
		picked = append(picked, offered[n-1])
	}
	return picked
}
