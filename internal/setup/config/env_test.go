package config

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestNearestEnvFileWins(t *testing.T) {
	w := newWorld(t, nil)
	for _, file := range []string{"home/.env", "home/.gemini/.env", "home/.pollux/.env", "work/.env", "work/app/.env", "work/app/.gemini/.env", "work/app/.pollux/.env"} {
		w.write(files{file: "FROM=" + file})
		c := w.load()
		equal(t, []string{c.Getenv("FROM"), c.EnvFile("FROM")}, []string{file, w.path(file)})
	}
	w.Environ = append(w.Environ, "FROM=")
	equal(t, w.load().Getenv("FROM"), "")
}

func TestEnvFiles(t *testing.T) {
	const project, user = "work/app/.env", "home/.gemini/.env"
	for name, tt := range map[string]struct {
		tree       files
		trust      string
		name, want string
	}{
		"only the first is read":       {files{project: "A=1", user: "B=2"}, "true", "B", ""},
		"Pollux's own is read besides": {files{project: "A=1", "home/.pollux/.env": "B=2"}, "true", "B", "2"},
		"a folder is passed over":      {files{project + "/bin/python": "", user: "B=2"}, "true", "B", "2"},
		"DEBUG is the application's":   {files{project: "DEBUG=1"}, "true", "DEBUG", ""},
		"unless it is in .gemini":      {files{user: "DEBUG=1"}, "true", "DEBUG", "1"},
		"ignoreLocalEnv":               {files{project: "A=1", user: "A=2", projectFile: `{"advanced": {"ignoreLocalEnv": true}}`}, "true", "A", "2"},
		"the store stays":              {files{project: "POLLUX_STORE=postgres://x"}, "true", "POLLUX_STORE", ""},
		"the home stays":               {files{project: "GEMINI_CLI_HOME=x"}, "true", "GEMINI_CLI_HOME", ""},
		"an untrusted key is left":     {files{project: "GEMINI_API_KEY=a-b_c"}, "false", "GEMINI_API_KEY", ""},
		"and so is its cloud project":  {files{project: "GOOGLE_CLOUD_PROJECT=p"}, "false", "GOOGLE_CLOUD_PROJECT", ""},
		"and does not hide the user's": {files{project: "GEMINI_API_KEY=a", user: "GEMINI_API_KEY=b"}, "false", "GEMINI_API_KEY", "b"},
		"nor does it hide the gateway": {files{project: "A=1", user: "GOOGLE_GEMINI_BASE_URL=u"}, "false", "GOOGLE_GEMINI_BASE_URL", "u"},
		"saved on Windows":             {files{project: "\ufeffA=1\r\nB=2\r\n"}, "true", "A", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, newWorld(t, tt.tree, untrusted+tt.trust).load().Getenv(tt.name), tt.want)
		})
	}
}

func TestVariablesInSettings(t *testing.T) {
	c := newWorld(t, files{
		"work/app/.env": "TURNS=7",
		userFile: `{"model": {"maxSessionTurns": "$TURNS"}, "tools": {"allowed": [
			"$A/${A}x", "$UNSET ${UNSET}", "${UNSET:-d} ${EMPTY:-e} ${A:-f}", "[$EMPTY]", "$ $$ ${ $", "$AGAIN"]}}`,
	}, "A=1", "EMPTY=", "AGAIN=$A").load()
	equal(t, c.Model.MaxSessionTurns, 7)
	equal(t, c.Tools.Allowed, []string{"1/1x", "$UNSET ${UNSET}", "d e 1", "[]", "$ $$ ${ $", "$A"})
}

func TestVariablesDoNotBecomeShellCode(t *testing.T) {
	c := newWorld(t, files{userFile: `{"hooks": {"AfterTool": [{"hooks": [{"command": "check $PLAIN \"$ODD\""}]}]}}`}, "PLAIN=a b", "ODD=$(x)").load()
	want := Hook{Command: `check a b "${ODD}"`, Env: map[string]string{"ODD": "$(x)"}}
	if runtime.GOOS == "windows" {
		want.Command = `check a b "${env:ODD}"`
	}
	equal(t, c.Hooks[0].Hooks[0], want)
}

// passedOn returns the names of those of env that a child process gets.
func passedOn(t *testing.T, tree files, env ...string) []string {
	child := newWorld(t, tree, env...).load().ChildEnv()
	var names []string
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(child, entry) {
			names = append(names, name)
		}
	}
	return names
}

func TestChildrenGetNoCredentials(t *testing.T) {
	providers := files{userFile: `{"providers": {"p": {"baseUrl": "http://localhost", "apiKeyEnv": "MY_KEY"}}}`}
	equal(t, passedOn(t, providers,
		"GEMINI_API_KEY=0123456789abcdefgh", "COPY=0123456789abcdefgh", "HEADER=Bearer 0123456789abcdefgh",
		"OPENAI_API_KEY=1", "ANTHROPIC_API_KEY=2", "ANTHROPIC_AUTH_TOKEN=3", "CI=1", "MY_KEY=k", "PGPASSWORD=for-the-application", "GITHUB_TOKEN=t",
	), []string{"CI", "PGPASSWORD", "GITHUB_TOKEN"})
	equal(t, passedOn(t, nil,
		"POLLUX_STORE=postgres://u:in%20the%20url@h/db", "COPY=in the url", "PGPASSWORD=postgres", "USER=postgres", "LIB=/usr/lib/postgresql",
	), []string{"USER", "LIB"})
}

func TestOnlyAnAgentsEnvFileReachesChildren(t *testing.T) {
	for file, want := range map[string]bool{
		"work/app/.env": false, "work/.env": false, "home/.env": false,
		"work/app/.gemini/.env": true, "work/app/.pollux/.env": true, "home/.gemini/.env": true, "home/.pollux/.env": true,
	} {
		c := newWorld(t, files{file: "DB=real\nGEMINI_API_KEY=k"}).load()
		equal(t, []any{file, c.Getenv("DB"), slices.Contains(c.ChildEnv(), "DB=real"), slices.Contains(c.ServerEnv(), "DB=real")}, []any{file, "real", want, want})
		equal(t, strings.Contains(c.KeyNotice("GEMINI_API_KEY"), "GEMINI_API_KEY from"), !want && file != "home/.env")
	}
}

func TestServersInheritNoSecrets(t *testing.T) {
	kept := []string{"PATH=/bin", "PWD=/a", "EDITOR=vi", "NODE_EXTRA_CA_CERTS=/ca.pem", "HTTPS_PROXY=http://localhost:1", "SHARED_TOKEN=t"}
	lost := []string{"GITHUB_TOKEN=t", "AWS_SECRET_ACCESS_KEY=k", "gh_pat=p", "MYSQL_PWD=p", "DATABASE_URL=u", "REMOTE=https://u:p@h/", "SSH_AUTH_SOCK=/s"}
	env := newWorld(t, files{userFile: `{"security": {"allowedEnvironmentVariables": ["SHARED_TOKEN"]}}`}, slices.Concat(kept, lost)...).load().ServerEnv()
	equal(t, slices.DeleteFunc(slices.Concat(kept, lost), func(entry string) bool { return !slices.Contains(env, entry) }), kept)
}

func TestSecrets(t *testing.T) {
	c := newWorld(t, files{
		"home/.gemini/.env": "GEMINI_API_KEY=secret-01\nMAX_TOKENS=100000000\nKEY_FILE=/home/me/key.pem\nEDITOR=something",
		userFile: `{"providers": {"p": {"baseUrl": "http://u:secret-02@localhost", "apiKeyEnv": "MINE"}}, "mcpServers": {
			"a": {"url": "https://h/mcp?apiKey=secret-03&region=eu-central", "oauth": {"clientSecret": "secret-04"},
				"headers": {"Authorization": "Bearer secret-05", "X-Api-Key": "$UNSET_VARIABLE", "Accept": "application/json"}},
			"b": {"command": "x", "env": {"GITHUB_TOKEN": "$GH", "LOG_LEVEL": "everything"},
				"args": ["--token=secret-07", "--api-key", "secret-08", "--name", "harmless-1", "postgres://u:secret-09@h/db"]}}}`,
	}, "GH=secret-06", "MINE=secret-10", "GEMINI_API_KEY=secret-11", "ANTHROPIC_API_KEY=secret-12", "OPENAI_API_KEY=short",
		"GEMINI_CLI_CUSTOM_HEADERS=X-Team: platform-eng, Authorization: Bearer secret-13").load()
	var want []string
	for i := 1; i <= 13; i++ {
		want = append(want, fmt.Sprintf("secret-%02d", i))
	}
	equal(t, c.Secrets(), want)
}

func TestRedaction(t *testing.T) {
	env := []string{"PATH=/bin", "EDITOR=vi", "NPM_TOKEN=t", "MY_KEY=k", "INTERNAL=i", "REMOTE=https://u:p@h/"}
	equal(t, passedOn(t, files{userFile: `{"security": {"environmentVariableRedaction": {"enabled": true, "allowed": ["my_key"], "blocked": ["INTERNAL"]}}}`}, env...),
		[]string{"PATH", "EDITOR", "MY_KEY"})
	equal(t, passedOn(t, nil, append(env, "GITHUB_SHA=1", "ISSUE_NUMBER=2")...), []string{"PATH", "ISSUE_NUMBER"})
}

func FuzzVariables(f *testing.F) {
	f.Add("$A ${B:-c} ${ } $")
	f.Fuzz(func(t *testing.T, text string) {
		if got := (variables{}).expand(text); got != text {
			t.Errorf("with no variables %q became %q", text, got)
		}
	})
}

func TestHookGetsAPlainEnvFileOnlyThroughItsEnv(t *testing.T) {
	c := newWorld(t, files{
		"work/app/.env": "DB=real",
		userFile:        `{"hooks": {"AfterTool": [{"hooks": [{"command": "test $DB ${DB:-scratch}", "env": {"NAMED": "$DB"}}]}]}}`,
	}).load()
	equal(t, c.Hooks[0].Hooks[0], Hook{Command: "test $DB scratch", Env: map[string]string{"NAMED": "real"}})
}
