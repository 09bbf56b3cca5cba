package app

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	"pollux/internal/setup/config"
)

const scratchLife = 7 * 24 * time.Hour

// scratch is a session's folder for temporary files and long output, which is
// made when it is needed. Beside a file store it lasts, so that the next turn's
// process can read it. Otherwise nothing may stay on this machine.
type scratch struct {
	dir       string
	backups   string // the sandbox's, of repositories
	temporary bool
}

func (a *App) newScratch(homes config.Homes, id string) scratch {
	if !a.storesInFiles() {
		dir := filepath.Join(os.TempDir(), "pollux-"+rand.Text()[:12])
		return scratch{dir: dir, backups: dir + "-repositories", temporary: true}
	}
	return scratch{dir: scratchDir(homes, id), backups: filepath.Join(homes.Pollux, "cache", "repositories")}
}

func scratchDir(homes config.Homes, id string) string {
	return filepath.Join(homes.Pollux, "cache", "output", id)
}

// close has a session that used its folder clear out what others left long ago.
// These are caches, so failures do not matter.
func (s scratch) close() {
	if s.temporary {
		_ = os.RemoveAll(s.dir)
		_ = os.RemoveAll(s.backups)
	} else if os.Chtimes(s.dir, time.Time{}, time.Now()) == nil {
		_ = os.Remove(s.dir) // if it is empty
		removeStale(filepath.Dir(s.dir))
		removeStale(s.backups)
	}
}

func removeStale(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > scratchLife {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// storeWithScratch deletes a session's scratch folder with it.
type storeWithScratch struct {
	*jsonl.Store
	homes config.Homes
}

func (s storeWithScratch) Delete(ctx context.Context, ref session.Ref) error {
	if err := s.Store.Delete(ctx, ref); err != nil {
		return err
	}
	return os.RemoveAll(scratchDir(s.homes, ref.ID))
}
