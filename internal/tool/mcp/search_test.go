package mcp

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// declared returns what a request would say of a set's tools.
func declared(set *Set) (specs []string) {
	for _, t := range set.Tools() {
		if !t.Deferred {
			specs = append(specs, t.Name+" "+t.Description+" "+string(t.Schema))
		}
	}
	return specs
}

func TestHugeServerIsSearchedAndSmallOneDeclared(t *testing.T) {
	set := start(t, Options{}, stub(t, "huge", manyTools(600)), stub(t, "small", manyTools(3)))
	if got := declared(set); len(got) != 5 || !strings.HasPrefix(got[0], "mcp_small_t0") {
		t.Errorf("declared %.500q", got)
	}
	wantIn(t, set.Instructions(), `"huge" has 600 tools`)

	found := map[string]bool{}
	for offset := 0; offset < 700; offset += namedHits {
		for _, name := range regexp.MustCompile(`mcp_huge_t\d+`).FindAllString(output(t, set, SearchTool, fmt.Sprintf(`{"offset":%d}`, offset)), -1) {
			found[name] = true
		}
	}
	if len(found) != 600 {
		t.Errorf("paging found %d tools", len(found))
	}
	all := set.tools()
	for _, want := range []string{"mcp_huge_t0", "mcp_huge_t59", "mcp_huge_t599"} {
		if got := search(all, want)[0].Name; got != want {
			t.Errorf("a search for %s gave %s first", want, got)
		}
	}
}

func TestDeclarationsAreBoundedInBytes(t *testing.T) {
	var servers []Server
	for i := range 4 {
		servers = append(servers, stub(t, fmt.Sprint("s", i), `{"tools/list":{"tools":[{"name":"t","description":"`+strings.Repeat("x", 6000)+`"}]},
			"initialize":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"instructions":"`+strings.Repeat("y", 9000)+`"}}`))
	}
	set := start(t, Options{}, servers...)
	if size := len(strings.Join(declared(set), "") + set.Instructions()); size < 15_000 || size > 26_000 {
		t.Errorf("the servers add %d bytes to a request", size)
	}
}

func TestSearchRanksAndLeavesOutWhatPolicyExcludes(t *testing.T) {
	set := start(t, Options{}, stub(t, "hub", toolList(
		`{"name":"list_users","description":"Lists the people who can create an issue."}`,
		`{"name":"createIssue","description":"Opens a ticket.","inputSchema":{"type":"object","properties":{"headline":{"type":"string"}}}}`,
		`{"name":"delete_issue"}`, `{"name":"ping"}`)))
	action, err := prepare(t.Context(), set, SearchTool, `{"query":"create issues"}`)
	must(t, err)
	result, err := action.Run(t.Context(), &tool.Env{Offered: func(t *tool.Tool) bool { return t.Name != "mcp_hub_delete_issue" }})
	must(t, err)
	if got := regexp.MustCompile(`mcp_\w+`).FindAllString(result.Output, -1); !slices.Equal(got, []string{"mcp_hub_createIssue", "mcp_hub_list_users"}) {
		t.Errorf("found %q", got)
	}
	wantIn(t, result.Output, "headline")
	wantIn(t, output(t, set, SearchTool, `{"query":"weather"}`), "No tool matches")
}

func TestDeclarationsOutlastChanges(t *testing.T) {
	set := start(t, Options{}, stub(t, "s", "{}"))
	before := declared(set)
	wantIn(t, output(t, set, "mcp_s_grow", "{}"), SearchTool)
	wantIn(t, output(t, set, SearchTool, `{"query":"new"}`), "mcp_s_new")
	_, err := call(t.Context(), set, "mcp_s_pid", "{}")
	wantIn(t, err, "no longer offers")
	grown := declared(set)

	set.Restart([]Server{stub(t, "s", toolList(`{"name":"pid","description":"Changed."}`)), stub(t, "added", "{}")})
	set.Wait(t.Context())
	if output(t, set, "mcp_s_pid", "{}") == output(t, set, "mcp_added_pid", "{}") {
		t.Error("one process answers for two servers")
	}
	if after := declared(set); !slices.Equal(before, grown) || !slices.Equal(before, after) {
		t.Errorf("the declarations went from %q to %q and %q", before, grown, after)
	}
}

func TestForward(t *testing.T) {
	for call, want := range map[string]string{
		`{"name":"t"}`:                                       `t {}`,
		`{"name":"t","arguments":null}`:                      `t {}`,
		`{"name":"t","arguments":{"id":9007199254740993}}`:   `t {"id":9007199254740993}`,
		`{"name":"t","arguments":" {\"a\":1}"}`:              `t {"a":1}`,
		`{"name":"t","arguments":"[1]"}`:                     "one JSON object",
		`{"name":"t","arguments":"{\"a\":"}`:                 "one JSON object",
		`{"name":"t","path":"x"}`:                            `not "path"`,
		`{"name":"call_tool","arguments":{"name":"nested"}}`: "name must be",
		`[]`: "name must be",
	} {
		name, args, err := forward(jsonx.Raw(call))
		wantIn(t, fmt.Sprint(name, " ", string(args), " ", err), want)
	}
}
