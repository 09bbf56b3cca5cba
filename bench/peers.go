//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// contender is an agent in the comparison.
type contender struct {
	name, binary string
	// configure points it at the world's model, has it ask nothing, and keeps it off the network.
	configure func(*world)
	// shell names its tool for commands, if it can undo what they do.
	shell string
	// lists says whether it can list Gemini CLI's sessions.
	lists bool
}

func pollux(binary string) contender {
	return contender{name: "Pollux", binary: binary, configure: func(*world) {}, shell: "run_shell_command", lists: true}
}

func floor(binary string) contender {
	return contender{name: "Floor", binary: binary, configure: func(*world) {}}
}

// installPeers takes each agent from its makers' npm package. Those with a
// native program are started directly, without their launcher in JavaScript.
func installPeers() []contender {
	dir := filepath.Join(must(os.UserCacheDir()), "pollux-bench")
	install := exec.Command("npm", "install", "--silent", "--prefer-offline", "--prefix", dir,
		"@aaif/goose-binary-linux-x64@1.52.0", "@zed-industries/codex-acp-linux-x64@0.16.0", "opencode-linux-x64@1.19.5", "@google/gemini-cli@0.72.0")
	install.Stderr = os.Stderr
	check(install.Run())
	modules := dir + "/node_modules/"
	return []contender{
		{name: "goose 1.52", binary: modules + "@aaif/goose-binary-linux-x64/bin/goose", configure: configureGoose},
		{name: "codex-acp 0.16", binary: modules + "@zed-industries/codex-acp-linux-x64/bin/codex-acp", configure: configureCodex},
		{name: "opencode 1.19", binary: modules + "opencode-linux-x64/bin/opencode", configure: configureOpencode, shell: "bash"},
		{name: "Gemini CLI 0.72", binary: modules + ".bin/gemini", configure: func(w *world) { w.login = "gemini-api-key" }, lists: true},
	}
}

func configureGoose(w *world) {
	w.acp = []string{"acp"}
	w.env = append(w.env, "GOOSE_PROVIDER=openai", "GOOSE_MODEL=gpt-4o", "OPENAI_API_KEY=none", "OPENAI_HOST="+w.model.URL,
		"GOOSE_CONTEXT_LIMIT=2000000", "GOOSE_DISABLE_SESSION_NAMING=true", "GOOSE_DISABLE_KEYRING=1",
		"GOOSE_TELEMETRY_ENABLED=false", "GOOSE_TELEMETRY_OFF=1")
}

func configureCodex(w *world) {
	w.acp = nil
	write(w.home+"/.codex/config.toml", fmt.Sprintf(`model = "gpt-5.2"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = { apps = false, plugins = false }
model_providers.scripted = { name = "Scripted", wire_api = "responses", base_url = "%s/v1" }
`, w.model.URL))
}

func configureOpencode(w *world) {
	w.acp = []string{"acp"}
	for _, feature := range []string{"AUTOCOMPACT", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"} {
		w.env = append(w.env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	w.env = append(w.env, "npm_config_offline=true", "OPENCODE_CONFIG_CONTENT="+string(must(json.Marshal(obj{
		"model": "google/gemini-3-flash-preview", "share": "disabled",
		"agent":    obj{"title": obj{"disable": true}},
		"provider": obj{"google": obj{"options": obj{"baseURL": w.model.URL + "/v1beta", "apiKey": "none"}}},
	}))))
}
