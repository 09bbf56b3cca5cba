package acp

import (
	"strings"

	"pollux/internal/wire/jsonrpc"
	"pollux/internal/wire/jsonx"
)

type initializeParams struct {
	ProtocolVersion    *int      `json:"protocolVersion"`
	ClientCapabilities jsonx.Raw `json:"clientCapabilities"`
	// Version 2 has these instead.
	Info         jsonx.Raw `json:"info"`
	Capabilities jsonx.Raw `json:"capabilities"`
}

// wantsV2 is false for a client that names a later version but speaks in the words of the first.
func (p *initializeParams) wantsV2() bool {
	return *p.ProtocolVersion >= 2 && (p.Info != nil || p.ClientCapabilities == nil)
}

type clientCapabilities struct {
	v2 bool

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
	Meta              jsonx.Raw `json:"_meta"`
}

type initializeResultV2 struct {
	ProtocolVersion int       `json:"protocolVersion"`
	Info            agentInfo `json:"info"`
	Capabilities    jsonx.Raw `json:"capabilities"`
	AuthMethods     jsonx.Raw `json:"authMethods,omitzero"`
}

type agentInfo struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Version string `json:"version"`
}

const sessionCapabilities = `
	"loadSession": true,
	"promptCapabilities": {"image": true, "audio": true, "embeddedContext": true},
	"mcpCapabilities": {"http": true, "sse": true},
	"sessionCapabilities": {
		"list": {}, "delete": {}, "resume": {}, "close": {}, "fork": {}, "title": {},
		"additionalDirectories": {}, "systemPrompt": {"mode": {"override": {}}}
	}`

const capabilitiesV2 = `{
	"session": {
		"prompt": {"image": {}, "audio": {}, "embeddedContext": {}}, "mcp": {"stdio": {}, "http": {}},
		"delete": {}, "fork": {}, "title": {}, "additionalDirectories": {}, "systemPrompt": {"mode": {"override": {}}}
	},
	"auth": {"status": {}}
}`

// initialize answers with the latest version that both sides have.
func (s *server) initialize(r *jsonrpc.Request, p initializeParams) error {
	if p.ProtocolVersion == nil {
		return invalid("initialize needs a protocolVersion")
	}
	greet := s.greetV1
	if p.wantsV2() {
		greet = s.greetV2
	}
	result := greet(&p, agentInfo{Name: "pollux", Title: "Pollux", Version: s.Version})
	if len(s.pending) > 0 {
		s.replyLater(r, result, nil)
	} else {
		_ = s.conn.Reply(r, result, nil) // nothing else is being sent, and this must come first
	}
	return nil
}

func offered(capabilities jsonx.Raw) (client clientCapabilities) {
	_ = jsonx.Unmarshal(capabilities, &client) // the schema reads what is malformed as not offered
	return client
}

func (s *server) greetV1(p *initializeParams, info agentInfo) any {
	s.client = offered(p.ClientCapabilities)
	auth := `{"status": {}, "logout": {}}`
	if s.Host.Shared() {
		auth = `{"status": {}}`
	}
	return &initializeResult{
		ProtocolVersion:   1,
		AgentInfo:         info,
		AgentCapabilities: jsonx.Raw("{" + sessionCapabilities + `, "auth": ` + auth + "}"),
		AuthMethods:       jsonx.Raw("[" + authMethods + "," + googleLogin + "]"),
		Meta:              jsonx.Raw(`{"steering": {"supported": true}}`),
	}
}

func (s *server) greetV2(p *initializeParams, info agentInfo) any {
	// Files and terminals are gone from this version, and the rest is in its baseline.
	s.client = clientCapabilities{v2: true, Subagents: true, Elicitation: offered(p.Capabilities).Elicitation}
	s.client.Session.Compaction, s.client.Session.Notices = true, true
	result := &initializeResultV2{ProtocolVersion: 2, Info: info, Capabilities: jsonx.Raw(capabilitiesV2)}
	if !s.Host.Shared() { // to list a method is to promise auth/logout
		result.AuthMethods = jsonx.Raw("[" + strings.ReplaceAll(authMethods, `{"id":`, `{"type": "agent", "methodId":`) + "]")
	}
	return result
}
