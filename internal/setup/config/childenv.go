package config

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ChildEnv returns the environment for commands and hooks, as sorted NAME=value
// entries. It lacks the variables of a plain .env, the models' keys, the store's
// credentials, copies of either, and what the settings redact.
func (c *Config) ChildEnv() []string { return c.env.export(c.env.redactionHere()) }

// ServerEnv returns the environment for MCP servers: [Config.ChildEnv] without
// anything that looks like a secret. A server's entry names those that it needs.
func (c *Config) ServerEnv() []string {
	redaction := c.env.redactionHere()
	redaction.enabled = true
	return c.env.export(redaction)
}

// InstallerEnv is [Config.ChildEnv] with nothing redacted, for the git that fetches
// what the user installs: it needs their proxy and SSH agent.
func (c *Config) InstallerEnv() []string { return c.env.export(redaction{}) }

func (e *environment) redactionHere() redaction {
	redaction := e.redaction
	// Gemini CLI passes on next to nothing in a GitHub workflow, where the prompt
	// is often a stranger's text, and workflows are written to rely on that.
	redaction.strict = e.process("GITHUB_SHA") != "" || e.process("SURFACE") == "Github"
	return redaction
}

func (e *environment) export(redaction redaction) []string {
	names, secrets := e.credentials()
	env := make([]string, 0, len(e.vars))
	for _, v := range e.vars {
		name := strings.ToUpper(v.name)
		copied := !essential(name) && slices.ContainsFunc(secrets, func(secret string) bool {
			return v.value == secret || len(secret) >= minSecretPart && strings.Contains(v.value, secret)
		})
		if !v.private && !copied && !containsFold(names, name) && !redaction.hides(name, v.value) {
			env = append(env, v.name+"="+v.value)
		}
	}
	slices.Sort(env)
	return env
}

// essential reports whether programs need a variable in order to run at all.
func essential(name string) bool {
	switch name {
	case "PATH", "HOME", "LANG", "SHELL", "TMPDIR", "USER", "LOGNAME", "TERM", "COLORTERM",
		"SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "WINDIR", "TEMP", "TMP", "USERPROFILE":
		return true
	}
	return false
}

// redaction is security.environmentVariableRedaction.
type redaction struct {
	enabled          bool
	strict           bool // hide all that is not known to be harmless
	allowed, blocked []string
}

// hides takes an upper-case name.
func (r redaction) hides(name, value string) bool {
	switch {
	case containsFold(r.blocked, name):
		return true
	case !r.enabled && !r.strict:
		return false
	case secretValue().MatchString(value):
		return true
	case essential(name) || containsFold(r.allowed, name) || workflowInput(name),
		strings.HasPrefix(name, "GEMINI_CLI_") || strings.HasPrefix(name, "GIT_CONFIG_"):
		return false
	}
	return r.strict || redactedName(name)
}

// redactedName reports whether a variable is one to keep from programs: a
// secret, the path of one, or the name of an account.
func redactedName(name string) bool {
	switch name {
	case "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR": // public, and behind a proxy nothing connects without them
		return false
	case "CLIENT_ID", "DB_URI", "DATABASE_URL", "CONNECTION_STRING", "AWS_DEFAULT_REGION", "AZURE_CLIENT_ID", "AZURE_TENANT_ID",
		"SLACK_WEBHOOK_URL", "TWILIO_ACCOUNT_SID", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_ACCOUNT", "FIREBASE_PROJECT_ID":
		return true
	}
	return namesSecret(name) || containsAny(name, "KEY", "AUTH", "CREDENTIAL", "CREDS", "PRIVATE", "CERT", "TOKEN", "SECRET", "PASSWORD", "PASSWD")
}

// workflowInput reports whether Gemini CLI's GitHub workflows pass a variable to commands.
func workflowInput(name string) bool {
	switch name {
	case "ADDITIONAL_CONTEXT", "AVAILABLE_LABELS", "BRANCH_NAME", "DESCRIPTION", "EVENT_NAME", "GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY",
		"IS_PULL_REQUEST", "ISSUES_TO_TRIAGE", "ISSUE_BODY", "ISSUE_NUMBER", "ISSUE_TITLE",
		"PULL_REQUEST_NUMBER", "REPOSITORY", "TITLE", "TRIGGERING_ACTOR":
		return true
	}
	return false
}

// secretValue matches PEM blocks, URLs with a password, and the tokens of GitHub,
// GitLab, Google, AWS, Anthropic, OpenAI, Stripe and Slack, and JWTs.
var secretValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*(PRIVATE KEY|CERTIFICATE)|://[^:/\s]+:[^@\s]+@|` +
		`(gh[pousr]|github_pat)_\w{36}|glpat-[\w-]{20}|sk-(ant|proj)-[\w-]{20}|AIzaSy[\w-]{33}|AKIA[A-Z0-9]{16}|[sr]k_(live|test)_\w{24}|xox[abpr]-\w|eyJ[\w-]*\.[\w-]*\.`)
})
