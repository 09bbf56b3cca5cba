package jsonl

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/agent"
	"pollux/internal/session"
	st "pollux/internal/session/storetest"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "30")
	os.Exit(m.Run())
}

func TestFaultAtEveryStep(t *testing.T) {
	for _, fault := range []fault{failedStep, shortWrite, fullDisk, killed, powerLoss} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			step := 0
			for struck := true; struck && !t.Failed(); step++ {
				t.Run(fmt.Sprint(step), func(t *testing.T) { struck = survives(t, fault, step) })
			}
			if step < 30 && !t.Failed() {
				t.Errorf("a session of two turns took only %d steps", step)
			}
		})
	}
}

// survives creates a session and takes two turns, until the fault ends one. It
// reports whether the fault struck at all.
func survives(t *testing.T, fault fault, step int) bool {
	r := newRig(t, t.TempDir())
	r.disk.arm(fault, step)
	options := r.options()
	options.ID = "mill"
	var finished []string
	var prompt, shown string
	s, err := r.agent().New(t.Context(), options)
	for _, next := range []string{"say 1", "edit 2"} {
		if err == nil {
			prompt = next
			if shown, err = r.prompt(s, prompt, 0); err == nil {
				finished, shown = append(finished, wholeTurn(prompt)), ""
			}
		}
	}
	hit, dead := r.disk.struck(), r.disk.dead()
	t.Log("the fault struck at:", hit)
	switch {
	case err != nil && !errors.Is(err, errDead) && !errors.Is(err, syscall.EIO) && !errors.Is(err, syscall.ENOSPC):
		t.Fatalf("the error does not give the cause: %v", err)
	case err == nil && (strings.HasPrefix(hit, "write") || strings.HasPrefix(hit, "sync") && fault != fullDisk):
		t.Fatal("the failure was not reported")
	}

	r.restart()
	if s == nil {
		// The id was not handed out. It is free, unless a kill came just too late.
		if s, err = r.agent().Load(t.Context(), "mill", options); err != nil || !dead {
			s, err = r.agent().New(t.Context(), options)
		}
		st.Must(t, err)
	} else if dead || fault == powerLoss {
		s = r.load("mill")
	}
	if fault == powerLoss {
		shown = ""
	}
	before := r.replay("mill")
	checkRecovery(t, before, finished, shown, prompt)

	_, err = r.prompt(s, "edit 3", 0)
	st.Must(t, err)
	r.disk.arm(powerLoss, 0)
	r.restart()
	st.Equal(t, r.replay("mill"), append(before, wholeTurn("edit 3")))
	return hit != ""
}

// checkRecovery checks that a replay has the finished turns, and then of the
// last prompt's turn at least what was shown and at most the whole.
func checkRecovery(t st.T, replay, finished []string, shown, prompt string) {
	t.Helper()
	st.Equal(t, replay[:min(len(finished), len(replay))], finished)
	last := strings.Join(replay[len(finished):], "")
	if !strings.HasPrefix(last, shown) || !strings.HasPrefix(wholeTurn(prompt), strings.TrimSuffix(last, interrupted)) {
		t.Fatalf("%q was shown, and %q is replayed", shown, last)
	}
}

// sample returns a rig with the log of three finished turns.
func sample(t *testing.T) (r *rig, log *session.Log, data []byte) {
	r = newRig(t, t.TempDir())
	s, err := r.agent().New(t.Context(), r.options())
	st.Must(t, err)
	for _, prompt := range []string{"say ⚙", "edit 2", "say 3"} {
		_, err := r.prompt(s, prompt, 0)
		st.Must(t, err)
	}
	log = st.Read(t, r.disk.store(), session.Ref{ID: s.ID()})
	data, err = os.ReadFile(log.Location)
	st.Must(t, err)
	return r, log, data
}

// continues puts data in the place of a log. It checks that the records load,
// that loading writes nothing, and that a turn adds to the bytes that are there.
func continues(r *rig, log *session.Log, data []byte, want []*session.Record) []session.Damage {
	t, ref := r.t, session.Ref{ID: log.Header.ID, Project: log.Header.Project}
	onDisk := func() []byte {
		data, err := os.ReadFile(log.Location)
		st.Must(t, err)
		return data
	}
	st.Must(t, os.WriteFile(log.Location, data, 0o600))
	damaged := st.Read(t, r.disk.store(), ref)
	st.Equal(t, damaged.Records, want)
	st.Equal(t, damaged.Header.Project, ref.Project)
	s := r.load(ref.ID)
	st.Equal(t, bytes.Equal(onDisk(), data), true)

	_, err := r.prompt(s, "say more", 0)
	st.Must(t, err)
	st.Equal(t, r.replay(ref.ID), append(turnsOf(damaged), wholeTurn("say more")))
	st.Equal(t, bytes.HasPrefix(onDisk(), data), true)
	listing, err := r.disk.store().List(t.Context(), session.Query{Project: ref.Project})
	st.Must(t, err)
	st.Equal(t, listing.Sessions, []session.Summary{st.Read(t, r.disk.store(), ref).Summary()})
	return damaged.Damage
}

func TestLogCutAtEveryByte(t *testing.T) {
	t.Parallel()
	r, log, data := sample(t)
	for cut := range data {
		// A line is whole without its newline.
		whole := bytes.Count(data[:cut+1], []byte("\n"))
		damage := continues(r, log, data[:cut], log.Records[:max(whole-1, 0)])
		if torn := cut == 0 || data[cut] != '\n' && data[cut-1] != '\n'; !torn {
			st.Equal(t, damage, nil)
		} else if len(damage) != 1 || damage[0].Line != whole+1 {
			t.Fatalf("a cut at byte %d is reported as %v", cut, damage)
		}
	}
}

func TestDamagedLines(t *testing.T) {
	t.Parallel()
	r, log, data := sample(t)
	lines := slices.Collect(bytes.Lines(data))
	for i, line := range lines {
		for _, bad := range []string{
			string(line[:len(line)/2]), string(line[len(line)/2 : len(line)-1]), strings.Repeat("\x00", 4096),
			"\xff\xfe not JSON", `[1]`, `{"id":7}`, strings.Repeat(`{"a":`, 20000),
		} {
			want := log.Records
			if i > 0 {
				want = slices.Delete(slices.Clone(want), i-1, i)
			}
			damage := continues(r, log, slices.Concat(slices.Concat(lines[:i], [][]byte{[]byte(bad + "\n")}, lines[i+1:])...), want)
			if len(damage) != 1 || damage[0].Line != i+1 || damage[0].Location != log.Location || len(damage[0].Cause) > 300 {
				t.Fatalf("damage to line %d is reported as %.400v", i+1, damage)
			}
		}
	}
}

// model is what sessions should hold, given what was done to them.
type model struct {
	*rig
	ids      []string
	turns    map[string][]string
	finished map[string]int   // how many of the turns are durable
	handles  []*agent.Session // several may be open on one session, and fall behind
	prompts  int
}

func TestAnySequenceOfActions(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		m := &model{rig: newRig(t, dir), turns: map[string][]string{}, finished: map[string]int{}}
		m.create(t)
		t.Repeat(map[string]func(*rapid.T){
			"new": m.create, "prompt": m.ask, "cancel": m.cancel, "load": m.open, "fork": m.fork, "rewind": m.rewind, "crash": m.crash,
			"": func(t *rapid.T) {
				for _, id := range m.ids {
					st.Equal(t, m.replay(id), m.turns[id])
				}
			},
		})
	})
}

func (m *model) adopt(s *agent.Session, turns []string) {
	m.ids, m.handles = append(m.ids, s.ID()), append(m.handles, s)
	m.finish(s, slices.Clone(turns)...)
}

func (m *model) finish(s *agent.Session, turns ...string) {
	m.turns[s.ID()] = append(m.turns[s.ID()], turns...)
	m.finished[s.ID()] = len(m.turns[s.ID()])
}

func (m *model) drawID(t *rapid.T) string {
	return m.ids[rapid.IntRange(0, len(m.ids)-1).Draw(t, "session")]
}

func (m *model) drawTurn(t *rapid.T) (*agent.Session, string) {
	m.prompts++
	s := m.handles[rapid.IntRange(0, len(m.handles)-1).Draw(t, "handle")]
	return s, fmt.Sprint(rapid.SampledFrom([]string{"say ", "edit "}).Draw(t, "prompt"), m.prompts)
}

// promptsOf leaves out slash commands.
func promptsOf(turns []string) []string {
	var prompts []string
	for _, turn := range turns {
		if prompt, _, _ := strings.Cut(turn[1:], ">"); prompt[0] != '/' {
			prompts = append(prompts, prompt)
		}
	}
	return prompts
}

func (m *model) create(t *rapid.T) {
	s, err := m.agent().New(t.Context(), m.options())
	st.Must(t, err)
	m.adopt(s, nil)
}

func (m *model) open(t *rapid.T) { m.handles = append(m.handles, m.load(m.drawID(t))) }

func (m *model) fork(t *rapid.T) {
	id := m.drawID(t)
	s, err := m.agent().Fork(t.Context(), id, m.options())
	st.Must(t, err)
	m.adopt(s, m.turns[id])
}

func (m *model) ask(t *rapid.T) {
	s, prompt := m.drawTurn(t)
	shown, err := m.prompt(s, prompt, 0)
	st.Must(t, err)
	st.Equal(t, shown, wholeTurn(prompt))
	m.finish(s, shown)
	st.Equal(t, m.asked, promptsOf(m.turns[s.ID()]))
}

func (m *model) cancel(t *rapid.T) {
	s, prompt := m.drawTurn(t)
	shown, err := m.prompt(s, prompt, rapid.IntRange(1, 14).Draw(t, "events"))
	st.Must(t, err)
	m.finish(s, shown)
}

func (m *model) rewind(t *rapid.T) {
	s, _ := m.drawTurn(t)
	turns := m.turns[s.ID()]
	if len(promptsOf(turns)) == 0 {
		t.Skip("there is nothing to rewind")
	}
	prompt := rapid.SampledFrom(promptsOf(turns)).Draw(t, "to")
	shown, err := m.prompt(s, "/rewind "+prompt, 0)
	st.Must(t, err)
	m.turns[s.ID()] = turns[:slices.IndexFunc(turns, func(turn string) bool { return strings.HasPrefix(turn, "<"+prompt+">") })]
	m.finish(s, shown)
}

func (m *model) crash(t *rapid.T) {
	s, prompt := m.drawTurn(t)
	fault := rapid.SampledFrom([]fault{killed, powerLoss}).Draw(t, "fault")
	m.disk.arm(fault, rapid.IntRange(0, 24).Draw(t, "steps"))
	shown, err := m.prompt(s, prompt, 0)
	if err == nil {
		m.finish(s, shown)
		shown = ""
	}
	m.restart()
	m.handles = nil
	for _, id := range m.ids {
		replay, known := m.replay(id), m.turns[id]
		switch {
		case fault == powerLoss:
			// It may also take the turns that an earlier kill left unfinished.
			st.Equal(t, replay[:min(m.finished[id], len(replay))], known[:m.finished[id]])
			m.turns[id] = replay
		case id == s.ID():
			checkRecovery(t, replay, known, shown, prompt)
			m.turns[id] = replay
		}
		m.handles = append(m.handles, m.load(id))
	}
}
