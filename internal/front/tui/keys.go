package tui

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pollux/internal/agent"
	"pollux/internal/fs/textfile"
	"pollux/internal/guard/policy"
	"pollux/internal/host"
)

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.Keystroke()
	again := key == m.lastKey && m.hint != ""
	m.lastKey, m.lastKeyAt, m.hint = key, time.Now(), ""
	if key == "ctrl+z" && runtime.GOOS != "windows" {
		m.away = true
		return tea.Suspend
	}
	switch {
	case key == "ctrl+l":
		return m.giveWay(clearing{out: m.display})
	case key == "ctrl+o" && m.session != nil:
		m.interject("/transcript")
		return nil
	case m.finder != nil:
		if m.finder.press(msg) {
			m.finder = nil
		}
		return nil
	case m.menu != nil && m.menu.open:
		if m.menu.press(msg) {
			m.menu = nil
		}
		return nil
	}
	if m.completion.press(key, &m.editor) {
		return nil
	}
	switch key {
	case "enter":
		m.submit(m.turn != nil && !m.turn.cancelled)
	case "tab":
		if m.turn != nil {
			m.submit(false)
		}
	case "esc", "alt+esc": // the second is two presses that arrived together
		m.escape(again || key == "alt+esc")
	case "ctrl+c":
		m.interrupt(again)
	case "shift+tab":
		m.nextMode()
	case "ctrl+r":
		m.findPrompt()
		return m.withHistory(func() {
			if m.finder != nil {
				m.finder.choices = m.history.choices()
				m.finder.narrow()
			}
		})
	case "ctrl+v", "alt+v":
		return m.pasteImage()
	case "ctrl+g", "ctrl+x":
		return m.editOutside()
	case "up", "ctrl+p":
		return m.up()
	case "down", "ctrl+n":
		if !m.editor.moveRow(1, m.feed.inner()) {
			m.recall(-1)
		}
	default:
		if key == "ctrl+d" && m.editor.text == "" {
			m.leave()
		}
		m.editor.press(msg)
	}
	return nil
}

// paste only ever adds text: nothing in it acts as a key.
func (m *model) paste(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if m.lastKeyAt = time.Now(); m.openMenu() != nil {
		m.openMenu().edit(func(e *editor) { e.insert(strings.TrimSpace(text)) })
	} else {
		m.editor.paste(text)
	}
}

func (m *model) openMenu() *menu {
	if m.finder == nil && m.menu != nil && m.menu.open {
		return m.menu
	}
	return m.finder
}

// submit sends the editor's text, at once or when the session is free.
func (m *model) submit(atOnce bool) {
	e := &m.editor
	text := e.value()
	if strings.HasSuffix(e.text[:e.at], `\`) {
		e.replace(e.at-1, e.at, "\n")
		return
	} else if strings.TrimSpace(text) == "" {
		return
	}
	m.history.add(text)
	*e = editor{killed: e.expand(e.killed, verbatim)}
	if !atOnce {
		m.queue = append(m.queue, text)
		return
	}
	if steers(text) {
		m.steering = append(m.steering, words{text: text})
	}
	m.interject(text)
}

func (m *model) cancelTurn() {
	m.turn.cancel()
	m.turn.cancelled = true
}

func (m *model) escape(twice bool) {
	switch {
	case m.turn != nil:
		m.cancelTurn()
	case m.editor.text != "" && twice:
		m.discard()
	case m.editor.text != "":
		m.hint = "Esc again clears the prompt"
	case twice:
		m.queue = append(m.queue, "/rewind")
	default:
		m.hint = "Esc again rewinds"
	}
}

func (m *model) interrupt(twice bool) {
	switch {
	case m.turn != nil && !m.turn.cancelled:
		m.cancelTurn()
	case m.editor.text != "":
		m.discard()
	case twice:
		m.leave()
	default:
		m.hint = "Ctrl+C again leaves"
	}
}

// discard empties the editor. Up brings the text back.
func (m *model) discard() {
	m.history.add(m.editor.value())
	m.editor.set("")
}

// nextMode skips yolo, which must not be passed through on the way to another.
func (m *model) nextMode() {
	if m.session == nil {
		return
	}
	next := policy.Default
	switch m.status.Mode {
	case policy.Default:
		next = policy.AutoEdit
	case policy.AutoEdit:
		next = policy.Auto
	case policy.Auto:
		next = policy.Plan
	}
	// The host takes it before the next prompt, and announces it.
	m.status.Mode = next
	m.Client.Submit(m.session.ID(), host.Set{Mode: string(next)}, func(_ host.Result, err error) {
		if err != nil {
			m.report(failure{err}, agent.SettingsChanged{})
		}
	})
}

func (m *model) up() tea.Cmd {
	switch last := len(m.queue) - 1; {
	case m.editor.moveRow(-1, m.feed.inner()):
	case m.editor.text == "" && last >= 0:
		m.editor.set(m.queue[last])
		m.queue = m.queue[:last]
	case !m.recall(1) && !m.history.loaded:
		return m.withHistory(func() { m.recall(1) })
	}
	return nil
}

// withHistory reads the prompts of earlier sessions if need be, and then acts, unless the user has typed on.
func (m *model) withHistory(then func()) tea.Cmd {
	if m.history.loaded || m.session == nil {
		then()
		return nil
	}
	m.history.loaded = true
	draft, dir, current := m.editor.text, m.Dir, m.session.ID()
	return func() tea.Msg {
		earlier := earlierPrompts(m.ctx, m.Sessions, dir, current)
		return later(func() {
			if m.history.prepend(earlier); m.editor.text == draft {
				then()
			}
		})
	}
}

// findPrompt opens a search of earlier prompts. The one that is chosen goes into the editor.
func (m *model) findPrompt() {
	d := &dialog{title: "Which earlier prompt?", search: true, choices: m.history.choices()}
	m.finder = newMenu(asking{d, func(reply *answer) {
		if reply != nil {
			m.editor.set(d.choices[reply.picked[0]].label)
			m.completion.dismissed = m.editor.text
		}
	}})
}

func (m *model) recall(steps int) bool {
	text, ok := m.history.step(steps, m.editor.text)
	if ok {
		m.editor.set(text)
		m.completion.dismissed = text // so that the arrows stay with the history
	}
	return ok
}

// editOutside hands the prompt to the user's editor, in a file that only they can read.
func (m *model) editOutside() tea.Cmd {
	file, err := os.CreateTemp("", "pollux-prompt-*.md")
	if err != nil {
		m.hint = sentence(err.Error())
		return nil
	}
	_, err = file.WriteString(m.editor.value())
	finish := func(err error) tea.Msg {
		defer os.Remove(file.Name())
		var data []byte
		if err == nil {
			data, err = textfile.Read(file.Name())
		}
		return later(func() {
			if m.away = false; err != nil {
				m.hint = "The prompt is unchanged, because " + m.Editor + " failed: " + err.Error()
			} else {
				m.editor.set(strings.TrimRight(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n"))
			}
		})
	}
	if file.Close(); err != nil {
		return func() tea.Msg { return finish(err) }
	}
	m.away = true
	editor := editorCommand(m.Editor, file.Name())
	editor.Stdin, editor.Stdout = m.In, m.Out // the terminal itself, not our wrappers
	return tea.ExecProcess(editor, finish)
}

// editorCommand reads $EDITOR as git does: as the start of a shell command.
func editorCommand(editor, path string) *exec.Cmd {
	if runtime.GOOS != "windows" {
		return exec.Command("sh", "-c", editor+` "$1"`, "sh", path)
	}
	program, args, _ := strings.Cut(editor, " ")
	if quoted, ok := strings.CutPrefix(editor, `"`); ok {
		program, args, _ = strings.Cut(quoted, `"`)
	}
	return exec.Command(program, append(strings.Fields(args), path)...)
}
