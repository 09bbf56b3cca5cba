package geminicli

import (
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/session/storetest"
	"pollux/internal/tool"
)

var (
	turn1 = lines(user("u1", "one"), touch, model("g2", "ONE")) + touch
	turn2 = lines(user("u3", "two"), touch, model("g4", "TWO")) + touch
	turn3 = lines(user("u30", "three"), touch, model("g31", "THREE")) + touch
	// The second turn as a compression stores it.
	compression = []string{user("s10", "SUMMARY"), canned("s11", acknowledgement), user("s12", "two"), canned("s13", "TWO")}
	erasure     = headerOf(testID) + "\n" + checkpoint(bootstrap)
)

var recoveries = []struct {
	name      string
	files     []string
	shown     string
	sent      string // not checked if empty
	title     string // "one" if empty
	recovered bool
	damage    int
}{
	{name: "plain", files: []string{file(bootstrap, touch, turn1, turn2)}, shown: ">one ONE >two TWO", sent: "one|ONE|two|TWO|next"},
	{name: "BOM and CRLF", files: []string{"\uFEFF" + strings.ReplaceAll(file(turn1, turn2, erasure), "\n", "\r\n")}, shown: ">one ONE >two TWO", recovered: true},
	{name: "ordinary start", files: []string{file(checkpoint(bootstrap), erasure, turn1)}, shown: ">one ONE"},
	{name: "erased", files: []string{file(turn1, erasure, turn2, erasure)}, shown: ">one ONE >two TWO", recovered: true},
	{name: "titled", files: []string{file(turn1, titled("old"), turn2, titled("A\ntitle"))}, shown: ">one ONE >two TWO", title: "A title"},
	{name: "legacy", files: []string{legacy("Old times", user("u1", "one"), model("g2", "ONE", finished("c2")), model("g3", "END"))},
		shown: ">one ONE [Read c2=text of c2] END", sent: "one|ONE+c2|-c2|END|next", title: "Old times"},
	{name: "legacy cut short", files: []string{strings.Split(legacy("", user("u1", "one"), model("g2", "ONE"), user("u3", "two")), `"two"`)[0]}, shown: ">one ONE", damage: 1},
	{name: "torn line", files: []string{file(turn1, `{"id":"x","type":"user","content":[{"te`+turn2)}, shown: ">one ONE >two TWO", damage: 1},
	{name: "odd token counts", files: []string{file(user("u1", "one"), `{"id":"g2","type":"gemini","content":"ONE","tokens":{"input":1.5,"output":"2"}}`)}, shown: ">one ONE"},
	{name: "lost newline", files: []string{file(user("u1", "one") + model("g2", "ONE"))}, shown: ">one ONE", damage: 1},
	{name: "erasure on a torn line", files: []string{file(turn1, turn2, `{"id":"x`+erasure)}, shown: ">one ONE >two TWO", recovered: true, damage: 1},
	{name: "lost prompt", files: []string{file(`{"id":"u1`, model("g2", "ONE"))}, shown: "ONE", title: "Untitled", damage: 1},
	{name: "rewritten prompt", files: []string{file(turn1, turn2, user("u1", "uno"))}, shown: ">uno ONE >two TWO", title: "uno"},
	{name: "scaffolding", files: []string{file(
		user("h0", "Here is the user's editor context as a JSON object. {}"), turn1, user("h3", "System: Please continue."), model("g4", "MORE"),
		canned("g5", placeholder), user("u6", "/etc/hosts?"), `{"id":"i","type":"info","content":"Update available"}`,
	)}, shown: ">one ONE MORE >/etc/hosts?"},
	{name: "attached file", files: []string{file(`{"id":"u1","type":"user","content":["see @a",{"text":"\nBODY"}],"displayContent":"see @a"}`, model("g2", "ONE"))},
		shown: ">see @a ONE", sent: "BODY|ONE|next", title: "see @a"},
	{name: "checkpoints and patches remove nothing", files: []string{file(turn1, turn2, checkpoint(bootstrap, user("u3", "changed"), user("u9", "new")), removeIDs("u1", "g2"))},
		shown: ">one ONE >two TWO >new"},

	{name: "rewind", files: []string{file(turn1, turn2, rewindTo("u3"), checkpoint(user("u1", "one"), model("g2", "ONE")), turn3)}, shown: ">one ONE >three THREE", sent: "one|ONE|three|THREE|next"},
	{name: "rewind and quit", files: []string{file(turn1, turn2, rewindTo("u3"))}, shown: ">one ONE"},
	{name: "rewind to the start", files: []string{file(bootstrap, turn1, rewindTo("u1"), rewindTo("boot"), touch, turn2)}, shown: ">two TWO", title: "two"},
	{name: "rewind to nowhere", files: []string{file(turn1, rewindTo("u99"), turn2)}, shown: ">one ONE >two TWO"},
	{name: "rollback after a cancel", files: []string{file(turn1, user("u3", "two"), rewindTo("u3"), touch, turn3)}, shown: ">one ONE >two >three THREE"},

	{name: "compression in a checkpoint", files: []string{file(turn1, turn2, resumed, checkpoint(append([]string{bootstrap}, compression...)...), turn3, checkpoint(compression...))},
		shown: ">one ONE (compacted) >two TWO >three THREE", sent: "SUMMARY|two|TWO|three|THREE|next"},
	{name: "compression in lines", files: []string{file(turn1, turn2, resumed, lines(compression...)+removeIDs("u1", "g2", "u3", "g4"), touch, turn3)},
		shown: ">one ONE (compacted) >two TWO >three THREE", sent: "SUMMARY|two|TWO|three|THREE|next"},
	{name: "rewind into a compression", files: []string{file(turn1, turn2, resumed, lines(compression...)+removeIDs("u1", "g2", "u3", "g4"), rewindTo("s12"), turn3)},
		shown: ">one ONE (compacted) >three THREE", sent: "SUMMARY|three|THREE|next"},
	{name: "a compressed session that Gemini CLI imported", files: []string{file(lines(compression...) + lines(user("u30", "three"), model("g31", "THREE")))},
		shown: "(compacted) >two TWO >three THREE", title: "two"},
	{name: "context stored again, then a checkpoint", files: []string{file(turn1, user("c5", "one"), touch, canned("c6", "ONE"), touch, checkpoint(user("c5", "one"), canned("c6", "ONE")), turn3)},
		shown: ">one ONE >three THREE"},
	{name: "compressed context stored again, then a patch", files: []string{file(turn1, turn2, resumed, checkpoint(compression...),
		user("c20", "SUMMARY"), touch, canned("c21", acknowledgement), touch, user("c22", "two"), touch, canned("c23", "TWO"), touch, removeIDs("s10", "s11", "s12", "s13"), turn3)},
		shown: ">one ONE (compacted) >two TWO >three THREE"},
	{name: "the same question twice", files: []string{file(turn1, user("u5", "one"), model("g6", "AGAIN"), checkpoint(user("u5", "one"), model("g6", "AGAIN")))}, shown: ">one ONE >one AGAIN"},

	{name: "parallel calls", files: []string{file(user("u1", "one"), model("g2", "LOOK", scheduled("c3"), scheduled("c4")), model("g2", "LOOK", finished("c3"), finished("c4")),
		responses("r5", "c4", "c3"), model("g6", "END"), responses("g2_response", "c3", "c4"))},
		shown: ">one LOOK [Read c3=text of c3] [Read c4=text of c4] END", sent: "one|LOOK+c3+c4|-c3-c4|END|next"},
	{name: "killed during a call", files: []string{file(user("u1", "one"), model("g2", "LOOK", scheduled("c3")))}, shown: ">one LOOK [Read c3=interrupted]"},
	{name: "calls of all turns under one message", files: []string{file(
		user("u1", "one"), model("g2", "LOOK"), model("g3", "", finished("c3")), responses("r4", "c3"), model("g5", "END"),
		user("u6", "two"), model("g7", ""), responses("r8", "c8"), model("g9", "END"),
		user("u10", "three"), model("g11", "LAST"), model("g3", "", finished("c3"), finished("c8"), finished("c12")))},
		shown: ">one LOOK [Read c3=text of c3] END >two [Read c8=text of c8] END >three LAST [Read c12=text of c12]",
		sent:  "one|LOOK+c3|-c3|END|two|+c8|-c8|END|three|LAST+c12|-c12|next"},
	{name: "a call whose turn was rewound", files: []string{file(user("u1", "one"), model("g3", "", finished("c3"), finished("c8")), responses("r4", "c3"),
		user("u6", "two"), model("g7", ""), responses("r8", "c8"), rewindTo("u6"))}, shown: ">one [Read c3=text of c3]"},
	{name: "an id used again", files: []string{file(user("u1", "one"), model("g2", "", finished("c")), responses("r3", "c"), model("g4", "", finished("c")), responses("r5", "c"))},
		shown: ">one [Read c=text of c] [Read c=text of c]"},
	{name: "calls without ids", files: []string{file(user("u1", "one"),
		`{"id":"g2","type":"gemini","content":[{"functionCall":{"name":"f"}},{"functionCall":{"name":"f","args":{"n":2}}}]}`,
		`{"id":"r3","type":"user","content":[{"functionResponse":{"name":"f","response":{"output":"a"}}},{"functionResponse":{"name":"f","response":{"n":2}}}]}`)},
		shown: `>one [f=a] [f={"n":2}]`, sent: "one|+pollux_g2-0+pollux_g2-1|-pollux_g2-0-pollux_g2-1|next"},

	{name: "siblings by time", files: []string{file(turn1, turn3), file(checkpoint(bootstrap)), file(turn2)}, shown: ">one ONE >two TWO >three THREE"},
	{name: "the later sibling wins", files: []string{file(turn1), file(user("u1", "one"), model("g2", "BETTER"), turn2)}, shown: ">one BETTER >two TWO"},
	{name: "rewound in one sibling", files: []string{file(turn1, turn2), file(turn1, rewindTo("u1"), turn3)}, shown: ">two TWO >three THREE", title: "two"},
}

func TestRecovery(t *testing.T) {
	for _, c := range recoveries {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t)
			for i, text := range c.files {
				m.chat(i, text)
			}
			log := m.read()
			storetest.Equal(t, shown(log), c.shown)
			if c.sent != "" {
				storetest.Equal(t, sent(log), c.sent)
			}
			storetest.Equal(t, log.Header.Recovered, c.recovered)
			storetest.Equal(t, len(log.Damage), c.damage)

			listed := m.list(session.Query{Project: testProject}).Sessions
			storetest.Equal(t, len(listed), 1)
			if c.title == "" {
				c.title = "one"
			}
			storetest.Equal(t, []string{listed[0].Title, log.Summary().Title}, []string{c.title, c.title})
			storetest.Equal(t, listed[0].Recovered, c.recovered)
		})
	}
}

func TestCallsKeepWhatWasShown(t *testing.T) {
	m := newMachine(t)
	m.chat(0, file(user("u1", "one"), `{"id":"g2","type":"gemini","content":"","thoughts":[{"subject":"Plan","description":"Edit it."}],"tokens":{"input":7,"output":2,"total":9},"toolCalls":[`+
		`{"id":"a","name":"replace","args":{"file_path":"a.txt"},"status":"success","result":"done","resultDisplay":{"filePath":"/p/a.txt","originalContent":"old\n","newContent":"new\n"}},`+
		`{"id":"b","name":"run_shell_command","args":{"command":"make test"},"status":"error","result":[{"functionResponse":{"id":"b","name":"run_shell_command","response":{"error":"exit 2"}}}],"resultDisplay":[[{"text":"exit 2"}]]},`+
		`{"id":"c","name":"read_file","args":{"file_path":"a.png"},"status":"success","result":[{"functionResponse":{"id":"c","name":"read_file","response":{"output":"an image"}}},{"inlineData":{"mimeType":"image/png","data":"AAAA"}}],"resultDisplay":"Read a.png"}]}`))
	records := m.read().Records
	storetest.Equal(t, records[1].Content[0], llm.Part{Text: "**Plan**\nEdit it.", Thought: true})
	storetest.Equal(t, records[1].Usage, llm.Usage{Input: 7, Output: 2})
	storetest.Equal(t, records[1].Calls, []tool.Summary{{Kind: tool.Edit, Title: "Edit a.txt"}, {Kind: tool.Execute, Title: "make test"}, {Kind: tool.Read, Title: "Read a.png"}})
	storetest.Equal(t, records[2].Outcome, &session.Outcome{Status: session.Completed, Diffs: []session.Diff{{Path: "/p/a.txt", Old: "old\n", New: "new\n"}}})
	storetest.Equal(t, records[3].Outcome, &session.Outcome{Status: session.Failed, Echo: true})
	storetest.Equal(t, records[4].Outcome.Display, "Read a.png")
	storetest.Equal(t, records[4].Result().Media, []llm.Part{{Media: &llm.Media{MIME: "image/png", Data: "AAAA"}}})
}

func FuzzRecovery(f *testing.F) {
	for _, c := range recoveries {
		f.Add([]byte(c.files[0]), []byte(c.files[len(c.files)-1]))
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		skim("a", a)
		sketch("a", a, &picks{}).records()
		beforeRewinds(a)
		records := union([]*transcript{parse("a", a), parse("b", b)}).records()
		if _, err := session.AppendLines(nil, records...); err != nil {
			t.Fatalf("the records cannot be stored: %v", err)
		}
		log := &session.Log{Records: records}
		shown(log)
		history := session.NewConversation(log).History()
		for i, message := range history {
			if message.Role == llm.RoleModel && (i == 0 || history[i-1].Role == llm.RoleModel) {
				t.Fatalf("an answer follows no input: %s", sent(log))
			}
		}
	})
}

func TestADamagedPromptBringsNoRewoundTurnBack(t *testing.T) {
	for _, damaged := range []string{user("u3", "two")[:30], "\x00\x00"} {
		m := newMachine(t)
		m.chat(0, file(turn1, damaged, model("g4", "TWO"), user("u5", "three"), model("g6", "THREE"), rewindTo("u3")))
		storetest.Equal(t, shown(m.read()), ">one ONE")
	}
}
