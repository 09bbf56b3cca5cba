package app

import (
	"context"
	"slices"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/llm"
	"pollux/internal/tool"
	"pollux/internal/tool/shell"
	"pollux/internal/tool/web"
	"pollux/internal/wire/transport"
)

func (p *project) prepareTools() {
	p.prepareFiles()
	p.builtIn = sync.OnceValue(func() []*tool.Tool {
		p.shell = shell.New(p.shellOptions())
		return slices.Concat(p.files().Tools(), p.shell.Tools(), []*tool.Tool{web.FetchThrough(transport.From(p.app.options.Getenv))}, p.customTools())
	})
}

// Wait implements [agent.Toolbox].
func (p *project) Wait(ctx context.Context) { p.servers.Wait(ctx) }

// Tools implements [agent.Toolbox].
func (p *project) Tools(model llm.Info) []*tool.Tool {
	return append(p.builtInFor(model), p.serverTools()...)
}

func (p *project) builtInFor(model llm.Info) []*tool.Tool {
	tools := slices.Clip(p.builtIn())
	if model.CanSearch {
		tools = append(tools, web.Search())
	}
	return tools
}

func (p *project) commandShell() *shell.Shell {
	p.builtIn()
	return p.shell
}

func (p *project) jobs() (jobs []agent.Job) {
	for _, job := range p.commandShell().Jobs() {
		jobs = append(jobs, agent.Job(job))
	}
	return jobs
}
