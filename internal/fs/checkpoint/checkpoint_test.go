//go:build unix

package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	project = `mkdir -p src empty; for f in a.txt b.txt src/c.txt run.sh; do echo "$f as committed" > $f; done
		chmod 750 run.sh; chmod 700 src; ln -s a.txt link; : > nothing; printf '\0\377' > 'odd
name'; `
	// many makes the index large enough to be taken at its word.
	many = `mkdir many; for i in $(seq 70); do echo "tracked file $i" > many/file-$i; done; `
	// settle makes the index newer than every file.
	settle = "; sleep 0.03; touch .git/index"
	mess   = `echo new > a.txt; rm b.txt run.sh link; mv src lib; rmdir empty; mkdir -p new/deep b.txt; echo x > new/deep/d.txt
		ln -s /nowhere run.sh; echo file > empty; chmod 600 nothing; ln -s lib src`
)

func TestUndoAndRedoAreExact(t *testing.T) {
	t.Parallel()
	// Git finds these files unchanged, though its objects have other bytes.
	const checkOut = "; git ls-files -z | xargs -0 rm; git checkout -q ." + settle
	const sameSize = "git init -q; git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean 'tr A-Z a-z'; "
	for name, test := range map[string]struct{ before, command string }{
		"without git":                 {project, mess},
		"in a small repository":       {project + commit, mess},
		"in a large one":              {project + many + commit + settle, mess + "; rm -r many"},
		"with index version 4":        {project + many + commit + "; git update-index --index-version 4" + settle, mess + "; rm many/*1"},
		"with a split index":          {project + many + commit + "; git update-index --split-index", mess + "; rm many/*1"},
		"with SHA-256":                {project + "git init -q --object-format=sha256; " + commit, mess},
		"a hard reset":                {project + commit + "; echo staged > a.txt; git add a.txt; echo more >> a.txt; echo u > new", "git reset -q --hard; git clean -qfd"},
		"a nested repository":         {"mkdir sub; cd sub; " + project + commit, "cd sub; git gc -q; rm -rf .git/objects; " + mess},
		"staged work that is pruned":  {project + commit + "; echo staged > a.txt; git add a.txt", "git reset -q --hard; git gc -q --prune=now"},
		"a commit that is purged":     {project + commit + "; echo x > new; " + commit + "; git gc -q", "git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now"},
		"a deleted repository":        {project + commit + "; git gc -q; " + many + commit + settle, "rm -rf .git *"},
		"the same size and time":      {project + many + commit + settle, "cp -p a.txt ../old; echo 'A.TXT as committed' > a.txt; touch -r ../old a.txt"},
		"files that swap names":       {project + many + commit + settle, "mv many/file-1 x; mv many/file-2 many/file-1; mv x many/file-2"},
		"a change git was told off":   {project + many + commit + "; git update-index --assume-unchanged a.txt; echo mine > a.txt" + settle, mess},
		"autocrlf":                    {project + many + "git init -q; git config core.autocrlf true; printf 'a\\r\\nb\\n' > a.txt; " + commit + settle, mess},
		"autocrlf that is now off":    {project + many + commit + "; rm a.txt; git -c core.autocrlf=true checkout -q ." + settle, mess},
		"mixed line ends":             {project + many + "echo '* text' > .gitattributes; printf 'a\\r\\nb\\n' > a.txt; " + commit + settle, mess},
		"a filter":                    {project + many + sameSize + "echo 'a.txt filter=up' > .git/info/attributes; " + commit + "; rm a.txt; git checkout -q ." + settle, mess},
		"ident":                       {many + "echo '$Id$' > many/id; echo 'id ident' > many/.gitattributes; " + commit + checkOut, "rm many/id"},
		"a write through a hard link": {project + "mkdir -p x/y; ln src/c.txt x/y/c", "echo more >> x/y/c"},
		"a new hard link":             {project + "mkdir -p x/y", "ln src/c.txt x/y/c; echo more >> x/y/c"},
		"a folder that comes back":    {project + "mkdir -p x/y", "mv x z; echo new > z/y/new; mv z x"},
		"more writes than are queued": {project + "mkdir x", "for i in $(seq 9000); do : > x/a; : > x/b; done; echo new > src/c.txt"},
		"a new ignore rule":           {project + commit + "; mkdir out; echo x > out/x", "echo 'out' > .gitignore; echo y > out/x"},
		"a move out of an ignore":     {"echo /build > .gitignore; mkdir build; echo only > build/x", "mv build/x x"},
		"a read-only folder":          {project + "chmod 555 src", "chmod 755 src; echo x > src/c.txt; mkdir -p ro/in; chmod 555 src ro"},
	} {
		for _, killed := range []bool{false, true} {
			if killed && name == "a move out of an ignore" {
				continue // a mark has no inodes
			}
			t.Run(fmt.Sprint(name, ", killed ", killed), func(t *testing.T) {
				t.Parallel()
				r := newRig(t, test.before)
				t.Cleanup(func() { r.sh("chmod -R u+w .") })
				before := r.tree()
				r.follow(func() { r.sh(test.command) }, killed)
				after, undone := r.tree(), len(r.changes)
				const gitFiles = "[ ! -d .git ] || find .git -type f -exec cksum {} +"
				git := r.sh(gitFiles)
				r.restart()
				r.undo(0)
				equal(t, r.tree(), before)
				r.undo(undone)
				equal(t, r.tree(), after)
				equal(t, r.sh(gitFiles), git)
				equal(t, listPath(filepath.Join(r.cache, "pins")), nil)
			})
		}
	}
}

func TestCleanRepositoryIsNeitherReadNorCopied(t *testing.T) {
	t.Parallel()
	r := newRig(t, many+commit+settle)
	for _, root := range []string{filepath.Join(r.dir, "many"), r.dir} {
		r.root = root
		_, found, err := r.scan(t.Context(), nil, nil)
		must(t, err)
		equal(t, len(found.unread), 0)
	}
	equal(t, r.run("touch many/*; git status -s").Empty(), true)
	equal(t, len(r.store.blobs), 0)
}

func TestNothingOfARepositoryIsRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, project+many+commit+settle+`
		for key in core.fsmonitor core.pager core.sshCommand filter.x.clean filter.x.smudge diff.x.textconv; do git config $key "touch $PWD/../ran #"; done
		git config remote.origin.promisor true; git config remote.origin.url ssh://example.invalid/x; git config extensions.partialClone origin
		echo '* diff=x' > .git/info/attributes`)
	gone := strings.TrimSpace(r.sh("git rev-parse HEAD:b.txt"))
	r.sh("rm -f .git/objects/" + gone[:2] + "/" + gone[2:])
	difference := r.run("rm a.txt b.txt")
	equal(t, difference.Gaps, []Gap{{"b.txt", Lost}})
	r.undo(0)
	equal(t, r.sh("cat a.txt; ls .."), "a.txt as committed\ncache\nwork\n")
}

func TestWhatIsNotCoveredIsNamed(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		r := newRig(t, `printf '%s\n' '*.log' build huge quiet > .gitignore; mkdir build huge quiet sub; touch build/a build/b quiet/q a.log b.log
			(cd huge; touch $(seq 30)); seq 10000 > big; seq 3000 > data; seq 100 > small; `+commit+"; git init -q sub; git rm -q --cached data small; sleep 0.03")
		r.limits = limits{file: 20_000, copied: 15_000, entries: 100, ignoredInside: 20}
		before, err := r.Take(t.Context(), nil)
		must(t, err)
		r.sh("echo x | tee a.log big data small build/a; mkfifo pipe; rm -rf sub/.git; git init -q new; git commit -q --allow-empty -m next")
		build := "build/a"
		if killed {
			mark, err := r.Mark(t.Context(), before)
			must(t, err)
			before, err = r.Recover(t.Context(), mark)
			must(t, err)
			build = "build/"
		}
		after, err := r.Take(t.Context(), nil)
		must(t, err)
		difference, err := r.Compare(t.Context(), Between{Before: before, After: after})
		must(t, err)
		equal(t, difference.Gaps, []Gap{
			{"a.log", Ignored}, {"big", TooLarge}, {build, Ignored}, {"data", OverBudget}, {"huge/", Unwatched},
			{"new/.git", RepositoryCreated}, {"pipe", NotRegular}, {"sub/.git", RepositoryRemoved},
		})
		branch, commits := strings.TrimSpace(r.sh("git branch --show-current")), strings.Fields(r.sh("git rev-parse HEAD~ HEAD"))
		equal(t, difference.Heads, []HeadMove{{".", Head{branch, commits[0]}, Head{branch, commits[1]}}})
		equal(t, r.run("git pack-refs --all").Heads, nil)

		r.limits.entries = 3
		_, err = r.Take(t.Context(), nil)
		equal(t, errors.Is(err, ErrUnfollowed), true)
	}
}

func TestAChangeIsNamedThoughTheFileSystemsClockLags(t *testing.T) {
	t.Parallel()
	r := newRig(t, `printf '%s\n' '*.log' build > .gitignore; mkdir build; touch a.log build/a; `+commit)
	before, err := r.Take(t.Context(), nil)
	must(t, err)
	mark, err := r.Mark(t.Context(), before)
	must(t, err)
	r.sh("echo x | tee a.log build/a")
	written, err := os.Stat(filepath.Join(r.root, "a.log"))
	must(t, err)
	mark.Taken = written.ModTime().Add(10 * time.Millisecond) // a tick at 100 Hz
	before, err = r.Recover(t.Context(), mark)
	must(t, err)
	after, err := r.Take(t.Context(), nil)
	must(t, err)
	difference, err := r.Compare(t.Context(), Between{Before: before, After: after})
	must(t, err)
	equal(t, difference.Gaps, []Gap{{"a.log", Ignored}, {"build/", Ignored}})
}

func TestLostHistoryIsNamedAlsoInIgnoredFolders(t *testing.T) {
	t.Parallel()
	r := newRig(t, `printf '%s\n' one deps > .gitignore; `+commit+`; git init -q one; git init -q deps/two; (cd deps; touch $(seq 9)); sleep 0.03`)
	difference := r.run("git -C one commit -q --allow-empty -m next; git init -q deps/new")
	equal(t, difference.Heads, nil)
	equal(t, difference.Gaps, []Gap{{"deps/new/", Ignored}})
	equal(t, r.run("rm -rf one/.git deps").Gaps, []Gap{
		{"deps/new/.git", RepositoryRemoved}, {"deps/two/.git", RepositoryRemoved}, {"deps/", Ignored}, {"one/.git", RepositoryRemoved},
	})
}

func TestCacheVouchesOnlyForFilesThatAreAsExpected(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	expected := map[string]State{}
	for _, change := range r.run("for f in same rewritten gone other; do seq 100000 > $f; done; sleep 0.03").Changes {
		expected[change.Path] = change.After
	}
	expected["other"] = InlineFile([]byte("what another session left"))
	r.sh("cp -p rewritten ../was; printf 2 | dd of=rewritten conv=notrunc; touch -r ../was rewritten; rm gone")
	r.restart()
	equal(t, slices.Sorted(maps.Keys(r.Unvouched(expected))), []string{"gone", "other", "rewritten"})
	must(t, os.RemoveAll(r.cache))
	equal(t, len(r.Unvouched(expected)), 4)
}

func TestHomeFolderIsNotFollowed(t *testing.T) {
	r := newRig(t, "mkdir me")
	t.Setenv("HOME", filepath.Join(r.dir, "me"))
	r.restart()
	_, err := r.Take(t.Context(), nil)
	equal(t, errors.Is(err, ErrUnfollowed), true)
}

func TestIgnoredFilesStayWhenTheirRuleGoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo out > .gitignore; mkdir out; echo x > out/x")
	before := r.tree()
	equal(t, r.run("rm .gitignore").Gaps, nil)
	r.undo(0)
	equal(t, r.tree(), before)
}

func TestUsersChangesAreLeftOrNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, project+commit)
	r.run("echo 1 >> a.txt; echo 1 >> b.txt; echo 1 >> run.sh; mkdir new; echo 1 > new/ours")
	r.sh("echo user >> a.txt; echo user > src/c.txt; echo user > new/theirs; chmod 700 run.sh")
	r.run("echo 2 >> a.txt; echo 2 >> run.sh")
	r.sh("echo user >> b.txt")
	mixed, undone, plan := r.tree(), len(r.changes), r.plan(0)
	equal(t, conflicts(plan), []string{"a.txt", "b.txt"})
	equal(t, plan.Gaps, []Gap{{filepath.Join(r.dir, "new"), NotEmpty}})
	r.apply(plan)
	equal(t, r.sh("cat a.txt b.txt src/c.txt new/*; find run.sh -perm 700"), "a.txt as committed\nb.txt as committed\nuser\nuser\nrun.sh\n")
	r.undo(undone)
	equal(t, r.tree(), mixed)
}

func TestChangesAfterAKillAreConflicts(t *testing.T) {
	t.Parallel()
	r := newRig(t, project)
	before, err := r.Take(t.Context(), nil)
	must(t, err)
	r.sh("echo command > a.txt")
	killed := time.Now()
	r.sh("sleep 0.03; echo user > b.txt; rm src/c.txt")
	after, err := r.Take(t.Context(), nil)
	must(t, err)
	difference, err := r.Compare(t.Context(), Between{Before: before, After: after, Killed: killed})
	must(t, err)
	r.changes = difference.Changes
	equal(t, conflicts(r.plan(0)), []string{"b.txt", "src/c.txt"})
}

func TestWhatAnotherSessionChangesMeanwhileIsAConflict(t *testing.T) {
	t.Parallel()
	r := newRig(t, project)
	other := NewTracker(r.vault, Options{Root: filepath.Join(r.dir, "src"), CacheDir: r.cache, Session: "other"})
	other.Announce([]Change{{Path: "earlier"}})
	r.follow(func() {
		r.sh("echo x | tee a.txt src/c.txt src/earlier")
		r.Announce([]Change{{Path: "a.txt"}})
		other.Announce([]Change{{Path: "c.txt"}})
	}, false)
	equal(t, conflicts(r.plan(0)), []string{"src/c.txt"})
}

func TestFileThatOutgrowsTheLimitReturns(t *testing.T) {
	t.Parallel()
	r := newRig(t, project)
	r.limits.file = 100
	before := r.tree()
	r.run("seq 100 >> a.txt")
	r.undo(0)
	equal(t, r.tree(), before)
}

func TestSmallFileIsCoveredWhenTheBudgetIsSpent(t *testing.T) {
	t.Parallel()
	r := newRig(t, "seq 3000 > data; sleep 0.03")
	r.limits.copied = 15_000
	before := r.tree()
	equal(t, r.run("echo x > small").Gaps, nil)
	r.undo(0)
	equal(t, r.tree(), before)
}

func TestLaterMarksCostLittle(t *testing.T) {
	t.Parallel()
	r := newRig(t, "for i in $(seq 400); do echo $i > file-$i; done")
	r.follow(func() {}, true)
	first := len(r.store.all())
	for i := range 5 {
		r.follow(func() { r.sh(fmt.Sprint("echo x > file-1", i)) }, false)
		snapshot, err := r.Take(t.Context(), nil)
		must(t, err)
		mark, err := r.Mark(t.Context(), snapshot)
		must(t, err)
		r.restart()
		r.vault.RememberMark(r.dir, mark)
	}
	equal(t, len(r.store.all()) < first*5/2, true)
}

func TestRestoringFollowsNoLink(t *testing.T) {
	t.Parallel()
	r := newRig(t, project+"mkdir ../out; echo outside > ../out/c.txt")
	r.run("echo made > made; echo changed > src/c.txt")
	r.sh("mv made kept; ln -s kept made; rm -r src; ln -s ../out src")
	r.changes = append(r.changes, Change{Path: "../out/c.txt", After: InlineFile([]byte("outside\n"))})
	plan := r.plan(0)
	equal(t, conflicts(plan), []string{"made", "src", "src/c.txt"})
	r.apply(plan)
	equal(t, r.sh("cat kept ../out/c.txt src/c.txt"), "made\noutside\nsrc/c.txt as committed\n")
}

func TestRestoringIsAllOrNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, project+"seq 10000 > z")
	r.run(mess + "; rm z")
	after, failed := r.tree(), errors.New("the log is full")
	equal(t, errors.Is(r.plan(0).Apply(t.Context(), func() error { return failed }), failed), true)
	equal(t, r.tree(), after)

	// The last rename fails, as a folder has come in its way.
	err := r.plan(0).Apply(t.Context(), func() error { return os.MkdirAll(filepath.Join(r.dir, "z", "x"), 0o755) })
	equal(t, strings.HasPrefix(fmt.Sprint(err), "no file was changed: "), true)
	r.sh("rm -r z")
	equal(t, r.tree(), after)

	key := r.changes[len(r.changes)-1].Before.Blob
	r.store.blobs[key][0]++
	equal(t, errors.Is(r.plan(0).Apply(t.Context(), nil), ErrLost), true)
	equal(t, r.tree(), after)
	delete(r.store.blobs, key)
	r.restart()
	equal(t, r.plan(0).Gaps, []Gap{{filepath.Join(r.dir, "z"), Lost}})
}

func TestSecretsAreUndoneAndNotStored(t *testing.T) {
	t.Parallel()
	const text = "PASSWORD=hunter2\n"
	r := newRig(t, "echo .env > .gitignore; printf '"+text+"' > .env; cp .env copy")
	before := r.tree()
	r.follow(func() { r.sh("mv .env moved; rm copy") }, true)
	everything := fmt.Append(append(r.store.all(), r.secrets.all()...), r.changes)
	equal(t, bytes.Contains(everything, []byte("hunter2")) || bytes.Contains(everything, []byte(Digest([]byte(text)))), false)
	r.undo(0)
	equal(t, r.tree(), before)

	r.changes = nil
	r.run("rm .env")
	r.secrets = newStore()
	r.restart()
	equal(t, r.plan(0).Gaps, []Gap{{filepath.Join(r.dir, ".env"), SecretElsewhere}})
}

func TestVersionsOfALargeFileCostLittle(t *testing.T) {
	t.Parallel()
	r := newRig(t, "head -c 750000 /dev/urandom | base64 > middle; (echo 0; cat middle; echo 0) > big; mv middle ..")
	before := r.tree()
	for i := range 8 {
		r.run(fmt.Sprintf("(echo 1%d; cat ../middle; echo %[1]d) > big", i))
		r.restart()
	}
	equal(t, len(r.store.all()) < 1_030_000, true)
	r.undo(0)
	equal(t, r.tree(), before)
}

func TestCacheSparesReadingAndMayOutliveTheStore(t *testing.T) {
	t.Parallel()
	r := newRig(t, many+"echo A=b > many/.env; sleep 0.03")
	before := r.tree()
	r.run("true")
	r.restart()
	_, found, err := r.scan(t.Context(), nil, nil)
	must(t, err, r.loadMemos(t.Context(), found.unread))
	for _, file := range found.unread {
		equal(t, r.recall(file), true)
	}
	r.store, r.secrets = newStore(), newStore()
	r.restart()
	r.run("rm -r many")
	r.undo(0)
	equal(t, r.tree(), before)
}
