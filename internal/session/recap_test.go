package session_test

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/fs/checkpoint"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	st "pollux/internal/session/storetest"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

var someNames = []string{"a", "b", "caf\xe9"}

// drawState returns a record that sets something which outlasts its turn.
func drawState(t *rapid.T) *session.Record {
	name, id := rapid.SampledFrom(someNames).Draw(t, "name"), session.NewRecordID()
	skill := session.NewResult(&llm.Call{Name: session.SkillTool}, llm.Response{Output: "skill " + name}, nil, session.Outcome{})
	skill.Saw, skill.Instructions = []tool.Sight{{Path: name}}, []string{name}
	briefing := session.NewHidden("news")
	briefing.Told, briefing.Joins = map[string]string{name[:1]: id}, true
	prompt := st.Prompt(name)
	prompt.Key, prompt.Begins = id, true
	signed := st.Answer(name)
	signed.Origin, signed.Content[0].Signature = "anthropic", "sig"
	choices := []*session.Record{skill, briefing, prompt, signed}
	for _, note := range []session.Note{
		{Title: name}, {Mode: name}, {Model: name}, {Thinking: name}, {Merged: name}, {Grants: []string{name}}, {Revoked: []string{name}},
		{Scope: &session.Scope{Dir: name}}, {Server: &session.Server{Model: name[:1], Learned: id}},
		{Prefix: &session.Prefix{System: []session.Section{{Name: name}}, Tools: []session.StoredTool{{Name: name, Schema: jsonx.Raw("{}")}}}},
		{Accepted: &session.Accepted{ID: id, Key: id, Blocks: []session.Block{{Text: name}}, Steers: name != "a"}},
		{Command: &session.Command{ID: id, Input: name, Output: name}}, {Running: id}, {Ended: &session.Ended{Stop: session.Cancelled}},
		{Files: &session.FileChanges{Root: "/", Difference: checkpoint.Difference{Changes: []checkpoint.Change{{Path: name, After: checkpoint.InlineFile([]byte(id))}}}}},
		{Edit: &session.Edit{Path: "old " + name, After: id}},
	} {
		choices = append(choices, session.NewNote(note))
	}
	return choices[rapid.IntRange(0, len(choices)-1).Draw(t, "state")]
}

// editOfSize returns a call, and its result with a diff that no other has.
func editOfSize(size int) []*session.Record {
	message, call := session.NewMessage(session.TypeModel), &llm.Call{ID: session.NewRecordID(), Name: "replace", Args: jsonx.Raw("{}")}
	message.Content = []llm.Part{{Call: call}}
	diff := session.Diff{Path: "f", Old: call.ID, New: strings.Repeat("x", size)}
	return []*session.Record{message, session.NewResult(call, llm.Response{Output: "Edited."}, nil, session.Outcome{Status: session.Completed, Diffs: []session.Diff{diff}})}
}

// needs returns all that a turn or a replay takes from a conversation.
func needs(t st.T, c *session.Conversation, store session.Reader, keys []string) string {
	files := map[string]string{}
	for _, r := range c.Written() {
		if r.Note != nil && r.Note.Edit != nil {
			files[r.Note.Edit.Path] = r.Note.Edit.After
		} else if r.Note != nil && r.Note.Files != nil {
			files[r.Note.Files.Changes[0].Path] = r.Note.Files.Changes[0].After.Sum
		}
	}
	var keyed []string
	for _, key := range append(slices.Clone(keys), "unused") {
		keyed = append(keyed, c.Keyed(key))
	}
	_, unanswered := c.Unanswered()
	data, err := jsonx.Marshal([]any{
		c.Settings, c.Turn, c.Turn.Open, c.Turn.Input, c.Turn.Prompt, c.Title(), keyed, files, c.EarlierPrompts() + len(c.Prompts()),
		c.History(), c.Prefix(), c.Told(), c.Seen(), c.Instructions(), c.DroppedSkills(), c.Compacted(), unanswered,
		slices.Collect(c.Replay(context.Background(), store)),
	})
	st.Must(t, err)
	return fmt.Sprintf("%s %q %q", data, c.DroppedSkills(), c.Settings.Grants)
}

func TestReadingFromARecapEqualsReadingAll(t *testing.T) {
	store, ctx, partial := jsonl.New(t.TempDir()), t.Context(), 0
	rapid.Check(t, func(t *rapid.T) {
		ref := st.Create(t, store)
		var ids, keys []string
		add := func(r *session.Record) {
			st.Append(t, store, ref, r)
			if r.ID != "" {
				ids = append(ids, r.ID)
			}
			if r.Note != nil && r.Note.Accepted != nil {
				keys = append(keys, r.Note.Accepted.Key)
			} else if r.Key != "" {
				keys = append(keys, r.Key)
			}
		}
		recent := func() *session.Conversation {
			log, err := store.Recent(ctx, ref)
			st.Must(t, err)
			return session.NewConversation(log)
		}
		var abandoned []*session.Record
		t.Repeat(map[string]func(*rapid.T){
			"message": func(t *rapid.T) { add(drawMessage(t)) },
			"state":   func(t *rapid.T) { add(drawState(t)) },
			"states":  func(t *rapid.T) { add(drawState(t)); add(drawState(t)) },
			"edit": func(*rapid.T) {
				for _, r := range editOfSize(100) {
					add(r)
				}
			},
			"revise": func(t *rapid.T) {
				before := session.NewConversation(st.Read(t, store, ref))
				r := drawRevision(t, ids)
				if add(r); r.RewindTo != "" {
					after := before.Snapshot()
					after.Add(r)
					abandoned = before.Records()[len(after.Records()):]
				}
			},
			"redo": func(*rapid.T) {
				for _, r := range abandoned {
					add(r)
				}
				abandoned = nil
			},
			"recap": func(*rapid.T) {
				if recent().Turn.Open {
					add(session.NewNote(session.Note{Ended: &session.Ended{Stop: session.EndTurn}}))
				}
				add(recent().ForcedRecap())
			},
			"": func(t *rapid.T) {
				short, whole := recent(), session.NewConversation(st.Read(t, store, ref))
				if !short.Whole() {
					partial++
				}
				st.Equal(t, needs(t, short, store, keys), needs(t, whole, store, keys))
			},
		})
	})
	if partial == 0 {
		t.Error("no log was read from a recap")
	}
}

func TestDamageToARecapLosesNothing(t *testing.T) {
	store := jsonl.New(t.TempDir())
	ref := st.Create(t, store, append(st.Turns(2, 10), st.Summary(), st.Prompt("kept"))...)
	log := st.Read(t, store, ref)
	whole := session.NewConversation(log)
	st.Append(t, store, ref, whole.ForcedRecap())
	want := needs(t, whole, store, nil)
	sound, err := os.ReadFile(log.Location)
	st.Must(t, err)
	for i := int(log.End); i < len(sound); i++ {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 1
		for _, data := range [][]byte{flipped, sound[:i]} {
			st.Must(t, os.WriteFile(log.Location, data, 0o600))
			recent, err := store.Recent(t.Context(), ref)
			st.Must(t, err)
			st.Equal(t, needs(t, session.NewConversation(recent), store, nil), want)
		}
	}
}

func TestOnlyARecapThatMayHideARecordIsDamage(t *testing.T) {
	c := session.NewConversation(&session.Log{Records: append(st.Turns(1, 10), st.Summary(), st.Prompt("kept: é\n\x01"))})
	recap, err := session.AppendLines(nil, c.ForcedRecap())
	st.Must(t, err)
	record, err := session.AppendLines(nil, st.Prompt("next"))
	st.Must(t, err)
	for i := len(session.RecapMark); i < len(recap)-1; i++ {
		torn := string(recap[:i])
		for line, damaged := range map[string]bool{
			torn:                        false,
			torn + "\n":                 strings.HasSuffix(torn, "}"),
			torn + string(record):       true,
			torn + string(record[20:]):  true,
			torn + "\x00\x00\x00\x00\n": true,
		} {
			if _, err := session.DecodeRecord([]byte(line)); (err != nil) != damaged || session.DecodeRecap([]byte(line)) != nil {
				t.Fatalf("%q: %v", line, err)
			}
		}
	}
}

func TestRecapsAtMostDoubleALog(t *testing.T) {
	for name, keeps := range map[string]int{"all is summarised": 0, "some is kept": 20, "much is kept": 120} {
		t.Run(name, func(t *testing.T) {
			c, records, recaps := session.NewConversation(new(session.Log)), 0, 0
			size := func(records ...*session.Record) int {
				lines, err := session.AppendLines(nil, records...)
				st.Must(t, err)
				return len(lines)
			}
			for range 200 {
				turns, summary := st.Turns(2, 2000), st.Summary()
				c.Add(turns...)
				if context := c.Context(); keeps > 0 {
					summary.Note.Compaction.KeepFrom = context[max(len(context)-keeps, 0)].ID
				}
				c.Add(summary)
				records += size(turns...) + size(summary)
				if r := c.Recap(); r != nil {
					c, recaps = session.NewConversation(&session.Log{Recap: r.Recap}), recaps+size(r)
				}
			}
			if recaps == 0 || recaps > records {
				t.Errorf("%d bytes of recaps for %d of records", recaps, records)
			}
		})
	}
}

func TestAReplayWithoutItsCompactionBringsNoRewoundTurnBack(t *testing.T) {
	store, kept, gone := jsonl.New(t.TempDir()), st.Prompt("kept"), st.Prompt("gone")
	ref := st.Create(t, store, kept, st.Summary())
	log := st.Read(t, store, ref)
	st.Append(t, store, ref, session.NewConversation(log).ForcedRecap(), gone, &session.Record{RewindTo: gone.ID})
	data, err := os.ReadFile(log.Location)
	st.Must(t, err, os.WriteFile(log.Location, bytes.Replace(data, []byte(`{"compaction"`), []byte("damage"), 1), 0o600))
	recent, err := store.Recent(t.Context(), ref)
	st.Must(t, err)
	var prompts []string
	for event := range session.NewConversation(recent).Replay(t.Context(), store) {
		if prompt, ok := event.(session.Prompt); ok {
			prompts = append(prompts, prompt.ID)
		}
	}
	st.Equal(t, prompts, []string{kept.ID})
}

func TestADamagedLineBringsNoRewoundTurnBack(t *testing.T) {
	var records []*session.Record
	for _, word := range []string{"kept", "gone 1", "gone 2"} {
		answer := st.Answer(word)
		answer.Usage.Input = 1
		records = append(records, st.Prompt(word), answer)
	}
	target := records[2].ID
	rewind := session.NewConversation(&session.Log{Records: records}).NewRewind(target)
	for name, log := range map[string][]*session.Record{
		"the prompt":            slices.Concat(records[:2], records[3:], []*session.Record{rewind}),
		"its whole turn":        slices.Concat(records[:2], records[4:], []*session.Record{rewind}),
		"the prompt, under 0.1": slices.Concat(records[:2], records[3:], []*session.Record{{RewindTo: target}}),
		"the rewind":            append(slices.Clone(records), session.NewNote(session.Note{Rewind: &session.Rewind{To: target}})),
	} {
		history := strings.Join(sent(t, session.NewConversation(&session.Log{Records: log}).History()), "")
		if strings.Contains(history, "gone") || strings.Count(history, "kept") != 2 {
			t.Errorf("without %s, the model gets %s", name, history)
		}
	}
}

func FuzzDecodeRecap(f *testing.F) {
	_, records := st.EveryKind()
	line, err := session.AppendLines(nil, session.NewConversation(&session.Log{Records: records}).ForcedRecap())
	st.Must(f, err)
	f.Add(line[bytes.IndexByte(line, ',')+1:])
	f.Add([]byte(`"ending":[{"id":"a"},null],"turn":{"steering":[null]}}`))
	f.Fuzz(func(t *testing.T, rest []byte) {
		line := fmt.Appendf(nil, `%s%08x",%s`, session.RecapMark, crc32.ChecksumIEEE(bytes.TrimSpace(rest)), rest)
		if recap := session.DecodeRecap(line); recap != nil {
			c := session.NewConversation(&session.Log{Recap: recap})
			c.Add(st.Prompt("next"))
			st.Must(t, st.CheckHistory(c.History()))
			c.ForcedRecap()
			for range c.Replay(t.Context(), jsonl.New(t.TempDir())) {
			}
		}
	})
}

func TestTurnsDoNotReadOldDiffsAndAReplayHasThem(t *testing.T) {
	store := jsonl.New(t.TempDir())
	records := []*session.Record{st.Prompt("Edit.")}
	for range 20 {
		records = append(records, editOfSize(20<<10)...)
	}
	ref := st.Create(t, store, records...)
	log := st.Read(t, store, ref)
	st.Append(t, store, ref, session.NewConversation(log).Recap())
	recent, err := store.Recent(t.Context(), ref)
	st.Must(t, err)
	countDiffs := func(events iter.Seq[session.Event]) (diffs, damaged int) {
		for event := range events {
			if ended, ok := event.(session.CallEnded); ok {
				diffs += len(ended.Diffs)
			} else if unread, ok := event.(session.Unread); ok {
				damaged += len(unread.Damage)
			}
		}
		return diffs, damaged
	}
	short := session.NewConversation(recent)
	held, _ := countDiffs(short.Transcript())
	st.Equal(t, held, 3)
	st.Equal(t, needs(t, short, store, nil), needs(t, session.NewConversation(log), store, nil))

	data, err := os.ReadFile(log.Location)
	st.Must(t, err, os.WriteFile(log.Location, bytes.Replace(data, []byte(`"diffs":`), []byte("damaged!"), 1), 0o600))
	diffs, damaged := countDiffs(short.Replay(t.Context(), store))
	st.Equal(t, []int{diffs, damaged}, []int{19, 1})
}
