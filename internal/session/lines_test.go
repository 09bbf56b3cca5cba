package session_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"pollux/internal/session"
	st "pollux/internal/session/storetest"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func decode(t st.T, data []byte) *session.Log {
	t.Helper()
	log, err := session.DecodeLog(bytes.NewReader(data), int64(len(data)), "log")
	st.Must(t, err)
	return log
}

func encode(t st.T, header session.Header, records []*session.Record) []byte {
	t.Helper()
	var data bytes.Buffer
	st.Must(t, session.EncodeLog(&data, header, records))
	return data.Bytes()
}

// The file must never change: it stands for the logs that users already have.
func TestFrozenLogOfVersion1(t *testing.T) {
	data, err := os.ReadFile("testdata/version1.jsonl")
	st.Must(t, err)
	header, records := st.EveryKind()
	log := decode(t, data)
	st.Equal(t, log, &session.Log{Header: header, Records: records, Location: "log"})

	c := session.NewConversation(log)
	st.Must(t, st.CheckHistory(c.History()))
	st.Equal(t, c.Title(), "The mill")
	st.Equal(t, len(c.Prompts()), 2)
	edit := c.Written()[slices.IndexFunc(c.Written(), func(r *session.Record) bool { return r.Note != nil && r.Note.Edit != nil })].Note.Edit
	st.Equal(t, new(session.EditReplay).Next(c.Header, edit, true).Changes[0].After.Inline, "a\x00\xff=2\n")
}

func TestLogAsAnEditorSavesIt(t *testing.T) {
	header, records := st.EveryKind()
	data := encode(t, header, records)
	saved := "\uFEFF" + strings.TrimSpace(strings.ReplaceAll(string(data), "\n", "\r\n\r\n"))
	st.Equal(t, decode(t, []byte(saved)), decode(t, data))
}

func TestUnknownLinesAndFieldsAreNoDamage(t *testing.T) {
	log := decode(t, []byte(`{"sessionId":"s","future":1}
{"$set":{"lastUpdated":"2026-01-01T00:00:00Z"}}
{"id":"1","type":"user","content":[{"text":"hello"}],"future":{}}
`))
	st.Equal(t, log.Damage, nil)
	st.Equal(t, len(log.Records), 1)
}

func TestAnyBytesInAnyTextSurviveInValidJSON(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", "\xff", "\xc3", "\xed\xa0\x80", "\uFFFD", "\x00", "\n", `"`, `"$bytes":`})
	texts := rapid.Map(rapid.SliceOf(pieces), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		header, records := st.EveryKind()
		header.Project += texts.Draw(t, "project")
		for _, r := range records {
			r.Model += texts.Draw(t, "model")
			for i, part := range r.Content {
				if part.Result != nil {
					part.Result.Response.Output += texts.Draw(t, "output")
				} else if part.Text != "" {
					r.Content[i].Text += texts.Draw(t, "text")
				}
			}
			if r.Note != nil && r.Note.Edit != nil {
				r.Note.Edit.Path += texts.Draw(t, "path")
			}
		}
		data := encode(t, header, records)
		for line := range bytes.Lines(data) {
			st.Equal(t, jsontext.Value(line).IsValid(), true)
		}
		st.Equal(t, decode(t, data), &session.Log{Header: header, Records: records, Location: "log"})
	})
}

// Like the frozen log, this line must never change.
const lineWithBytes = `{"id":"1","type":"user","content":[{"text":"caf` + "\uFFFD" + `"}],"$bytes":{"/content/0/text":"Y2Fm6Q=="}}`

func TestBytesStandOnlyForTheTextBesideThem(t *testing.T) {
	for line, want := range map[string]string{
		lineWithBytes: "caf\xe9",
		strings.Replace(lineWithBytes, "caf", "edited", 1): "edited\uFFFD",
		strings.Replace(lineWithBytes, "Y2Fm6Q==", "?", 1): "caf\uFFFD",
	} {
		r, err := session.DecodeRecord([]byte(line))
		st.Must(t, err)
		st.Equal(t, r.Content[0].Text, want)
	}
}

// Wherever the stretches meet, every line is decoded once and keeps its number.
func TestDecodingInStretches(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	rapid.Check(t, func(t *rapid.T) {
		data := encode(t, session.NewHeader("s", st.Project), nil)
		var records []*session.Record
		var damaged []int
		sizes := rapid.OneOf(rapid.IntRange(0, 200), rapid.IntRange(32500, 32800), rapid.IntRange(0, 300_000))
		for i, size := range rapid.SliceOfN(sizes, 0, 20).Draw(t, "sizes") {
			r := st.Answer(strings.Repeat("x", size))
			line, err := session.AppendLines(nil, r)
			st.Must(t, err)
			if rapid.Bool().Draw(t, "torn") {
				line, damaged = append(line[:len(line)-3], '\n'), append(damaged, i+2)
			} else {
				records = append(records, r)
			}
			data = append(data, line...)
		}
		log := decode(t, data)
		st.Equal(t, log.Records, records)
		st.Equal(t, len(log.Damage), len(damaged))
		for i, damage := range log.Damage {
			st.Equal(t, damage, session.Damage{Location: "log", Line: damaged[i], Cause: "the line is incomplete"})
		}
	})
}

func TestStretchesMeetAtEveryByteOfALine(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	records := st.Turns(300, 100)
	data := encode(t, session.NewHeader("s", st.Project), records)
	for range 500 {
		data = append(data, "  "...) // moves the middle by one byte
		st.Equal(t, len(decode(t, data).Records), len(records))
	}
}

func TestAFailedReadIsNotDamage(t *testing.T) {
	data := encode(t, session.NewHeader("s", st.Project), st.Turns(200, 1000))
	if _, err := session.DecodeLog(bytes.NewReader(data), int64(len(data))+1, "log"); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got error %v", err)
	}
}

// Whatever a file holds, it loads, replays, and takes another turn.
func FuzzDecodeLog(f *testing.F) {
	header, records := st.EveryKind()
	data := encode(f, header, records)
	f.Add(data)
	f.Add([]byte(lineWithBytes))
	for line := range bytes.Lines(data) {
		f.Add(line)
	}
	f.Add([]byte("null\n[]\n{}\n\x00\x00\n" + `{"id":"1","type":"gemini","content":[{"functionCall":{}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		prompt := st.Prompt("go on")
		data, err := session.AppendLines(append(slices.Clip(data), '\n'), prompt)
		st.Must(t, err)
		log := decode(t, data)
		st.Equal(t, log.Records[len(log.Records)-1], prompt)
		c := session.NewConversation(log)
		st.Must(t, st.CheckHistory(c.History()))
		checkTranscript(t, c)
		for _, r := range c.Prompts() {
			if r.Note != nil && r.Note.Edit != nil {
				new(session.EditReplay).Next(c.Header, r.Note.Edit, true)
			}
		}
		st.Equal(t, len(decode(t, encode(t, header, log.Records)).Records), len(log.Records))
	})
}
