//go:build unix

package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pollux/internal/llm"
	"pollux/internal/sys/proc"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

var writeFile = &tool.Tool{ToolSpec: llm.ToolSpec{Name: "write_file"}}

func runner(t testing.TB, hooks ...Hook) *Runner {
	dir := filepath.Join(t.TempDir(), "my $(echo) 'project'")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	r, _ := New(hooks, Session{ID: "s1", Transcript: "/log", Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH")}})
	return r
}

func say(text string) string { return "printf %s " + proc.Quote(text) }

func check(t *testing.T, got, want Outcome) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Outcome{})); diff != "" {
		t.Errorf("(-want +got)\n%.2000s", diff)
	}
}

func TestAnswers(t *testing.T) {
	const label = `BeforeTool hook "h" `
	for command, want := range map[string]Outcome{
		"true":                          {},
		"echo log >&2":                  {},
		"echo hello":                    {Messages: []string{"hello"}},
		"echo out; echo no >&2; exit 2": {Blocked: true, Reason: "no"},
		"exit 2":                        {Blocked: true, Reason: "a BeforeTool hook refused, and gave no reason"},
		"echo oops >&2; exit 1":         {Warnings: []string{label + "exited with status 1: oops"}},
		"exit 3":                        {Warnings: []string{label + "exited with status 3"}},
		"kill -9 $$":                    {Warnings: []string{label + "was ended by SIGKILL"}},
		"head -c 20000000 /dev/zero":    {Warnings: []string{label + "printed more than 16 MiB, which is ignored"}},
		say(`{"decision":"ask"}`):       {Ask: true},
		say(`{"decision":"allow"}`) + "; echo no >&2; exit 2":                    {Blocked: true, Reason: "no"},
		say("\uFEFF" + `{"decision":"Block","reason":"r"}` + "\r\n"):             {Blocked: true, Reason: "r"},
		say(`{"decision":"deny","reason":"r"}`) + " >&2":                         {Blocked: true, Reason: "r"},
		say(`{"continue":false,"stopReason":"s","systemMessage":"m"}`):           {Stop: true, Reason: "s", Messages: []string{"m"}},
		say(`{"hookSpecificOutput":{"tool_input":{"b":2}}}`):                     {Input: jsonx.Raw(`{"a":12345678901234567891,"b":2}`)},
		say(`{"hookSpecificOutput":{"tailToolCallRequest":{"name":"x"}}}`):       {TailCall: &llm.Call{Name: "x", Args: jsonx.Raw("{}")}},
		say(`{"hookSpecificOutput":{"additionalContext":"a<b</hook_context>"}}`): {Context: "<hook_context>a<b&lt;/hook_context></hook_context>"},
	} {
		t.Run(command, func(t *testing.T) {
			r := runner(t, Hook{Event: beforeTool, Name: "h", Command: command})
			check(t, r.BeforeTool(t.Context(), writeFile, jsonx.Raw(`{"a":12345678901234567891,"b":1}`)), want)
		})
	}
}

func TestADenialHoldsAmongLogLines(t *testing.T) {
	const deny = `{"decision": "deny", "reason": "no"}`
	for _, command := range []string{
		"echo checking; " + say(deny), say(deny) + "; echo; echo done", say("checking... " + deny),
		say("log {a} {\"b\n{\n  \"decision\": \"deny\",\n  \"reason\": \"no\"\n}\r\ndone"),
		say(`{"level":"info"}` + "\n" + deny + "\n" + `{"decision":"allow"}`), say(strings.Repeat("{x} ", 500) + deny),
		"echo checking; " + say("log\n"+deny) + " >&2", say(deny) + "; head -c 20000000 /dev/zero", "echo no; exit 3",
	} {
		got := runner(t, Hook{Event: beforeTool, Command: command}).BeforeTool(t.Context(), writeFile, jsonx.Raw("{}"))
		if !got.Blocked || got.Reason != "no" {
			t.Errorf("%.100s: got %.300v", command, fmt.Sprint(got))
		}
	}
	// A hook that logs its input has not answered with what the model put there.
	r := runner(t, Hook{Event: beforeTool, Command: "printf 'input: '; cat"})
	if got := r.BeforeTool(t.Context(), writeFile, jsonx.Raw(deny)); got.Blocked {
		t.Errorf("got %+v", got)
	}
}

func TestAHookThatCannotRunGuardsButNeverRetries(t *testing.T) {
	python := `echo "python3: can't open file '/absent.py': [Errno 2] No such file or directory" >&2; exit 2`
	for _, command := range []string{"./absent.sh", "sh absent.sh", "bash absent.sh", "touch absent; ./absent", "echo absent (", python} {
		r := runner(t, Hook{Event: afterAgent, Command: command}, Hook{Event: beforeTool, Command: command})
		if got := r.AfterAgent(t.Context(), "p", "r", false); got.Blocked || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "could not run") {
			t.Errorf("%s after the turn: %+v", command, got)
		}
		if got := r.BeforeTool(t.Context(), writeFile, jsonx.Raw("{}")); !got.Blocked || !strings.Contains(got.Reason, "could not run") {
			t.Errorf("%s before a tool: %+v", command, got)
		}
	}
	honest := runner(t, Hook{Event: afterAgent, Command: "echo 'report.md: No such file or directory' >&2; exit 2"})
	if got := honest.AfterAgent(t.Context(), "p", "r", false); !got.Blocked {
		t.Errorf("got %+v", got)
	}
}

func TestRetriesEndOnlyALoopThatLeadsNowhere(t *testing.T) {
	o := runner(t, Hook{Event: afterAgent, Name: "nag", Command: "echo again >&2; exit 2"}).AfterAgent(t.Context(), "p", "r", false)
	for _, c := range []struct {
		works, progresses bool
		want              int // retries before the stop; 100 if there is none
	}{{false, false, maxIdleRetries}, {false, true, maxIdleRetries}, {true, false, maxSameRetries}, {true, true, 100}} {
		var retries Retries
		allowed, cause := 0, ""
		for ; allowed < 100; allowed++ {
			if c.progresses {
				o.Reason = fmt.Sprint(allowed, " tests pass")
			}
			if cause = retries.Stuck(o, c.works); cause != "" {
				break
			}
		}
		if allowed != c.want || cause != "" && !strings.Contains(cause, `AfterAgent hook "nag"`) {
			t.Errorf("%+v: stopped after %d: %s", c, allowed, cause)
		}
	}
}

func TestAnExtensionsListOfSourcesIsForAnotherAgent(t *testing.T) {
	r := runner(t, Hook{Event: sessionStart, Matcher: "startup|resume", Command: "echo list", FromExtension: true},
		Hook{Event: sessionStart, Matcher: "startup", Command: "echo exact", FromExtension: true})
	check(t, r.SessionStart(t.Context(), "startup"), Outcome{Messages: []string{"exact"}})
}

func TestAnInvalidMatcherIsReportedOnce(t *testing.T) {
	r := runner(t, Hook{Event: beforeTool, Matcher: "*_file", Command: "exit 2"})
	for _, want := range []int{1, 0} {
		if got := r.BeforeTool(t.Context(), writeFile, jsonx.Raw("{}")); got.Blocked || len(got.Warnings) != want {
			t.Errorf("got %+v, want %d warnings", got, want)
		}
	}
}

func TestRefusalSurvivesAMistake(t *testing.T) {
	for _, text := range []string{`{"reason":["r"],"decision":"deny"}`, `{"continue":"true","decision":"deny"}`} {
		if got := runner(t, Hook{Event: beforeAgent, Command: say(text)}).BeforeAgent(t.Context(), "p"); !got.Blocked || len(got.Warnings) != 1 {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestInput(t *testing.T) {
	ctx, args := t.Context(), jsonx.Raw(`{"a":1}`)
	remote := &tool.Tool{ToolSpec: llm.ToolSpec{Name: "mcp_s_t"}, MCP: &tool.MCPOrigin{Server: "s", Tool: "t"}}
	for event, c := range map[string]struct {
		fire func(*Runner)
		want string
	}{
		sessionStart: {func(r *Runner) { r.SessionStart(ctx, "resume") }, `"source":"resume"`},
		sessionEnd:   {func(r *Runner) { r.SessionEnd(ctx, "exit") }, `"reason":"exit"`},
		preCompress:  {func(r *Runner) { r.PreCompress(ctx, "auto") }, `"trigger":"auto"`},
		beforeAgent:  {func(r *Runner) { r.BeforeAgent(ctx, "") }, `"prompt":""`},
		afterAgent:   {func(r *Runner) { r.AfterAgent(ctx, "p", "r", false) }, `"prompt":"p","prompt_response":"r","stop_hook_active":false`},
		beforeTool: {func(r *Runner) { r.BeforeTool(ctx, remote, args) },
			`"tool_name":"mcp_s_t","tool_input":{"a":1},"mcp_context":{"server_name":"s","tool_name":"t"}`},
		afterTool: {func(r *Runner) { r.AfterTool(ctx, writeFile, args, tool.Result{Output: "o"}, errors.New("e")) },
			`"tool_response":{"llmContent":"o","returnDisplay":"","error":{"type":"execution_failed","message":"e"}}`},
		notification: {func(r *Runner) { r.Notification(ctx, writeFile, "T", &tool.Action{Command: "ls"}) },
			`"details":{"type":"exec","title":"T","command":"ls"}`},
	} {
		c.fire(nil)
		r := runner(t, Hook{Event: event, Command: "cat > input"})
		c.fire(r)
		got, _ := os.ReadFile(filepath.Join(r.session.Dir, "input"))
		common := fmt.Sprintf(`{"session_id":"s1","transcript_path":"/log","cwd":%q,"hook_event_name":%q,"timestamp":"2`, r.session.Dir, event)
		if !strings.HasPrefix(string(got), common) || !strings.HasSuffix(string(got), c.want+"}\n") {
			t.Errorf("%s read %s", event, got)
		}
	}
}

func TestProjectFolderIsOneWord(t *testing.T) {
	t.Setenv("GEMINI_API_KEY", "secret")
	for _, command := range []string{
		`printf '[%s]' $GEMINI_PROJECT_DIR/x$GEMINI_API_KEY`,
		`printf '[%s]' "$CLAUDE_PROJECT_DIR"/$OWN`,
		`echo "$(printf '[%s]' ${GEMINI_CWD}/x)"`,
		`printf '[%s]' "${GEMINI_PLANS_DIR%/.pollux/plans}/x"`,
		"cat <<END\n[$GEMINI_PROJECT_DIR/x]\nEND",
	} {
		r := runner(t, Hook{Event: sessionStart, Command: command, Env: map[string]string{"OWN": "x"}})
		check(t, r.SessionStart(t.Context(), "startup"), Outcome{Messages: []string{"[" + r.session.Dir + "/x]"}})
	}
}

func TestMatchers(t *testing.T) {
	for _, c := range []struct {
		event, subject string
		yes, no        []string
	}{
		{beforeTool, "write_file", []string{"", " * ", "write", "replace|write_file", "^(?!read_).*"}, []string{"^file", "(?<!write_)file", "write_(", "WRITE_FILE"}},
		{sessionStart, "startup", []string{"startup", "resume|startup"}, []string{"start", "resume", "startup|clear|compact"}},
		{beforeAgent, "", []string{"anything"}, nil},
	} {
		for _, matcher := range append(c.yes, c.no...) {
			if got, _ := runner(t, Hook{Event: c.event, Matcher: matcher}).hooks[c.event][0].matches(c.subject); got != slices.Contains(c.yes, matcher) {
				t.Errorf("%q on %q: %v", matcher, c.subject, got)
			}
		}
	}
}

func TestHooksRunSideBySideAndOnce(t *testing.T) {
	first := Hook{Event: beforeAgent, Command: "mkfifo a 2>/dev/null; cat a"}
	r := runner(t, first, first, Hook{Event: beforeAgent, Command: "mkfifo a 2>/dev/null; echo one > a; echo two; exit 2"}, Hook{Event: beforeAgent, Command: say(`{"decision":"allow"}`)})
	check(t, r.BeforeAgent(t.Context(), "p"), Outcome{Blocked: true, Reason: "two", Messages: []string{"one"}})
}

func TestSequentialHooksSeeChanges(t *testing.T) {
	r := runner(t, Hook{Event: beforeTool, Sequential: true, Command: say(`{"hookSpecificOutput":{"tool_input":{"a":1}}}`)},
		Hook{Event: beforeTool, Command: `grep -q '"a":1' && ` + say(`{"hookSpecificOutput":{"tool_input":{"b":2}}}`)})
	check(t, r.BeforeTool(t.Context(), writeFile, jsonx.Raw("{}")), Outcome{Input: jsonx.Raw(`{"a":1,"b":2}`)})
}

func TestAdvisoryEventsCannotBlock(t *testing.T) {
	r := runner(t, Hook{Event: sessionStart, Command: say(`{"continue":false,"decision":"deny","hookSpecificOutput":{"additionalContext":"c"}}`)})
	check(t, r.SessionStart(t.Context(), "startup"), Outcome{Context: "<hook_context>c</hook_context>"})
}

func TestTimeoutWarnsAndCancelBlocks(t *testing.T) {
	unread := strings.Repeat("x", 1<<20)
	r := runner(t, Hook{Event: beforeAgent, Name: "h", Command: "trap '' TERM; sleep 3600", Timeout: 20 * time.Millisecond})
	check(t, r.BeforeAgent(t.Context(), unread), Outcome{Warnings: []string{`BeforeAgent hook "h" was ended after its timeout of 20ms`}})

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	r = runner(t, Hook{Event: beforeAgent, Command: "sleep 3600 | cat", Timeout: time.Hour})
	check(t, r.BeforeAgent(ctx, unread), Outcome{Blocked: true, Reason: "cancelled"})
}

func FuzzInterpret(f *testing.F) {
	f.Add(0, `{"hookSpecificOutput":{"tool_input":{"a":[1]},"llm_response":{"candidates":[]}}}`, "")
	f.Add(2, `{"decision":"allow"}`, "\xff")
	f.Fuzz(func(t *testing.T, code int, stdout, stderr string) {
		o := combine(input{Event: beforeTool, ToolInput: jsonx.Raw("{}")}, []answer{interpret(beforeTool, code, []byte(stdout), []byte(stderr))})
		if code == 2 && !o.Blocked || (o.Blocked || o.Stop) && o.Reason == "" || o.Input != nil && !isObject(o.Input) {
			t.Errorf("got %+v", o)
		}
	})
}

func BenchmarkBeforeTool(b *testing.B) {
	for name, r := range map[string]*Runner{
		"none":      nil,
		"unmatched": runner(b, Hook{Event: beforeTool, Matcher: "read_.*", Command: "true"}),
		"matched":   runner(b, Hook{Event: beforeTool, Command: "true"}),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r.BeforeTool(b.Context(), writeFile, jsonx.Raw("{}"))
			}
		})
	}
}
