package policy

import (
	"os"
	"path/filepath"
	"strings"
)

// trustsRepository reports whether looking at the repository runs nothing that
// its own configuration names. That of the user and the system is theirs.
func (at place) trustsRepository(withSubmodules bool) bool {
	trusted, known := at.trusted[at.folder]
	if !known {
		trusted = at.plainRepository()
		at.trusted[at.folder] = trusted
	}
	if !trusted || !withSubmodules {
		return trusted
	}
	// git status runs itself in each submodule, listed in .gitmodules or not.
	entries, _ := at.list("git", "ls-files", "--stage", "-z", ":/")
	for _, entry := range entries {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") && at.stat(path+"/.git") != nil {
			inner := place{at.survey, resolve(at.folder, path)}
			if _, seen := at.trusted[inner.folder]; !inner.trustsRepository(!seen) {
				return false
			}
		}
	}
	return at.ctx.Err() == nil
}

func (at place) plainRepository() bool {
	out, status := at.output("git", "", "config", "--list", "--show-scope", "-z")
	if status != 0 {
		return false
	}
	for fields := strings.Split(out, "\x00"); len(fields) > 1; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		if listed(fields[0], "local worktree") && !harmlessGitSetting(strings.ToLower(key), value) {
			return false
		}
	}
	// The one hook that looking runs, since it refreshes the index.
	hook, status := at.output("git", "", "rev-parse", "--git-path", "hooks/post-index-change")
	if status != 0 {
		return status > 0 // no repository, which is all that git will say
	}
	_, err := os.Stat(resolve(at.folder, filepath.FromSlash(strings.TrimSuffix(hook, "\n"))))
	return err != nil
}

// harmlessGitSetting knows settings that run nothing and read nothing while git only looks.
func harmlessGitSetting(key, value string) bool {
	section, _, _ := strings.Cut(key, ".")
	name := key[strings.LastIndex(key, ".")+1:]
	switch section {
	case "core":
		return name == "fsmonitor" && listed(value, "true false") || listed(name, "repositoryformatversion filemode bare logallrefupdates "+
			"ignorecase precomposeunicode symlinks autocrlf eol safecrlf longpaths quotepath whitespace abbrev commentchar editor sshcommand "+
			"hookspath worktree excludesfile untrackedcache preloadindex fscache sparsecheckout sparsecheckoutcone commitgraph compression")
	case "remote": // a partial clone fetches while it is read
		return !listed(name, "promisor partialclonefilter")
	case "extensions":
		return name != "partialclone"
	case "diff":
		return listed(name, "algorithm renames renamelimit colormoved mnemonicprefix noprefix tool xfuncname ignoresubmodules")
	case "gpg":
		return name == "format"
	case "blame", "log", "merge":
		return listed(key, "log.date log.decorate merge.ff merge.conflictstyle merge.tool") || key == "blame.ignorerevsfile" && filepath.IsLocal(value)
	}
	return listed(section, "user author committer branch submodule pull push fetch rebase commit tag init color advice gc maintenance pack index "+
		"feature rerere http url credential lfs alias include includeif safe gui github gitflow receive sendemail")
}
