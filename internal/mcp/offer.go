package mcp

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/tool"
)

const (
	listLimit         = 10_000 // entries of one kind from one server
	instructionsLimit = 16 << 10
)

// offer is what a server had when it was last asked. It does not change once built.
type offer struct {
	instructions string
	tools        []*tool.Tool
	prompts      []Prompt
	resources    []resource
}

// list asks a server what it has. Only a failure to list its tools is an error.
func (s *server) list(ctx context.Context, conn *connection) (o offer, problems []string, err error) {
	hello := conn.InitializeResult()
	o.instructions = clip(strings.TrimSpace(hello.Instructions), instructionsLimit)
	has := hello.Capabilities
	if has == nil {
		has = &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}
	}
	note := func(what string, err error) {
		if err != nil {
			problems = append(problems, fmt.Sprintf("listing its %s: %s", what, s.explain(err)))
		}
	}
	if has.Tools != nil {
		tools, err := collect(conn.Tools(ctx, nil))
		if err != nil && len(tools) == 0 {
			return o, nil, err
		}
		note("tools", err)
		var omitted []string
		o.tools, omitted = s.adaptTools(tools)
		problems = append(problems, omitted...)
	}
	if has.Prompts != nil {
		prompts, err := collect(conn.Prompts(ctx, nil))
		note("prompts", err)
		o.prompts = s.adaptPrompts(prompts)
	}
	if has.Resources != nil {
		resources, err := collect(conn.Resources(ctx, nil))
		note("resources", err)
		templates, err := collect(conn.ResourceTemplates(ctx, nil))
		note("resource templates", err)
		o.resources = adaptResources(resources, templates)
	}
	return o, problems, nil
}

// collect returns the entries of a list, and those so far if it fails or does not end.
func collect[T any](entries iter.Seq2[*T, error]) ([]*T, error) {
	var all []*T
	for entry, err := range entries {
		if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code == jsonrpc.CodeMethodNotFound {
			break
		}
		if err != nil {
			return all, err
		}
		if len(all) == listLimit {
			return all, fmt.Errorf("all after the first %d are left out", listLimit)
		}
		if entry != nil {
			all = append(all, entry)
		}
	}
	return all, nil
}
