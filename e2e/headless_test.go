package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestPromptSources(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "PRIVATE")
	for _, c := range []struct {
		stdin, want string
		args        []string
	}{
		{"", "a b", []string{"-p", "a b"}},
		{"", "a b", []string{"a", "b"}},
		{"piped", "piped", nil},
		{"piped", "piped\n\nasked", []string{"-p", "asked"}},
		{"\xff\xfeh\x00i\x00", "hi", nil},
		{"/help @a.txt", "/help @a.txt\n\nasked", []string{"-p", "asked"}},
		{"", "--resume", []string{"-p", "--resume", "-o", "text"}},
	} {
		equal(t, w.pipe(c.stdin, c.args...), exit{stdout: "OK\n"})
		equal(t, w.model.Last().Transcript(), []string{"user: " + c.want})
	}
	contains(t, w.pipe(strings.Repeat("x", 8<<20+1)).stderr, "8 MiB")
}

func TestResumeAndDelete(t *testing.T) {
	w := newWorld(t)
	w.ok("--session-id", "older", "-p", "One.")
	w.ok("--session-id", "other", "-p", "Two.")
	equal(t, w.run("--session-id", "older", "-p", "Clash.").status, 42)
	for _, c := range []struct {
		args  []string
		first string
	}{{[]string{"--resume"}, "Two."}, {[]string{"-r", "1"}, "One."}, {[]string{"--resume=other"}, "Two."}, {[]string{"-r", "older"}, "One."}} {
		w.ok(append(c.args, "-p", "More.")...)
		equal(t, w.model.Last().Transcript()[0], "user: "+c.first)
	}
	contains(t, w.run("sessions", "delete", "o").stderr, "older", "other")
	for _, unknown := range []string{"o", "olde", "3", "0", "nobody", ""} {
		equal(t, w.run("--delete-session", unknown).status, 42)
	}
	equal(t, w.ok("--delete-session", "1"), "Deleted session 1: One. (Just now)\n")
	equal(t, w.ok("--list-sessions"), "\nAvailable sessions for this project (1):\n  1. Two. (Just now) [other]\n")
}

func TestJSONOutput(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "one\ntwo\n")
	w.model.Queue(func(_ *llmtest.Request, r *llmtest.Response) {
		r.Text("Editing.")
		r.Use(replaceCall("a.txt", "two", "2\n3"), readCall("missing"))
	}, llmtest.Say("Done."))
	got := decode[struct {
		SessionID string `json:"session_id"`
		Response  string
		Stats     struct {
			Models map[string]struct {
				API    struct{ TotalRequests int }
				Tokens struct{ Prompt int }
				Roles  map[string]struct{ TotalRequests int }
			}
			Tools struct{ TotalCalls, TotalSuccess, TotalFail int }
			Files struct{ TotalLinesAdded, TotalLinesRemoved int }
		}
	}](w.ok("-y", "-o", "json", "-p", "Go."))
	w.log(got.SessionID)
	equal(t, got.Response, "Done.")
	model, tools, files := got.Stats.Models["gemini-3.8-flash"], got.Stats.Tools, got.Stats.Files
	equal(t, []int{model.API.TotalRequests, model.Roles["main"].TotalRequests, tools.TotalCalls, tools.TotalSuccess, tools.TotalFail}, []int{2, 2, 2, 1, 1})
	equal(t, []int{files.TotalLinesAdded, files.TotalLinesRemoved}, []int{2, 1})
	equal(t, model.Tokens.Prompt, w.model.Requests()[0].Tokens+w.model.Last().Tokens)
}

// failures returns the error message of each result in the output.
func failures(t *testing.T, format, output string) []string {
	t.Helper()
	var messages []string
	for documents := json.NewDecoder(strings.NewReader(output)); format != "text" && documents.More(); {
		var document struct {
			Type, Status string
			Error        struct{ Message string }
		}
		if err := documents.Decode(&document); err != nil {
			t.Fatalf("%v in %s", err, output)
		}
		if format == "json" || document.Type == "result" && document.Status == "error" {
			messages = append(messages, document.Error.Message)
		}
	}
	return messages
}

func TestEveryFailureEndsInOneResult(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*world)
		args    []string
		status  int
		cause   string
	}{
		"unknown flag":      {nil, []string{"--frobnicate"}, 1, "--frobnicate"},
		"clashing flags":    {nil, []string{"-y", "--approval-mode", "plan"}, 1, "together"},
		"command as prompt": {nil, []string{"sessions", "prune"}, 1, "before any flag"},
		"no prompt":         {nil, []string{"-p", ""}, 42, "no prompt"},
		"unknown session":   {nil, []string{"--resume", "nobody"}, 42, "nobody"},
		"no key":            {func(w *world) { w.setenv("GEMINI_API_KEY=", "GOOGLE_GEMINI_BASE_URL=") }, nil, 41, "GEMINI_API_KEY"},
		"bad settings":      {func(w *world) { w.settings("{\n oops") }, nil, 52, "settings.json"},
		"API error":         {func(w *world) { w.model.Set(llmtest.Fail(403, "THE CAUSE")) }, nil, 1, "THE CAUSE"},
		"refusal":           {func(w *world) { w.model.Set(llmtest.Finish("SAFETY", "I was say")) }, nil, 1, "SAFETY"},
		"cut short":         {func(w *world) { w.model.Set(llmtest.Finish("MAX_TOKENS", "I was say")) }, nil, 1, "limit on output"},
		"loop":              {func(w *world) { w.model.Set(llmtest.UseAll(readCall("x"))) }, nil, 53, "same call"},
		"store":             {func(w *world) { w.write("~/.pollux/projects", "a file") }, nil, 1, "not a directory"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if c.arrange != nil {
				c.arrange(w)
			}
			for _, format := range []string{"text", "json", "stream-json"} {
				got := w.run(append(append([]string{"-p", "Go."}, c.args...), "-o", format)...)
				equal(t, got.status, c.status)
				equal(t, strings.Count(got.stderr, c.cause), 1)
				if results := failures(t, format, got.stdout); format != "text" {
					equal(t, len(results), 1)
					contains(t, strings.Join(results, ""), c.cause)
				}
			}
		})
	}
}

func TestSignalsSaveTheTurn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send these signals")
	}
	for signal, status := range map[os.Signal]int{os.Interrupt: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			w.model.Queue(llmtest.Stall("Half"))
			cmd := w.command("--session-id", "s", "-o", "stream-json", "-p", "Go.")
			out := bufio.NewReader(must(cmd.StdoutPipe()))
			check(cmd.Start())
			for !strings.Contains(must(out.ReadString('\n')), "Half") {
			}
			check(cmd.Process.Signal(signal))
			equal(t, len(failures(t, "stream-json", string(must(io.ReadAll(out))))), 1)
			_ = cmd.Wait() // the status is checked next
			equal(t, cmd.ProcessState.ExitCode(), status)
			contains(t, w.read(w.log("s")), "Half")
		})
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Stall("Half"))
	reader, writer, err := os.Pipe()
	check(err)
	defer writer.Close()
	reader.Close()
	var stderr bytes.Buffer
	cmd := w.command("-p", "Go.")
	cmd.Stdout, cmd.Stderr = writer, &stderr
	equal(t, cmd.Run(), nil)
	equal(t, stderr.String(), "")
}

func TestCompletion(t *testing.T) {
	w := newWorld(t)
	w.ok("--session-id", "my_session", "-p", "Go.")
	for shell, script := range map[string]string{
		"bash": `source <(pollux completion bash); COMP_WORDS=(pollux --resume my); COMP_CWORD=2; __start_pollux; echo $COMPREPLY`,
		"fish": `pollux completion fish | source; complete -C 'pollux --resume=my'`,
		"zsh":  `compdef() { :; }; _describe() { print -l $completions; }; source <(pollux completion zsh); words=(pollux sessions show my) CURRENT=4; _pollux`,
	} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(shell, "is not installed")
			}
			cmd := exec.Command(shell, "-c", script)
			cmd.Dir, cmd.Env = w.project, append(slices.Clone(w.env), "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
			out, _ := cmd.CombinedOutput() // the output says what went wrong
			contains(t, string(out), "my_session")
		})
	}
}

func TestHelpAndVersionAreNotPrompts(t *testing.T) {
	w := newWorld(t)
	equal(t, w.ok("help"), w.ok("--help"))
	equal(t, w.ok("version"), w.ok("--version"))
	equal(t, w.ok("help", "sessions", "fork"), w.ok("sessions", "fork", "-h"))
	contains(t, w.ok("-d", "mcp", "help"), "auth")
	equal(t, len(w.stored()), 0)
	for _, words := range [][]string{{"help", "me", "with", "this"}, {"version", "the", "files"}, {"--", "doctor"}} {
		w.ok(words...)
		contains(t, w.model.Last().Body, strings.TrimPrefix(strings.Join(words, " "), "-- "))
	}
}

func TestContinue(t *testing.T) {
	w := newWorld(t)
	w.oneTurn()
	w.ok("-c", "Go on.")
	contains(t, w.model.Last().Body, "First answer.", "Go on.")
}

func TestResumeWithNoSessionStartsOne(t *testing.T) {
	w := newWorld(t)
	got := w.run("--resume", "latest", "-p", "First.")
	equal(t, got.status, 0)
	contains(t, got.stderr, "new one")
	equal(t, w.run("--resume", "latest", "-p", "Second.").stderr, "")
	contains(t, w.model.Last().Body, "First.")
}

func TestNumberedNameIsNoPrefix(t *testing.T) {
	w := newWorld(t)
	w.ok("--session-id", "job-12", "-p", "Go.")
	equal(t, []int{w.run("sessions", "delete", "job-1").status, w.run("--resume", "job-1", "-p", "Go.").status}, []int{42, 42})
	contains(t, w.ok("sessions", "show", "job"), "Go.")
	id := w.oneTurn()
	w.ok("--resume", id[:9], "-p", "Go.")
	contains(t, w.model.Last().Body, "First answer.")
}

func TestListFlagsKeepQuotesAndParentheses(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(shellCall(`echo "a,b" c`), writeCall("made", "x")))
	w.ok("--allowed-tools", `run_shell_command(echo "a,b"), write_file`, "-p", "Go.")
	contains(t, w.model.Last().Results()[0].Output, "a,b c")
	equal(t, w.read("made"), "x")
}

func TestNextProcessCanReadWhatTheLastCould(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("~/extra/a.txt", "FROM THE EXTRA FOLDER")
	var saved []string
	for _, from := range []string{"100001", "500001"} {
		w.model.Queue(llmtest.UseAll(shellCall("seq " + from + " 900000")))
		if saved == nil {
			w.ok("--session-id", "s", "--include-directories", "../home/extra", "-y", "-p", "Go.")
		} else {
			w.ok("--resume", "-y", "-p", "Go.")
		}
		saved = append(saved, regexp.MustCompile(`/\S+\.txt`).FindString(w.model.Last().ResultText()))
	}
	w.model.Queue(llmtest.UseAll(readCall(saved[0]), readCall(saved[1]), readCall(w.path("~/extra/a.txt"))))
	w.ok("--resume", "-p", "Read on.")
	contains(t, w.model.Last().ResultText(), "100001", "500001", "FROM THE EXTRA FOLDER")
	w.ok("--delete-session", "s")
	equal(t, w.read(saved[0]), "")
}

func TestSlowPipelineIsWaitedForAndAnIdleCallerIsNot(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows who holds a pipe")
	}
	w := newWorld(t)
	idle := w.command("-p", "Idle.")
	defer must(idle.StdinPipe()).Close()
	contains(t, string(must(idle.CombinedOutput())), "not used", "OK")

	// The first command writes only once Pollux has said that it is waiting.
	slow := exec.Command("sh", "-c", `(until [ -s err ]; do sleep 0.05; done; printf late) | "$0" -p Slow. 2>err`, binary)
	slow.Dir, slow.Env = w.project, w.env
	check(slow.Run())
	equal(t, w.model.Last().Transcript(), []string{"user: late\n\nSlow."})
}
