package app

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"pollux/internal/fs/workspace"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/setup/config"
	"pollux/internal/tool/files"
)

func (p *project) prepareFiles() {
	p.workspace = sync.OnceValue(func() *workspace.Workspace {
		readOnly := []string{p.scratch.dir}
		for _, skill := range p.skills() {
			readOnly = append(readOnly, skill.Dir)
		}
		return workspace.New(workspace.Options{Root: p.Dir, Dirs: p.dirs, ReadOnly: readOnly, Editor: p.options.Editor})
	})
	p.files = sync.OnceValue(func() *files.Files { return files.New(p.workspace(), fileOptions(p.Config)) })
}

// ListFiles returns up to limit paths in a folder's workspace.
func ListFiles(ctx context.Context, settings *config.Config, limit int) ([]string, error) {
	ws := workspace.New(workspace.Options{Root: settings.Dir, Dirs: settings.Context.IncludeDirectories})
	return files.New(ws, fileOptions(settings)).List(ctx, limit)
}

func fileOptions(settings *config.Config) files.Options {
	c := settings.Context
	return files.Options{NoGitIgnore: !c.RespectGitIgnore, NoGeminiIgnore: !c.RespectGeminiIgnore, IgnoreFiles: c.CustomIgnoreFiles}
}

// Attachments implements [agent.Context].
func (p *project) Attachments(ctx context.Context, blocks []session.Block) []llm.Part {
	var parts []llm.Part
	for _, block := range blocks {
		switch {
		case block.URI == "":
			parts = append(parts, p.files().Mentions(ctx, block.Text[block.Piped:])...)
		case block.Link && strings.HasPrefix(block.URI, "file:"):
			attached, err := p.files().Attach(ctx, block.URI)
			if err != nil {
				attached = []llm.Part{{Text: fmt.Sprintf("\n(%s could not be attached: %v)", block.URI, err)}}
			}
			parts = append(parts, attached...)
		}
	}
	return parts
}
