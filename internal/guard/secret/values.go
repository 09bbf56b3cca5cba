package secret

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

var patterns = sync.OnceValue(func() (p struct{ setting, element, netrc, pgpass, userinfo, tokenUser, header, token, loneToken, keyBlock, keyLine, fullLine *regexp.Regexp }) {
	p.setting = regexp.MustCompile(`([\w.-]+)["']?[ \t]*[=:][ \t]*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s{\[][^\r\n]*)`)
	p.element = regexp.MustCompile(`<(?:password|passphrase)>([^<]+)<`)
	p.netrc = regexp.MustCompile(`\bpassword\s+(\S+)`)
	p.pgpass = regexp.MustCompile(`(?m)^(?:[^:\n]*:){4}([^\r\n]+)`)
	p.userinfo = regexp.MustCompile(`://[^\s:/@]*:([^\s/"']+)@`)
	p.tokenUser = regexp.MustCompile(`://([\w-]{20,})(?::[^\s/@]*)?@`)
	p.header = regexp.MustCompile(`(?i)authorization: *\w+ +([^\s"']+)`)
	p.token = regexp.MustCompile(`[\w+-]{20,}`)
	p.loneToken = regexp.MustCompile(`[\w+/-]{20,}`)
	// The end is optional, since output may be cut before it.
	p.keyBlock = regexp.MustCompile(`BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----((?:\s|\\[nr]|[\w-]+: [^\n]*\n)*(?:[A-Za-z0-9+/=]{16,}(?:\s|\\[nr])*)+(?:[A-Za-z0-9+/=]+(?:\s|\\[nr])*-----END)?)`)
	p.keyLine = regexp.MustCompile(`(?:\\[nr]|\s)*(?:-----END|[\w-]+: [^\n]*|([A-Za-z0-9+/=]+))`)
	p.fullLine = regexp.MustCompile(`(?:\\[nr])?([A-Za-z0-9+/]{60,}=*)`)
	return p
})

// AddFile adds the values in a secret file that look like secrets. A setting
// such as NODE_ENV=production does not.
func (m *Masker) AddFile(path, text string) {
	p := patterns()
	m.AddKeys(text)
	for _, user := range p.tokenUser.FindAllStringSubmatch(text, -1) {
		if !isOrdinary(user[1]) {
			m.addValue(user[1])
		}
	}
	passwords := []*regexp.Regexp{p.userinfo, p.header}
	switch name := strings.ToLower(filepath.Base(path)); {
	case strings.Contains(name, "netrc"):
		passwords = append(passwords, p.netrc)
	case strings.HasSuffix(name, ".xml"):
		passwords = append(passwords, p.element)
	case strings.Contains(name, "pgpass"):
		passwords = append(passwords, p.pgpass)
	}
	for _, pattern := range passwords {
		for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
			m.addPassword(text[at[0]:at[2]], text[at[2]:at[3]])
		}
	}
	if IsGitConfig(path) {
		return // its other random words are names of branches and public keys
	}
	for _, at := range p.setting.FindAllStringSubmatchIndex(text, -1) {
		m.addSetting(text[at[2]:at[3]], text[at[0]:at[4]], text[at[4]:at[5]])
	}
	if !strings.Contains(text, "-----BEGIN") { // the lines of a certificate are public
		for _, rest := range p.setting.Split(text, -1) { // items of a list, cells of a table, a value on its own line
			for _, token := range p.loneToken.FindAllString(rest, -1) {
				if isRandom(token) {
					m.addValue(token)
				}
			}
		}
	}
	if bare := strings.TrimSpace(text); !strings.ContainsAny(strings.TrimRight(bare, "="), " \n=:") && !isOrdinary(bare) {
		m.addValue(bare) // the file is one token
	}
}

// AddKeys adds the PEM private keys in a text, so that a line of one is known without its header.
func (m *Masker) AddKeys(text string) {
	for _, line := range privateKeyLines(text) {
		// Keys are long, and many in some trees. They leave room for what cannot be told by its form.
		m.add(entry{text: text[line.start:line.end]}, maxKnown/2)
	}
}

// addPatches adds what git's patches quote of secret files, which may be on no disk any more.
func (m *Masker) addPatches(text string) {
	_, patches, _ := strings.Cut(text, "diff --git ")
	for patch := range strings.SplitSeq(patches, "diff --git ") {
		header, rest, _ := strings.Cut(patch, "\n")
		name := strings.Trim(header[strings.LastIndexByte(header, ' ')+1:], "\"\r")
		if !IsFile(name) {
			continue
		}
		var quoted strings.Builder
		_, hunks, _ := strings.Cut(rest, "\n@@")
		for line := range strings.Lines("@@" + hunks) {
			if strings.ContainsAny(line[:1], "+- ") {
				quoted.WriteString(line[1:])
			} else if !strings.ContainsAny(line[:1], `@\`) {
				break
			}
		}
		m.AddFile(name, quoted.String())
	}
}

// addSetting takes a value as it is written, after label.
func (m *Masker) addSetting(name, label, written string) {
	value, _, _ := strings.Cut(written, " #")
	value = strings.TrimSpace(value)
	if quote := written[:1]; len(written) > 1 && strings.ContainsAny(quote, "\"'`") && strings.HasSuffix(written, quote) {
		label, value = label+quote, written[1:len(written)-1]
	}
	name = strings.ToLower(name)
	switch {
	case strings.Contains(value, "-----BEGIN"), isPublicName(name):
	case isSecretName(name) && !isLocation(value) && !describesSecret(name):
		m.addPassword(label, value)
		if unescaped, err := strconv.Unquote(written); err == nil {
			m.addPassword(label, unescaped)
		}
	default:
		for _, token := range patterns().token.FindAllString(value, -1) {
			if isRandom(token) {
				m.addValue(token)
			}
		}
		// A connection string or a query holds settings of its own.
		for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(";?& ", r) }) {
			if key, inner, ok := strings.Cut(part, "="); ok && isSecretName(strings.ToLower(key)) {
				m.addPassword(key+"=", inner)
			}
		}
	}
}

// addPassword masks a value that could be an ordinary word, as "sunshine" is, only after its label.
func (m *Masker) addPassword(label, value string) {
	switch {
	case isPlaceholder(value):
	case isCommonplace(value):
		m.add(entry{text: label + value, label: len(label)}, maxKnown)
	default:
		m.addValue(value)
	}
}

func isSecretName(name string) bool {
	for _, part := range []string{"secret", "passw", "passphrase", "credential"} {
		if strings.Contains(name, part) {
			return true
		}
	}
	return hasWord(name, "pass", "pwd", "pw", "pat", "salt", "key", "keys", "token", "cookie") ||
		strings.HasSuffix(name, "key") || strings.HasSuffix(name, "token") || strings.HasSuffix(name, "auth")
}

// isPublicName is for settings that describe or identify a thing, however random they look.
func isPublicName(name string) bool {
	last := name[strings.LastIndexAny(name, "._-")+1:]
	return hasWord(name, "public", "publishable") || last == "id" && !isSecretName(name) || hasWord(last, "sha", "commit", "version", "name", "user", "username",
		"type", "path", "file", "dir", "host", "region", "algorithm", "header", "prefix", "length", "ttl", "expiry", "expiration",
		"address", "arn", "bucket", "digest", "image")
}

// describesSecret is for names with a word such as "token" or "key" that are only about one, or mean another kind.
func describesSecret(name string) bool {
	last := name[strings.LastIndexAny(name, "._-")+1:]
	return hasWord(name, "max", "min", "expire", "expires", "lifetime", "timeout") ||
		hasWord(last, "domain", "issuer", "audience", "model", "hasher", "project", "vault", "samesite", "secure", "size", "limit",
			"policy", "mode", "provider", "backend", "enabled", "required", "scope", "scopes", "rounds", "field", "column") ||
		last == "key" && hasWord(name, "cache", "sort", "partition", "primary", "foreign", "routing", "hash", "range", "project", "idempotency") &&
			!hasWord(name, "api", "secret", "access")
}

// Distinct reports whether a setting holds a secret that no ordinary text has, so that it can be masked anywhere.
func Distinct(name, value string) bool {
	name = strings.ToLower(name)
	return !isPublicName(name) && !describesSecret(name) && !isPlaceholder(value) && !isCommonplace(value)
}

// isCommonplace reports whether a value may well stand in other text by chance.
func isCommonplace(value string) bool {
	return len(value) < window || len(value) < 16 && isOrdinary(value) || len(value) < 12 && strings.Trim(value, "0123456789") == ""
}

func isLocation(value string) bool {
	return strings.Contains(value, "://") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") ||
		strings.HasPrefix(value, "/") && (filepath.Ext(value) != "" || isOrdinary(value))
}

func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	return len(value) < 4 || strings.HasPrefix(value, "${") || value[0] == '<' && strings.HasSuffix(value, ">") ||
		value[0] == '$' && isOrdinary(value[1:]) || strings.Trim(lower, "x*.") == "" ||
		isOrdinary(strings.TrimRight(value, "0123456789")) &&
			hasWord(lower, "true", "false", "null", "none", "your", "change", "changeme", "replace", "todo", "placeholder") ||
		isWellKnown(lower)
}

// isWellKnown is for the defaults of tutorials and local services, which a project's other files repeat.
func isWellKnown(password string) bool {
	return slices.Contains([]string{
		"postgres", "mysql", "redis", "mongo", "minioadmin", "guest", "root", "admin", "password", "pass", "secret", "example", "test", "development",
	}, password)
}

// isOrdinary reports whether text could be words: letters and separators, with no capital inside a small word.
func isOrdinary(text string) bool {
	previous := ' '
	for _, r := range text {
		if !unicode.IsLetter(r) && !strings.ContainsRune("._-/ ", r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			return false
		}
		previous = r
	}
	return true
}

// isRandom reports whether a token has a long run in which letters and digits, or capitals and small letters, alternate.
func isRandom(token string) bool {
	for run := range strings.FieldsFuncSeq(token, func(r rune) bool { return r == '-' || r == '_' }) {
		changes, cases := 0, 0
		for i := 1; i < len(run); i++ {
			if unicode.IsDigit(rune(run[i])) != unicode.IsDigit(rune(run[i-1])) {
				changes++
			}
			if unicode.IsLower(rune(run[i])) != unicode.IsLower(rune(run[i-1])) {
				cases++
			}
		}
		if len(run) >= 16 && changes >= 3 || len(run) >= 20 && changes > 0 && cases >= len(run)/3 {
			return true
		}
	}
	return false
}

// privateKeyLines finds the lines of base64 in PEM private keys, also where they are escaped as in JSON.
func privateKeyLines(text string) (lines []span) {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	p := patterns()
	for _, block := range p.keyBlock.FindAllStringSubmatchIndex(text, -1) {
		for _, line := range p.keyLine.FindAllStringSubmatchIndex(text[block[2]:block[3]], -1) {
			if line[2] >= 0 {
				lines = append(lines, span{block[2] + line[2], block[2] + line[3]})
			}
		}
	}
	// Lines may have numbers, a file's name or quotes around them.
	const header, longestKey = "PRIVATE KEY-----", 16 << 10
	at := 0
	for part := range strings.SplitAfterSeq(text, header) {
		if body, _, _ := strings.Cut(part[:min(len(part), longestKey)], "-----END"); at > 0 && strings.Contains(text[max(0, at-40):at], "BEGIN") {
			for _, line := range p.fullLine.FindAllStringSubmatchIndex(body, -1) {
				if run := body[line[2]:line[3]]; strings.ContainsAny(run, "0123456789") && run != strings.ToLower(run) {
					lines = append(lines, span{at + line[2], at + line[3]})
				}
			}
		}
		at += len(part)
	}
	return lines
}
