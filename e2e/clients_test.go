//go:build interop

package e2e

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"pollux/internal/llm/llmtest"
)

// fixThenContinue scripts a turn that edits a file and runs a command. The
// result checks that it did, and that a later turn had its history.
func (w *world) fixThenContinue() (verify func()) {
	w.write("a.txt", "helo\n")
	w.model.Queue(llmtest.UseAll(replaceCall("a.txt", "helo", "hello"), shellCall("cat a.txt")), llmtest.Say("Fixed."), llmtest.Say("Still fixed."))
	return func() {
		w.t.Helper()
		equal(w.t, w.read("a.txt"), "hello\n")
		contains(w.t, w.model.Requests()[1].Results()[1].Output, "hello")
		history := w.model.Last().Transcript()
		equal(w.t, []string{history[0], history[3], history[4]}, []string{"user: Fix it.", "model: Fixed.", "user: And now?"})
	}
}

// outside runs a program that is not ours, in the project.
func (w *world) outside(program string, args ...string) string {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = w.project, w.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func TestInteropAcpx(t *testing.T) {
	w := newWorld(t)
	verify := w.fixThenContinue()
	acpx := func(args ...string) string {
		return w.outside("acpx", append([]string{"--agent", binary + " --acp", "--approve-all", "--ttl", "1"}, args...)...)
	}
	acpx("sessions", "new")
	contains(t, acpx("prompt", "Fix it."), "Fixed.")
	eventually(t, "acpx to end the agent", func() bool { return !strings.Contains(acpx("status"), "running") })
	contains(t, acpx("prompt", "And now?"), "Still fixed.")
	acpx("sessions", "close")
	verify()
	contains(t, w.ok("--list-sessions"), "(1)")
}

func TestInteropTypeScriptSDK(t *testing.T) {
	w := newWorld(t)
	verify := w.fixThenContinue()
	out := w.outside("node", must(filepath.Abs("testdata/client.mjs")), filepath.Join(schemaDir, "..", ".."), binary)
	contains(t, out, "listed Fix it.", "user_message_chunk Fix it.", "agent_message_chunk Still fixed.")
	equal(t, []int{strings.Count(out, "agent_message_chunk Fixed."), strings.Count(out, "tool_call_update completed")}, []int{2, 4})
	lacks(t, out, "Error")
	verify()
}

func TestInteropTypeScriptSDKVersion2(t *testing.T) {
	w := newWorld(t)
	verify := w.fixThenContinue()
	out := w.outside("node", must(filepath.Abs("testdata/client_v2.mjs")), filepath.Join(schemaDir, "..", ".."), binary)
	contains(t, out, "state_update requires_action", "-helo\n+hello", "listed Fix it.", "replay_complete", "offers mode command", "same message true", "Still fixed.")
	equal(t, []int{strings.Count(out, "user_message Fix it."), strings.Count(out, "tool_call_update completed")}, []int{2, 4})
	lacks(t, out, "Error")
	verify()
}

type goClient struct {
	sdk.Client // the agent may use nothing else
	mu         sync.Mutex
	answers    string
}

func (c *goClient) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if chunk := n.Update.AgentMessageChunk; chunk != nil {
		c.answers += chunk.Content.Text.Text
	}
	return nil
}

func (*goClient) RequestPermission(context.Context, sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	selected := &sdk.RequestPermissionOutcomeSelected{OptionId: "proceed_once"}
	return sdk.RequestPermissionResponse{Outcome: sdk.RequestPermissionOutcome{Selected: selected}}, nil
}

func TestInteropGoSDK(t *testing.T) {
	w := newWorld(t)
	verify := w.fixThenContinue()
	ctx, client := t.Context(), new(goClient)
	var id sdk.SessionId
	for _, prompt := range []string{"Fix it.", "And now?"} {
		cmd := w.command("--acp")
		conn := sdk.NewClientSideConnection(client, must(cmd.StdinPipe()), must(cmd.StdoutPipe()))
		check(cmd.Start())
		must(conn.Initialize(ctx, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}))
		if id == "" {
			id = must(conn.NewSession(ctx, sdk.NewSessionRequest{Cwd: w.project, McpServers: []sdk.McpServer{}})).SessionId
		} else {
			must(conn.LoadSession(ctx, sdk.LoadSessionRequest{SessionId: id, Cwd: w.project, McpServers: []sdk.McpServer{}}))
		}
		answer := must(conn.Prompt(ctx, sdk.PromptRequest{SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)}}))
		equal(t, answer.StopReason, sdk.StopReasonEndTurn)
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
	client.mu.Lock()
	defer client.mu.Unlock()
	equal(t, client.answers, "Fixed.Fixed.Still fixed.")
	verify()
}
