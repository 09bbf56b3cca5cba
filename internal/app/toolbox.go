package app

import (
	"context"
	"slices"
	"sync"

	"pollux/internal/llm"
	"pollux/internal/setup/custom"
	"pollux/internal/tool"
	"pollux/internal/tool/shell"
	"pollux/internal/tool/web"
)

func (p *project) prepareTools() {
	p.prepareFiles()
	p.builtIn = sync.OnceValue(func() []*tool.Tool {
		p.shell = shell.New(p.shellOptions())
		tools := slices.Concat(p.files().Tools(), p.shell.Tools(), []*tool.Tool{web.Fetch()})
		if skills := p.skills(); len(skills) > 0 {
			tools = append(tools, custom.ActivateSkill(skills).Tool())
		}
		return tools
	})
}

// Wait implements [agent.Toolbox].
func (p *project) Wait(ctx context.Context) { p.servers.Wait(ctx) }

// Tools implements [agent.Toolbox].
func (p *project) Tools(model llm.Info) []*tool.Tool {
	return append(p.builtInFor(model), p.servers.Tools(model)...)
}

func (p *project) builtInFor(model llm.Info) []*tool.Tool {
	tools := slices.Clip(p.builtIn())
	if model.CanSearch {
		tools = append(tools, web.Search())
	}
	return tools
}
