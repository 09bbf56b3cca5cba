package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"pollux/internal/wire/jsonx"
)

const (
	downloadPatience = 10 * time.Minute
	maxRedirects     = 10
)

var errNotFound = errors.New("the server has no such file")

// download is a request for a file.
type download struct {
	url, accept string
	format      string // of an archive
	fromGitHub  bool   // send the token
}

// checkSecure refuses to take a program over a connection that others can change.
func checkSecure(u *url.URL) error {
	if u.Scheme == "https" || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback() {
		return nil
	}
	return fmt.Errorf("%s is not reached over https", u.Host)
}

// get writes a file to out. Go drops the token on a redirect to another domain.
func (in *Installer) get(ctx context.Context, d download, out io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url, nil)
	if err != nil {
		return err
	}
	if err := checkSecure(req.URL); err != nil {
		return err
	}
	req.Header.Set("Accept", cmp.Or(d.accept, "*/*"))
	req.Header.Set("Accept-Encoding", "identity") // or Go unpacks a .tar.gz that is served as gzip
	if d.fromGitHub && in.GitHubToken != "" {
		req.Header.Set("Authorization", "Bearer "+in.GitHubToken)
	}
	network, err := in.Network.New(nil)
	if err != nil {
		return err
	}
	defer network.CloseIdleConnections()
	client := http.Client{Transport: network, Timeout: downloadPatience, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return errors.New("it redirects too many times")
		}
		return checkSecure(req.URL)
	}}
	resp, err := client.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err // without the URL, which may hold a token
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return errNotFound
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("%s answered %s", resp.Request.URL.Host, resp.Status)
	case resp.ContentLength > in.limits.bytes:
		return in.limits.errTooLarge()
	}
	n, err := io.Copy(out, io.LimitReader(resp.Body, in.limits.bytes+1))
	if n > in.limits.bytes {
		return in.limits.errTooLarge()
	}
	return err
}

func (in *Installer) fetchArchive(ctx context.Context, d download, stage *stage) (string, error) {
	file, err := os.Create(stage.path("download"))
	if err != nil {
		return "", err
	}
	if err := errors.Join(in.get(ctx, d, file), file.Close()); err != nil {
		return "", err
	}
	return extract(ctx, file.Name(), d.format, stage.path("fetched"), in.limits)
}

const gitHubJSON = "application/vnd.github+json"

type release struct {
	Tag     string  `json:"tag_name"`
	Tarball string  `json:"tarball_url"`
	Draft   bool    `json:"draft"`
	Assets  []asset `json:"assets"`
}

type asset struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// gitHubRepository returns "owner/name" if a location is a repository there.
func gitHubRepository(location string) (string, bool) {
	u, err := url.Parse(strings.Replace(location, "git@github.com:", "ssh://github.com/", 1))
	if err != nil || !strings.EqualFold(u.Host, "github.com") {
		return "", false
	}
	repository := strings.TrimSuffix(strings.Trim(u.EscapedPath(), "/"), ".git")
	return repository, strings.Count(repository, "/") == 1
}

// findRelease returns the release that a source asks for, or errNotFound.
func (in *Installer) findRelease(ctx context.Context, repository string, source Source) (release, error) {
	ask := func(path string, answer any) error {
		var body strings.Builder
		d := download{url: in.gitHubAPI + "/repos/" + repository + "/releases" + path, accept: gitHubJSON, fromGitHub: true}
		if err := in.get(ctx, d, &body); err != nil {
			return err
		}
		return jsonx.Unmarshal([]byte(body.String()), answer)
	}
	var found release
	if source.Ref != "" {
		err := ask("/tags/"+url.PathEscape(source.Ref), &found)
		return found, err
	}
	if !source.PreRelease {
		if err := ask("/latest", &found); !errors.Is(err, errNotFound) {
			return found, err
		}
	}
	var newestFirst []release
	err := ask("?per_page=10", &newestFirst)
	if i := slices.IndexFunc(newestFirst, func(r release) bool { return !r.Draft }); i >= 0 {
		return newestFirst[i], err
	}
	return found, cmp.Or(err, errNotFound)
}

// archive chooses as Gemini CLI does, by Node's names for platforms: the asset for
// this system and processor, for this system, or for all, or else the source.
func (r release) archive() download {
	system := strings.Replace(runtime.GOOS, "windows", "win32", 1)
	processor := strings.NewReplacer("amd64", "x64", "386", "ia32").Replace(runtime.GOARCH)
	has := func(name string, words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	for _, fits := range []func(name string) bool{
		func(name string) bool { return strings.HasPrefix(name, system+"."+processor+".") },
		func(name string) bool { return strings.HasPrefix(name, system+".") && !has(name, ".x64.", ".arm64.") },
		func(name string) bool { return len(r.Assets) == 1 && !has(name, "darwin", "linux", "win32") },
	} {
		for _, a := range r.Assets {
			if format := archiveFormat(a.Name); format != "" && fits(strings.ToLower(a.Name)) {
				return download{url: a.URL, accept: "application/octet-stream", format: format, fromGitHub: true}
			}
		}
	}
	return download{url: r.Tarball, accept: gitHubJSON, format: tarGzFormat, fromGitHub: true}
}

// fetchExtension is fetch, but prefers a repository's release on GitHub, which may
// hold files that are built. It notes in source what it took.
func (in *Installer) fetchExtension(ctx context.Context, source *Source, stage *stage) (string, error) {
	repository, onGitHub := gitHubRepository(source.Location)
	if !onGitHub || source.Kind != kindGit && source.Kind != kindRelease {
		return in.fetch(ctx, *source, stage)
	}
	found, err := in.findRelease(ctx, repository, *source)
	switch {
	case err == nil:
		source.Kind, source.ReleaseTag = kindRelease, found.Tag
		return in.fetchArchive(ctx, found.archive(), stage)
	case source.Kind == kindRelease || ctx.Err() != nil:
		return "", fmt.Errorf("its release cannot be looked up: %w", err)
	case !errors.Is(err, errNotFound):
		in.Warn(fmt.Sprintf("the releases of %s cannot be looked up (%v), so its repository is used", repository, err))
	}
	return in.fetchGit(ctx, *source, stage)
}
