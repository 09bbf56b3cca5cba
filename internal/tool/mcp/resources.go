package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/session"
	"pollux/internal/tool"
)

// resource is a resource or a template for some.
type resource struct{ uri, name, description string }

func adaptResources(resources []*sdk.Resource, templates []*sdk.ResourceTemplate) []resource {
	var all []resource
	for _, r := range resources {
		all = append(all, resource{r.URI, cmp.Or(r.Title, r.Name), r.Description})
	}
	for _, t := range templates {
		all = append(all, resource{t.URITemplate, cmp.Or(t.Title, t.Name) + " (a URI template)", t.Description})
	}
	return all
}

type resourceArgs struct {
	Server string `json:"serverName"`
	URI    string `json:"uri"`
}

// resourceTools returns nothing unless a server has resources. The caller holds s.mu.
func (s *Set) resourceTools() []*tool.Tool {
	if !slices.ContainsFunc(s.servers, func(srv *server) bool { return len(srv.offer.resources) > 0 }) {
		return nil
	}
	return []*tool.Tool{
		tool.Definition[resourceArgs]{
			Name:        "list_mcp_resources",
			Description: "Lists the documents and data that the connected MCP servers offer, with their URIs.",
			Schema:      `{"type":"object","properties":{"serverName":{"type":"string","description":"List only this server's."}}}`,
			Kind:        tool.Search,
			ReadOnly:    true,
			Describe:    func(resourceArgs) tool.Summary { return tool.Summary{Title: "List MCP resources"} },
			Prepare:     s.prepareList,
		}.Tool(),
		tool.Definition[resourceArgs]{
			Name:        "read_mcp_resource",
			Description: "Reads a resource of an MCP server by its URI.",
			Schema:      `{"type":"object","properties":{"uri":{"type":"string"},"serverName":{"type":"string","description":"Needed if the URI is not listed, or is listed by several servers."}},"required":["uri"]}`,
			Kind:        tool.Read,
			ReadOnly:    true,
			Describe:    func(args resourceArgs) tool.Summary { return tool.Summary{Title: fmt.Sprintf("Read %q", args.URI)} },
			Prepare:     s.prepareRead,
		}.Tool(),
	}
}

// withResources returns the servers that have resources, or the one that is
// named. The caller holds s.mu.
func (s *Set) withResources(name string) ([]*server, error) {
	var servers []*server
	var names []string
	for _, srv := range s.servers {
		if len(srv.offer.resources) > 0 {
			names = append(names, srv.Name)
			if name == "" || name == srv.Name {
				servers = append(servers, srv)
			}
		}
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("the servers that have resources are %q", names)
	}
	return servers, nil
}

func (s *Set) prepareList(_ context.Context, args resourceArgs) (*tool.Action, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	servers, err := s.withResources(args.Server)
	if err != nil {
		return nil, err
	}
	var list strings.Builder
	for _, srv := range servers {
		fmt.Fprintf(&list, "Server %q:\n", srv.Name)
		for _, r := range srv.offer.resources {
			fmt.Fprintf(&list, "- %s | %s | %s\n", r.uri, r.name, r.description)
		}
	}
	result := resultOf([]session.Block{{Text: list.String()}})
	return &tool.Action{Run: func(context.Context, *tool.Env) (tool.Result, error) { return result, nil }}, nil
}

func (s *Set) prepareRead(_ context.Context, args resourceArgs) (*tool.Action, error) {
	if args.URI == "" {
		return nil, errors.New("uri is required; list_mcp_resources shows the URIs")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	servers, err := s.withResources(args.Server)
	if err != nil {
		return nil, err
	}
	listing := slices.DeleteFunc(slices.Clone(servers), func(srv *server) bool {
		return !slices.ContainsFunc(srv.offer.resources, func(r resource) bool { return r.uri == args.URI })
	})
	if len(listing) > 0 {
		servers = listing
	}
	if len(servers) > 1 {
		return nil, fmt.Errorf("say with serverName which server has %s", args.URI)
	}
	srv := servers[0]
	action := &tool.Action{Run: func(ctx context.Context, _ *tool.Env) (tool.Result, error) { return srv.read(ctx, args.URI) }}
	if len(listing) == 0 && !srv.Trust {
		// A URI of the model's making can carry data out, as a tool's arguments can.
		action.Caution = fmt.Sprintf("the MCP server %q does not list this URI", srv.Name)
	}
	return action, nil
}

func (s *server) read(ctx context.Context, uri string) (tool.Result, error) {
	reply, err := request(ctx, s, (*sdk.ClientSession).ReadResource, &sdk.ReadResourceParams{URI: uri})
	if err != nil {
		return tool.Result{}, err
	}
	var blocks []session.Block
	for _, contents := range reply.Contents {
		blocks = append(blocks, resourceBlock(contents))
	}
	return resultOf(blocks), nil
}
