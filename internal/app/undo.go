package app

import (
	"path/filepath"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/guard/secret"
	"pollux/internal/sys/realpath"
)

func (p *project) undoSetup() agent.UndoSetup {
	setup := agent.UndoSetup{Home: realpath.Of(p.Homes.Pollux), CacheDir: filepath.Join(p.Homes.Pollux, "cache", "checkpoints")}
	// Masking anything brings the known secrets up to date, as each tool's result does later.
	learn := sync.OnceValue(func() string { return p.Mask(secret.Mark) })
	setup.HasSecret = func(data []byte) bool {
		learn()
		return p.files().HasSecret(string(data))
	}
	for _, dir := range p.workspace().Dirs() {
		setup.Dirs = append(setup.Dirs, realpath.Of(dir))
	}
	return setup
}
