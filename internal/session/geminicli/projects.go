package geminicli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// project is a folder that Gemini CLI has worked in.
type project struct {
	// root is Gemini CLI's own folder for the project if nothing says where that is.
	root string
	// chats are where its sessions may be: under the hash of root, as old
	// versions have it, and under a short name.
	chats []string
}

// projectAt returns the project of one folder, looking no further than needed.
func (s *Store) projectAt(root string) project {
	if name := filepath.Base(root); root == s.folder(name) {
		for registered := range s.registry() {
			if session.ProjectHash(registered) == name {
				return s.projectAt(registered)
			}
		}
		return project{root: root, chats: []string{s.chats(name)}}
	}
	p := project{root: root, chats: []string{s.chats(session.ProjectHash(root))}}
	for registered, name := range s.registry() {
		if sameFolder(registered, root) && sameFolder(cmp.Or(s.owner(name), root), root) {
			p.chats = append(p.chats, s.chats(name))
		}
	}
	if len(p.chats) > 1 {
		slices.Sort(p.chats[1:])
		return p
	}
	names, _ := s.folders() // a listing of all projects reports this
	for _, name := range names {
		if sameFolder(s.owner(name), root) {
			p.chats = append(p.chats, s.chats(name))
		}
	}
	return p
}

// projects returns them all. A hash cannot be reversed, so it is compared with
// those of the folders that Gemini CLI has on record.
func (s *Store) projects() ([]project, error) {
	names, err := s.folders()
	if len(names) == 0 {
		return nil, err
	}
	var known []string
	owners := map[string]string{}
	for root, name := range s.registry() {
		owners[name], known = root, append(known, root)
	}
	for _, name := range names {
		owners[name] = cmp.Or(s.owner(name), owners[name])
		known = append(known, owners[name])
	}
	for _, root := range known {
		owners[session.ProjectHash(root)] = root
	}
	var all []project
	index := map[string]int{}
	for _, name := range names {
		root := cmp.Or(owners[name], s.folder(name))
		i, seen := index[root]
		if !seen {
			i, index[root] = len(all), len(all)
			all = append(all, project{root: root})
		}
		at := len(all[i].chats)
		if name == session.ProjectHash(root) {
			at = 0
		}
		all[i].chats = slices.Insert(all[i].chats, at, s.chats(name))
	}
	return all, err
}

func (s *Store) folder(name string) string { return filepath.Join(s.home, "tmp", name) }

// standIn returns what a project is called while only its hash is known.
func (s *Store) standIn(root string) string { return s.folder(session.ProjectHash(root)) }

func (s *Store) chats(name string) string { return filepath.Join(s.folder(name), "chats") }

func (s *Store) folders() ([]string, error) {
	names, err := readNames(filepath.Join(s.home, "tmp"))
	slices.Sort(names)
	return names, err
}

// registry maps projects to their short names. Markers overrule it.
func (s *Store) registry() map[string]string {
	var registry struct {
		Projects map[string]string `json:"projects"`
	}
	if data, err := os.ReadFile(filepath.Join(s.home, "projects.json")); err == nil {
		_ = jsonx.Unmarshal(data, &registry) // the markers are enough
	}
	for root, name := range registry.Projects {
		if !filepath.IsLocal(name) {
			delete(registry.Projects, root)
		}
	}
	return registry.Projects
}

// owner returns the project that a folder's marker names, if it has one.
func (s *Store) owner(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.folder(name), ".project_root"))
	return strings.TrimSpace(string(data))
}

// sameFolder allows for Gemini CLI recording a path that leads through a link,
// or on Windows one in lower case.
func sameFolder(recorded, root string) bool {
	if recorded == root || !strings.EqualFold(filepath.Base(recorded), filepath.Base(root)) {
		return recorded == root
	}
	a, errA := os.Stat(recorded)
	b, errB := os.Stat(root)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// readNames returns the entries of a folder, which need not exist, in no order.
func readNames(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	defer f.Close()
	names, err := f.Readdirnames(0)
	return names, unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}
