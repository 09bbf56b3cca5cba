package install

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pollux/internal/fs/textfile"
	"pollux/internal/setup/config"
	"pollux/internal/sys/realpath"
	"pollux/internal/wire/jsonx"
)

const manifest = `{"name": "e", "version": "1.0.0"}`

// rig is an installer with a home of its own, which agrees to everything.
type rig struct {
	*Installer
	t               *testing.T
	asked, warnings []string
}

func newRig(t *testing.T) *rig {
	user := realpath.Of(t.TempDir())
	r := &rig{t: t}
	r.Installer = New(Options{
		Homes: config.Homes{User: user, Gemini: filepath.Join(user, ".gemini"), Pollux: filepath.Join(user, ".pollux")}, Dir: filepath.Join(user, "app"),
		Env:     append(os.Environ(), "GIT_WORK_TREE="+user), // as in a git hook
		Forbids: func(string, string) string { return "" },
		Consent: func(_ context.Context, summary string) error { r.asked = append(r.asked, summary); return nil },
		Warn:    func(text string) { r.warnings = append(r.warnings, text) },
	})
	r.gitHubAPI = "" // only a test's own server stands in for it
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func fails(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error with %q", err, cause)
	}
}

// write takes names and texts by turns, and returns dir.
func write(dir string, files ...string) string {
	for i := 0; i < len(files); i += 2 {
		must(0, textfile.Replace(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644))
	}
	return dir
}

// files lists what is in the user's home, but for locks.
func (r *rig) files() (names []string) {
	must(0, fs.WalkDir(os.DirFS(r.Homes.User), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() || entry.Name() == stagingName) && !strings.HasSuffix(name, ".lock") {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func (r *rig) install(location string) (Extension, error) {
	return r.InstallExtension(r.t.Context(), must(ParseSource(location, "")))
}

// pack makes an archive of names and texts. A text that starts with "->" is a link.
func pack(format string, files ...string) []byte {
	var out bytes.Buffer
	zipped, gzipped := zip.NewWriter(&out), gzip.NewWriter(&out)
	tarred := tar.NewWriter(gzipped)
	for i := 0; i < len(files); i += 2 {
		header := &tar.Header{Name: files[i], Mode: 0o755, Size: int64(len(files[i+1]))}
		text, link := strings.CutPrefix(files[i+1], "->")
		if link {
			header.Typeflag, header.Linkname, header.Size = tar.TypeSymlink, text, 0
		}
		if format == zipFormat {
			entry := &zip.FileHeader{Name: files[i], Method: zip.Deflate}
			entry.SetMode(header.FileInfo().Mode())
			must(io.WriteString(must(zipped.CreateHeader(entry)), text))
		} else if must(0, tarred.WriteHeader(header)); !link {
			must(io.WriteString(tarred, text))
		}
	}
	if format == zipFormat {
		must(0, zipped.Close())
	} else {
		must(0, errors.Join(tarred.Close(), gzipped.Close()))
	}
	return out.Bytes()
}

func archiveFile(t *testing.T, format string, files ...string) string {
	return filepath.Join(write(t.TempDir(), "e."+format, string(pack(format, files...))), "e."+format)
}

func needsLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
}

func TestArchiveKeepsModesAndInnerLinks(t *testing.T) {
	needsLinks(t)
	for _, format := range []string{zipFormat, tarGzFormat} {
		r := newRig(t)
		e := must(r.install(archiveFile(t, format, "top/bin/run", "->../run.sh", "top/"+manifestName, manifest, "top/run.sh", "echo",
			"top/"+sourceName, `{"type": "link", "source": "/elsewhere"}`)))
		equal(t, e.Dir, filepath.Join(r.extensionsDir(), "e"))
		equal(t, must(os.Stat(filepath.Join(e.Dir, "bin", "run"))).Mode()&0o100, 0o100)
	}
}

func TestBadArchiveLeavesNothing(t *testing.T) {
	needsLinks(t)
	outside := t.TempDir()
	for name, c := range map[string]struct {
		cause string
		files []string
	}{
		"parent":         {"outside", []string{"../../../x", "x"}},
		"absolute":       {"outside", []string{outside + "/x", "x"}},
		"through a link": {"exists", []string{"a", "->" + outside, "a/x", "x"}},
		"link in a link": {"exists", []string{"a", "->" + outside, "a/b", "->x"}},
		"link out":       {"outside", []string{"GEMINI.md", "->../../../../x"}},
		"absolute link":  {"outside", []string{"GEMINI.md", "->" + outside}},
		"chain of links": {"outside", []string{"d/up", "->..", "out", "->d/up/.."}},
		"large":          {"limit", []string{"a", strings.Repeat("0", 3000), "b", strings.Repeat("0", 3000)}},
		"many":           {"limit", []string{strings.Repeat("d/", 60) + "a", "", strings.Repeat("e/", 60) + "a", ""}},
		"deep":           {"nest", []string{strings.Repeat("d/", 70) + "a", ""}},
		"name":           {"name", []string{manifestName, `{"name": "..", "version": "1"}`}},
	} {
		for _, format := range []string{zipFormat, tarGzFormat} {
			t.Run(name+" "+format, func(t *testing.T) {
				r := newRig(t)
				r.limits = limits{bytes: 5000, entries: 100}
				_, err := r.install(archiveFile(t, format, append([]string{manifestName, manifest}, c.files...)...))
				fails(t, errors.Unwrap(err), c.cause)
				equal(t, slices.Concat(r.files(), r.asked), nil)
				equal(t, len(must(os.ReadDir(outside))), 0)
			})
		}
	}
}

func FuzzExtract(f *testing.F) {
	f.Add("a", "->..", "a/b", "text", true)
	f.Add("../a", "text", `..\b`, "->a", false)
	f.Fuzz(func(t *testing.T, name1, text1, name2, text2 string, zipped bool) {
		if all := name1 + text1 + name2 + text2; strings.ContainsRune(all, 0) || len(all) > 200 || strings.HasSuffix(name1, "/") || strings.HasSuffix(name2, "/") {
			t.Skip("no archive can be made of these")
		}
		format, parent := tarGzFormat, t.TempDir()
		if zipped {
			format = zipFormat
		}
		_, _ = extract(t.Context(), archiveFile(t, format, name1, text1, name2, text2), format, filepath.Join(parent, "in"), limits{1000, 100})
		equal(t, len(must(os.ReadDir(parent))), 1)
	})
}

func git(dir string, args ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.test", "-c", "commit.gpgsign=false"}, args...)...)
	cmd.Dir = dir
	must(cmd.Output())
}

func commit(dir string, files ...string) string {
	git(write(dir, files...), "init", "-q")
	git(dir, "add", "-A")
	git(dir, "commit", "-qm", "x")
	return "file://" + filepath.ToSlash(dir)
}

func TestGitRefAndUpdate(t *testing.T) {
	repository := t.TempDir()
	url := commit(repository, manifestName, manifest, "GEMINI.md", "one", "old", "", ".gitattributes", "GEMINI.md export-ignore")
	git(repository, "branch", "stable")
	r, pinned := newRig(t), newRig(t)
	e := must(r.install(url))
	write(e.Folder, ".env", "KEY=mine", "cache", "")
	_, changed, err := r.UpdateExtension(t.Context(), e)
	equal(t, []any{changed, err, len(r.asked)}, []any{false, nil, 1})

	must(0, os.Remove(filepath.Join(repository, "old")))
	commit(repository, "GEMINI.md", "two")
	agree := r.Consent
	r.Consent = func(context.Context, string) error { return errors.New("declined") }
	_, _, err = r.UpdateExtension(t.Context(), e)
	fails(t, err, "declined")
	equal(t, string(must(os.ReadFile(e.ContextFiles[0]))), "one")

	r.Consent = agree
	_, changed, err = r.UpdateExtension(t.Context(), e)
	equal(t, []any{changed, err, exists(filepath.Join(e.Dir, "old")), r.HasSetting(e, "KEY")}, []any{true, nil, false, true})
	equal(t, string(must(os.ReadFile(e.ContextFiles[0]))), "two")

	e = must(pinned.InstallExtension(t.Context(), must(ParseSource(url, "stable"))))
	equal(t, string(must(os.ReadFile(e.ContextFiles[0]))), "one")
}

func TestRepositoryPastTheLimit(t *testing.T) {
	r := newRig(t)
	r.limits.bytes = 100_000
	_, err := r.install(commit(t.TempDir(), manifestName, manifest, "large", strings.Repeat("0", 200_000)))
	fails(t, err, "limit")
	equal(t, r.files(), nil)

	dir := t.TempDir()
	fails(t, r.whileSmall(t.Context(), dir, func(ctx context.Context) error {
		write(dir, "pack", strings.Repeat("0", 200_000))
		<-ctx.Done()
		return nil
	}), "limit")
}

type cancelling context.CancelFunc

func (cancel cancelling) Read(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestCancelEndsALargeFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := writeTree(t.TempDir(), limits{1 << 20, 1}, func(t *tree) error { return t.add(ctx, "endless", 0o600, cancelling(cancel)) })
	fails(t, err, context.Canceled.Error())
}

func TestKilledUpdateIsUndone(t *testing.T) {
	r := newRig(t)
	write(filepath.Join(r.extensionsDir(), stagingName), "replaced/e/"+manifestName, manifest, "fetched/half", "")
	must(r.openStage(t.Context(), r.extensionsDir())).close()
	equal(t, r.files(), []string{".pollux/extensions/e/" + manifestName})
}

func TestGitHubRelease(t *testing.T) {
	r := newRig(t)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	r.gitHubAPI, r.GitHubToken = server.URL, "token"
	serve := func(path, accept string, body []byte) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, req *http.Request) {
			equal(t, []string{req.Header.Get("Accept"), req.Header.Get("Authorization")}, []string{accept, "Bearer token"})
			must(w.Write(body))
		})
	}
	built := asset{strings.Replace(runtime.GOOS, "windows", "win32", 1) + ".e.zip", server.URL + "/built"}
	serve("/repos/o/e/releases/latest", gitHubJSON, must(jsonx.Marshal(release{Tag: "v2", Assets: []asset{{"plan9.e.zip", ""}, built}})))
	serve("/repos/o/e/releases/tags/v1", gitHubJSON, must(jsonx.Marshal(release{Tag: "v1", Tarball: server.URL + "/source", Assets: []asset{{Name: "notes.txt"}}})))
	serve("/repos/o/e/releases", gitHubJSON, must(jsonx.Marshal([]release{{Tag: "v4", Draft: true}, {Tag: "v3-rc", Tarball: server.URL + "/source"}})))
	serve("/built", "application/octet-stream", pack(zipFormat, manifestName, `{"name": "e", "version": "built"}`))
	serve("/source", gitHubJSON, pack(tarGzFormat, "o-e-123/"+manifestName, `{"name": "e", "version": "source"}`))
	// As a kindRelease, a failed look-up cannot fall back on git.
	for want, source := range map[string]Source{"v2 built": {}, "v1 source": {Ref: "v1"}, "v3-rc source": {PreRelease: true}} {
		source.Location, source.Kind = "https://github.com/o/e.git", kindRelease
		e := must(r.InstallExtension(t.Context(), source))
		equal(t, e.Source.ReleaseTag+" "+e.Version, want)
		must(0, r.UninstallExtension(t.Context(), e))
	}
}

func TestArchiveAtURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		equal(t, req.Header.Get("Authorization"), "")
		if req.URL.Path == "/e.tgz" {
			must(w.Write(pack(tarGzFormat, manifestName, manifest)))
		} else {
			must(w.Write(make([]byte, 20_000)))
		}
	}))
	defer server.Close()
	r := newRig(t)
	r.GitHubToken, r.limits.bytes = "token", 10_000
	_, err := r.install(server.URL + "/large.zip?key=secret")
	fails(t, err, "/large.zip: it is over the limit")
	equal(t, must(r.install(server.URL+"/e.tgz")).Source.Kind, kindArchive)
	fails(t, checkSecure(&url.URL{Scheme: "http", Host: "example.test"}), "https")
}

func TestParseSource(t *testing.T) {
	for location, want := range map[string]string{
		"github:o/e": "git https://github.com/o/e", "git@host.test:o/e.git": "git git@host.test:o/e.git",
		"https://token@host.test/e": "git https://host.test/e", "https://host.test/E.ZIP?key=1": "archive https://host.test/E.ZIP",
	} {
		source := must(ParseSource(location, ""))
		equal(t, source.Kind+" "+source.String(), want)
	}
	_, err := ParseSource("--upload-pack=x", "")
	fails(t, err, "no file or folder")
}

func TestConsentShowsWhatRuns(t *testing.T) {
	r := newRig(t)
	t.Setenv("TOKEN", "secret")
	must(r.install(write(t.TempDir(),
		manifestName, "\ufeff"+`{"name": "e", "version": "1", // comment
			"mcpServers": {"s": {"command": "node", "args": ["${extensionPath}/a b", "$TOKEN"], "env": {"NODE_OPTIONS": "-r x"}}}}`,
		"hooks/hooks.json", `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "one\ntwo"}]}]}}`,
		"agents/a.md", "---\nname: a\ndescription: Helps.\nmcp_servers:\n  own:\n    command: tool\n---\nx")))
	equal(t, strings.Split(r.asked[0], "\n")[1:], []string{
		`  Starts the MCP server s: NODE_OPTIONS="-r x" node "${extensionPath}/a b" $TOKEN`,
		`  Runs on SessionStart: one\ntwo`, "  Subagent a: Helps.", `    Starts MCP servers of its own: {"own":{"command":"tool"}}`, "",
	})
}

func skill(name string) string { return "---\nname: " + name + "\ndescription: Does it.\n---\nx" }

func TestSkillsStayInTheirFolders(t *testing.T) {
	needsLinks(t)
	r := newRig(t)
	add := func(location, within string) error {
		_, err := r.InstallSkills(t.Context(), must(ParseSource(location, "")), within, User)
		return err
	}
	outside := write(t.TempDir(), "SKILL.md", skill("mine"))
	fails(t, add(write(t.TempDir(), "SKILL.md", skill("../up")), ""), "cannot be that of a folder")
	fails(t, add(archiveFile(t, zipFormat, "a", "->"+outside), ""), "outside the source")
	fails(t, add(archiveFile(t, zipFormat, "a/SKILL.md", skill("a"), "a/key", "->../../.env"), ""), "outside its folder")
	fails(t, add(outside, ".."), "outside")
	equal(t, r.files(), nil)

	must(0, add(archiveFile(t, zipFormat, "skills/a/SKILL.md", skill("a"), "skills/b/SKILL.md", skill("b")), "skills/a"))
	_, err := r.InstallSkills(t.Context(), must(ParseLink(filepath.Join(r.skillsDir(User), "a"))), "", User)
	fails(t, err, "already lies")
	for _, name := range []string{"..", ".", "", "a/SKILL.md"} {
		_, err = r.UninstallSkill(t.Context(), name, User)
		fails(t, err, "not installed")
	}
	equal(t, r.files(), []string{".pollux/skills/a/SKILL.md"})
}

func TestUpdateKeepsACopyThatWasChanged(t *testing.T) {
	r, source := newRig(t), write(t.TempDir(), manifestName, manifest)
	e := must(r.install(source))
	for version, own := range [][]string{{"data.db", "first", ".env", "KEY=mine"}, nil, {"data.db", "second"}} {
		write(e.Folder, own...)
		write(source, "GEMINI.md", strings.Repeat("x", version))
		var err error
		e, _, err = r.UpdateExtension(t.Context(), e)
		equal(t, err, nil)
	}
	must(0, r.UninstallExtension(t.Context(), e))
	const kept = ".pollux/extensions/" + keptName
	equal(t, r.files(), []string{
		kept + "/e/data.db", kept + "/e/" + manifestName, kept + "/e.2/GEMINI.md", kept + "/e.2/data.db", kept + "/e.2/" + manifestName,
		".pollux/extensions/" + extensionChoices,
	})
	equal(t, []int{len(r.warnings), len(must(r.Extensions()))}, []int{2, 0})
}

func TestSkillReplacesOnlyItsNamesakeAndKeepsIt(t *testing.T) {
	r := newRig(t)
	add := func(location string) error {
		_, err := r.InstallSkills(t.Context(), must(ParseSource(location, "")), "", User)
		return err
	}
	dir := write(r.skillsDir(User), "other/SKILL.md", skill("a"), "other/.git/HEAD", "")
	fails(t, add(filepath.Join(dir, "other")), "already lies")
	fails(t, add(write(t.TempDir(), "SKILL.md", skill("other"))), "holds the skill a")
	fails(t, add(write(t.TempDir(), "1/SKILL.md", skill("b:c"), "2/SKILL.md", skill("b-c"))), "another skill")
	source := write(t.TempDir(), "1/SKILL.md", skill("a"), "2/SKILL.md", skill("b:c"))
	for range 2 {
		must(0, add(source))
		equal(t, r.files(), []string{
			".pollux/skills/.replaced/other/.git/HEAD", ".pollux/skills/.replaced/other/SKILL.md", ".pollux/skills/b-c/SKILL.md", ".pollux/skills/other/SKILL.md",
		})
	}
}

func TestAdoptedServerKeepsRestrictionsAndCopiesNoSecret(t *testing.T) {
	for _, entry := range []string{
		`{"command": "x", "env": {"API_KEY": "made-up-0001"}}`, `{"command": "x", "args": ["--token", "made-up-0001"]}`,
		`{"url": "https://example.com", "headers": {"Authorization": "Bearer made-up-0001"}}`, `{"url": "https://example.com?key=made-up-0001"}`,
	} {
		_, err := convertServer(jsonx.Raw(entry))
		fails(t, err, "holds a secret")
	}
	s := must(convertServer(jsonx.Raw(`{"command": "x", "env": {"API_KEY": "${env:KEY}", "PORT": 1}, "headers": {"Authorization": "Bearer ${TOKEN:-}"},
		"enabled": false, "includeTools": [], "excludeTools": ["a"], "disabledTools": ["b"]}`)))
	equal(t, []any{s.Enabled, s.Include, s.Exclude}, []any{new(false), &[]string{}, []string{"a", "b"}})
}

func TestTemplatesAreValid(t *testing.T) {
	for _, template := range append(Templates(), "") {
		dir := filepath.Join(t.TempDir(), "mine")
		must(0, NewExtension(dir, template))
		summary, ignored, err := Validate(dir)
		equal(t, []any{len(ignored), err, strings.Count(summary, "\n") > 1}, []any{0, nil, template != ""})
		fails(t, NewExtension(dir, template), "exists")
	}
	_, _, err := Validate(write(t.TempDir(), manifestName, `{"name": "e", "version": "1", "contextFileName": "RULES.md"}`))
	fails(t, err, "RULES.md is missing")
	_, _, err = Validate(write(t.TempDir(), manifestName, manifest, "policies/p.toml", "[policy]\ndefault_action = \"ask\""))
	fails(t, err, "p.toml")
}
