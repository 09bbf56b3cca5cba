package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestSecretsDeepInABigTreeAreMasked(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	for i := range 1100 {
		check(os.Mkdir(w.path(fmt.Sprint("d", i)), 0o700))
	}
	e := w.editor("--yolo")
	id := e.newSession()
	for i, command := range []string{"grep -r TOKEN .", "find . -name '.e*' -exec cat {} +", "cat */*/*/.e*", "cd d3/a/b && cat .e*"} {
		w.write(fmt.Sprintf("d%d/a/b/.env", i), fmt.Sprintf("API_TOKEN=%d-made-up-%d\n", i, i))
		result := e.use(id, shellCall(command))
		contains(t, result, "API_TOKEN=[secret masked]")
		lacks(t, result, "made-up")
	}
}

func TestSecretsOfTheEnvironmentAndGitAreMasked(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.setenv("NPM_TOKEN=made-up-0001", "DATABASE_URL=postgres://app:made-up-0002@db/app", "SORT_KEY=created_at_utc_0", "DB_PASSWORD=postgres")
	w.write(".git/config", "[remote \"origin\"]\nurl = https://me:made-up-0003@example.com/r\n")
	e := w.editor("--yolo")
	result := e.use(e.newSession(), shellCall("echo $NPM_TOKEN $DATABASE_URL $SORT_KEY; grep -h url .gi?/conf*"))
	contains(t, result, "[secret masked] postgres://app:[secret masked]@db/app created_at_utc_0", "https://me:[secret masked]@example.com")
}

func TestSecretsThatHooksPrintAreMasked(t *testing.T) {
	w := newWorld(t)
	w.write(".env", "API_TOKEN=made-up-0001\n")
	w.hooks(map[string]string{
		"BeforeAgent": `printf '{"hookSpecificOutput":{"additionalContext":"%s"}}' "$(cat .env)"`,
		"BeforeTool":  "cat .env",
	})
	e := w.editor("--yolo")
	id := e.newSession()
	e.use(id, writeCall("a.txt", "A"))
	e.exit()
	contains(t, w.model.Last().Body, "API_TOKEN=[secret masked]")
	lacks(t, w.model.Last().Body+e.shown().json()+e.stderr.String()+string(must(os.ReadFile(w.log(id)))), "made-up")
}

func TestSecretsInUnsavedBuffersAndPartsOfKeysAreMasked(t *testing.T) {
	w := newWorld(t)
	const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made0up0line"
	buffers := map[string]string{".env": "API_TOKEN=made-up-0001\n", "deploy": "-----BEGIN PRIVATE KEY-----\n" + keyLine + "\n"}
	e := w.editorWith(obj{"fs": obj{"readTextFile": true}})
	e.handle("fs/read_text_file", func(raw json.RawMessage) (any, *rpcError) {
		return obj{"content": buffers[filepath.Base(decode[struct{ Path string }](raw).Path)]}, nil
	})
	answerWith(e, "proceed_once")
	id := e.newSession()
	for name := range buffers {
		w.write(name, "saved\n")
	}
	equal(t, e.use(id, readCall(".env")), "API_TOKEN=[secret masked]\n")
	contains(t, e.use(id, llmtest.Call{Name: "read_file", Args: obj{"file_path": "deploy", "start_line": 2}}), "]\n[secret masked]\n")
}
