package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/tool"
)

const (
	listLimit         = 10_000 // entries of one kind from one server
	instructionsLimit = 16 << 10
	// extrasWait keeps slow lists of prompts and resources from costing the first turn its tools.
	extrasWait = 5 * time.Second
)

// offer is what a server had when it was last asked. It does not change once built.
type offer struct {
	instructions string
	tools        []*tool.Tool
	prompts      []Prompt
	resources    []resource
	faults       []string // for the user
}

// list asks a server what it has. Only a failure to list its tools is an error.
func (s *server) list(ctx context.Context, conn *connection) (o offer, err error) {
	hello := conn.InitializeResult()
	has := cmp.Or(hello.Capabilities, &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}})
	var (
		tools     []*sdk.Tool
		prompts   []*sdk.Prompt
		resources []*sdk.Resource
		templates []*sdk.ResourceTemplate

		promptsErr, resourcesErr error
		listing                  sync.WaitGroup
	)
	brief, cancel := context.WithTimeout(ctx, extrasWait)
	defer cancel()
	if has.Prompts != nil {
		listing.Go(func() {
			prompts, promptsErr = collect(func(cursor string) (*sdk.ListPromptsResult, error) {
				return conn.ListPrompts(brief, &sdk.ListPromptsParams{Cursor: cursor})
			}, func(page *sdk.ListPromptsResult) ([]*sdk.Prompt, string) { return page.Prompts, page.NextCursor })
		})
	}
	if has.Resources != nil {
		listing.Go(func() {
			resources, resourcesErr = collect(func(cursor string) (*sdk.ListResourcesResult, error) {
				return conn.ListResources(brief, &sdk.ListResourcesParams{Cursor: cursor})
			}, func(page *sdk.ListResourcesResult) ([]*sdk.Resource, string) { return page.Resources, page.NextCursor })
		})
		listing.Go(func() { // many servers have no templates, and say so with one error or another
			templates, _ = collect(func(cursor string) (*sdk.ListResourceTemplatesResult, error) {
				return conn.ListResourceTemplates(brief, &sdk.ListResourceTemplatesParams{Cursor: cursor})
			}, func(page *sdk.ListResourceTemplatesResult) ([]*sdk.ResourceTemplate, string) {
				return page.ResourceTemplates, page.NextCursor
			})
		})
	}
	if has.Tools != nil {
		tools, err = collect(func(cursor string) (*sdk.ListToolsResult, error) {
			return conn.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		}, func(page *sdk.ListToolsResult) ([]*sdk.Tool, string) { return page.Tools, page.NextCursor })
	}
	listing.Wait()
	if err != nil && len(tools) == 0 {
		return o, err
	}
	o.instructions = clip(strings.TrimSpace(hello.Instructions), instructionsLimit)
	o.prompts, o.resources = s.adaptPrompts(prompts), adaptResources(resources, templates)
	o.tools, o.faults = s.adaptTools(tools)
	for i, err := range []error{err, promptsErr, resourcesErr} {
		if err != nil {
			o.faults = append(o.faults, fmt.Sprintf("its %s are not all listed: %s", []string{"tools", "prompts", "resources"}[i], s.explain(err)))
		}
	}
	return o, nil
}

// collect returns the entries of a list, and those so far if it fails or does
// not end. The SDK's iterators would follow a cycle of empty pages for ever.
func collect[R, T any](fetch func(cursor string) (R, error), open func(R) (entries []*T, next string)) ([]*T, error) {
	var all []*T
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && len(seen)+len(all) <= listLimit; {
		seen[cursor] = true
		page, err := fetch(cursor)
		if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code == jsonrpc.CodeMethodNotFound {
			return all, nil
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return all, errors.New("the list did not arrive in time")
		}
		if err != nil {
			return all, err
		}
		entries, next := open(page)
		all = append(all, slices.DeleteFunc(entries, func(entry *T) bool { return entry == nil })...)
		if cursor = next; cursor == "" {
			return all, nil
		}
	}
	return all, fmt.Errorf("the list does not end; its first %d entries are used", len(all))
}
