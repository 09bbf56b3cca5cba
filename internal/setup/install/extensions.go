package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/guard/policy"
	"pollux/internal/setup/config"
	"pollux/internal/setup/dotenv"
	"pollux/internal/wire/jsonx"
)

// These are Gemini CLI's names, but for the last.
const (
	manifestName      = "gemini-extension.json"
	sourceName        = ".gemini-extension-install.json"
	extensionChoices  = "extension-enablement.json"
	extensionSettings = "extension-settings.json"
)

// Extension is one that is installed, by Pollux or by Gemini CLI.
type Extension struct {
	config.Extension
	Source Source // zero for one that was put there by hand
	Folder string // under extensions; for a linked one this is not Dir
	Broken error  // why it cannot be used; without a manifest it has its folder's name
}

func (in *Installer) extensionsDir() string { return filepath.Join(in.Homes.Pollux, "extensions") }

func (in *Installer) owns(e Extension) bool { return filepath.Dir(e.Folder) == in.extensionsDir() }

// Extensions returns those installed, by name. Ours hides a namesake of Gemini CLI's.
func (in *Installer) Extensions() ([]Extension, error) {
	byName := map[string]Extension{}
	for _, home := range in.Homes.Dirs() {
		dir := filepath.Join(home, "extensions")
		entries, err := os.ReadDir(dir)
		if err != nil && !textfile.Absent(err) {
			return nil, err
		}
		for _, entry := range entries {
			if folder := filepath.Join(dir, entry.Name()); exists(filepath.Join(folder, manifestName)) || exists(filepath.Join(folder, sourceName)) {
				e := readInstalled(folder)
				byName[e.Name] = e
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Extension) int { return cmp.Compare(a.Name, b.Name) }), nil
}

func readInstalled(folder string) Extension {
	e := Extension{Extension: config.Extension{Name: filepath.Base(folder), Dir: folder}, Folder: folder}
	if e.Broken = readJSON(filepath.Join(folder, sourceName), &e.Source); e.Broken != nil {
		return e
	}
	if e.Source.Kind == kindLink {
		e.Dir = e.Source.Location
	}
	contents, err := inspect(e.Dir)
	if contents != nil {
		e.Extension = contents.Extensions[0]
	}
	e.Broken = err
	return e
}

// inspect returns what an extension holds, or why a session would leave it out.
func inspect(dir string) (*config.Config, error) {
	contents, err := config.InspectExtension(dir)
	if err != nil {
		return nil, err
	}
	return contents, policy.CheckExtension(contents.Policies.Extension[0])
}

// Extension finds one by its name, in any letter case, or by its source.
func (in *Installer) Extension(name string) (Extension, error) {
	installed, err := in.Extensions()
	source, _ := ParseSource(name, "") // most names are none
	for _, matches := range []func(Extension) bool{
		func(e Extension) bool { return e.Name == name },
		func(e Extension) bool { return strings.EqualFold(e.Name, name) },
		func(e Extension) bool { return e.Source.Location != "" && e.Source.Location == source.Location },
	} {
		if i := slices.IndexFunc(installed, matches); i >= 0 {
			return installed[i], nil
		}
	}
	return Extension{}, cmp.Or(err, fmt.Errorf("extension %q is not installed; see pollux extensions list", name))
}

// InstallExtension installs or links an extension, and enables it.
func (in *Installer) InstallExtension(ctx context.Context, source Source) (Extension, error) {
	e, _, err := in.putExtension(ctx, source, nil)
	if err != nil {
		return e, fmt.Errorf("cannot install %s: %w", source, err)
	}
	return e, in.SwitchExtension(e.Name, User, true)
}

// UpdateExtension fetches the source of one that can be updated, and reports whether
// it had changed. The update of one of Gemini CLI's is a copy of ours, which hides it.
func (in *Installer) UpdateExtension(ctx context.Context, old Extension) (e Extension, changed bool, err error) {
	if e, changed, err = in.putExtension(ctx, old.Source, &old); err != nil {
		err = fmt.Errorf("cannot update %s from %s: %w", old.Name, old.Source, err)
	}
	return e, changed, err
}

// CanUpdate reports whether the extension is a copy of a known source.
func (e Extension) CanUpdate() bool { return e.Source.Location != "" && e.Source.Kind != kindLink }

// putExtension adds an extension, or replaces old unless nothing has changed.
func (in *Installer) putExtension(ctx context.Context, source Source, old *Extension) (Extension, bool, error) {
	if reason := in.Forbids(source.Kind, source.Location); reason != "" {
		return Extension{}, false, errors.New(reason)
	}
	stage, err := in.openStage(ctx, in.extensionsDir())
	if err != nil {
		return Extension{}, false, err
	}
	defer stage.close()
	prepared, contents, err := in.prepareExtension(ctx, &source, stage)
	if err != nil {
		return Extension{}, false, err
	}
	if old != nil && source.Digest == old.digest() {
		return *old, false, nil
	}
	folder, err := in.folderFor(contents.Extensions[0].Name, old)
	if err != nil {
		return Extension{}, false, err
	}
	if err := in.Consent(ctx, describeExtension(contents, source)); err != nil {
		return Extension{}, false, err
	}
	if err := finishExtension(prepared, source, old); err != nil {
		return Extension{}, false, err
	}
	if err := in.replaceExtension(stage, prepared, folder, old); err != nil {
		return Extension{}, false, err
	}
	return readInstalled(filepath.Join(in.extensionsDir(), folder)), true, nil
}

// replaceExtension keeps an old copy that the user, or the extension itself, has written in.
func (in *Installer) replaceExtension(stage *stage, prepared, folder string, old *Extension) error {
	if old == nil || !in.owns(*old) {
		return stage.put(prepared, folder)
	}
	if now, _ := digestOf(old.Folder, addedFiles()...); now == old.Source.Digest {
		return stage.put(prepared, folder)
	}
	kept, err := stage.putKeeping(prepared, folder)
	if err != nil {
		return err
	}
	in.Warn(fmt.Sprintf("the old copy of %s had changed since it was installed, and is kept in %s", old.Name, kept))
	// The new copy has these, and their secrets must go when it is uninstalled.
	return errors.Join(os.RemoveAll(filepath.Join(kept, ".env")), os.RemoveAll(filepath.Join(kept, sourceName)))
}

// prepareExtension returns a folder in the stage that could be installed, and what it holds.
func (in *Installer) prepareExtension(ctx context.Context, source *Source, stage *stage) (string, *config.Config, error) {
	dir, err := in.fetchExtension(ctx, source, stage)
	if err != nil {
		return "", nil, err
	}
	if !exists(filepath.Join(dir, manifestName)) {
		return "", nil, fmt.Errorf("it has no %s; for a skill, use pollux skills install", manifestName)
	}
	if source.Kind == kindLink {
		contents, err := inspect(dir)
		return stage.path("link"), contents, err
	}
	if dir == source.Location { // the user's own folder
		dir = stage.path("copy")
		if err := copyFolder(ctx, source.Location, dir, in.limits); err != nil {
			return "", nil, err
		}
	}
	if err := checkLinks(dir); err != nil {
		return "", nil, err
	}
	if source.Digest, err = digestOf(dir, addedFiles()...); err != nil {
		return "", nil, err
	}
	contents, err := inspect(dir)
	return dir, contents, err
}

// folderFor returns the name of the folder that an extension may take.
func (in *Installer) folderFor(name string, old *Extension) (string, error) {
	if old != nil && old.Broken == nil && old.Name != name {
		return "", fmt.Errorf("it is now named %s; uninstall the old one and install it again", name)
	} else if old != nil && in.owns(*old) {
		return filepath.Base(old.Folder), nil
	}
	if e, err := in.Extension(name); err == nil && in.owns(e) && strings.EqualFold(e.Name, name) || exists(filepath.Join(in.extensionsDir(), name)) {
		return "", fmt.Errorf("extension %s is already installed; use pollux extensions update, or uninstall it first", name)
	}
	return name, checkName(name)
}

// finishExtension records the source, and keeps the values in an old copy's .env.
func finishExtension(dir string, source Source, old *Extension) error {
	record, err := jsonx.Indent(source)
	if err != nil {
		return err
	}
	files := map[string][]byte{sourceName: record}
	if old != nil && exists(filepath.Join(old.Folder, ".env")) {
		if files[".env"], err = textfile.Read(filepath.Join(old.Folder, ".env")); err != nil {
			return err
		}
	}
	for name, data := range files {
		path := filepath.Join(dir, name) // the source may have put anything there
		if err := errors.Join(os.RemoveAll(path), textfile.Replace(path, data, textfile.Private)); err != nil {
			return err
		}
	}
	return nil
}

// digest is that of the files as they arrived, or "" if that cannot be told.
func (e Extension) digest() string {
	if e.Source.Digest != "" && e.Broken == nil {
		return e.Source.Digest
	}
	digest, _ := digestOf(e.Folder, addedFiles()...)
	return digest
}

// addedFiles are what installers add to an extension's folder.
func addedFiles() []string { return []string{".git", ".env", sourceName} }

// digestOf sums up a folder's files, but for those named.
func digestOf(dir string, without ...string) (string, error) {
	sum, files := sha256.New(), os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch leftOut := slices.Contains(without, name); {
		case err != nil:
			return err
		case leftOut && entry.IsDir():
			return fs.SkipDir
		case leftOut || entry.IsDir():
			return nil
		case !entry.Type().IsRegular():
			target, err := fs.ReadLink(files, name)
			fmt.Fprintf(sum, "%q to %q\n", name, target)
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		fmt.Fprintf(sum, "%q %d %o\n", name, info.Size(), info.Mode()&0o100)
		_, err = io.Copy(sum, file)
		return err
	})
	return hex.EncodeToString(sum.Sum(nil)), err
}

// UninstallExtension removes one of ours, with its settings. A linked folder stays.
func (in *Installer) UninstallExtension(ctx context.Context, e Extension) error {
	if !in.owns(e) {
		return fmt.Errorf("extension %s is %w; pollux extensions disable %[1]s switches it off here", e.Name, ErrNotOurs)
	}
	stage, err := in.openStage(ctx, in.extensionsDir())
	if err != nil {
		return err
	}
	defer stage.close()
	if err := stage.remove(filepath.Base(e.Folder)); err != nil {
		return err
	}
	if hidden, err := in.Extension(e.Name); err == nil && hidden.Name == e.Name {
		in.Warn(fmt.Sprintf("%s still has an extension of that name", hidden.Folder))
		return nil
	}
	return errors.Join(forget(filepath.Join(in.extensionsDir(), extensionChoices), e.Name), forget(filepath.Join(in.Homes.Pollux, extensionSettings), e.Name))
}

// ErrNotOurs is wrapped by the error for an extension that only Gemini CLI may remove.
var ErrNotOurs = errors.New("Gemini CLI's, whose files Pollux leaves alone") //nolint:staticcheck // it starts with a name

// SwitchExtension enables or disables an extension, ours or Gemini CLI's.
func (in *Installer) SwitchExtension(name string, scope Scope, on bool) error {
	return in.choose(filepath.Join(in.extensionsDir(), extensionChoices), name, scope, on)
}

// SaveSetting saves the value of one of an extension's variables. It is kept
// apart from the extension, so that it outlives updates.
func (in *Installer) SaveSetting(extension, variable, value string, scope Scope) error {
	return config.Set(filepath.Join(in.Homes.Pollux, extensionSettings), value, extension, in.scopeKey(scope), variable)
}

// HasSetting reports whether a value was saved for all projects.
func (in *Installer) HasSetting(e Extension, variable string) bool {
	var saved map[string]map[string]map[string]string
	_ = readJSON(filepath.Join(in.Homes.Pollux, extensionSettings), &saved) // the loader reports a broken file
	own, _ := textfile.Read(filepath.Join(e.Folder, ".env"))
	return saved[e.Name][string(User)][variable] != "" || dotenv.Parse(string(own))[variable] != ""
}

func (in *Installer) scopeKey(scope Scope) string {
	if scope == Workspace {
		return in.Dir
	}
	return string(User)
}
