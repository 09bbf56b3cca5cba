package config

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/guard/secret"
)

// A short secret, such as "ollama" or "postgres", is also an ordinary word.
const (
	minSecretCopy = 8  // a value that equals a secret this long is a copy of it
	minSecretPart = 16 // and so is one that contains a secret this long
)

// Secrets returns the credentials that the set-up holds, sorted: the models'
// keys, the store's password, and those in the environment, .env files,
// extensions' settings and MCP servers' entries.
func (c *Config) Secrets() []string {
	_, credentials := c.env.credentials()
	secrets := slices.Clone(c.env.secrets)
	for _, v := range c.env.vars {
		secrets = append(secrets, secretsIn(v.name, v.value)...)
	}
	secrets = slices.DeleteFunc(secrets, isPlaceholder)
	for _, provider := range c.Providers {
		secrets = append(secrets, urlSecrets(provider.BaseURL)...)
	}
	for _, server := range c.MCPServers {
		secrets = append(secrets, server.Secrets()...)
	}
	secrets = slices.DeleteFunc(append(secrets, credentials...), tooShort)
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// Secrets returns the credentials in a server's entry.
func (s MCPServer) Secrets() []string {
	secrets := append(urlSecrets(s.URL), s.OAuth.ClientSecret)
	for name, value := range s.Headers {
		secrets = append(secrets, headerSecret(name, value))
	}
	for name, value := range s.Env {
		secrets = append(secrets, secretsIn(name, value)...)
	}
	flag := ""
	for _, arg := range s.Args {
		if name, value, joined := strings.Cut(arg, "="); joined && !strings.Contains(name, "://") {
			secrets = append(secrets, secretsIn(name, value)...)
		} else if name, value, isHeader := strings.Cut(arg, ":"); isHeader && flag == "--header" {
			secrets = append(secrets, headerSecret(name, value))
		} else if !strings.HasPrefix(arg, "-") {
			secrets = append(secrets, secretsIn(flag, arg)...)
		}
		if flag = ""; strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			flag = arg
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return tooShort(secret) || isPlaceholder(secret) })
}

// credentials returns the variables that hold Pollux's own credentials, and the credentials.
func (e *environment) credentials() (names, values []string) {
	keys := append([]string{
		"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN",
		"POLLUX_SERVE_TOKEN",
	}, e.keyNames...)
	headers := []string{"GEMINI_CLI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"}
	names = append(headers, "POLLUX_STORE")
	if store := e.get("POLLUX_STORE"); store != "" {
		keys, names = append(keys, "PGPASSWORD", "PGSSLPASSWORD"), append(names, "PGPASSFILE")
		values = urlSecrets(store)
	}
	for _, name := range keys {
		values = append(values, strings.TrimSpace(e.get(name)))
	}
	for _, name := range headers {
		for header := range strings.FieldsFuncSeq(e.get(name), func(r rune) bool { return r == ',' || r == '\n' }) {
			name, value, _ := strings.Cut(header, ":")
			values = append(values, headerSecret(name, value))
		}
	}
	return append(names, keys...), slices.DeleteFunc(values, tooShort)
}

func tooShort(secret string) bool { return len(secret) < minSecretCopy }

// isPlaceholder reports whether a value only stands for a secret: a variable
// that is not set, or the path of a file.
func isPlaceholder(value string) bool {
	return strings.HasPrefix(value, "$") && nameLength(strings.Trim(value, "${}")) == len(strings.Trim(value, "${}")) ||
		filepath.IsAbs(value) && exists(value)
}

// namesSecret reports whether a variable, flag, header or parameter holds a
// secret, going by its last word: API_KEY does, and KEY_FILE does not.
func namesSecret(name string) bool {
	name = strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(name)), "-", "_")
	return slices.ContainsFunc([]string{
		"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "AUTH", "AUTHORIZATION", "COOKIE", "CREDENTIALS", "_PAT", "_PWD", "_PASS",
	}, func(word string) bool { return strings.HasSuffix(name, word) })
}

// secretsIn leaves out what is also a word, as a local database's password often is.
func secretsIn(name, value string) []string {
	switch value = strings.TrimSpace(value); {
	case strings.Contains(value, "://"):
		return slices.DeleteFunc(urlSecrets(value), func(password string) bool { return !secret.Distinct("", password) })
	case namesSecret(name) && secret.Distinct(name, value) && !strings.Contains(value, "-----BEGIN"): // which is masked by its form
		return []string{value}
	}
	return nil
}

// headerSecret returns the credential in a header, without a scheme such as Bearer.
func headerSecret(name, value string) string {
	if words := strings.Fields(value); len(words) > 0 && (namesSecret(name) || strings.EqualFold(words[0], "Bearer")) {
		return words[len(words)-1]
	}
	return ""
}

func urlSecrets(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	password, _ := u.User.Password()
	secrets := []string{password}
	for name, values := range u.Query() {
		if namesSecret(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
