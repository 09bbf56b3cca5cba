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

// schemaDir is schema/v1 in the npm package @agentclientprotocol/sdk, beside
// which lies v2. With it, every message that any test receives is checked.
var schemaDir = os.Getenv("POLLUX_ACP_SCHEMA")

var (
	schemasV1 = sync.OnceValue(func() map[string]*jsonschema.Schema { return compileSchemas(schemaDir) })
	schemasV2 = sync.OnceValue(func() map[string]*jsonschema.Schema { return compileSchemas(filepath.Join(schemaDir, "..", "v2")) })
)

// compileSchemas returns the schema of each method's parameters, and of its result under "METHOD result".
func compileSchemas(dir string) map[string]*jsonschema.Schema {
	all, compiler := map[string]*jsonschema.Schema{}, jsonschema.NewCompiler()
	for _, file := range []string{"schema.json", "schema.unstable.json"} {
		path := filepath.Join(dir, file)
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
}

// protocol checks the messages of one connection, by the version that initialize chose.
type protocol struct{ v2 bool }

// validate checks a message, which if it is a response answers the method asked.
func (p *protocol) validate(m message, asked string) error {
	key, value := m.Method, m.Params
	if m.Method == "" {
		key, value = asked+" result", m.Result
	}
	if key == "initialize result" && m.Error == nil {
		p.v2 = decode[struct{ ProtocolVersion int }](value).ProtocolVersion == 2
	}
	// session/set_model is Gemini CLI's own, and extensions begin with an underscore.
	if schemaDir == "" || m.Error != nil || key == " result" || key == "session/set_model result" || key[0] == '_' {
		return nil
	}
	schemas := schemasV1
	if p.v2 {
		schemas = schemasV2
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
	if new(protocol).validate(wrong, "") == nil {
		t.Error("a tool call without a title passed")
	}
	wrong.Params = []byte(`{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":""}}}`)
	if new(protocol).validate(wrong, "") != nil || (&protocol{v2: true}).validate(wrong, "") == nil {
		t.Error("a chunk without a messageId must pass in version 1 and fail in version 2")
	}
}
