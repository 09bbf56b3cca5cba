package acp

import (
	"pollux/internal/wire/jsonrpc"
	"pollux/internal/wire/jsonx"
)

type initializeParams struct {
	ProtocolVersion    *int      `json:"protocolVersion"`
	ClientCapabilities jsonx.Raw `json:"clientCapabilities"`
}

type clientCapabilities struct {
	FS struct {
		ReadTextFile  capability `json:"readTextFile"`
		WriteTextFile capability `json:"writeTextFile"`
	} `json:"fs"`
	Terminal capability `json:"terminal"`
	Session  struct {
		Compaction capability `json:"compaction"`
		Notices    capability `json:"notices"`
	} `json:"session"`
	Subagents   capability `json:"subagents"`
	Elicitation struct {
		Form capability `json:"form"`
	} `json:"elicitation"`
}

// capability is offered with true or with an object. Any other shape is no error.
type capability bool

func (c *capability) UnmarshalJSON(data []byte) error {
	kind := jsonx.Raw(data).Kind()
	*c = kind == 't' || kind == '{'
	return nil
}

type initializeResult struct {
	ProtocolVersion   int       `json:"protocolVersion"`
	AgentInfo         agentInfo `json:"agentInfo"`
	AgentCapabilities jsonx.Raw `json:"agentCapabilities"`
	AuthMethods       jsonx.Raw `json:"authMethods"`
}

type agentInfo struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Version string `json:"version"`
}

const agentCapabilities = `{
	"loadSession": true,
	"promptCapabilities": {"image": true, "audio": true, "embeddedContext": true},
	"mcpCapabilities": {"http": true, "sse": true},
	"sessionCapabilities": {
		"list": {}, "delete": {}, "resume": {}, "close": {}, "fork": {}, "title": {},
		"additionalDirectories": {}, "systemPrompt": {"mode": {"override": {}}}
	},
	"auth": {"status": {}, "logout": {}}
}`

// initialize answers any version with 1, which is how the protocol negotiates.
func (s *server) initialize(r *jsonrpc.Request, p initializeParams) error {
	if p.ProtocolVersion == nil {
		return invalid("initialize needs a protocolVersion")
	}
	var client clientCapabilities
	_ = jsonx.Unmarshal(p.ClientCapabilities, &client) // the schema reads what is malformed as not offered
	s.client = client
	result := &initializeResult{
		ProtocolVersion:   1,
		AgentInfo:         agentInfo{Name: "pollux", Title: "Pollux", Version: s.Version},
		AgentCapabilities: jsonx.Raw(agentCapabilities),
		AuthMethods:       jsonx.Raw(authMethods),
	}
	if len(s.pending) > 0 {
		s.replyLater(r, result, nil)
	} else {
		_ = s.conn.Reply(r, result, nil) // nothing else is being sent, and this must come first
	}
	return nil
}
