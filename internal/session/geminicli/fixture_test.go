package geminicli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	"pollux/internal/session/storetest"
	"pollux/internal/wire/jsonx"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

const (
	testID      = "5e551011-0000-4000-8000-000000000001"
	testProject = "/home/ada/engine"
	noon        = "2026-03-01T12:00:00.000Z"
	touch       = `{"$set":{"lastUpdated":"` + noon + `"}}`
	resumed     = `{"$set":{"sessionId":"` + testID + `"}}`
	bootstrap   = `{"id":"boot","type":"user","content":[{"text":"<session_context>\nToday is Sunday.\n</session_context>"}]}`
)

var testRef = session.Ref{ID: testID, Project: testProject}

func quote(text string) string {
	data, _ := jsonx.Marshal(text)
	return string(data)
}

func headerOf(id string) string {
	return fmt.Sprintf(`{"sessionId":%q,"projectHash":%q,"startTime":%q,"lastUpdated":%[3]q,"kind":"main"}`, id, session.ProjectHash(testProject), noon)
}

// at dates a message by the number in its id, as in "u7".
func at(id string) string {
	n, _ := strconv.Atoi(strings.TrimLeft(id, "abcdefghijklmnopqrstuvwxyz"))
	return fmt.Sprintf("2026-03-01T12:%02d:%02d.000Z", n/60%60, n%60)
}

func user(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"timestamp":%q,"type":"user","content":[{"text":%s}]}`, id, at(id), quote(text))
}

func model(id, text string, calls ...string) string {
	return fmt.Sprintf(`{"id":%q,"timestamp":%q,"type":"gemini","content":%s,"model":"m","toolCalls":[%s]}`, id, at(id), quote(text), strings.Join(calls, ","))
}

// canned is a model's message that Gemini CLI wrote itself.
func canned(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"timestamp":%q,"type":"gemini","content":[{"text":%s}]}`, id, at(id), quote(text))
}

func responsePart(id string) string {
	return fmt.Sprintf(`{"functionResponse":{"id":%q,"name":"read_file","response":{"output":"text of %s"}}}`, id, id)
}

func scheduled(id string) string {
	return fmt.Sprintf(`{"id":%q,"name":"read_file","args":{"file_path":%[1]q},"status":"scheduled"}`, id)
}

func finished(id string) string {
	return fmt.Sprintf(`{"id":%q,"name":"read_file","args":{"file_path":%[1]q},"status":"success","timestamp":%q,"result":[%s]}`, id, at(id), responsePart(id))
}

func responses(id string, calls ...string) string {
	parts := make([]string, len(calls))
	for i, call := range calls {
		parts[i] = responsePart(call)
	}
	return fmt.Sprintf(`{"id":%q,"timestamp":%q,"type":"user","content":[%s]}`, id, at(id), strings.Join(parts, ","))
}

func checkpoint(messages ...string) string {
	return `{"$set":{"messages":[` + strings.Join(messages, ",") + `],"lastUpdated":"` + noon + `"}}`
}

func removeIDs(ids ...string) string {
	return `{"$patch":{"removeIds":["` + strings.Join(ids, `","`) + `"]}}`
}

func rewindTo(id string) string { return `{"$rewindTo":"` + id + `"}` }

func titled(title string) string { return `{"$set":{"summary":` + quote(title) + `}}` }

func lines(records ...string) string { return strings.Join(records, "\n") + "\n" }

func file(records ...string) string { return headerOf(testID) + "\n" + lines(records...) }

// legacy returns the indented document that versions before JSONL wrote.
func legacy(summary string, messages ...string) string {
	document := jsonx.Raw(strings.TrimSuffix(headerOf(testID), "}") + `,"messages":[` + strings.Join(messages, ",") + `],"summary":` + quote(summary) + "}")
	data, _ := jsonx.Indent(document)
	return string(data)
}

// machine has Gemini CLI's home beside ours.
type machine struct {
	t    testing.TB
	root string
}

func newMachine(t testing.TB) *machine {
	m := &machine{t, t.TempDir()}
	m.write("gemini/tmp/engine/.project_root", testProject)
	return m
}

// open returns the store as a new process would have it.
func (m *machine) open() *Store {
	s := Wrap(m.own(), filepath.Join(m.root, "gemini"))
	s.CacheDir = filepath.Join(m.root, "cache")
	return s
}

func (m *machine) own() session.Store { return jsonl.New(filepath.Join(m.root, "pollux")) }

func (m *machine) write(name, text string) string {
	path := filepath.Join(m.root, name)
	storetest.Must(m.t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	return path
}

// chat writes the test session's nth file.
func (m *machine) chat(n int, text string) string {
	return m.write(fmt.Sprintf("gemini/tmp/engine/chats/session-2026-03-01T12-%02d-%.8s.jsonl", n, testID), text)
}

func (m *machine) read() *session.Log { return storetest.Read(m.t, m.open(), testRef) }

func (m *machine) list(query session.Query) session.Listing {
	listing, err := m.open().List(m.t.Context(), query)
	storetest.Must(m.t, err)
	return listing
}

// shown renders the transcript: prompts as ">text", calls as "[title=output]".
func shown(log *session.Log) string {
	var words []string
	calls := map[string]int{}
	for event := range session.NewConversation(log).Transcript() {
		switch e := event.(type) {
		case session.Prompt:
			words = append(words, ">")
			for _, block := range e.Blocks {
				words[len(words)-1] += block.Label()
			}
		case session.Text:
			words = append(words, e.Text)
		case session.CallStarted:
			calls[e.ID], words = len(words), append(words, "["+e.Title)
		case session.CallEnded:
			if e.Status != session.Completed {
				e.Output = string(e.Status)
			}
			words[calls[e.ID]] += "=" + e.Output + "]"
		case session.Compacted:
			words = append(words, "(compacted)")
		}
	}
	return strings.Join(words, " ")
}

// sent renders the model's history for one more prompt.
func sent(log *session.Log) string {
	c := session.NewConversation(log)
	c.Add(storetest.Prompt("next"))
	var messages []string
	for _, message := range c.History() {
		text := llm.Text(message.Parts)
		text = text[strings.LastIndex(text, "\n")+1:]
		for _, p := range message.Parts {
			if p.Call != nil {
				text += "+" + p.Call.ID
			} else if p.Result != nil {
				text += "-" + p.Result.ID
			}
		}
		messages = append(messages, text)
	}
	return strings.Join(messages, "|")
}
