package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"pollux/internal/agent"
	"pollux/internal/front/tui/ink"
	"pollux/internal/session"
)

const (
	spinTime = 125 * time.Millisecond
	// typingPause is how long the keys must rest before a question takes them over.
	typingPause = 700 * time.Millisecond
	// keyPause is the same with nothing written, so that an Enter that is held or struck twice answers one question.
	keyPause = 250 * time.Millisecond
)

// model is the state of the screen. Only Bubble Tea's event loop touches it.
type model struct {
	Options
	ctx     context.Context
	leave   context.CancelFunc
	batch   func(notBefore time.Time) []any
	profile colorprofile.Profile

	height   int // 0 until the terminal's size is known
	drawn    int // the height of the view
	feed     feed
	flushing bool
	ticking  bool
	closing  bool
	focused  bool  // the terminal has said that it is in front
	loan     *loan // waits until all before it is printed
	away     bool  // another program has the terminal
	aside    bool  // the view gives way to a row that does not fit above it

	session  *agent.Session
	status   agent.Status
	branch   string
	turn     *turn
	cut      bool          // the last turn was
	steering []words       // not yet delivered
	reader   chan<- string // set while input is awaited
	queue    []string      // typed ahead
	menu     *menu         // a question, which may still be waiting for a pause in typing

	finder *menu    // the search of earlier prompts
	images []string // temporary files

	editor     editor
	history    history
	completion completion
	lastKey    string
	lastKeyAt  time.Time
	hint       string // replaces the footer until the next key
}

type turn struct {
	cancel    context.CancelFunc
	started   time.Time
	cancelled bool
	sending   string // its input, until that is saved
}

// words steer a turn. They have an id once they are saved.
type words struct{ id, text string }

type (
	batch []any
	tick  struct{}
	// later is the rest of some work that was done off the event loop.
	later func()
)

func newModel(ctx context.Context, options Options, batch func(time.Time) []any) *model {
	m := &model{Options: options, ctx: ctx, batch: batch, profile: colorprofile.ANSI, feed: feed{dir: options.Dir}}
	if options.NoColor {
		m.profile = colorprofile.ASCII
	}
	return m
}

// Init implements [tea.Model]. Events wait until the terminal's size is known.
func (m *model) Init() tea.Cmd { return nil }

func (m *model) listen(pause time.Duration) tea.Cmd {
	next := time.Now().Add(pause)
	return func() tea.Msg { return batch(m.batch(next)) }
}

// Update implements [tea.Model].
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		// The last column stays empty, because terminals differ on what filling it does.
		if m.feed.width = max(msg.Width-1, 1); m.height == 0 {
			m.feed.final = []string{"", ink.Clip(ink.Bold.With(ink.Magenta).Paint("✦ Pollux")+ink.Faint.Paint(" "+m.Version+" · /help lists the commands and keys"), m.feed.width)}
			cmd = m.listen(0)
		}
		m.height = msg.Height
	case batch:
		var cmds []tea.Cmd
		for _, event := range msg {
			cmds = append(cmds, m.apply(event))
		}
		if cmd = m.listen(0); m.turn != nil {
			cmd = m.listen(batchTime)
		}
		cmd = tea.Batch(append(cmds, cmd)...)
	case tea.FocusMsg:
		m.focused = true
	case tea.BlurMsg:
		m.focused = false
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.ResumeMsg:
		m.away = false
	case tick:
		m.ticking = false
	case later:
		msg()
	}
	return m, tea.Batch(cmd, m.settle())
}

func (m *model) apply(event any) tea.Cmd {
	m.feed.add(event)
	m.followInput(event)
	switch e := event.(type) {
	case opened:
		m.session, m.status = e.session, e.session.Status()
		m.completion = completion{}
		m.history.add(promptTexts(e.session.Held().Prompts())...)
	case located:
		m.Dir, m.feed.dir, m.branch = e.dir, e.dir, e.branch
	case busy:
		m.turn = &turn{cancel: e.cancel, started: time.Now(), sending: e.input}
	case idle:
		long := !m.turn.cancelled && !m.feed.lent && time.Since(m.turn.started) >= longTurn
		m.turn, m.status, m.feed.lent = nil, m.session.Status(), false
		if m.completion.expire(); long && len(m.queue) == 0 {
			return m.call("has finished")
		}
	case agent.SettingsChanged:
		m.status = m.session.Status()
	case agent.Requested:
		if e.Context > 0 {
			m.status.Context, m.status.Model.InputTokens = e.Context, e.Window
		}
	case reading:
		m.reader = e.input
	case asking:
		if m.menu = newMenu(e); e.dialog.urgent {
			return m.call("has a question")
		}
	case withdrawn:
		m.menu = nil
	case *loan:
		m.loan = e
	case copied:
		return tea.SetClipboard(e.text)
	case closing:
		m.closing = true
		m.showUnsent()
	}
	return nil
}

// followInput keeps all that the user has sent in view, until it is in the conversation or back in the editor.
func (m *model) followInput(event any) {
	drop := func(match func(words) bool) {
		if i := slices.IndexFunc(m.steering, match); i >= 0 {
			m.steering = slices.Delete(m.steering, i, i+1)
		}
	}
	switch e := event.(type) {
	case opened:
		m.steering = nil
	case session.Steered:
		if i := slices.IndexFunc(m.steering, func(w words) bool { return w.id == "" }); i >= 0 {
			m.steering[i].id = e.ID
		}
	case session.Prompt:
		if drop(func(w words) bool { return w.id == e.ID }); m.turn != nil && !e.Steers {
			m.turn.sending = ""
		}
	case session.CallStarted:
		if m.turn != nil {
			m.turn.sending = ""
		}
	case idle:
		if m.cut = e.cut; e.cut { // what was typed ahead may no longer apply
			m.takeBack(m.queue...)
			m.queue = nil
		}
	case deferred:
		if drop(func(w words) bool { return w == words{text: e.text} }); m.turn == nil && m.cut {
			m.takeBack(e.text)
		} else {
			m.queue = append(m.queue, e.text)
		}
	case unsent:
		drop(func(w words) bool { return w == words{text: e.text} })
		m.takeBack(e.text)
	case agent.Rewound:
		m.steering = nil
		m.takeBack(asWords(labels(e.Blocks)))
	}
}

// takeBack puts texts into the editor, before what is there. The rest never become lines of a shell command.
func (m *model) takeBack(texts ...string) {
	if len(texts) > 0 && m.editor.text != "" {
		texts = append(slices.Clip(texts), m.editor.text)
	}
	if len(texts) == 1 {
		m.editor.set(texts[0])
	} else if len(texts) > 1 {
		m.editor.set(asWords(strings.Join(texts, "\n")))
	}
}

// showUnsent leaves in the scrollback what would otherwise go with the screen.
func (m *model) showUnsent() {
	var texts []string
	for _, w := range m.steering {
		if w.id == "" {
			texts = append(texts, w.text)
		}
	}
	for _, text := range slices.Concat(texts, m.queue, []string{m.editor.value()}) {
		if strings.TrimSpace(text) != "" {
			m.feed.block(append([]string{ink.Yellow.Paint("Not sent:")}, strings.Split(ink.Clean(text), "\n")...)...)
		}
	}
	m.steering, m.queue, m.editor = nil, nil, editor{}
}

// settle starts whatever the present state calls for. While nothing is going
// on that is nothing, so an idle screen has no timer.
func (m *model) settle() tea.Cmd {
	if m.height == 0 {
		return nil
	}
	if m.reader != nil && len(m.queue) > 0 {
		m.reader <- m.queue[0]
		m.reader, m.queue = nil, m.queue[1:]
	}
	cmds := []tea.Cmd{m.settleMenu(), m.complete()}
	if waiting := m.menu != nil && !m.menu.open; !m.ticking && (waiting || m.turn != nil && m.menu == nil) {
		m.ticking = true
		cmds = append(cmds, tea.Tick(spinTime, func(time.Time) tea.Msg { return tick{} }))
	}
	switch {
	case m.flushing:
	case len(m.feed.final) > 0:
		m.flushing = true
		cmds = append(cmds, func() tea.Msg { return flush{} })
	case m.loan != nil:
		cmds = append(cmds, m.giveWay(m.loan))
		m.loan = nil
	case m.closing:
		cmds = append(cmds, tea.Quit)
	}
	return tea.Batch(cmds...)
}

func (m *model) settleMenu() tea.Cmd {
	menu := m.menu
	if menu == nil || m.finder != nil {
		return nil
	}
	drafting := m.editor.text != "" || menu.urgent && len(m.queue)+len(m.steering) > 0
	if rest := time.Since(m.lastKeyAt); !menu.open && (drafting && rest < typingPause || menu.urgent && rest < keyPause) {
		return nil
	}
	if menu.body != nil && !menu.spilled {
		body := menu.bodyRows(m.feed.inner())
		if menu.spilled = len(body)+len(menu.rows(m.feed.width, m.height).rows)+chromeRows > m.height; menu.spilled {
			m.feed.block(body...)
		}
	}
	// A question cannot be answered until all that comes before it is shown.
	if !menu.open && len(m.feed.final) == 0 {
		menu.show(drafting, m.editor.text != "")
	}
	return tea.Batch(menu.loadPreview(), menu.findMore())
}
