package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// schemaDir is schema/v1 in the npm package @agentclientprotocol/sdk. With it,
// every message that any test receives is checked.
var schemaDir = os.Getenv("POLLUX_ACP_SCHEMA")

// schemas holds the schema of each method's parameters, and of its result under "METHOD result".
var schemas = sync.OnceValue(func() map[string]*jsonschema.Schema {
	all, compiler := map[string]*jsonschema.Schema{}, jsonschema.NewCompiler()
	for _, file := range []string{"schema.json", "schema.unstable.json"} {
		path := filepath.Join(schemaDir, file)
		for name, definition := range decode[struct {
			Defs map[string]struct {
				Method string `json:"x-method"`
			} `json:"$defs"`
		}](must(os.ReadFile(path))).Defs {
			key := definition.Method
			if key == "" || (file != "schema.json") != (key == "session/fork") {
				continue
			}
			if strings.HasSuffix(name, "Response") {
				key += " result"
			}
			all[key] = must(compiler.Compile(path + "#/$defs/" + name))
		}
	}
	return all
})

// validate checks a message, which if it is a response answers the method asked.
func validate(m message, asked string) error {
	key, value := m.Method, m.Params
	if m.Method == "" {
		key, value = asked+" result", m.Result
	}
	// session/set_model is Gemini CLI's own.
	if schemaDir == "" || m.Error != nil || key == " result" || key == "session/set_model result" {
		return nil
	}
	schema := schemas()[key]
	if schema == nil {
		return fmt.Errorf("the protocol has no %s", key)
	}
	return schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(value))))
}

func TestSchemaCatchesAWrongMessage(t *testing.T) {
	if schemaDir == "" {
		t.Skip("POLLUX_ACP_SCHEMA is not set, so messages are not checked against the protocol's schema")
	}
	wrong := message{Method: "session/update", Params: []byte(`{"sessionId":"s","update":{"sessionUpdate":"tool_call","toolCallId":"c"}}`)}
	if validate(wrong, "") == nil {
		t.Error("a tool call without a title passed")
	}
}
