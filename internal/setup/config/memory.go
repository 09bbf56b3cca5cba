package config

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
)

const memoryName = "MEMORY.md"

// NotesFile returns where the model keeps its notes on the repository. It need not exist.
func (c *Config) NotesFile() string {
	return filepath.Join(c.Homes.forProject("memory", c.realRoot), memoryName)
}

// GeminiMemoryFile returns Gemini CLI's notes on the project folder, or "" if it has none.
func (c *Config) GeminiMemoryFile() string {
	// Its folder for a project has a short name from projects.json, and used to have a hash.
	folder := fmt.Sprintf("%x", sha256.Sum256([]byte(c.realDir)))
	l := &loader{Config: &Config{}} // a fault in Gemini CLI's bookkeeping is not the user's
	if root, ok := l.open(filepath.Join(c.Homes.Gemini, "projects.json")); ok {
		root.decode([]field{{"projects", func(n node) {
			for path, name := range n.members() {
				if foldName(path) == foldName(c.realDir) && filepath.IsLocal(name.literal()) && !strings.ContainsAny(name.literal(), `/\`) {
					folder = name.literal()
				}
			}
		}}}, nil)
	}
	dir := filepath.Join(c.Homes.Gemini, "tmp", folder, "memory")
	for _, name := range append([]string{memoryName}, c.Context.FileNames...) {
		if path := filepath.Join(dir, name); exists(path) {
			return path
		}
	}
	return ""
}
