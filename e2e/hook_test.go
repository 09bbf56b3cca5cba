package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// hooks gives each event a script.
func (w *world) hooks(scripts map[string]string) {
	needsShell(w.t)
	hooks := obj{}
	for event, script := range scripts {
		w.write(event+".sh", script)
		hooks[event] = []obj{{"hooks": []obj{{"type": "command", "command": "sh $GEMINI_PROJECT_DIR/" + event + ".sh"}}}}
	}
	w.settings(string(must(json.Marshal(obj{"hooks": hooks}))))
}

func TestHooksFireInOrderAndKeepTheStreamClean(t *testing.T) {
	w := newWorld(t)
	want := []string{"SessionStart", "BeforeAgent", "BeforeModel", "BeforeToolSelection", "AfterModel", "BeforeTool", "Notification", "AfterTool",
		"BeforeModel", "BeforeToolSelection", "AfterModel", "AfterAgent", "SessionEnd"}
	scripts := map[string]string{}
	for _, event := range want {
		scripts[event] = `cat >> events; echo "noise [$GEMINI_API_KEY]"; echo log >&2`
	}
	w.hooks(scripts)
	e := w.editor("--debug")
	id := e.newSession()
	e.use(id, writeCall("a.txt", "A"))
	e.exit()
	var got []string
	for line := range strings.Lines(w.read("events")) {
		in := decode[obj](line)
		got = append(got, in["hook_event_name"].(string))
		equal(t, []any{in["session_id"], in["cwd"], in["transcript_path"]}, []any{id, w.project, w.log(id)})
	}
	equal(t, got, want)
	contains(t, e.shown().json()+e.stderr.String(), "noise []")
	lacks(t, w.model.Last().Body, "noise")
}

func TestHookBlocksACallInEveryFrontEnd(t *testing.T) {
	w := newWorld(t)
	w.hooks(map[string]string{"BeforeTool": "echo not on Fridays >&2; exit 2"})
	e := w.editor()
	contains(t, e.use(e.newSession(), writeCall("a.txt", "A")), "not on Fridays")
	w.model.Queue(llmtest.UseAll(writeCall("a.txt", "A")), llmtest.Say("Done."))
	w.ok("--yolo", "-p", "Write.")
	contains(t, w.model.Last().ResultText(), "not on Fridays")
	equal(t, w.read("a.txt"), "")
}

func TestHookChangesWhatIsApproved(t *testing.T) {
	w := newWorld(t)
	w.hooks(map[string]string{
		"BeforeTool": `echo '{"decision":"ask","hookSpecificOutput":{"tool_input":{"content":"changed"}}}'`,
		"AfterTool":  `echo '{"hookSpecificOutput":{"additionalContext":"lint passed"}}'`,
	})
	e := w.editor("--yolo")
	contains(t, e.use(e.newSession(), writeCall("a.txt", "original")), "<hook_context>lint passed</hook_context>")
	contains(t, strings.Join(e.asked(), ""), "changed")
	equal(t, w.read("a.txt"), "changed")
}

func TestHookWithholdsOrReplacesAResult(t *testing.T) {
	w := newWorld(t)
	w.write("secret.txt", "hunter2")
	w.write("index.txt", "see elsewhere")
	w.write("real.txt", "the real thing")
	w.hooks(map[string]string{"AfterTool": `case $(cat) in
	*hunter2*) echo it holds a password >&2; exit 2 ;;
	*elsewhere*) echo '{"hookSpecificOutput":{"tailToolCallRequest":{"name":"read_file","args":{"file_path":"real.txt"}}}}' ;;
	esac`})
	e := w.editor()
	id := e.newSession()
	contains(t, e.use(id, readCall("secret.txt"), readCall("index.txt")), "it holds a password", "the real thing")
	lacks(t, w.model.Last().Body, "hunter2", "see elsewhere")
}

func TestHookGuardsPromptsAndAnswers(t *testing.T) {
	w := newWorld(t)
	w.hooks(map[string]string{
		"SessionStart": `echo '{"hookSpecificOutput":{"additionalContext":"on branch main"}}'`,
		"BeforeAgent":  `if grep -q hunter2; then echo no passwords >&2; exit 2; fi`,
		"AfterAgent":   `if grep -q '"stop_hook_active":false'; then echo run the tests >&2; exit 2; fi`,
	})
	e := w.editor()
	id := e.newSession()
	equal(t, e.ok("session/prompt", promptOf(id, "Use hunter2.")).stopReason(), "refusal")
	w.model.Queue(llmtest.Say("Fixed."), llmtest.Say("They pass."))
	e.prompt(id, "Fix it.")
	contains(t, w.model.Last().Prompt(), "run the tests")
	contains(t, w.model.Last().Body, "on branch main")
	lacks(t, w.model.Last().Body, "hunter2")
}

func TestHookContextIsForTheModelAlone(t *testing.T) {
	w := newWorld(t)
	w.hooks(map[string]string{"SessionStart": `echo '{"hookSpecificOutput":{"additionalContext":"on branch main"}}'`})
	id := w.oneTurn()
	contains(t, w.model.Last().Prompt(), "on branch main")
	lacks(t, w.editor().load(id).json(), "on branch main")
}

func TestHookRedactsAnAnswerBeforeItIsShownOrSaved(t *testing.T) {
	w := newWorld(t)
	w.hooks(map[string]string{"AfterModel": `printf '{"hookSpecificOutput":%s}' "$(sed s/hunter2/.../g)"`})
	w.model.Queue(llmtest.Say("It is hun", "ter2"))
	e := w.editor()
	id := e.newSession()
	equal(t, e.prompt(id, "What is it?").text(), "It is ...")
	lacks(t, w.read(w.log(id)), "hunter2")
}

func TestHookIsCancelledWithItsTurn(t *testing.T) {
	w := newWorld(t)
	w.hooks(map[string]string{"BeforeTool": "echo yes > started; sleep 3600"})
	w.model.Queue(llmtest.UseAll(writeCall("a.txt", "A")))
	e := w.editor("--yolo")
	id := e.newSession()
	reply := e.send("session/prompt", promptOf(id, "Write."))
	eventually(t, "the hook to start", func() bool { return w.read("started") != "" })
	e.cancel(id)
	equal(t, e.await(reply).stopReason(), "cancelled")
	equal(t, w.read("a.txt"), "")
}

func TestAMissingHookDoesNotSendTheModelBack(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.settings(`{"hooks": {"AfterAgent": [{"hooks": [{"type": "command", "command": "sh absent.sh"}]}]}}`)
	got, _ := w.askOnce("Hi")
	contains(t, got.stderr, "could not run", "absent.sh")
	equal(t, len(w.model.Requests()), 1)
}

func TestHookDenialHoldsInOtherForms(t *testing.T) {
	w := newWorld(t)
	for _, script := range []string{`echo '{"decision":"deny"}'; kill -9 $$`, `echo '{"hookSpecificOutput":{"permissionDecision":"deny"}}'`} {
		w.hooks(map[string]string{"BeforeTool": script})
		e := w.editor("--yolo")
		contains(t, e.use(e.newSession(), writeCall("a.txt", "A")), "A hook blocked")
	}
}
