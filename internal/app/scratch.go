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

// scratch is the folder of a session's long command output, which the shell
// makes when it needs it. Beside a file store it lasts, so that the next turn's
// process can read it. Otherwise nothing may stay on this machine.
type scratch struct {
	dir       string
	temporary bool
}

func (a *App) newScratch(homes config.Homes, id string) scratch {
	if !a.storesInFiles() {
		return scratch{filepath.Join(os.TempDir(), "pollux-"+rand.Text()[:12]), true}
	}
	return scratch{dir: scratchDir(homes, id)}
}

func scratchDir(homes config.Homes, id string) string {
	return filepath.Join(homes.Pollux, "cache", "output", id)
}

// close has a session that saved output clear out what others left long ago.
// It is a cache, so failures do not matter.
func (s scratch) close() {
	if s.temporary {
		_ = os.RemoveAll(s.dir)
	} else if _, err := os.Stat(s.dir); err == nil {
		entries, _ := os.ReadDir(filepath.Dir(s.dir))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > scratchLife {
				_ = os.RemoveAll(filepath.Join(filepath.Dir(s.dir), entry.Name()))
			}
		}
	}
}

// storeWithScratch deletes a session's saved output with it.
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
