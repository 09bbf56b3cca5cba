package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"pollux/internal/wire/termtext"
)

const pasteGap = 10 * time.Millisecond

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
		case p.cancel == nil:
			p.ahead = append(p.ahead, line)
		case strings.TrimSpace(line) != "":
			p.interject(asPrompt(line))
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
	return asPrompt(input), err
}

// asPrompt keeps a paste, which can send itself by ending in a line break, from being a shell command.
func asPrompt(input string) string {
	if strings.Contains(input, "\n") {
		return asWords(input)
	}
	return input
}

func (p *plain) lend(command *os.File) io.WriteCloser {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent = true
	l := newLoan(p.Options, command, nil)
	go l.Run() //nolint:errcheck // the next read meets the same error
	return l
}

func (p *plain) ask(ctx context.Context, d *dialog) (answer, error) {
	p.mu.Lock()
	echoing := p.reading
	p.mu.Unlock()
	if d.secret && echoing { // a read from during the turn is under way, and cannot be made secret
		return answer{}, errors.New("type /auth again, now that the turn has ended")
	}
	var body []string
	if d.urgent {
		fmt.Fprint(p.Out, bell)
	}
	if d.body != nil {
		body = stripped(d.body(unwrapped))
	}
	for query := ""; ; body = nil {
		lines, offered := append(body, d.title), searchChoices(d.choices, query)
		if d.find != nil && query != "" {
			offered = withFound(offered, d.find(query))
		}
		if d.search {
			offered = offered[:min(len(offered), choicesShown)]
		}
		for i, index := range offered {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%d. %s, %s", i+1, d.choices[index].label, d.choices[index].hint), ", "))
		}
		line, err := p.await(ctx, plainPrompt(d), d.secret, lines...)
		line = strings.TrimSpace(line)
		named, isNamed := d.names(strings.TrimSuffix(line, "+"))
		switch picked := pick(line, offered); {
		case err != nil:
			return answer{}, err
		case line == "":
			return answer{}, errDismissed
		case isNamed:
			return answer{picked: []int{named}, noted: d.notes && strings.HasSuffix(line, "+")}, nil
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
	case d.notes:
		prompt += ", with + after it to add a note"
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
