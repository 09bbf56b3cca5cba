//go:build interop

package e2e

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// onLoopback makes the server, which has no option for it, listen on loopback
// alone, at a free port that it writes to the file port.
const onLoopback = `const net = require("net"), listen = net.Server.prototype.listen;
net.Server.prototype.listen = function () {
	return listen.call(this, 0, "127.0.0.1", () => require("fs").writeFileSync("port", String(this.address().port)));
};`

func TestMCPInteropEverything(t *testing.T) {
	program, err := exec.LookPath("mcp-server-everything")
	if err != nil {
		t.Fatal("install the npm package @modelcontextprotocol/server-everything: ", err)
	}
	for transport, path := range map[string]string{"stdio": "", "streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t)
			server := obj{"command": program}
			if path != "" {
				w.write("loopback.cjs", onLoopback)
				cmd := exec.CommandContext(t.Context(), program, transport)
				cmd.Dir, cmd.Env = w.project, append(cmd.Environ(), "NODE_OPTIONS=--require ./loopback.cjs")
				check(cmd.Start())
				t.Cleanup(func() { _ = cmd.Wait() })
				eventually(t, "the server to listen", func() bool { return w.read("port") != "" })
				server = obj{"url": "http://" + net.JoinHostPort("127.0.0.1", w.read("port")) + path}
			}
			w.mcpServers(obj{"all": server})
			e := w.editor()
			id := e.newSession()
			eventually(t, "the server to connect", func() bool { return strings.Contains(e.prompt(id, "/mcp").text(), ": connected") })
			useEverything(e, id)
			e.exit()
			lacks(t, e.shown().json()+e.stderr.String(), `MCP server \"all\":`, `MCP server "all":`)
		})
	}
}

func useEverything(e *editor, id string) {
	t := e.t
	use := func(name string, args obj) string { return e.use(id, llmtest.Call{Name: name, Args: args}) }
	contains(t, use("mcp_all_echo", obj{"message": "héllo"}), "Echo: héllo")
	contains(t, e.model.Last().System, "<server_instructions>")
	contains(t, use("mcp_all_get-sum", obj{"a": 2, "b": 40}), "42")
	contains(t, use("mcp_all_get-sum", obj{"a": "two"}), "Invalid")
	contains(t, use("mcp_all_get-structured-content", obj{"location": "Chicago"}), "temperature")
	contains(t, use("mcp_all_get-roots-list", nil), "file://"+e.project)
	contains(t, use("mcp_all_trigger-long-running-operation", obj{"duration": 1, "steps": 4}), "completed")
	contains(t, e.shown().json(), "1/4")
	use("mcp_all_get-tiny-image", nil)
	contains(t, fmt.Sprint(e.model.Last().Transcript(), e.model.Last().Results()), "image/png iVBOR")

	const document = "demo://resource/static/document/architecture.md"
	contains(t, use("list_mcp_resources", nil), document)
	contains(t, use("read_mcp_resource", obj{"uri": document}), "Architecture")
	contains(t, use("read_mcp_resource", obj{"uri": "demo://resource/dynamic/blob/7"}), "Resource 7")

	e.model.Queue(llmtest.Say("Sunny."))
	e.prompt(id, "/args-prompt New York --state=NY")
	contains(t, e.model.Last().Prompt(), "New York, NY")
}
