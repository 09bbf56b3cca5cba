package geminicli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pollux/internal/session"
	"pollux/internal/session/storetest"
)

// drawFile returns a file of any records in any order, some of them torn.
func drawFile(t *rapid.T) string {
	id := func(kind string) string { return fmt.Sprint(kind, rapid.IntRange(1, 6).Draw(t, "id")) }
	text := func() string {
		return rapid.SampledFrom([]string{"one", "two", "", "System: go on", `"$set":{"summary":"$5"}`, "$set", "/help", strings.Repeat("long ", 40)}).Draw(t, "text")
	}
	message := func() string {
		if rapid.Bool().Draw(t, "user") {
			return user(id("u"), text())
		}
		return model(id("g"), text())
	}
	summary := func() []string {
		return []string{user(id("s"), "SUMMARY"), canned(id("a"), acknowledgement), user(id("c"), text()), canned(id("d"), text())}
	}
	turn := func() string {
		return strings.Join([]string{touch, user(id("u"), text()), touch, model(id("g"), text())}, "\n")
	}
	if rapid.IntRange(0, 5).Draw(t, "format") == 0 {
		return legacy(text(), message(), message(), message(), message())
	}
	kinds := []func() string{
		message, message, message, message,
		func() string { return touch },
		func() string { return touch },
		turn, turn, turn,
		func() string { return resumed },
		func() string { return erasure },
		func() string { return headerOf(testID) },
		func() string { return checkpoint(bootstrap) },
		func() string { return checkpoint(bootstrap, message(), message()) },
		func() string { return checkpoint(summary()...) },
		func() string { return strings.Join(summary(), "\n") },
		func() string { return removeIDs(id("u"), id("g")) },
		func() string { return rewindTo(id(rapid.SampledFrom([]string{"u", "c"}).Draw(t, "target"))) },
		func() string { return titled(text()) },
		func() string { return "" },
	}
	out := []string{headerOf(testID) + "\n"}
	for range rapid.IntRange(0, 16).Draw(t, "records") {
		line := kinds[rapid.IntRange(0, len(kinds)-1).Draw(t, "kind")]() + "\n"
		if rapid.IntRange(0, 15).Draw(t, "torn") == 15 {
			line = line[:rapid.IntRange(0, len(line)).Draw(t, "cut")]
		}
		out = append(out, line)
	}
	return strings.Join(out, "")
}

func TestListingAgreesWithRecovery(t *testing.T) {
	m := newMachine(t)
	rapid.Check(t, func(t *rapid.T) {
		for i := range rapid.SampledFrom([]int{1, 1, 2, 3}).Draw(t, "files") {
			text := drawFile(t)
			t.Log(text)
			defer os.Remove(m.chat(i, text))
		}
		log, listed := m.read(), m.list(session.Query{Project: testProject}).Sessions
		var got, want string
		if len(listed) > 0 {
			got = fmt.Sprint(listed[0].Title, listed[0].Recovered)
		}
		if strings.TrimSpace(strings.ReplaceAll(shown(log), "(compacted)", "")) != "" {
			want = fmt.Sprint(log.Summary().Title, log.Header.Recovered)
		}
		if got != want {
			t.Fatalf("listed as %q, recovered as %q", got, want)
		}
	})
}

func TestRewindsLeaveWhatIsBeforeThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(drawFile(t) + "\n" + rewindTo(fmt.Sprint("u", rapid.IntRange(1, 6).Draw(t, "target"))))
		safe := parse("", data[:beforeRewinds(data)])
		for _, m := range parse("", data).rewound {
			if m.summary == "" && byID(slices.Concat(safe.messages, safe.rewound))[m.ID] != nil {
				t.Fatalf("%s is rewound in\n%s", m.ID, data)
			}
		}
	})
}

func TestLateRewindIsSkimmed(t *testing.T) {
	turn := func(n string) string { return lines(user("u"+n, "ask "+n), touch, model("g"+n, "answer"), touch) }
	start := headerOf(testID) + "\n" + turn("1") + turn("2")
	data := []byte(start + turn("3") + lines(rewindTo("u3"), checkpoint(bootstrap)))
	storetest.Equal(t, beforeRewinds(data), len(start))
	storetest.Equal(t, len(skim("", data).messages), 1)
}

// A listing must not hold on to conversations, even those that it had to decode.
func TestListingKeepsNoText(t *testing.T) {
	m := newMachine(t)
	long := strings.Repeat("word ", 200_000)
	var paths []string
	for i := range 20 {
		paths = append(paths, m.chat(i, file(user("u1", long), model("g1", long), user("u2", "two"), rewindTo("u2"))))
	}
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	entries := new(Store).entriesOf(t.Context(), paths, testProject)
	if kept := heap() - before; kept > len(long) || !entries[0].Listed {
		t.Errorf("kept %d bytes for %+v", kept, entries[0])
	}
}

func ids(listing session.Listing) []string {
	var ids []string
	for _, s := range listing.Sessions {
		ids = append(ids, s.ID+" in "+s.Project)
	}
	slices.Sort(ids)
	return ids
}

func TestFolders(t *testing.T) {
	m := newMachine(t)
	chat := func(folder, id string) {
		m.write("gemini/tmp/"+folder+"/chats/session-2026-03-01T12-00-"+id+".jsonl", lines(headerOf(id), turn1))
	}
	m.write("gemini/projects.json", `{"projects":{"/home/ada/engine":"stolen","/home/ada/loom":"loom"}}`)
	m.write("gemini/tmp/stolen/.project_root", "/home/ada/other")
	m.write("gemini/tmp/notes.txt", "not a folder")
	chat("engine", "marked")
	chat(session.ProjectHash(testProject), "hashed")
	chat("stolen", "other")
	chat("loom", "loom")
	chat(session.ProjectHash("/forgotten"), "lost")
	m.write("gemini/tmp/engine/chats/session-1-agent.jsonl", lines(strings.Replace(headerOf("agent"), "main", "subagent", 1), turn1))
	m.write("gemini/tmp/engine/chats/session-1-empty.jsonl", lines(headerOf("empty"), bootstrap))

	here := []string{"hashed in " + testProject, "marked in " + testProject}
	storetest.Equal(t, ids(m.list(session.Query{Project: testProject})), here)
	storetest.Equal(t, ids(m.list(session.Query{Project: "/forgotten"})), []string{"lost in /forgotten"})
	all := m.list(session.Query{})
	storetest.Equal(t, ids(all), []string{here[0], "loom in /home/ada/loom", "lost in " + m.open().standIn("/forgotten"), here[1], "other in /home/ada/other"})
	storetest.Equal(t, all.Damage, nil)
	for _, s := range all.Sessions {
		storetest.Equal(t, storetest.Read(t, m.open(), session.Ref{ID: s.ID, Project: "/elsewhere"}).Header.Project, s.Project)
	}
	storetest.Equal(t, shown(storetest.Read(t, m.open(), session.Ref{ID: "empty"})), "")

	page := m.list(session.Query{Limit: 2, After: &all.Sessions[1]})
	storetest.Equal(t, page.Sessions, all.Sessions[2:4])
}

func TestProjectBehindALink(t *testing.T) {
	m := newMachine(t)
	project := filepath.Dir(m.write("real/engine/README", ""))
	if err := os.Symlink(filepath.Dir(project), filepath.Join(m.root, "link")); err != nil {
		t.Skip(err)
	}
	m.write("gemini/tmp/engine/.project_root", filepath.Join(m.root, "link", "engine"))
	m.chat(0, file(turn1))
	storetest.Equal(t, ids(m.list(session.Query{Project: project})), []string{testID + " in " + project})
}

func TestBadFilesAreNamedAndHideNothing(t *testing.T) {
	m := newMachine(t)
	m.chat(0, file(turn1))
	bad := []string{
		m.write("gemini/tmp/engine/chats/session-1-binary.jsonl", "\x00\x01\xff"),
		filepath.Dir(m.write("gemini/tmp/engine/chats/session-1-folder.jsonl/x", "")),
		m.write("gemini/tmp/engine/chats/session-1-headless.jsonl", turn1),
		m.write("gemini/tmp/engine/chats/session-1-path.jsonl", lines(headerOf("../path"), turn1)),
		m.write("gemini/tmp/engine/chats/session-1-renamed.jsonl", lines(headerOf("another"), turn1)),
	}
	listing := m.list(session.Query{Project: testProject})
	storetest.Equal(t, len(listing.Sessions), 1)
	var named []string
	for _, d := range listing.Damage {
		named = append(named, d.Location)
	}
	storetest.Equal(t, named, bad)
	if _, err := m.open().Read(t.Context(), session.Ref{ID: "folder"}); err == nil || errors.Is(err, session.ErrNotFound) {
		t.Errorf("an unreadable file gave %v", err)
	}
}

// fill writes n sessions of about 50 KB into a folder that has since been quiet.
func (m *machine) fill(n int) {
	var chats string
	body := []string{checkpoint(bootstrap)}
	for i := range 40 {
		body = append(body, user(fmt.Sprint("u", 2*i), "a question"), touch, model(fmt.Sprint("g", 2*i+1), strings.Repeat("some words, a \"quote\" and $PATH\n", 28)), touch)
	}
	for i := range n {
		id := fmt.Sprintf("%08x-0000", i)
		chats = filepath.Dir(m.write(fmt.Sprintf("gemini/tmp/engine/chats/session-2026-03-01T12-00-%.8s.jsonl", id), headerOf(id)+"\n"+lines(body...)))
	}
	storetest.Must(m.t, os.Chtimes(chats, time.Time{}, time.Now().Add(-time.Hour)))
}

func TestNameCache(t *testing.T) {
	m := newMachine(t)
	m.fill(cacheFrom)
	first := session.Ref{ID: "00000001-0000", Project: testProject}
	storetest.Read(t, m.open(), first)
	cache := m.open().cachePath()
	saved, err := os.ReadFile(cache)
	storetest.Must(t, err)

	t.Log("A cache that was cut short is not used.")
	storetest.Must(t, os.WriteFile(cache, saved[:len(saved)/2], 0o600))
	storetest.Equal(t, len(m.list(session.Query{}).Sessions), cacheFrom)

	t.Log("A new file shows at once, also to a process that has read the folder.")
	running := m.open()
	for i := range cacheFrom {
		storetest.Read(t, running, session.Ref{ID: fmt.Sprintf("%08x-0000", i), Project: testProject})
	}
	m.chat(0, file(turn1))
	storetest.Equal(t, shown(storetest.Read(t, running, testRef)), ">one ONE")
	storetest.Equal(t, shown(m.read()), ">one ONE")
}

func TestListingCache(t *testing.T) {
	m := newMachine(t)
	m.fill(cacheFrom)
	path := m.chat(0, file(user("u1", "private words")))
	query, cache := session.Query{Project: testProject}, m.open().entriesPath(testProject)
	want := m.list(query)
	saved, err := os.ReadFile(cache)
	storetest.Must(t, err)
	storetest.Equal(t, m.list(query), want)

	t.Log("A damaged cache is not used.")
	storetest.Must(t, os.WriteFile(cache, []byte(strings.Replace(string(saved), "private", "altered", 1)), 0o600))
	storetest.Equal(t, m.list(query), want)

	t.Log("A change shows at once.")
	m.chat(0, file(user("u1", "private words"), titled("Named")))
	storetest.Equal(t, slices.ContainsFunc(m.list(query).Sessions, func(s session.Summary) bool { return s.Title == "Named" }), true)

	t.Log("A title goes with its file, whoever deletes that.")
	for _, remove := range []func(){
		func() { storetest.Must(t, os.Remove(path)); m.list(query) },
		func() { storetest.Must(t, m.open().Delete(t.Context(), testRef)) },
	} {
		m.chat(0, file(user("u1", "private words")))
		storetest.Must(t, os.WriteFile(cache, saved, 0o600))
		remove()
		left, _ := os.ReadFile(cache)
		storetest.Equal(t, strings.Contains(string(left), "private"), false)
	}
}

func TestNoCacheKeepsATitleThatIsGone(t *testing.T) {
	for name, remove := range map[string]func(m *machine, path string){
		"deleted": func(m *machine, _ string) { storetest.Must(m.t, m.open().Delete(m.t.Context(), testRef)) },
		"rewound": func(m *machine, path string) {
			storetest.Must(m.t, os.WriteFile(path, []byte(file(user("u1", "private words"), rewindTo("u1"), user("u2", "other words"))), 0o600))
			m.list(session.Query{Project: testProject})
		},
		"with its project": func(m *machine, path string) {
			storetest.Must(m.t, os.RemoveAll(filepath.Dir(filepath.Dir(path))))
			m.list(session.Query{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.fill(cacheFrom)
			store := m.open()
			path := m.chat(0, file(user("u1", "private words")))
			// Under a hash, a listing of all projects cannot tell the folder.
			hashed := store.chats(session.ProjectHash(testProject))
			storetest.Must(t, os.MkdirAll(filepath.Dir(hashed), 0o700), os.Rename(filepath.Dir(path), hashed),
				os.RemoveAll(filepath.Dir(filepath.Dir(path))), os.RemoveAll(filepath.Join(store.home, "projects.json")))
			cached := func() bool {
				names, _ := readNames(store.CacheDir)
				return slices.ContainsFunc(names, func(name string) bool {
					data, _ := os.ReadFile(filepath.Join(store.CacheDir, name))
					return strings.Contains(string(data), "private")
				})
			}
			m.list(session.Query{Project: testProject})
			m.list(session.Query{})
			storetest.Equal(t, cached(), true)
			remove(m, filepath.Join(hashed, filepath.Base(path)))
			storetest.Equal(t, cached(), false)
		})
	}
}

func BenchmarkList1000(b *testing.B) {
	m := newMachine(b)
	m.fill(1000)
	for b.Loop() {
		m.list(session.Query{Project: testProject})
	}
}

func BenchmarkReadByID(b *testing.B) {
	for _, n := range []int{10, 10000} {
		m := newMachine(b)
		m.fill(n)
		for _, id := range []string{"00000001-0000", "unknown"} {
			b.Run(fmt.Sprint(id, "/of-", n), func(b *testing.B) {
				for b.Loop() {
					_, _ = m.open().Read(b.Context(), session.Ref{ID: id, Project: testProject})
				}
			})
		}
	}
}
