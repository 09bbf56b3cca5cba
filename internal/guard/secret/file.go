// Package secret knows which files hold secrets by convention, finds the
// secrets in them, and masks those in text.
package secret

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// IsFile reports whether a file holds secrets by convention. It goes by the
// path alone, in any letter case, so callers also ask about a link's target.
func IsFile(file string) bool {
	dir, name := path.Split(strings.ToLower(filepath.ToSlash(file)))
	name = withoutBackupSuffix(name)
	return (isDotenv(name) || isPrivateKey(name) || isCredentials(name) && !isTemplateOrTranslation(dir, name)) && !isExample(name) ||
		isInCredentialFolder(path.Base(dir), name)
}

// isTemplateOrTranslation is for files that are only about credentials, as a Helm chart's secrets.yaml is.
func isTemplateOrTranslation(dir, name string) bool {
	return !strings.HasPrefix(name, ".") &&
		(strings.HasSuffix(dir, "/templates/") || strings.Contains(dir, "/locales/") || strings.Contains(dir, "/i18n/"))
}

func withoutBackupSuffix(name string) string {
	switch name = strings.Trim(name, "~#"); path.Ext(name) {
	case ".bak", ".backup", ".old", ".orig", ".save", ".swp":
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// hasWord reports whether one of words stands in name between separators.
func hasWord(name string, words ...string) bool {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("._- ", r) }) {
		if slices.Contains(words, part) {
			return true
		}
	}
	return false
}

func isExample(name string) bool {
	return hasWord(name, "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema") &&
		!isPrivateKey(name) // as in example.com.key
}

func isSource(name string) bool {
	switch path.Ext(name) {
	case ".js", ".mjs", ".cjs", ".ts", ".mts", ".go", ".py", ".rb", ".rs", ".md":
		return true
	}
	return false
}

func isDotenv(name string) bool {
	rest, ok := strings.CutPrefix(name, ".env")
	return ok && (rest == "" || rest == "rc" || strings.ContainsAny(rest[:1], "._-")) && !isSource(name) ||
		strings.HasSuffix(name, ".env") && name != "go.env" || name == ".dev.vars" || name == ".flaskenv" || name == ".renviron"
}

func isPrivateKey(name string) bool {
	switch path.Ext(name) {
	case ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore":
		return !hasWord(name, "pub", "public")
	case ".pem": // certificates have this ending too
		return !hasWord(name, "pub", "public", "pubkey") && (strings.Contains(name, "key") ||
			!hasWord(name, "ca", "cacert", "cert", "certs", "certificate", "chain", "fullchain", "crt", "csr", "bundle", "roots"))
	case "":
		return strings.Contains(name, "_") && hasWord(name, "rsa", "dsa", "ecdsa", "ed25519") && !hasWord(name, "pub", "test") ||
			hasWord(name, "key") && hasWord(name, "deploy", "private", "ssh")
	}
	return false
}

func isCredentials(name string) bool {
	switch name {
	case ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", "pgpass.conf", ".my.cnf", ".htpasswd", ".git-credentials",
		".dockercfg", ".s3cfg", ".boto", ".vault-token", ".secrets", "kubeconfig", ".credentials.json",
		".authinfo", ".vault_pass", ".vault_pass.txt", "key.properties", "keystore.properties", "oauth_creds.json", "mcp-oauth-tokens.json",
		".gemini-extension-install.json": // its URL may hold a token
		return true
	}
	first, _, _ := strings.Cut(name, ".")
	switch path.Ext(name) {
	case ".tfstate", ".kubeconfig", ".secret":
		return true
	case ".toml", ".yaml", ".yml", ".ini", ".properties", ".tfvars":
		return first == "credentials" || first == "secrets"
	case ".csv":
		return hasWord(name, "credentials", "accesskeys")
	case ".json":
		return first == "secrets" || strings.HasSuffix(first, "credentials") || strings.Contains(name, "firebase-adminsdk") || slices.ContainsFunc(
			[]string{"gha-creds-", "client_secret", "service-account", "service_account", "serviceaccountkey"},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	return false
}

// isInCredentialFolder is for names that are secret only in their usual folder.
func isInCredentialFolder(folder, name string) bool {
	switch folder + "/" + name {
	case ".aws/credentials", ".cargo/credentials", ".gem/credentials", "git/credentials", ".docker/config.json",
		"containers/auth.json", ".codex/auth.json", ".composer/auth.json", ".kube/config", "gh/hosts.yml",
		"gcloud/credentials.db", "gcloud/access_tokens.db", ".azure/msal_token_cache.json", "huggingface/token",
		".pollux/extension-settings.json", ".m2/settings.xml":
		return true
	}
	switch folder {
	case "private-keys-v1.d":
		return true
	case "mcp-oauth", "running-turns":
		return strings.HasSuffix(name, ".json")
	case "secrets", ".secrets": // one value a file, as Docker takes them
		return (path.Ext(name) == "" || path.Ext(name) == ".txt") && isSecretName(strings.TrimSuffix(name, ".txt"))
	case ".ssh":
		return name != "" && name != "config" && !strings.HasSuffix(name, ".pub") &&
			!strings.HasPrefix(name, "known_hosts") && !strings.HasPrefix(name, "authorized_keys")
	}
	return false
}

// IsGitConfig reports whether a file is a repository's configuration, which holds a token in many a CI job.
func IsGitConfig(file string) bool {
	return filepath.Base(file) == "config" && strings.Contains(filepath.ToSlash(file), "/.git/")
}
