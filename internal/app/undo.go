package app

import (
	"path/filepath"

	"pollux/internal/agent"
	"pollux/internal/sys/realpath"
)

func (p *project) undoSetup() agent.UndoSetup {
	setup := agent.UndoSetup{Home: realpath.Of(p.Homes.Pollux), CacheDir: filepath.Join(p.Homes.Pollux, "cache", "checkpoints")}
	for _, dir := range p.workspace().Dirs() {
		setup.Dirs = append(setup.Dirs, realpath.Of(dir))
	}
	return setup
}
