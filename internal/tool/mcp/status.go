package mcp

import (
	"fmt"
	"net/url"
	"strings"
)

// State is how a server is doing, in words for the user.
type State string

const (
	Connecting State = "connecting"
	Connected  State = "connected"
	NeedsAuth  State = "needs sign-in"
	Failed     State = "disconnected"
)

// Status describes a server, with no secret from its settings.
type Status struct {
	Name        string
	Description string
	Target      string // the program, or the URL's host
	State       State
	Error       string   // why it is not connected
	Tools       []string // by the server's own names
	Prompts     []string
	Resources   int
	Faults      []string // in what it offers
}

// String returns one line, and an indented one for each thing that is wrong.
func (s Status) String() string {
	line := fmt.Sprintf("%s (%s): %s", s.Name, s.Target, s.State)
	if s.State == Connected {
		line += fmt.Sprintf("; tools: %d, prompts: %d, resources: %d", len(s.Tools), len(s.Prompts), s.Resources)
	}
	if s.Error != "" {
		line += ": " + s.Error
	}
	return strings.ReplaceAll(strings.Join(append([]string{line}, s.Faults...), "\n"), "\n", "\n    ")
}

// Status describes each server as it is now.
func (s *Set) Status() []Status {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Status
	for _, srv := range s.servers {
		status := Status{Name: srv.Name, Description: srv.Description, Target: srv.target(),
			State: srv.state, Error: srv.failure, Resources: len(srv.offer.resources), Faults: srv.offer.faults}
		for _, t := range srv.offer.tools {
			status.Tools = append(status.Tools, t.MCP.Tool)
		}
		for _, p := range srv.offer.prompts {
			status.Prompts = append(status.Prompts, p.Name)
		}
		all = append(all, status)
	}
	return all
}

// target leaves out arguments, paths and queries, where people put keys.
func (s Server) target() string {
	if s.URL == "" {
		return s.Command
	}
	u, err := url.Parse(s.URL)
	if err != nil {
		return "invalid URL"
	}
	return u.Scheme + "://" + u.Host
}
