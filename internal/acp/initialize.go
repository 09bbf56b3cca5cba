package acp

import "pollux/internal/jsonx"

type initializeParams struct {
	ProtocolVersion    *int               `json:"protocolVersion"`
	ClientCapabilities clientCapabilities `json:"clientCapabilities"`
}

// clientCapabilities has a non-nil pointer for each marker that the client sent.
type clientCapabilities struct {
	FS struct {
		ReadTextFile  bool `json:"readTextFile"`
		WriteTextFile bool `json:"writeTextFile"`
	} `json:"fs"`
	Terminal bool `json:"terminal"`
	Session  struct {
		Compaction *empty `json:"compaction"`
		Notices    *empty `json:"notices"`
	} `json:"session"`
	Subagents   *empty `json:"subagents"`
	Plan        *empty `json:"plan"`
	Elicitation struct {
		Form *empty `json:"form"`
	} `json:"elicitation"`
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
func (s *server) initialize(_ *request, p initializeParams) (*initializeResult, error) {
	if p.ProtocolVersion == nil {
		return nil, invalid("initialize needs a protocolVersion")
	}
	s.mu.Lock()
	s.client = p.ClientCapabilities
	s.mu.Unlock()
	return &initializeResult{
		ProtocolVersion:   1,
		AgentInfo:         agentInfo{Name: "pollux", Title: "Pollux", Version: s.Version},
		AgentCapabilities: jsonx.Raw(agentCapabilities),
		AuthMethods:       jsonx.Raw(authMethods),
	}, nil
}
