package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// The kinds of source. All but kindArchive are Gemini CLI's.
const (
	kindGit     = "git"
	kindRelease = "github-release"
	kindArchive = "archive" // at a URL
	kindLocal   = "local"   // a folder or an archive
	kindLink    = "link"
)

// Source is where something is installed from. It is saved as Gemini CLI saves it.
type Source struct {
	Location   string `json:"source"`
	Kind       string `json:"type"`
	Ref        string `json:"ref,omitzero"`
	PreRelease bool   `json:"allowPreRelease,omitzero"`
	ReleaseTag string `json:"releaseTag,omitzero"`
	Digest     string `json:"digest,omitzero"` // of the files as they arrived
}

// ParseSource tells a git URL, an archive and a folder apart. A ref needs the first.
func ParseSource(location, ref string) (Source, error) {
	for _, host := range []string{"github", "gitlab"} {
		if repository, ok := strings.CutPrefix(location, host+":"); ok {
			location = "https://" + host + ".com/" + repository
		}
	}
	source := Source{Location: location, Kind: kindGit, Ref: ref}
	u, err := url.Parse(location)
	switch {
	case err == nil && (u.Scheme == "https" || u.Scheme == "http") && archiveFormat(u.Path) != "":
		source.Kind = kindArchive
	case err == nil && strings.HasPrefix(location, u.Scheme+"://"), strings.HasPrefix(location, "git@"):
	default:
		source.Kind = kindLocal
		if source.Location, err = localPath(location); err != nil {
			return source, err
		}
	}
	if ref != "" && source.Kind != kindGit {
		return source, errors.New("--ref is for a git URL; that of a repository on this machine starts with file://")
	}
	return source, nil
}

// ParseLink returns a folder as a source that is used where it lies.
func ParseLink(folder string) (Source, error) {
	location, err := localPath(folder)
	if err == nil && !isFolder(location) {
		err = fmt.Errorf("%s is not a folder", location)
	}
	return Source{Location: location, Kind: kindLink}, err
}

func localPath(location string) (string, error) {
	if _, err := os.Stat(location); err != nil {
		return "", fmt.Errorf("there is no file or folder %q; a git URL starts with https://, ssh://, git@ or file://", Source{Location: location})
	}
	absolute, err := filepath.Abs(location)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// String returns the location without the token that a URL may hold.
func (s Source) String() string {
	u, err := url.Parse(s.Location)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return s.Location
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}

// Revision returns the release or the ref that was installed, if there is one.
func (s Source) Revision() string { return cmp.Or(s.ReleaseTag, s.Ref) }

// fetch returns a folder with a source's files: the source itself if it is a
// folder, or else one in the stage.
func (in *Installer) fetch(ctx context.Context, source Source, stage *stage) (string, error) {
	switch {
	case source.Kind == kindGit:
		return in.fetchGit(ctx, source, stage)
	case source.Kind == kindArchive:
		u, err := url.Parse(source.Location)
		if err != nil {
			return "", err
		}
		return in.fetchArchive(ctx, download{url: source.Location, format: archiveFormat(u.Path)}, stage)
	case isFolder(source.Location):
		return source.Location, nil
	case archiveFormat(source.Location) != "":
		return extract(ctx, source.Location, archiveFormat(source.Location), stage.path("fetched"), in.limits)
	}
	return "", errors.New("it is not a folder, nor a .zip, .skill, .tar, .tar.gz or .tgz file")
}
