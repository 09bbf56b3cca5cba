package sandbox

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/guard/secret"
	"pollux/internal/sys/inertgit"
	"pollux/internal/sys/realpath"
)

// guard adds to a layout what a guarded command is kept from. It looks afresh
// each time, since credentials and sockets come and go.
func (s *Sandbox) guard(l *layout) {
	l.mount = true
	l.protected = slices.Concat(l.protected, resolveAll(existing(append(s.runLater(), s.options.Backups))))
	// What is hidden is hidden around these.
	sockets := resolveAll(slices.Collect(maps.Values(s.gnupg.sockets)))
	needed := slices.Concat(s.options.Workspace, []string{s.options.Scratch}, sockets)
	hidden := slices.Concat(credentials(s.env), s.secretFiles(), localSockets(s.env), s.options.Protected)
	for _, home := range s.options.Protected {
		needed = append(needed, under(home, "skills extensions")...)
		for _, pattern := range under(home, "extensions/*/.env extensions/*/.gemini-extension-install.json") {
			settings, _ := filepath.Glob(pattern)
			hidden = append(hidden, settings...)
		}
	}
	needed = resolveAll(needed)
	for _, path := range resolveAll(existing(hidden)) {
		l.hidden = append(l.hidden, around(path, needed)...)
	}
	// A file that git tracks, as among dotfiles, would be committed as the empty file that it seemed.
	workspace := resolveAll(s.options.Workspace)
	l.hidden = slices.DeleteFunc(l.hidden, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular() && realpath.Within(path, workspace...) && s.gitAgrees(path, "ls-files", "--error-unmatch")
	})
	l.writable = slices.Concat(l.writable, sockets)
}

func existing(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !exists(path) })
}

// around returns the paths that make up path, less those that are needed.
func around(path string, needed []string) (paths []string) {
	if !holds(path, needed) {
		return []string{path}
	} else if slices.Contains(needed, path) {
		return nil
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink || secret.IsFile(entry.Name()) || filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, around(realpath.Planned(filepath.Join(path, entry.Name())), needed)...)
		}
	}
	return paths
}

// credentials returns where programs keep keys, logins and cookies.
func credentials(env environment) []string {
	paths := slices.Concat(
		under(env.path("HOME", ""), `.ssh .aws .azure .kube .oci .docker/config.json .dockercfg .gsutil .boto .s3cfg .vault-token
			.terraform.d/credentials.tfrc.json .terraformrc .pulumi/credentials.json .fly .wrangler .databrickscfg .snowflake
			.netrc .git-credentials .npmrc .yarnrc.yml .pypirc .gem/credentials .composer/auth.json .pgpass .my.cnf .env .secrets
			.password-store .pki .mozilla .thunderbird .var/app snap/firefox snap/chromium .claude .claude.json .codex .huggingface
			.bash_history .zsh_history .python_history .psql_history .mysql_history`),
		under(env.folder("XDG_CONFIG_HOME", ".config"), `gcloud gh hub glab-cli git/credentials github-copilot doctl hcloud rclone op sops
			helm/repositories.yaml containers/auth.json configstore/firebase-tools.json netlify .wrangler pypoetry/auth.toml
			google-chrome google-chrome-beta chromium BraveSoftware microsoft-edge vivaldi opera mozilla Slack discord Signal
			1Password Bitwarden Code/User/globalStorage`),
		under(env.folder("XDG_DATA_HOME", ".local/share"), "keyrings kwalletd pki python_keyring com.vercel.cli opencode/auth.json fish/fish_history"),
		under(env.folder("XDG_CACHE_HOME", ".cache"), "google-chrome chromium mozilla huggingface/token huggingface/stored_tokens"),
		under(env.folder("GNUPGHOME", ".gnupg"), "private-keys-v1.d secring.gpg openpgp-revocs.d"),
		under(env.folder("CARGO_HOME", ".cargo"), "credentials credentials.toml"),
		under(env.path("XDG_RUNTIME_DIR", ""), "containers/auth.json"),
		under("/", "run/secrets var/run/secrets etc/shadow etc/ssl/private"),
	)
	for name := range strings.FieldsSeq(`GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE
		AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR NETRC PGPASSFILE XAUTHORITY`) {
		paths = append(paths, filepath.SplitList(env.path(name, ""))...)
	}
	return paths
}

// secretFiles returns those in and above the workspace that git ignores. Any
// other would be committed empty.
func (s *Sandbox) secretFiles() (paths []string) {
	for _, root := range resolveAll(s.options.Workspace) {
		// The agent's own key may come from any folder above.
		for dir := root; ; dir = filepath.Dir(dir) {
			if paths = append(paths, under(dir, ".env .gemini/.env .pollux/.env")...); dir == filepath.Dir(dir) {
				break
			}
		}
		entries, _ := os.ReadDir(root)
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && name != ".npmrc" && secret.IsFile(name) {
				paths = append(paths, filepath.Join(root, name))
			}
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		if err != nil || info.IsDir() { // a Python environment may be called .env
			return true
		}
		return findRepository(filepath.Dir(path)).common != "" && !s.gitAgrees(path, "check-ignore", "-q")
	})
	return append(paths, s.dotenvs...)
}

// gitAgrees asks about a file once, so that no command can change the answer.
func (s *Sandbox) gitAgrees(path string, question ...string) bool {
	key := question[0] + path
	if _, known := s.answers[key]; !known {
		s.answers[key] = s.env.git(context.Background(), slices.Concat([]string{"-C", filepath.Dir(path)}, question, []string{path})...).Run() == nil
	}
	return s.answers[key]
}

// git returns a command that runs no program that a repository names.
func (e environment) git(ctx context.Context, args ...string) *exec.Cmd {
	return inertgit.Command(ctx, e.withoutGits(), args...)
}

func (e environment) withoutGits() []string {
	return slices.DeleteFunc(append([]string{}, e...), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
}

// localSockets returns the sockets that are bound outside the sandbox. Those
// that were mounted into a container appear only in the file system.
func localSockets(env environment) (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			paths = append(paths, "/"+path)
		}
	}
	for _, dir := range []string{"/run", "/run/docker", "/run/containerd", "/run/podman", "/run/dbus", "/run/host-services", "/run/postgresql", "/tmp/.X11-unix"} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); strings.HasSuffix(name, "_HOST") || strings.Contains(name, "SOCK") {
			paths = append(paths, strings.TrimPrefix(value, "unix://"))
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode().Type() != fs.ModeSocket
	})
}

// The names, separated by spaces, of files and folders that programs obey without
// being told to. Edits of them ask, and guarded commands cannot write them.
const (
	ProjectStartUp = `.claude .codex .cursor .agents .mcp.json .vscode .idea .zed .nvim.lua .exrc .dir-locals.el .envrc
		.devcontainer .gitlab-ci.yml .husky .githooks .pre-commit-config.yaml lefthook.yml`
	HomeStartUp = `.profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshrc .zshenv .zprofile .zlogin
		.xprofile .gitconfig .vimrc .emacs .emacs.d .tmux.conf .ssh`
)

// runLater returns the paths, existing or not, from which something runs code
// without being told to, and outside the sandbox.
func (s *Sandbox) runLater() []string {
	paths := slices.Concat(
		s.controls(),
		under(s.env.path("HOME", ""), HomeStartUp+" bin .local/bin .cargo/bin .cargo/config.toml .cargo/env"),
		under(s.env.folder("XDG_CONFIG_HOME", ".config"), "git fish nvim autostart systemd environment.d direnv"),
		under(s.env.folder("GRADLE_USER_HOME", ".gradle"), "init.d init.gradle init.gradle.kts"),
		under(s.env.folder("GNUPGHOME", ".gnupg"), "gpg.conf gpg-agent.conf"),
		under(s.env.folder("XDG_CACHE_HOME", ".cache"), "pre-commit"),
	)
	for _, root := range resolveAll(s.options.Workspace) {
		paths = append(paths, under(root, ProjectStartUp+" .github/workflows")...)
	}
	return paths
}

// controls returns the part of runLater that belongs to the agent and to git.
func (s *Sandbox) controls() (paths []string) {
	for _, root := range resolveAll(s.options.Workspace) {
		paths = slices.Concat(paths, under(root, ".gemini .pollux"), findRepository(root).controls(root))
	}
	return paths
}
