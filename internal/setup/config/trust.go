package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const trustName = "trustedFolders.json"

// Trust says whether a project's own set-up is used.
type Trust struct {
	Trusted bool
	Decided bool   // false when nobody has said either way, so the user may be asked
	Reason  string // a clause that can follow "because"
	// LeftOut lists the files and folders that only trust would bring into use.
	LeftOut []string
}

// TrustLevel is what a trust store says of a folder and all below it.
type TrustLevel string

const (
	TrustFolder TrustLevel = "TRUST_FOLDER"
	TrustParent TrustLevel = "TRUST_PARENT"
	DoNotTrust  TrustLevel = "DO_NOT_TRUST"
)

// SaveTrust records level for dir, an absolute path, in Pollux's own store.
func SaveTrust(homes Homes, dir string, level TrustLevel) error {
	return Set(filepath.Join(homes.Pollux, trustName), level, dir)
}

func (l *loader) decideTrust() {
	variable := strings.ToLower(l.env.process("GEMINI_CLI_TRUST_WORKSPACE"))
	switch {
	case strings.EqualFold(l.env.process("GEMINI_RESTRICTED_MODE"), "true"):
		l.Trust = Trust{Decided: true, Reason: "GEMINI_RESTRICTED_MODE is true"}
	case l.opts.SkipTrust:
		l.Trust = Trust{Trusted: true, Decided: true, Reason: "--skip-trust was given"}
	case variable == "true" || variable == "false":
		l.Trust = Trust{Trusted: variable == "true", Decided: true, Reason: "GEMINI_CLI_TRUST_WORKSPACE is " + variable}
	case !l.extra.folderTrust:
		l.Trust = Trust{Trusted: true, Decided: true, Reason: "security.folderTrust.enabled is false"}
	default:
		l.Trust = l.storedTrust()
	}
}

// storedTrust finds the rule for the nearest folder at or above the project.
// Folders are compared as files, which takes care of links and letter case.
func (l *loader) storedTrust() Trust {
	var lineage []os.FileInfo
	if dir, err := filepath.EvalSymlinks(l.Dir); err == nil {
		for dir := range upwards(dir) {
			if info, err := os.Stat(dir); err == nil {
				lineage = append(lineage, info)
			}
		}
	}
	trust := Trust{Reason: "no rule covers it"}
	gemini := cmp.Or(l.env.process("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(l.Homes.Gemini, trustName))
	for _, store := range []string{gemini, filepath.Join(l.Homes.Pollux, trustName)} {
		root, ok := l.open(store)
		if !ok {
			continue
		}
		for path, rule := range root.members() {
			level := TrustLevel(strings.ToUpper(rule.text()))
			if level != TrustFolder && level != TrustParent && level != DoNotTrust {
				rule.reject("must be %s, %s or %s", TrustFolder, TrustParent, DoNotTrust)
			}
			// A relative path would match whichever folder Pollux is started in.
			dir := filepath.Clean(expandHome(path, l.Homes.User))
			if !filepath.IsAbs(dir) {
				l.note("%s: %s is ignored: it is not an absolute path.", store, path)
				continue
			}
			if level == TrustParent {
				dir = filepath.Dir(dir)
			}
			info, err := os.Stat(dir)
			if err != nil {
				continue
			}
			if i := slices.IndexFunc(lineage, func(other os.FileInfo) bool { return os.SameFile(info, other) }); i >= 0 {
				lineage = lineage[:i+1] // only a later rule that is as near can still win
				trust = Trust{Trusted: level != DoNotTrust, Decided: true, Reason: fmt.Sprintf("%s has %s for %s", store, level, path)}
			}
		}
	}
	return trust
}

// withoutUntrusted drops from a setting the relative paths that an untrusted
// project could fill with its own rules, or with a link to anywhere.
func (l *loader) withoutUntrusted(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		if l.Trust.Trusted || !l.isRelative(path) {
			return false
		}
		path = l.resolve(l.Dir, path)
		if rel, err := filepath.Rel(l.Root, path); err == nil && !filepath.IsLocal(rel) {
			return false
		}
		if exists(path) {
			l.Trust.LeftOut = append(l.Trust.LeftOut, path)
		}
		return true
	})
}

// reportUntrusted tells the user what an untrusted project goes without, if anything.
func (l *loader) reportUntrusted() {
	if l.Trust.Trusted {
		return
	}
	var candidates []string
	for _, dir := range l.projectDirs() {
		for _, name := range []string{settingsName, ".env", "commands", "skills", "agents", "policies"} {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	for _, dir := range l.projectFolders(agentsName, claudeName) {
		candidates = append(candidates, filepath.Join(dir, "skills"))
	}
	for dir := range upwards(l.Dir) {
		names := l.Context.FileNames
		if !slices.ContainsFunc(names, func(name string) bool { return exists(filepath.Join(dir, name)) }) {
			names = l.Context.OtherNames
		}
		for _, name := range names {
			candidates = append(candidates, filepath.Join(dir, name))
		}
		if dir == l.ContextRoot {
			break
		}
	}
	l.Trust.LeftOut = unique(append(slices.DeleteFunc(candidates, func(path string) bool { return !exists(path) }), l.Trust.LeftOut...))
	if len(l.Trust.LeftOut) == 0 {
		return
	}
	names := make([]string, len(l.Trust.LeftOut))
	for i, path := range l.Trust.LeftOut {
		names[i] = strings.TrimPrefix(path, l.Dir+string(filepath.Separator))
	}
	advice := "To change that, run `pollux trust` there or pass --skip-trust."
	if l.Trust.Decided {
		advice = "That is because " + l.Trust.Reason + "."
	}
	l.tell("%s is not trusted, so Pollux left out its %s. %s", l.Dir, strings.Join(names, ", "), advice)
}
