package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// applyOverrides finishes the merged settings with the environment and the flags.
func (l *loader) applyOverrides() {
	l.Model.Name = cmp.Or(l.Getenv("GEMINI_MODEL"), l.Model.Name)
	l.General.MaxAttempts = max(l.General.MaxAttempts, 1)
	l.MCP.allow(l.opts.AllowedMCPServers)
	if l.extra.secureMode {
		l.Security.DisableYoloMode, l.Security.DisableAlwaysAllow = true, true
	}
	l.settleRequestTimeout()
	l.checkAliases()
	l.settleContext()
	l.settleSandbox()
	l.settleAuth()
	if l.extra.conseca.isTrue() {
		l.extra.conseca.reject("cannot be honoured: Pollux has no model-written security checker; set it to false and use policy files")
	}
	if servers := l.extra.adminServers; servers.isSet() {
		for range servers.members() {
			servers.reject("cannot be honoured: put the servers in mcpServers and their names in mcp.allowed")
		}
	}
}

// settleRequestTimeout lets the setting stand in for the variable of the same meaning.
func (l *loader) settleRequestTimeout() {
	const name = "GEMINI_API_HEADERS_TIMEOUT_MS"
	if setting := l.extra.requestTimeout; setting.isSet() && l.Getenv(name) == "" {
		var milliseconds int
		setting.store(&milliseconds)
		l.env.vars[name] = variable{name: name, value: strconv.Itoa(milliseconds), file: setting.doc.path}
	}
}

func (l *loader) settleContext() {
	context := &l.Context
	context.FileNames = unique(slices.DeleteFunc(append(context.FileNames, "GEMINI.md", "AGENTS.md"), func(name string) bool {
		if !filepath.IsLocal(name) {
			l.tell("context.fileName %q is ignored: it must be a name within a folder.", name)
		}
		return !filepath.IsLocal(name)
	}))
	context.OtherNames = []string{"CLAUDE.md"}
	if l.Dir != l.Homes.User { // where it would be the user's own set-up of Claude Code
		context.OtherNames = append(context.OtherNames, filepath.Join(claudeName, "CLAUDE.md"))
	}
	context.CustomIgnoreFiles = l.resolveAll(context.CustomIgnoreFiles)
	dirs := unique(l.resolveAll(append(l.withoutUntrusted(context.IncludeDirectories), l.opts.IncludeDirectories...)))
	context.IncludeDirectories = slices.DeleteFunc(dirs, func(dir string) bool {
		info, err := os.Stat(dir)
		if err != nil || !info.IsDir() {
			l.tell("%s is not included in the workspace: there is no such folder.", dir)
			return true
		}
		return false
	})
}

// settleSandbox maps Gemini CLI's sandboxes to ours, which confines writes. The
// kinds that also hide files or the network ask for more than it gives.
func (l *loader) settleSandbox() {
	const advice = "cannot be honoured: Pollux's sandbox confines what commands write, not what they read or contact; "
	sandbox, network := l.extra.sandbox, l.extra.sandboxNetwork
	kind := ""
	switch {
	case !sandbox.isSet():
	case sandbox.kind() != '{':
		kind = sandbox.text()
	default:
		enabled := false
		sandbox.decode([]field{
			{"enabled", &enabled}, {"command", &kind}, {"networkAccess", &network},
			{"allowedPaths", union(&l.Tools.SandboxAllowedPaths)},
		}, l.ignore)
		if kind = cmp.Or(kind, "true"); !enabled {
			kind = ""
		}
	}
	variable := strings.TrimSpace(l.Getenv("GEMINI_SANDBOX"))
	switch strings.ToLower(cmp.Or(variable, kind)) {
	case "", "0", "false":
	case "1", "true", "sandbox-exec":
		l.Tools.Sandbox = true
	default:
		if variable != "" {
			l.fail(&Error{File: "GEMINI_SANDBOX", Err: errors.New(variable + " " + advice + "set it to true to use that, or run Pollux itself in a container")})
		} else {
			sandbox.reject("%q %sset it to true in .pollux/settings.json to use that, or run Pollux itself in a container", kind, advice)
		}
	}
	if l.extra.toolSandboxing.isTrue() {
		l.Tools.Sandbox = true
		if !network.isSet() { // that sandbox has no network unless it is granted
			l.extra.toolSandboxing.reject("%sset tools.sandboxNetworkAccess to true to accept that", advice)
		}
	}
	if l.Tools.Sandbox && network.isSet() && !network.boolean() {
		network.reject("%sset it to true to accept that", advice)
	}
	l.Tools.SandboxAllowedPaths = l.resolveAll(l.withoutUntrusted(l.Tools.SandboxAllowedPaths))
}

func (l *loader) settleAuth() {
	enforced := l.extra.enforcedAuth
	if !enforced.isSet() || enforced.text() == "" {
		return
	}
	kind := enforced.text()
	if !slices.Contains([]string{"gemini-api-key", "vertex-ai", "gateway"}, kind) {
		enforced.reject("%q cannot be honoured: Pollux signs in with gemini-api-key, vertex-ai or gateway", kind)
	}
	if selected := l.Security.AuthType; selected != "" && selected != kind {
		l.tell("security.auth.selectedType is ignored: %s enforces %s.", enforced.doc.path, kind)
	}
	l.Security.AuthType, l.Security.EnforcedAuthType = kind, kind
}
