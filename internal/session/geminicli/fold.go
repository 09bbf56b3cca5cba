package geminicli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pollux/internal/session"
)

// transcript is what took place in a session, as far as its files tell.
type transcript struct {
	path             string
	id, projectHash  string
	started, updated time.Time
	title            string // written by a model, if at all
	subagent         bool
	erased           bool // Gemini CLI no longer shows some of it
	messages         []*message
	rewound          []*message // taken back by the user
	damage           []session.Damage
}

// folder builds the transcript of one file. Gemini CLI folds the same records
// into the model's context, so there checkpoints and patches remove messages;
// here only a user's rewind does.
type folder struct {
	transcript
	lines int
	// index has every id seen: its position in messages, or gone.
	index map[string]int
	// original maps the id of a copied input to the input that it repeats.
	original map[string]string
	gaps     []gap

	afterHeader bool   // the last record was a header
	rewindTo    string // the last record was this rewind
	run         int    // the last records were this many new messages
	compressed  bool   // and a compression starts among them
	settled     int    // the messages before this position are not copies

	unsigned     bool // there is an answer that no model wrote
	beforePrompt int  // the messages before this position are not prompts
}

const gone = -1

func newFolder(path string) *folder {
	return &folder{transcript: transcript{path: path}, index: map[string]int{}, original: map[string]string{}}
}

func (f *folder) add(r *record) {
	if r.RewindTo == "" && r.Patch == nil && r.ID != "" {
		f.addMessage(&r.message)
		return
	}
	f.endRun()
	// Gemini CLI also rolls back by itself, as after a cancel. Only then does a touch follow.
	if !r.isTouch() {
		f.rewind()
	}
	afterHeader := f.afterHeader
	f.afterHeader, f.rewindTo = false, r.RewindTo
	switch {
	case r.RewindTo != "":
	case r.Patch != nil:
		f.removed(r.Patch.RemoveIDs)
	case r.Set != nil:
		f.id, f.title = cmp.Or(f.id, r.Set.SessionID), cmp.Or(r.Set.Summary, f.title)
		f.checkpoint(r.Set.Messages, afterHeader)
	case r.SessionID != "":
		f.header(&r.metadata)
		f.afterHeader = true
	}
}

func (f *folder) addMessage(m *message) {
	f.rewind()
	f.afterHeader = false
	f.message(m)
}

func (f *folder) header(h *metadata) {
	if f.projectHash == "" {
		f.id, f.projectHash, f.title = cmp.Or(f.id, h.SessionID), h.ProjectHash, cmp.Or(h.Summary, f.title)
		f.started, f.subagent = parseTime(h.StartTime), h.Kind == "subagent"
		f.updated = parseTime(h.LastUpdated)
	}
	for _, m := range h.Messages {
		f.unlessSeen(m)
	}
}

// wanted reports whether m can be part of a transcript. A resume derives the
// messages named "…_response" from results that are already stored.
func wanted(m *message) bool {
	return m != nil && m.ID != "" && (m.Type == session.TypeUser || m.Type == session.TypeModel) &&
		!strings.HasSuffix(m.ID, "_response") && !m.isBootstrap()
}

func (f *folder) message(m *message) {
	if !wanted(m) {
		return
	}
	if i, seen := f.index[m.ID]; seen {
		if i != gone && f.messages[i].Type == m.Type && f.messages[i].isPrompt() == m.isPrompt() {
			f.messages[i] = m
		}
		return
	}
	f.push(m)
	if m.Timestamp != "" {
		f.updated = m.time()
	}
	f.run++
	f.compressed = f.compressed || f.run > 1 && startsCompression(f.messages[len(f.messages)-2:])
}

func (f *folder) unlessSeen(m *message) {
	if m != nil && !f.seen(m.ID) {
		f.message(m)
	}
}

func (f *folder) seen(id string) bool {
	_, seen := f.index[id]
	return seen
}

func (f *folder) push(m *message) {
	f.unsigned = f.unsigned || m.Type == session.TypeModel && !fromModel(m)
	f.index[m.ID] = len(f.messages)
	f.messages = append(f.messages, m)
}

// cut removes and returns the messages from position i on.
func (f *folder) cut(i int) []*message {
	tail := slices.Clone(f.messages[i:])
	for _, m := range tail {
		f.index[m.ID] = gone
	}
	for j := range f.gaps {
		f.gaps[j].at = min(f.gaps[j].at, i)
	}
	f.messages, f.settled, f.beforePrompt = f.messages[:i], min(f.settled, i), min(f.beforePrompt, i)
	return tail
}

func (f *folder) checkpoint(messages []*message, afterHeader bool) {
	if afterHeader && len(messages) == 1 && messages[0] != nil && messages[0].isBootstrap() {
		f.erased = f.erased || f.firstPrompt() != nil
		return
	}
	messages = slices.DeleteFunc(messages, func(m *message) bool { return !wanted(m) })
	if len(messages) == 0 {
		return
	}
	if i, seen := f.index[messages[0].ID]; seen && i != gone {
		f.replacedBy(i)
	}
	for _, m := range messages {
		f.unlessSeen(m)
	}
	f.endRun()
}

func (f *folder) rewind() {
	if f.rewindTo == "" {
		return
	}
	target := cmp.Or(f.original[f.rewindTo], f.rewindTo)
	i, seen := f.index[target]
	if !seen {
		i = f.lostPrompt(target)
	}
	if i != gone {
		f.rewound = append(f.rewound, f.cut(i)...)
	}
	f.rewindTo = ""
}

// gap is a damaged line.
type gap struct {
	at    int    // the position of the next message
	start string // of the line
}

// lostPrompt returns where a prompt was if damage took it: at the line that still
// names it, or else at the last one that leaves an answer without a prompt.
func (f *folder) lostPrompt(id string) int {
	if i := slices.IndexFunc(f.gaps, func(g gap) bool { return strings.Contains(g.start, `"`+id+`"`) }); i >= 0 {
		return f.gaps[i].at
	}
	isModel := func(i int) bool { return i < len(f.messages) && f.messages[i].Type == session.TypeModel }
	for _, g := range slices.Backward(f.gaps) {
		if isModel(g.at) && (g.at == 0 || isModel(g.at-1)) {
			return g.at
		}
	}
	return gone
}

func (f *folder) finish() *transcript {
	f.endRun()
	f.rewind()
	return new(f.transcript)
}

func (t *transcript) firstPrompt() *message {
	if i := slices.IndexFunc(t.messages, (*message).isPrompt); i >= 0 {
		return t.messages[i]
	}
	return nil
}

// listed reports whether the session has anything to show.
func (t *transcript) listed() bool {
	return t.firstPrompt() != nil || slices.ContainsFunc(t.messages, (*message).isAnswer)
}
