package config

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A short secret, such as "ollama" or "postgres", is also an ordinary word.
const (
	minSecretCopy = 8  // a value that equals a secret this long is a copy of it
	minSecretPart = 16 // and so is one that contains a secret this long
)

// ChildEnv returns the environment for commands, hooks and MCP servers, as sorted
// NAME=value entries. It has the .env variables, and lacks the models' keys, the
// store's credentials, copies of either, and what the settings redact.
func (c *Config) ChildEnv() []string {
	names, secrets := c.env.secrets()
	redaction := c.env.redaction
	// Gemini CLI passes on next to nothing in a GitHub workflow, where the prompt
	// is often a stranger's text, and workflows are written to rely on that.
	redaction.strict = c.env.process("GITHUB_SHA") != "" || c.env.process("SURFACE") == "Github"
	env := make([]string, 0, len(c.env.vars))
	for _, v := range c.env.vars {
		name := strings.ToUpper(v.name)
		copied := !essential(name) && slices.ContainsFunc(secrets, func(secret string) bool {
			return v.value == secret || len(secret) >= minSecretPart && strings.Contains(v.value, secret)
		})
		if !copied && !containsFold(names, name) && !redaction.hides(name, v.value) {
			env = append(env, v.name+"="+v.value)
		}
	}
	slices.Sort(env)
	return env
}

// secrets returns the variables that hold credentials, and the credentials.
func (e *environment) secrets() (names, values []string) {
	names = append([]string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN", "GEMINI_CLI_CUSTOM_HEADERS", "OPENAI_API_KEY", "POLLUX_STORE"}, e.keyNames...)
	if store := e.get("POLLUX_STORE"); store != "" {
		names = append(names, "PGPASSWORD", "PGSSLPASSWORD", "PGPASSFILE")
		if u, err := url.Parse(store); err == nil {
			password, _ := u.User.Password()
			values = append(values, password, u.Query().Get("password"))
		}
	}
	for _, name := range names {
		values = append(values, strings.TrimSpace(e.get(name)))
	}
	return names, slices.DeleteFunc(values, func(value string) bool { return len(value) < minSecretCopy })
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
	return r.strict || secretName().MatchString(name)
}

// workflowInput reports whether Gemini CLI's GitHub workflows pass a variable to commands.
func workflowInput(name string) bool {
	switch name {
	case "ADDITIONAL_CONTEXT", "AVAILABLE_LABELS", "BRANCH_NAME", "DESCRIPTION", "EVENT_NAME", "GITHUB_ENV",
		"IS_PULL_REQUEST", "ISSUES_TO_TRIAGE", "ISSUE_BODY", "ISSUE_NUMBER", "ISSUE_TITLE",
		"PULL_REQUEST_NUMBER", "REPOSITORY", "TITLE", "TRIGGERING_ACTOR":
		return true
	}
	return false
}

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`TOKEN|SECRET|PASSW(OR)?D|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT|` +
		`^(CLIENT_ID|DB_URI|DATABASE_URL|CONNECTION_STRING|AWS_DEFAULT_REGION|AZURE_(CLIENT|TENANT)_ID|` +
		`SLACK_WEBHOOK_URL|TWILIO_ACCOUNT_SID|GOOGLE_CLOUD_(PROJECT|ACCOUNT)|FIREBASE_PROJECT_ID)$`)
})

// secretValue matches PEM blocks, URLs with a password, and the tokens of GitHub,
// Google, AWS, Stripe and Slack, and JWTs.
var secretValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*(PRIVATE KEY|CERTIFICATE)|://[^:/\s]+:[^@\s]+@|` +
		`(gh[pousr]|github_pat)_\w{36}|AIzaSy[\w-]{33}|AKIA[A-Z0-9]{16}|[sr]k_(live|test)_\w{24}|xox[abpr]-\w|eyJ[\w-]*\.[\w-]*\.`)
})
