package config

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// earlyFields are the keys that trust and the .env lookup depend on.
func (l *loader) earlyFields() []field {
	return []field{
		{"security.folderTrust.enabled", &l.extra.folderTrust},
		{"advanced.ignoreLocalEnv", &l.extra.ignoreLocalEnv},
		{"advanced.excludedEnvVars", union(&l.extra.excludedEnvVars)},
	}
}

// fields lists every key of settings.json that has an effect. A stronger file
// replaces a value unless its target says otherwise.
func (l *loader) fields() []field {
	return slices.Concat(l.earlyFields(), l.securityFields(), l.toolFields(), []field{
		{"general.defaultApprovalMode", l.readApprovalMode},
		{"general.maxAttempts", &l.General.MaxAttempts},
		{"general.plan.enabled", &l.General.PlanEnabled},
		{"output.format", choice(&l.OutputFormat, "text", "json", "stream-json")},
		{"ui", l.readUI},
		{"model", l.readModel},
		{"providers", l.readProviders},
		{"modelConfigs", l.readModelConfigs},
		{"billing.vertexAi.requestType", choice(&l.Vertex.RequestType, "dedicated", "shared")},
		{"billing.vertexAi.sharedRequestType", choice(&l.Vertex.SharedRequestType, "priority", "flex")},

		{"context.fileName", &l.Context.FileNames},
		{"context.memoryBoundaryMarkers", &l.extra.boundaryMarkers},
		{"context.includeDirectories", union(&l.Context.IncludeDirectories)},
		{"context.includeDirectoryTree", &l.Context.IncludeDirectoryTree},
		{"context.fileFiltering.respectGitIgnore", &l.Context.RespectGitIgnore},
		{"context.fileFiltering.respectGeminiIgnore", &l.Context.RespectGeminiIgnore},
		{"context.fileFiltering.customIgnoreFilePaths", union(&l.Context.CustomIgnoreFiles)},

		{"mcpServers", func(n node) { l.MCPServers = l.readServers(l.MCPServers, n) }},
		{"mcp.allowed", func(n node) { l.MCP.allow(n.list()) }},
		{"mcp.excluded", union(&l.MCP.excluded)},
		{"hooks", func(n node) { l.Hooks = append(l.Hooks, l.readHooks(n)...) }},
		{"hooksConfig.enabled", &l.extra.hooks},
		{"hooksConfig.disabled", union(&l.extra.disabledHooks)},
		{"skills.enabled", &l.extra.skills},
		{"skills.disabled", union(&l.Skills.Disabled)},
		{"experimental.enableAgents", &l.Agents.Enabled},
		{"agents.overrides", l.readAgentOverrides},
		{"extensions.disabled", union(&l.extra.disabledExtensions)},

		// Looks, and reporting that Pollux never does.
		{"$schema", nil}, {"ide", nil}, {"privacy", nil}, {"hooksConfig.notifications", nil},
		{"general.enableAutoUpdate", nil}, {"general.enableAutoUpdateNotification", nil},
	})
}

func (l *loader) toolFields() []field {
	return []field{
		{"tools.core", &l.Tools.Core},
		{"tools.allowed", &l.Tools.Allowed},
		{"tools.exclude", union(&l.Tools.Exclude)},
		{"tools.confirmationRequired", &l.Tools.ConfirmationRequired},
		{"tools.truncateToolOutputThreshold", &l.Tools.TruncateOutputAt},
		{"tools.shell.inactivityTimeout", duration(&l.Tools.InactivityTimeout, time.Second)},
		{"tools.sandbox", &l.extra.sandbox},
		{"tools.sandboxAllowedPaths", &l.Tools.SandboxAllowedPaths},
		{"tools.sandboxNetworkAccess", &l.extra.sandboxNetwork},
		{"policyPaths", union(&l.extra.policyPaths)},
		{"adminPolicyPaths", union(&l.extra.adminPolicyPaths)},

		// Restrictions under the names that they had before settings were grouped.
		{"coreTools", &l.Tools.Core},
		{"excludeTools", union(&l.Tools.Exclude)},
		{"sandbox", &l.extra.sandbox},
		{"allowMCPServers", func(n node) { l.MCP.allow(n.list()) }},
		{"excludeMCPServers", union(&l.MCP.excluded)},

		// Looks, and tuning of machinery that Pollux does not have.
		{"tools.useRipgrep", nil}, {"tools.disableLLMCorrection", nil}, {"tools.enableHooks", nil},
		{"tools.shell.pager", nil}, {"tools.shell.showColor", nil}, {"tools.shell.enableInteractiveShell", nil},
		{"tools.shell.enableShellOutputEfficiency", nil}, {"tools.shell.backgroundCompletionBehavior", nil},

		// Left behind by older versions of Gemini CLI.
		{"tools.autoAccept", l.unused}, {"tools.usePty", nil}, {"tools.enableMessageBusIntegration", nil},
		{"tools.enableToolOutputTruncation", l.unused}, {"tools.truncateToolOutputLines", l.unused},
	}
}

func (l *loader) securityFields() []field {
	return []field{
		{"security.auth.selectedType", &l.Security.AuthType},
		{"security.auth.enforcedType", &l.extra.enforcedAuth},
		{"security.disableYoloMode", &l.Security.DisableYoloMode},
		{"security.disableAlwaysAllow", &l.Security.DisableAlwaysAllow},
		{"security.toolSandboxing", &l.extra.toolSandboxing},
		{"security.enableConseca", &l.extra.conseca},
		{"security.blockGitExtensions", &l.extensionLimits.noRemote},
		{"security.allowedExtensions", l.readAllowedExtensions},
		{"security.environmentVariableRedaction.enabled", &l.env.redaction.enabled},
		{"security.environmentVariableRedaction.allowed", &l.env.redaction.allowed},
		{"security.environmentVariableRedaction.blocked", union(&l.env.redaction.blocked)},
		{"security.allowedEnvironmentVariables", &l.env.redaction.allowed},
		{"security.blockedEnvironmentVariables", union(&l.env.redaction.blocked)},
		{"security.auth.useExternal", nil}, {"security.enablePermanentToolApproval", l.unused}, {"security.autoAddToPolicyByDefault", nil},
		{"security.folderTrust.featureEnabled", nil},

		{"admin.secureModeEnabled", &l.extra.secureMode},
		{"admin.extensions.enabled", opposite(&l.extensionLimits.off)},
		{"admin.skills.enabled", &l.extra.adminSkills},
		{"admin.mcp.enabled", opposite(&l.MCP.off)},
		{"admin.mcp.config", &l.extra.adminServers},
	}
}

func (l *loader) readAhead(layers ...[]node) {
	fields := l.earlyFields()
	for _, layer := range slices.Concat(layers...) {
		layer.decode(fields, nil)
	}
}

// readSettings merges layers, which go from weakest to strongest.
func (l *loader) readSettings(layers ...[]node) {
	fields := l.fields()
	for _, layer := range slices.Concat(layers...) {
		layer.decode(fields, l.ignore)
	}
}

func (l *loader) readSystemLists(system []node) {
	for _, layer := range system {
		layer.decode([]field{{"extensions.disabled", &l.extra.lockedExtensions}, {"skills.disabled", &l.extra.lockedSkills}}, nil)
	}
}

// ignore records a key that has no effect. Among the keys that restrict, it may
// be a misspelt restriction, so the user is told.
func (l *loader) ignore(n node) {
	l.unused(n)
	l.Notices[len(l.Notices)-1].Tell = slices.ContainsFunc([]string{"security.", "admin.", "tools.", "mcp."},
		func(section string) bool { return hasPrefixFold(n.key, section) })
}

func (l *loader) unused(n node) {
	l.note("%s: %s is ignored: Pollux has no such setting.", n.doc.path, n.key)
}

func (l *loader) readApprovalMode(n node) {
	switch strings.ToLower(strings.TrimSpace(n.text())) {
	case "yolo":
		l.tell("%s: %s is ignored: yolo can be chosen only with --yolo or in a session.", n.doc.path, n.key)
	case "auto":
		if filepath.Base(filepath.Dir(n.doc.path)) == geminiName { // its files allow no more here than they do there
			l.tell("%s: %s is ignored: auto can be set only in .pollux/settings.json.", n.doc.path, n.key)
		} else {
			l.General.DefaultApprovalMode = "auto"
		}
	case "autoedit":
		l.General.DefaultApprovalMode = "auto_edit"
	default:
		n.store(choice(&l.General.DefaultApprovalMode, "default", "auto_edit", "auto", "plan"))
	}
}

// readUI passes over all that only changes looks.
func (l *loader) readUI(n node) {
	if n.kind() == '{' {
		n.decode([]field{{"accessibility.screenReader", &l.ScreenReader}}, nil)
	}
}

func (l *loader) readModel(n node) {
	if n.kind() == '"' { // as it was before settings were grouped
		l.Model.Name = n.text()
		return
	}
	n.decode([]field{
		{"name", &l.Model.Name},
		{"fallbacks", &l.Model.Fallbacks},
		{"maxSessionTurns", &l.Model.MaxSessionTurns},
		{"requestTimeoutMs", &l.extra.requestTimeout},
		{"disableLoopDetection", &l.Model.DisableLoopDetection},
		{"compressionThreshold", func(n node) {
			if l.Model.CompressionThreshold = n.number(); l.Model.CompressionThreshold <= 0 || l.Model.CompressionThreshold > 1 {
				n.reject("must be a fraction of the context window, above 0 and at most 1")
			}
		}},
	}, l.ignore)
}

func (l *loader) readAgentOverrides(n node) {
	if l.Agents.Overrides == nil {
		l.Agents.Overrides = map[string]AgentOverride{}
	}
	for name, member := range n.members() {
		override := l.Agents.Overrides[name]
		member.decode([]field{
			{"enabled", opposite(&override.Disabled)},
			{"modelConfig.model", &override.Model},
			{"modelConfig.generateContentConfig", func(n node) { override.Generation = l.readGeneration(n).Over(override.Generation) }},
			{"runConfig.maxTurns", &override.MaxTurns},
			{"runConfig.maxTimeMinutes", duration(&override.Timeout, time.Minute)},
			{"tools", func(n node) { n.reject("cannot be honoured: list the tools in the subagent's own file instead") }},
		}, l.ignore)
		l.Agents.Overrides[name] = override
	}
}

// readProviders replaces providers whole, so that one file's key variable never
// joins another file's address.
func (l *loader) readProviders(n node) {
	for name, member := range n.members() {
		provider := Provider{Name: name}
		member.decode([]field{
			{"baseUrl", &provider.BaseURL},
			{"contextWindow", &provider.ContextWindow},
			{"models", &provider.Models},
			{"api", choice(&provider.API, "chat", "responses", "anthropic")},
			{"apiKeyEnv", func(n node) {
				if provider.APIKeyEnv = n.text(); nameLength(provider.APIKeyEnv) < len(provider.APIKeyEnv) || strings.HasPrefix(n.literal(), "$") {
					n.reject("must be the name of a variable, with no $, and not the key itself")
				}
			}},
		}, func(n node) { n.reject("is not one of baseUrl, api, apiKeyEnv, contextWindow and models") })
		if name == "" || strings.Contains(name, "/") {
			member.reject("needs a name with no slash in it")
		}
		if u, err := url.Parse(provider.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			member.reject("needs a baseUrl such as http://localhost:11434/v1")
		}
		l.env.keyNames = append(l.env.keyNames, provider.APIKeyEnv)
		l.Providers = put(l.Providers, provider, func(p Provider) string { return p.Name })
	}
}

// put adds item to a list that is sorted by name, in place of its namesake.
func put[T any](list []T, item T, name func(T) string) []T {
	i, found := slices.BinarySearchFunc(list, name(item), func(t T, target string) int { return strings.Compare(name(t), target) })
	if found {
		list[i] = item
		return list
	}
	return slices.Insert(list, i, item)
}
