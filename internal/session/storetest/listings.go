package storetest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pollux/internal/session"
)

func list(t *testing.T, store session.Reader, query session.Query) []session.Summary {
	t.Helper()
	listing, err := store.List(t.Context(), query)
	Must(t, err)
	Equal(t, listing.Damage, nil)
	return listing.Sessions
}

func ids(sessions []session.Summary) []string {
	var ids []string
	for _, s := range sessions {
		ids = append(ids, s.ID)
	}
	return ids
}

func at(minute int, r *session.Record) *session.Record {
	r.Time = time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC)
	return r
}

func listingSelectsAndOrders(t *testing.T, open Open) {
	store := open()
	Equal(t, list(t, store, session.Query{}), nil)
	create := func(id, project, parent string, record *session.Record) {
		header := session.NewHeader(id, project)
		header.Parent = parent
		_, err := store.Create(t.Context(), header, record)
		Must(t, err)
	}
	create("old", Project, "", at(1, Prompt("old")))
	create("new", Project, "", at(2, Prompt("new")))
	create("other", "/other/engine", "", at(3, Prompt("other")))
	create("subagent", Project, "old", at(4, Prompt("task")))
	create("blank", Project, "", at(5, session.NewNote(session.Note{Title: "named, but blank"})))
	Equal(t, ids(list(t, store, session.Query{Project: Project})), []string{"new", "old"})
	Equal(t, ids(list(t, store, session.Query{})), []string{"other", "new", "old"})
	Equal(t, ids(list(t, store, session.Query{Project: Project, Everything: true})), []string{"blank", "subagent", "new", "old"})

	Append(t, store, session.Ref{ID: "blank"}, at(6, Prompt("now used")))
	Append(t, store, session.Ref{ID: "old"}, at(7, Answer("late")))
	Equal(t, ids(list(t, open(), session.Query{Project: Project})), []string{"old", "blank", "new"})
}

func listingPages(t *testing.T, open Open) {
	store := open()
	// Ties are broken in byte order, which is not a database's usual collation.
	want := []string{"-z", "B", "_", "a", "a-c", "ab", "0", "1", "2", "3"}
	for i, id := range want {
		_, err := store.Create(t.Context(), session.NewHeader(id, Project), at(10-max(i, 5), Prompt(id)))
		Must(t, err)
	}
	for _, project := range []string{Project, ""} {
		var got []string
		query := session.Query{Project: project, Limit: 4}
		for page := list(t, store, query); len(page) > 0; page = list(t, store, query) {
			Equal(t, len(page), min(4, len(want)-len(got)))
			got, query.After = append(got, ids(page)...), &page[len(page)-1]
		}
		Equal(t, got, want)
	}
}

func listingHasLatestTitle(t *testing.T, open Open) {
	store := open()
	header, _ := EveryKind()
	_, err := store.Create(t.Context(), header)
	Must(t, err)
	ref := session.Ref{ID: header.ID, Project: Project}
	long := strings.Repeat(`"type":"gemini" `, 5000)
	titled := Prompt(long)
	titled.Title = "Second name"
	for i, step := range []struct {
		record *session.Record
		title  string
	}{
		{session.NewNote(session.Note{Mode: "plan"}), ""},
		{Prompt("  First\nwords" + strings.Repeat(" ", 40000)), "First words"},
		{Answer(long), "First words"},
		{Prompt("Second words"), "First words"},
		{session.NewNote(session.Note{Title: "First name"}), "First name"},
		{Answer(long), "First name"},
		{session.NewNote(session.Note{Title: "Second name"}), "Second name"},
		{titled, "Second name"},
		{Answer("short"), "Second name"},
		{&session.Record{RewindTo: titled.ID}, "Second name"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			Append(t, store, ref, at(i, step.record))
			want := session.Summary{
				ID: header.ID, Project: Project, Title: step.title, Started: header.Started, Updated: step.record.Time,
				Imported: true, Recovered: true, Location: Read(t, store, ref).Location,
			}
			Equal(t, list(t, store, session.Query{Everything: true}), []session.Summary{want})
		})
	}
}
