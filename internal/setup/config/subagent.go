package config

import (
	"fmt"
	"slices"
)

// SubagentServers reads the MCP servers that a subagent's file defines, given as
// JSON, by the rules for those in the settings. It also returns what the user
// should be told. The extension is the one that the file belongs to, if any.
func (c *Config) SubagentServers(path, extension string, text []byte) ([]MCPServer, []Notice, error) {
	l := &loader{Config: &Config{Dir: c.Dir, Homes: c.Homes, Trust: c.Trust, env: c.env}}
	l.MCP = c.MCP
	l.MCP.disabled = slices.Clip(l.MCP.disabled)
	doc := &document{path: path, text: text, variables: variables{env: c.env}, fail: l.fail}
	if i := slices.IndexFunc(c.Extensions, func(e Extension) bool { return e.Name == extension }); i >= 0 {
		doc.own = c.Extensions[i].variables.own
	}
	if value, err := parseObject(path, text); err != nil {
		l.fail(err)
	} else {
		l.MCPServers = l.readServers(nil, node{doc: doc, key: "mcp_servers", value: value})
	}
	for i := range l.MCPServers {
		l.MCPServers[i].Trust = l.MCPServers[i].Trust && extension == "" // only the user can waive approval
	}
	if l.settleServers(); l.err != nil {
		return nil, nil, fmt.Errorf("%s: skipped: %w", path, l.err.Err) // its line is one of the JSON
	}
	return l.MCPServers, l.Notices, nil
}
