package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"pollux/internal/fs/workspace"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/setup/config"
	"pollux/internal/tool"
	"pollux/internal/tool/files"
)

func (p *project) prepareFiles() {
	p.workspace = sync.OnceValue(func() *workspace.Workspace {
		readOnly := p.memoryDirs()
		for _, skill := range p.skills() {
			readOnly = append(readOnly, skill.Dir)
		}
		return workspace.New(workspace.Options{Root: p.Dir, Dirs: p.dirs, ReadOnly: readOnly, Scratch: p.scratch.dir, Editor: p.options.Editor})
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

// Mask takes our credentials and the values of secret files out of text.
func (p *project) Mask(text string) string {
	if text == "" {
		return ""
	}
	return p.files().Mask(text, slices.Concat(p.secrets(), p.loginSecrets())...)
}

// MaskFile is [project.Mask] for the text of a file, which may have secrets that are on no disk.
func (p *project) MaskFile(uri, text string) string {
	p.files().ExpectEmbedded(uri, text)
	return p.Mask(text)
}

// ExpectSecrets prepares [project.Mask] for what an action that is about to run may print.
func (p *project) ExpectSecrets(action *tool.Action) { p.files().ExpectSecrets(action) }

// Media returns piped or pasted bytes as an image or document, or nil if they are neither.
func Media(ctx context.Context, data []byte) (*llm.Media, error) { return files.Media(ctx, data) }

// Attached returns the files that a prompt mentions or links, masked.
func (p *project) Attached(ctx context.Context, blocks []session.Block) (all tool.Attached) {
	for _, block := range blocks {
		switch {
		case block.URI == "":
			all.Add(p.masked(p.files().Mentions(ctx, block.Text[block.Piped:])))
		case block.Link && strings.HasPrefix(block.URI, "file:"):
			attached, err := p.attachPath(ctx, block.URI)
			if err != nil {
				missed := fmt.Sprintf("%s could not be attached: %v", block.URI, err)
				attached = tool.Attached{Parts: []llm.Part{{Text: "\n(" + missed + ")"}}, Missed: []string{missed}}
			}
			all.Add(attached)
		case block.Media == nil:
			all.Saw = append(all.Saw, p.files().Embedded(block.URI, block.Text)...)
		}
	}
	return all
}

func (p *project) attachPath(ctx context.Context, name string) (tool.Attached, error) {
	attached, err := p.files().AttachPath(ctx, name)
	return p.masked(attached), err
}

// masked joins each run of text first, since every call of Mask looks at the disk.
func (p *project) masked(attached tool.Attached) tool.Attached {
	var parts []llm.Part
	var text strings.Builder
	for i, part := range attached.Parts {
		text.WriteString(part.Text)
		if text.Len() > 0 && (part.Media != nil || i == len(attached.Parts)-1) {
			parts = append(parts, llm.Part{Text: p.Mask(text.String())})
			text.Reset()
		}
		if part.Media != nil {
			parts = append(parts, part)
		}
	}
	attached.Parts = parts
	return attached
}
