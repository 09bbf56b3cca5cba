package e2e

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// askOnce runs a headless turn and returns how it ended and what the model was sent.
func (w *world) askOnce(prompt string, flags ...string) (exit, *llmtest.Request) {
	w.t.Helper()
	w.model.Queue(llmtest.Say("Done."))
	got := w.run(append(flags, "-p", prompt)...)
	if got.status != 0 {
		w.t.Fatalf("%+v", got)
	}
	return got, w.model.Last()
}

func TestSettingsApplyInLayers(t *testing.T) {
	w := newWorld(t)
	w.settings("\ufeff{\r\n  // saved on Windows\r\n  \"model\": {\"name\": \"gemini-2.5-pro\"},\r\n  \"tools\": {\"exclude\": [\"glob\"],},\r\n}")
	w.write(".gemini/settings.json", `{"model": {"name": "${WANTED:-none}"}, "tools": {"exclude": ["grep_search"]}}`)
	w.write(".env", "WANTED=gemini-2.5-flash\n")
	got, request := w.askOnce("Hi")
	equal(t, got.stderr, "")
	equal(t, request.Model, "gemini-2.5-flash")
	for name, offered := range map[string]bool{"read_file": true, "glob": false, "grep_search": false} {
		equal(t, slices.Contains(request.Tools, name), offered)
	}
}

func TestRequestTimeoutSetting(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"model": {"requestTimeoutMs": 50}, "general": {"maxAttempts": 1}}`)
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	w.setenv("GOOGLE_GEMINI_BASE_URL=http://" + silent.Addr().String())
	contains(t, w.run("-p", "Hi").stderr, "50ms")
}

func TestEachSessionHasItsFoldersSettings(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	var ids []string
	models := []string{"gemini-2.5-pro", "gemini-2.5-flash"}
	for _, model := range models {
		w.write(model+"/.env", "GEMINI_MODEL="+model)
		ids = append(ids, e.newSession(obj{"cwd": w.path(model)}))
	}
	for i, id := range ids {
		w.model.Queue(llmtest.Say("Done."))
		e.prompt(id, "Hi")
		equal(t, w.model.Last().Model, models[i])
	}
}

func TestBrokenSettingsStopTheStart(t *testing.T) {
	w := newWorld(t)
	for text, cause := range map[string]string{
		"{\n  \"model\": {}\n  \"tools\": {}\n}":            "not valid JSON",
		"{\n\n  \"security\": {\"enableConseca\": true}\n}": "security.enableConseca cannot be honoured",
	} {
		w.settings(text)
		place := filepath.Join(w.home, ".gemini", "settings.json") + ":3"
		got := w.run("-p", "Hi")
		equal(t, got.status, 52)
		contains(t, got.stderr, place, cause)

		e := w.editor()
		contains(t, e.fails("session/new", e.where("")).Message, place, cause)
		w.settings("{}")
		e.newSession()
	}
}

func TestCommandsGetOnlyTheAgentsDotEnvAndNoKeys(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.settings(`{"providers": {"local": {"baseUrl": "http://localhost:1/v1", "apiKeyEnv": "LOCAL_KEY"}},
		"hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "{ env; echo $DATABASE; } > seen"}]}]}}`)
	w.write(".env", "DATABASE=real.db\n")
	w.write(".pollux/.env", "GREETING='hello $there'\nLOCAL_KEY=local-secret-0123456789\nCOPY=Bearer local-secret-0123456789\nPOLLUX_HOME=moved\n")
	e := w.editor()
	id := e.newSession()
	for _, seen := range []string{e.use(id, shellCall("env")), w.read("seen")} {
		contains(t, seen, "GREETING=hello $there")
		lacks(t, seen, "real.db", "LOCAL_KEY", "COPY=", "GEMINI_API_KEY", "POLLUX_HOME")
	}
	w.log(id)
}

func TestKeyOfAProjectIsAnnouncedAndNeedsTrust(t *testing.T) {
	w := newWorld(t)
	i := slices.IndexFunc(w.env, func(entry string) bool { return strings.HasPrefix(entry, "GEMINI_API_KEY=") })
	w.write(".env", w.env[i])
	w.env = slices.Delete(w.env, i, i+1)
	got, _ := w.askOnce("Hi")
	contains(t, got.stderr, "Using GEMINI_API_KEY from "+w.path(".env"))

	w.distrust()
	contains(t, w.run("doctor").stdout, "left out its .env")
	lacks(t, w.run("doctor").stdout, "GEMINI_API_KEY comes from")
}

func TestExtensionThatCannotBeHonouredIsSwitchedOff(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"good", "bad"} {
		w.write("~/.gemini/extensions/"+name+"/gemini-extension.json", `{"name": "`+name+`"}`)
		w.write("~/.gemini/extensions/"+name+"/GEMINI.md", name+"-RULE")
	}
	w.write("~/.gemini/extensions/bad/policies/p.toml", "[[rule]]\ntoolName = 'run_shell_command'\ncommandRegex = 'rm (?!x)'\ndecision = 'deny'\npriority = 1\n")
	got, request := w.askOnce("Hi")
	contains(t, got.stderr, "Extension bad is not used", "p.toml")
	contains(t, request.System, "good-RULE")
	lacks(t, request.System, "bad-RULE")
}

func TestInstalledExtensionWorks(t *testing.T) {
	w := newWorld(t)
	const dir = "~/.gemini/extensions/kit/"
	w.write(dir+"gemini-extension.json", `{"name": "kit", "version": "1.0.0", "excludeTools": ["glob"]}`)
	w.write(dir+"GEMINI.md", "KIT-RULE")
	w.write(dir+"commands/ship.toml", `prompt = "KIT-COMMAND"`)
	w.write(dir+"skills/pack/SKILL.md", "---\nname: pack\ndescription: KIT-SKILL\n---\n")
	_, request := w.askOnce("/ship")
	contains(t, request.Body, "KIT-RULE", "KIT-COMMAND", "KIT-SKILL")
	equal(t, slices.Contains(request.Tools, "glob"), false)

	_, request = w.askOnce("/ship", "-e", "none")
	lacks(t, request.Body, "KIT-")
	equal(t, slices.Contains(request.Tools, "glob"), true)
}
