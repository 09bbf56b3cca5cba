package session

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"pollux/internal/llm"
)

// Recap is what the next turns need of all the records before it, so that they
// can start reading there. It is a cache: a reader of the whole log skips it.
type Recap struct {
	Time     time.Time `json:"time"`
	Settings Settings  `json:"settings"`
	Turn     Turn      `json:"turn"`
	Title    string    `json:"title,omitzero"` // of the first prompt
	// Keys has a line for each key of a client's: its digest, and then the input's id.
	Keys    string `json:"keys,omitzero"`
	Rewound bool   `json:"rewound,omitzero"` // the log has a rewind
	// Room is about how many more bytes the log has of records than of recaps.
	Room int `json:"room,omitzero"`
	// Files says how the session left the files that it changed last.
	Files recordList `json:"files,omitempty"`

	// These stand for what came before the latest compaction.
	Context recordList `json:"context,omitempty"`
	Skills  []skill    `json:"skills,omitempty"`
	// Ending is the last prompts and answers, and that compaction. Prompts counts those before them.
	Ending  recordList `json:"ending,omitempty"`
	Prompts int        `json:"prompts,omitzero"`

	// Records are those after it that were not rewound. Only the last have their diffs; see [Outcome.DiffsEarlier].
	Records recordList `json:"records,omitempty"`
}

// leastSaving is how many bytes a recap has to spare its readers. It must also spare them its own size.
const leastSaving = 128 << 10

// Recap returns a record to append between turns, or nil if none is worth its room.
func (c *Conversation) Recap() *Record {
	if c.Turn.Open || c.Header.Parent != "" || c.size < leastSaving || !c.Compacted() && len(c.live) == len(c.all) && c.diffsSize < recapDiffs+leastSaving {
		return nil
	}
	recap := c.recap(recapDiffs)
	size := recap.size()
	// Each rewind past a compaction calls for a new recap, and those must not outgrow the records.
	if recap.Room = c.room - size; recap.Room < 0 || c.size-size < max(size, leastSaving) {
		return nil
	}
	return &Record{Recap: recap}
}

func (c *Conversation) recap(diffRoom int) *Recap {
	end := c.lastCompaction() + 1
	recap := &Recap{
		Time: now(), Settings: c.Settings, Turn: c.Turn, Title: c.firstTitle(),
		Rewound: c.rewound, Files: lastStates(c.all),
		Context: c.contextUpTo(end), Skills: c.skillsUpTo(end), Records: withoutOldDiffs(c.live[end:], diffRoom),
	}
	for i, r := range recap.Context {
		plain := *r // the model gets none of these
		plain.Outcome, plain.Calls = nil, nil
		recap.Context[i] = &plain
	}
	if end > 0 {
		last := c.live[end-1]
		compaction := &Compaction{ID: last.Note.Compaction.ID, Summary: last.Note.Compaction.Summary}
		recap.Ending = append(endingOf(c.live[:end]), &Record{Time: last.Time, Note: &Note{Compaction: compaction}})
		recap.Prompts = c.base.Prompts + len(promptsOf(c.live[:end])) - len(promptsOf(recap.Ending))
	}
	keys, last := []string{c.base.Keys}, ""
	for _, r := range c.all {
		if key := r.InputKey(); key != "" && key != last { // a prompt repeats the key of its input
			keys, last = append(keys, keyMark(key), r.InputID()), key
		}
	}
	recap.Keys = strings.Join(keys, "")
	return recap
}

// recapDiffs is how many bytes of diffs a recap keeps, for a glance at the last turns.
const recapDiffs = 64 << 10

// withoutOldDiffs leaves out what no turn needs and no compaction drops, since the model is not sent it.
func withoutOldDiffs(records []*Record, room int) []*Record {
	records = slices.Clone(records)
	for i, r := range slices.Backward(records) {
		if room -= r.diffsSize(); room < 0 && r.diffsSize() > 0 {
			light := *r
			light.Outcome = new(*r.Outcome)
			light.Outcome.Diffs, light.Outcome.DiffsEarlier, records[i] = nil, true, &light
		}
	}
	return records
}

func (r *Record) diffsSize() (size int) {
	if r.Outcome != nil {
		for _, diff := range r.Outcome.Diffs {
			size += diff.size()
		}
	}
	return size
}

// keyMark starts a key's line in [Recap.Keys].
func keyMark(key string) string {
	sum := sha256.Sum256([]byte(key))
	return "\n" + base64.RawURLEncoding.EncodeToString(sum[:12])
}

func (r *Recap) keyed(key string) string {
	_, rest, _ := strings.Cut(r.Keys, keyMark(key))
	id, _, _ := strings.Cut(rest, "\n")
	return id
}

// The most that [Recap.Ending] holds.
const (
	endingTurns = 20
	endingBytes = 16 << 10
)

// endingOf returns the last whole turns that fit, as the words of their prompts and answers.
func endingOf(records []*Record) []*Record {
	var ending []*Record
	whole, turns, size := 0, 0, 0
	for _, r := range slices.Backward(records) {
		text := ""
		if r.Type == TypeModel {
			text = llm.Text(r.Content)
		} else if r.IsPrompt() {
			for _, block := range r.Blocks() {
				text += block.Label()
			}
		}
		if text == "" {
			continue
		} else if size += len(text) + lineSize; size > endingBytes || turns == endingTurns {
			break
		}
		ending = append(ending, &Record{ID: r.ID, Time: r.Time, Type: r.Type, Content: []llm.Part{{Text: text}}, Meta: Meta{Steers: r.Steers}})
		if r.StartsTurn() {
			whole, turns = len(ending), turns+1
		}
	}
	slices.Reverse(ending[:whole])
	return ending[:whole]
}

// lineSize is about what a record, or a changed file in one, takes besides its text.
const lineSize = 200

func (r *Recap) size() int {
	size := len(r.Keys)
	for _, skill := range r.Skills {
		size += len(skill.Text)
	}
	for _, record := range slices.Concat(r.Files, r.Context, r.Ending, r.Records) {
		size += record.size()
	}
	return size
}

// size returns about how many bytes a record takes in a log.
func (r *Record) size() int {
	size := lineSize + partsSize(r.Content)
	if r.Outcome != nil {
		size += len(r.Outcome.Display) + r.diffsSize()
	}
	switch note := r.Note; {
	case note == nil:
	case note.Prefix != nil:
		for _, section := range note.Prefix.System {
			size += len(section.Text)
		}
		for _, t := range note.Prefix.Tools {
			size += len(t.Description) + len(t.Schema)
		}
	case note.Files != nil:
		size += lineSize * len(note.Files.Changes)
	case note.Edit != nil:
		size += len(note.Edit.Base) + len(note.Edit.Middle)
	case note.Compaction != nil:
		size += len(note.Compaction.Summary)
	case note.Command != nil:
		size += len(note.Command.Output)
	case note.Accepted != nil:
		for _, block := range note.Accepted.Blocks {
			size += partsSize([]llm.Part{{Text: block.Text, Media: block.Media}})
		}
	}
	return size
}

func partsSize(parts []llm.Part) (size int) {
	for _, part := range parts {
		size += len(part.Text) + len(part.Signature)
		switch {
		case part.Media != nil:
			size += len(part.Media.Data)
		case part.Call != nil:
			size += len(part.Call.Args)
		case part.Result != nil:
			size += len(part.Result.Response.Output) + len(part.Result.Response.Error) + partsSize(part.Result.Media)
		}
	}
	return size
}

// Suffices reports whether a log that was read from a recap on can stand for the
// whole. If not, its store reads that. The pieces are those of its draft.
func (l *Log) Suffices(pieces []*Record) bool {
	if l.Recap == nil || len(l.Damage) > 0 { // only the whole has the numbers of the lines
		return false
	}
	if n := len(pieces); n > 0 && !pieces[n-1].Time.After(l.Recap.Time) {
		return false // it may have become a record long ago
	}
	return !slices.ContainsFunc(l.Records, func(r *Record) bool { return r.Rewinds() != "" }) || !NewConversation(l).Outrun()
}
