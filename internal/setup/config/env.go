package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/guard/secret"
	"pollux/internal/setup/dotenv"
)

// environment is the process's variables over those from .env files.
type environment struct {
	vars      map[string]variable // by foldName
	keyNames  []string            // the variables that providers take their keys from
	secrets   []string            // from .env files and extensions' settings, in use or not
	redaction redaction
}

type variable struct {
	name, value string
	file        string // empty for the process's own
	private     bool   // it configures Pollux, and no child process inherits it
}

func newEnvironment(environ []string) *environment {
	env := &environment{vars: make(map[string]variable, len(environ))}
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			env.vars[foldName(name)] = variable{name: name, value: value}
		}
	}
	return env
}

func foldName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

func (e *environment) get(name string) string { return e.vars[foldName(name)].value }

// process returns a variable that no file may set.
func (e *environment) process(name string) string {
	if v := e.vars[foldName(name)]; v.file == "" {
		return v.value
	}
	return ""
}

// Getenv returns a variable of the process or, failing that, of a .env file.
func (c *Config) Getenv(name string) string { return c.env.get(name) }

// EnvFile returns the .env file that a variable comes from, if it comes from one.
func (c *Config) EnvFile(name string) string { return c.env.vars[foldName(name)].file }

// KeyNotice returns what to tell the user when a model's key is taken from the
// variable name, or "" if the key is plainly meant for Pollux.
func (c *Config) KeyNotice(name string) string {
	v := c.env.vars[foldName(name)]
	if !v.private || filepath.Dir(v.file) == c.Homes.User {
		return ""
	}
	return fmt.Sprintf("Using %s from %s. If that is the application's key, put your own in the environment or in .pollux/.env.", name, v.file)
}

// loadEnvFiles reads the first .env from a trusted project upwards, or else the
// user's. Pollux's own are read besides, and outrank their neighbours.
func (l *loader) loadEnvFiles() {
	project := l.findProjectEnv()
	if !l.Trust.Trusted {
		l.leaveOutEnvFiles(project)
		project = nil
	}
	paths := append(project, filepath.Join(l.Homes.Pollux, ".env"))
	if !slices.ContainsFunc(project, isGeminiEnv) {
		paths = append(paths, firstFile(filepath.Join(l.Homes.Gemini, ".env"), filepath.Join(l.Homes.User, ".env"))...)
	}
	for _, path := range unique(paths) {
		l.loadEnvFile(path)
	}
}

// leaveOutEnvFiles records those of an untrusted project's files that the user may expect to count.
func (l *loader) leaveOutEnvFiles(paths []string) {
	for _, path := range paths {
		if !l.isPlainEnv(path) || slices.ContainsFunc(slices.Collect(maps.Keys(l.readEnvFile(path))), concernsAgent) {
			l.Trust.LeftOut = append(l.Trust.LeftOut, path)
		}
	}
}

// isPlainEnv reports whether a .env is an application's, rather than written for an agent.
func (l *loader) isPlainEnv(path string) bool {
	dir := filepath.Dir(path)
	return dir != l.Homes.Pollux && filepath.Base(dir) != geminiName && filepath.Base(dir) != polluxName
}

// isGeminiEnv reports whether Gemini CLI would read a .env, and stop looking.
func isGeminiEnv(path string) bool { return filepath.Base(filepath.Dir(path)) != polluxName }

// findProjectEnv returns the .env files nearest to the project, short of the user's own.
func (l *loader) findProjectEnv() []string {
	home, _ := os.Stat(l.Homes.User)
	var found []string
	for dir := range upwards(l.Dir) {
		if dir == l.Homes.User {
			break
		}
		var here []string
		if len(found) == 0 {
			here = firstFile(filepath.Join(dir, polluxName, ".env"))
		}
		candidates := []string{filepath.Join(dir, geminiName, ".env"), filepath.Join(dir, ".env")}
		if l.extra.ignoreLocalEnv {
			candidates = candidates[:1]
		}
		here = append(here, firstFile(candidates...)...)
		if len(here) > 0 && home != nil && isFile(home, dir) { // home, by way of a link
			break
		}
		if found = append(found, here...); slices.ContainsFunc(here, isGeminiEnv) {
			break
		}
	}
	return found
}

// firstFile returns the first path that is a regular file, as a list of one or
// none. A Python environment is often a folder named .env.
func firstFile(paths ...string) []string {
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return paths[i : i+1]
		}
	}
	return nil
}

// readEnvFile returns the variables in a file. A project's .env may well belong
// to another account, so one that cannot be read does not stop the start.
func (l *loader) readEnvFile(path string) map[string]string {
	text, err := textfile.Read(path)
	if err != nil {
		if !textfile.Absent(err) {
			l.tell("%s is ignored: %v.", path, fileError(path, err).Err)
		}
		return nil
	}
	l.Files = append(l.Files, path)
	return dotenv.Parse(string(text))
}

func (l *loader) loadEnvFile(path string) {
	vars, plain := l.readEnvFile(path), l.isPlainEnv(path)
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		value := vars[name]
		if namesSecret(name) && secret.Distinct(name, value) {
			l.env.secrets = append(l.env.secrets, value)
		}
		earlier, set := l.env.vars[foldName(name)]
		switch {
		case set && earlier.file == "" || strings.Contains(value, "\x00"):
		case plain && slices.Contains(l.extra.excludedEnvVars, name): // the application's DEBUG is not meant for us
		case processOnly(strings.ToUpper(name)):
			l.tell("%s: %s is ignored: it can be set only in the environment.", path, name)
		case !set:
			l.env.vars[foldName(name)] = variable{name: name, value: value, file: path, private: plain}
		}
	}
}

// processOnly reports whether a variable says where sessions and settings are
// kept or what is trusted, all of which is settled before any .env is read.
func processOnly(name string) bool {
	switch name {
	case "HOME", "USERPROFILE", "GEMINI_CLI_HOME", "GEMINI_RESTRICTED_MODE":
		return true
	}
	return strings.HasPrefix(name, "POLLUX_") || strings.HasPrefix(name, "GEMINI_CLI_TRUST") || strings.HasPrefix(name, "GEMINI_CLI_SYSTEM_")
}

// concernsAgent reports whether a variable in an application's .env may be meant for us.
func concernsAgent(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasSuffix(name, "_PROXY") || slices.ContainsFunc(
		[]string{"GEMINI_", "GOOGLE_GEMINI_", "GOOGLE_GENAI_", "GOOGLE_VERTEX_", "GOOGLE_CLOUD_", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_", "OPENAI_", "ANTHROPIC_", "POLLUX_"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
