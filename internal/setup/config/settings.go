package config

import "time"

// Settings is the merged value of every key that Pollux acts on, with defaults,
// variables, the flags in [Options] and extensions' contributions applied.
type Settings struct {
	General      General
	Model        Model
	ModelConfigs ModelConfigs
	Vertex       Vertex
	Context      Context
	Tools        Tools
	Security     Security
	Skills       Skills
	Agents       Agents
	OutputFormat string // "text", "json" or "stream-json"
	ScreenReader bool

	MCPServers []MCPServer // those to start, by name
	MCP        MCPFilter
	Hooks      []HookGroup // those that are enabled, in running order
	Providers  []Provider  // by name
}

type General struct {
	DefaultApprovalMode string // "default", "auto_edit", "auto" or "plan"
	MaxAttempts         int
	PlanEnabled         bool
}

type Model struct {
	Name                 string // GEMINI_MODEL or model.name; may be empty
	MaxSessionTurns      int    // 0 if unset
	CompressionThreshold float64
	DisableLoopDetection bool
	Fallbacks            []string // the models to go on with, in order
}

// Vertex is billing.vertexAi: the capacity that Vertex AI serves requests from.
type Vertex struct {
	RequestType       string // "dedicated" or "shared"; may be empty
	SharedRequestType string // "priority" or "flex"; may be empty
}

type Context struct {
	FileNames            []string // context.fileName, then GEMINI.md and AGENTS.md
	OtherNames           []string // another agent's, for a project's folder that has none of those
	IncludeDirectories   []string // they exist
	IncludeDirectoryTree bool
	RespectGitIgnore     bool
	RespectGeminiIgnore  bool
	CustomIgnoreFiles    []string // the earlier outranks the later
}

type Tools struct {
	Core                 []string // nil allows every built-in tool; empty allows none
	Allowed              []string
	Exclude              []string
	ConfirmationRequired []string
	InactivityTimeout    time.Duration // 0 for no limit
	TruncateOutputAt     int           // characters; 0 for no limit
	// Sandbox asks for commands to be confined in every mode.
	Sandbox             bool
	SandboxAllowedPaths []string
}

type Security struct {
	AuthType string // security.auth.selectedType
	// EnforcedAuthType, if set, equals AuthType and rules out every other way to a model.
	EnforcedAuthType   string
	DisableYoloMode    bool
	DisableAlwaysAllow bool
}

type Skills struct {
	Disabled []string // names
}

type Agents struct {
	Enabled   bool
	Overrides map[string]AgentOverride
}

// AgentOverride changes a subagent's definition. Zero values change nothing.
type AgentOverride struct {
	Disabled   bool
	Model      string
	MaxTurns   int
	Timeout    time.Duration
	Generation Generation
}

// Provider is a server of models, which are chosen as NAME/MODEL.
type Provider struct {
	Name          string
	BaseURL       string
	APIKeyEnv     string // the variable that holds its key, if it needs one
	ContextWindow int    // 0 if unset
	Models        []string
	API           string // "chat", "responses" or "anthropic"; empty if unset
}

func defaultSettings() Settings {
	return Settings{
		General:      General{DefaultApprovalMode: "default", MaxAttempts: 10, PlanEnabled: true},
		Model:        Model{CompressionThreshold: 0.5},
		Context:      Context{IncludeDirectoryTree: true, RespectGitIgnore: true, RespectGeminiIgnore: true},
		Tools:        Tools{InactivityTimeout: 5 * time.Minute, TruncateOutputAt: 40000},
		Agents:       Agents{Enabled: true},
		OutputFormat: "text",
	}
}

// loadSettings are the keys whose effect ends with loading.
type loadSettings struct {
	folderTrust     bool
	ignoreLocalEnv  bool
	excludedEnvVars []string
	boundaryMarkers []string
	requestTimeout  node
	aliases         []namedNode

	policyPaths, adminPolicyPaths []string
	hooks, skills, adminSkills    bool
	disabledHooks                 []string

	disabledExtensions []string
	// What the system's settings disable, no user can enable.
	lockedExtensions, lockedSkills []string

	// These can stop the start, but only once no stronger file has overridden them.
	sandbox, toolSandboxing, sandboxNetwork node
	conseca, enforcedAuth, adminServers     node
	secureMode                              bool
}

func defaultLoadSettings() loadSettings {
	return loadSettings{
		folderTrust: true, hooks: true, skills: true, adminSkills: true,
		excludedEnvVars: []string{"DEBUG", "DEBUG_MODE"},
		boundaryMarkers: []string{".git"},
	}
}
