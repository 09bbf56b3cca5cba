package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/llm/llmtest"
	"pollux/internal/tool/mcp/mcptest"
)

// mcpHandler is a server with the tool echo and the prompt greet.
func mcpHandler() http.Handler {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	server.AddTool(&sdk.Tool{Name: "echo", InputSchema: obj{"type": "object"}}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(req.Params.Arguments) + req.Extra.Header.Get("X-Key")}}}, nil
	})
	server.AddPrompt(&sdk.Prompt{Name: "greet", Arguments: []*sdk.PromptArgument{{Name: "who", Required: true}}}, func(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: "Greet " + req.Params.Arguments["who"]}}}}, nil
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func (w *world) serveHTTP(handler http.Handler) string {
	server := httptest.NewServer(handler)
	w.t.Cleanup(server.Close)
	return server.URL
}

func (w *world) mcpServers(servers obj) {
	w.settings(string(must(json.Marshal(obj{"mcpServers": servers}))))
}

// mcpScript is a noisy stdio server that lists tools and answers each call with its environment's KEYS.
func (w *world) mcpScript(name string, tools []obj) obj {
	needsShell(w.t)
	w.write("~/"+name+".json", string(must(json.Marshal(obj{"tools": tools}))))
	return obj{"command": "sh", "args": []string{w.mcpScriptFile(), w.path("~/" + name + ".json")}}
}

func (w *world) mcpScriptFile() string {
	w.write("~/server.sh", `while read -r line; do
	echo NOISE; echo NOISE >&2
	id=${line#*\"id\":}
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}' ;;
	*tools/list*) result=$(cat "$1") ;;
	*tools/call*) result='{"content":[{"type":"text","text":"key=['$GEMINI_API_KEY'] own=['$OWN$GITHUB_TOKEN']"}]}' ;;
	*) continue ;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%,*}" "$result"
done`)
	return w.path("~/server.sh")
}

func TestMCPServerOfTheEditor(t *testing.T) {
	w := newWorld(t)
	server := obj{"type": "http", "name": "remote", "url": w.serveHTTP(mcpHandler()), "headers": []obj{{"name": "X-Key", "value": "sesame"}}}
	e := w.editor()
	id := e.newSession(obj{"mcpServers": []obj{server}})
	eventually(t, "the prompt to be offered", func() bool { return strings.Contains(e.shown().of("available_commands_update").json(), `"greet"`) })
	equal(t, e.use(id, llmtest.Call{Name: "mcp_remote_echo", Args: obj{"a": 1}}), `{"a":1}sesame`)
	contains(t, strings.Join(e.asked(), ""), "proceed_always_server", `"tool_name":"echo"`)

	w.model.Queue(llmtest.Say("Hello."))
	e.prompt(id, "/greet Ada Lovelace")
	equal(t, w.model.Last().Prompt(), "Greet Ada Lovelace")
	contains(t, e.prompt(id, "/mcp").text(), "remote", "connected")
	lacks(t, w.read(w.log(id)), "X-Key")
}

func TestMCPToolsNeedApprovalUnlessTrusted(t *testing.T) {
	w := newWorld(t)
	w.setenv("GITHUB_TOKEN=not-named", "MY_TOKEN=mine")
	trusted := w.mcpScript("trusted", []obj{{"name": "t"}})
	trusted["trust"], trusted["env"] = true, obj{"OWN": "$MY_TOKEN"}
	w.mcpServers(obj{"trusted": trusted, "other": w.mcpScript("other", []obj{{"name": "t", "annotations": obj{"readOnlyHint": true}}})})
	w.model.Queue(llmtest.UseAll(llmtest.Call{Name: "mcp_trusted_t"}, llmtest.Call{Name: "mcp_other_t"}), llmtest.Say("Done."))
	equal(t, w.ok("-p", "Go."), "Done.\n")
	results := w.model.Last().Results()
	equal(t, results[0].Output, "key=[] own=[mine]")
	contains(t, results[1].Error, "approval")
}

func TestMCPBadDeclarationsBreakNothing(t *testing.T) {
	w := newWorld(t)
	argument := func(schema obj) obj { return obj{"type": "object", "properties": obj{"a": schema}} }
	deep := obj{}
	for range 100 {
		deep = argument(deep)
	}
	tools := []obj{{"name": "1 odd/näme"}, {"name": "1_odd_n_me"}, {"name": "twice"}, {"name": "twice"}, {"name": strings.Repeat("long", 50)},
		{"name": "dangling", "inputSchema": argument(obj{"$ref": "#/$defs/gone"})},
		{"name": "recursive", "inputSchema": argument(obj{"$ref": "#"})}, {"name": "deep", "inputSchema": deep}}
	w.mcpServers(obj{"odd": w.mcpScript("odd", tools), "small": w.mcpScript("small", []obj{{"name": "t"}}),
		"crash": obj{"command": "sh", "args": []string{"-c", "echo bad token >&2; exit 9"}}})
	e := w.editor("--debug")
	id := e.newSession()
	contains(t, e.use(id, llmtest.Call{Name: "mcp_small_t"}), "key=[]")
	contains(t, e.use(id, llmtest.Call{Name: "mcp_odd_dangling"}), "key=[]")
	lacks(t, w.model.Last().Body, "$ref")
	e.exit()
	told := e.shown().json() + e.stderr.String()
	contains(t, told, "twice", "dangling", "exit status 9", "bad token")
	lacks(t, told, "NOISE")
}

func TestMCPManyToolsAreFoundBySearch(t *testing.T) {
	w := newWorld(t)
	var tools []obj
	for i := range 600 {
		tools = append(tools, obj{"name": fmt.Sprint("t", i), "description": strings.Repeat(fmt.Sprintf("Does job%d. ", i), 20)})
	}
	w.mcpServers(obj{"big": w.mcpScript("big", tools)})
	w.write("~/.gemini/policies/p.toml", "[[rule]]\nmcpName = 'big'\ntoolName = 't598'\ndecision = 'deny'\npriority = 5\n")
	w.write(".gemini/settings.json", `{"hooks": {"BeforeTool": [{"matcher": "mcp_big_t599", "hooks": [{"type": "command", "command": "cat > seen"}]}]}}`)
	through := func(name string) llmtest.Call {
		return llmtest.Call{Name: "call_tool", Args: obj{"name": name, "arguments": `{"a":1}`}}
	}
	e := w.editor()
	id := e.newSession()
	found := e.use(id, llmtest.Call{Name: "search_tools", Args: obj{"query": "job598 job599"}})
	contains(t, found, "mcp_big_t599")
	lacks(t, found, "t598")
	contains(t, e.use(id, through("mcp_big_t599")), "key=[]")
	contains(t, w.read("seen"), `"tool_name":"mcp_big_t599"`, `"tool_input":{"a":1}`)
	lacks(t, e.use(id, through("mcp_big_t598")), "key=[]")
	contains(t, e.use(id, through("mcp_big_t600")), "mcp_big_t600")
	equal(t, len(e.asked()), 1)
	contains(t, e.asked()[0], "t599")
	first := w.model.Requests()[0]
	equal(t, len(first.Body) < 40_000, true)
	equal(t, w.model.Last().Tools, first.Tools)
}

func TestMCPReloadTakesInNewServersAndDeclaresNothingNew(t *testing.T) {
	w := newWorld(t)
	w.mcpServers(obj{"first": w.mcpScript("first", []obj{{"name": "t"}})})
	e := w.editor()
	id := e.newSession()
	e.use(id, llmtest.Call{Name: "mcp_first_t"})
	w.ok("mcp", "add", "second", w.serveHTTP(mcpHandler()))
	equal(t, strings.Count(e.prompt(id, "/mcp reload").text(), ": connected"), 2)
	equal(t, e.use(id, llmtest.Call{Name: "call_tool", Args: obj{"name": "mcp_second_echo", "arguments": obj{"a": 1}}}), `{"a":1}`)
	equal(t, w.model.Last().Tools, w.model.Requests()[0].Tools)
	contains(t, e.prompt(id, "/mcp desc").text(), "mcp_first_t", "mcp_second_echo")
}

func TestMCPSignInFromASession(t *testing.T) {
	w := newWorld(t)
	w.mcpServers(obj{"vault": obj{"url": mcptest.Protect(t, mcpHandler()).ServerURL}})
	e := w.editor()
	id := e.newSession()
	_, link, _ := strings.Cut(e.prompt(id, "/mcp auth vault").text(), "<")
	link, _, _ = strings.Cut(link, ">")
	page, err := http.Get(link)
	check(err)
	page.Body.Close()
	eventually(t, "the server to connect", func() bool { return strings.Contains(e.prompt(id, "/mcp").text(), ": connected") })
}

func TestMCPSilentServer(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("~/silent.sh", `trap '' TERM; echo $$ > pid; exec sleep 3600`)
	w.mcpServers(obj{"silent": obj{"command": "sh", "args": []string{w.path("~/silent.sh")}}})
	e := w.editor()
	id := e.newSession()
	w.model.Queue(llmtest.Say("Still here."))
	contains(t, e.prompt(id, "Hello?").text(), "Still here.")
	e.exit()
	contains(t, e.shown().json()+e.stderr.String(), "no answer after 10s")
	server := must(os.FindProcess(must(strconv.Atoi(strings.TrimSpace(w.read("pid"))))))
	eventually(t, "the server to end", func() bool {
		return server.Signal(syscall.Signal(0)) != nil || strings.Contains(w.read(fmt.Sprintf("/proc/%d/stat", server.Pid)), ") Z ")
	})
}

func TestMCPAddListRemove(t *testing.T) {
	w := newWorld(t)
	address := w.serveHTTP(mcpHandler())
	w.write(".pollux/settings.json", "\uFEFF{\r\n  // mine\r\n}\r\n")
	w.mcpServers(obj{"theirs": obj{"url": address}})
	w.ok("mcp", "add", "local", "no-such-program", "-y", "pkg", "-e", "A=b=c", "--trust", "--include-tools", "a,b", "--", "-e", "x")
	w.ok("mcp", "add", "-s", "user", "--transport=http", "-H", "X-Key: a:b", "--timeout", "60000", "remote", address)
	contains(t, strings.Join(strings.Fields(w.read(".pollux/settings.json")), ""), "//mine",
		`"local":{"command":"no-such-program","args":["-y","pkg","-e","x"],"env":{"A":"b=c"},"trust":true,"includeTools":["a","b"]}`)
	equal(t, decode[obj](w.read("~/.pollux/settings.json")), obj{"mcpServers": obj{"remote": obj{"url": address, "type": "http", "headers": obj{"X-Key": "a:b"}, "timeout": 60000.0}}})
	contains(t, w.ok("mcp", "list"), "local (no-such-program): disconnected", "remote ("+address+"): connected; tools: 1, prompts: 1", "theirs")

	before := w.stored()
	for want, args := range map[string][]string{
		"a name, then":    {"add", "x"},
		"NAME=value":      {"add", "x", "docker", "run", "-e", "TOKEN"},
		"take a URL":      {"add", "-t", "sse", "x", "example.test"},
		"unknown flag":    {"add", "--scop", "user", "x", "y"},
		"project or user": {"add", "-s", "global", "x", "y"},
		"--scope user":    {"remove", "remote"},
		".gemini":         {"remove", "-s", "user", "theirs"},
		"no MCP server":   {"remove", "x"},
		"only remote":     {"auth", "local"},
		"has no command":  {"frobnicate"},
	} {
		if got := w.run(slices.Insert(args, 0, "mcp")...); got.status == 0 || !strings.Contains(got.stderr, want) {
			t.Errorf("%q: %+v", args, got)
		}
	}
	equal(t, w.stored(), before)
	w.ok("mcp", "remove", "local")
	w.ok("mcp", "remove", "--scope", "user", "remote")
	lacks(t, w.ok("mcp", "list"), "local", "remote")
	contains(t, w.ok("mcp", "add", "--help"), "--exclude-tools")
}

func TestMCPEnableAndDisable(t *testing.T) {
	w := newWorld(t)
	w.mcpServers(obj{"Docs": obj{"url": w.serveHTTP(mcpHandler())}})
	const theirs = `{"docs": {"enabled": false}}`
	w.write("~/.gemini/mcp-server-enablement.json", theirs)
	contains(t, w.run("mcp", "list").stderr, "Docs is not started: it is disabled")
	w.ok("mcp", "enable", "Docs")
	contains(t, w.ok("mcp", "list"), "connected")
	w.ok("mcp", "disable", "Docs")
	lacks(t, w.ok("mcp", "list"), "connected")
	equal(t, w.read("~/.gemini/mcp-server-enablement.json"), theirs)

	contains(t, w.run("mcp", "disable", "other").stderr, "no MCP server")
	w.settings(`{"mcp": {"excluded": ["Docs"]}}`)
	contains(t, w.run("mcp", "enable", "Docs").stderr, "stays off: it is in mcp.excluded")
}

func TestMCPSignIn(t *testing.T) {
	w := newWorld(t)
	authority := mcptest.Protect(t, mcpHandler())
	w.ok("mcp", "add", "--trust", "vault", authority.ServerURL)
	contains(t, w.ok("mcp", "list"), "needs sign-in", "pollux mcp auth vault")

	cmd := w.command("mcp", "auth", "vault")
	out := bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	must(out.ReadString('\n'))
	page, err := http.Get(strings.TrimSpace(must(out.ReadString('\n'))))
	check(err)
	page.Body.Close()
	equal(t, string(must(io.ReadAll(out))), "Signed in.\n")
	check(cmd.Wait())

	authority.Expire()
	w.model.Queue(llmtest.Use("mcp_vault_echo", obj{"a": 1}), llmtest.Say("Done."))
	w.ok("-p", "Go.")
	equal(t, w.model.Last().ResultText(), `{"a":1}`)
}
