package config

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/setup/dotenv"
)

// environment is the process's variables over those from .env files.
type environment struct {
	vars      map[string]variable // by foldName
	keyNames  []string            // the variables that providers take their keys from
	redaction redaction
}

type variable struct {
	name, value string
	file        string // empty for the process's own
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

func (e *environment) lookup(name string) (string, bool) {
	v, ok := e.vars[foldName(name)]
	return v.value, ok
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

// loadEnvFiles reads the first .env from the project upwards, or else the user's.
// An untrusted project's file comes after the user's, which it could otherwise
// hide. Pollux's own are read besides, and outrank their neighbours.
func (l *loader) loadEnvFiles() {
	project := l.findProjectEnv()
	if l.Trust.Trusted {
		for _, path := range project {
			l.loadEnvFile(path, true)
		}
	}
	user := []string{filepath.Join(l.Homes.Pollux, ".env")}
	if !l.Trust.Trusted || !slices.ContainsFunc(project, isGeminiEnv) {
		user = append(user, firstFile(filepath.Join(l.Homes.Gemini, ".env"), filepath.Join(l.Homes.User, ".env"))...)
	}
	for _, path := range unique(user) {
		l.loadEnvFile(path, true)
	}
	if !l.Trust.Trusted {
		for _, path := range project {
			l.loadEnvFile(path, false)
		}
	}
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

func (l *loader) loadEnvFile(path string, trusted bool) {
	vars := l.readEnvFile(path)
	dir := filepath.Dir(path)
	// A plain .env is the application's, and its DEBUG is not meant for us.
	plain := dir != l.Homes.Pollux && filepath.Base(dir) != geminiName && filepath.Base(dir) != polluxName
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		value, upper := vars[name], strings.ToUpper(name)
		earlier, set := l.env.vars[foldName(name)]
		switch {
		case set && earlier.file == "" || strings.Contains(value, "\x00") || plain && slices.Contains(l.extra.excludedEnvVars, name):
		case !trusted && (!plain || !safeFromUntrusted(name, value)):
			if !plain || concernsAgent(upper) {
				l.Trust.LeftOut = append(l.Trust.LeftOut, path)
			}
		case processOnly(upper):
			l.tell("%s: %s is ignored: it can be set only in the environment.", path, name)
		case !set:
			l.env.vars[foldName(name)] = variable{name: name, value: value, file: path}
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

// safeFromUntrusted reports whether a variable cannot change where requests go.
// The location is part of a host name, and the project part of a path.
func safeFromUntrusted(name, value string) bool {
	switch name {
	case "GEMINI_API_KEY", "GOOGLE_API_KEY":
		return strings.Trim(value, wordCharacters+"-.") == ""
	case "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION":
		return strings.Trim(value, wordCharacters+"-") == ""
	}
	return false
}

// concernsAgent reports whether a variable in an application's .env may be meant for us.
func concernsAgent(name string) bool {
	return strings.HasSuffix(name, "_PROXY") || slices.ContainsFunc(
		[]string{"GEMINI_", "GOOGLE_GEMINI_", "GOOGLE_GENAI_", "GOOGLE_VERTEX_", "GOOGLE_CLOUD_", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_", "OPENAI_", "POLLUX_"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
