package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/wire/jsonrpc"
	"pollux/internal/wire/jsonx"
)

// openParams are those of session/new, load, resume and fork.
type openParams struct {
	SessionID             string      `json:"sessionId"`
	Cwd                   string      `json:"cwd"`
	AdditionalDirectories []string    `json:"additionalDirectories"`
	MCPServers            []mcpServer `json:"mcpServers"`
	SystemPrompt          *struct {
		Mode    string         `json:"mode"`
		Content []contentBlock `json:"content"`
	} `json:"systemPrompt"`
}

type mcpServer struct {
	Type    string      `json:"type"`
	Name    string      `json:"name"`
	Command string      `json:"command"`
	Args    []string    `json:"args"`
	Env     []nameValue `json:"env"`
	URL     string      `json:"url"`
	Headers []nameValue `json:"headers"`
}

type nameValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func byName(pairs []nameValue) map[string]string {
	values := map[string]string{}
	for _, pair := range pairs {
		values[pair.Name] = pair.Value
	}
	return values
}

func (p *openParams) options() (agent.Options, error) {
	options := agent.Options{Dir: filepath.Clean(p.Cwd), Directories: p.AdditionalDirectories, CanApprove: true}
	for _, dir := range append([]string{p.Cwd}, p.AdditionalDirectories...) {
		if !filepath.IsAbs(dir) {
			return options, invalid("cwd and additionalDirectories must be absolute paths, and %q is not", dir)
		}
	}
	for _, m := range p.MCPServers {
		options.Servers = append(options.Servers, agent.Server{
			Name: m.Name, Transport: m.Type, Command: m.Command, Args: m.Args, Env: byName(m.Env), URL: m.URL, Headers: byName(m.Headers),
		})
	}
	if prompt := p.SystemPrompt; prompt != nil {
		if prompt.Mode != "append" && prompt.Mode != "override" || len(prompt.Content) == 0 {
			return options, invalid("a systemPrompt needs content and the mode append or override")
		}
		var texts []string
		for _, block := range prompt.Content {
			if block.Type != "text" || block.Text == nil {
				return options, invalid("a systemPrompt can hold only text blocks")
			}
			texts = append(texts, *block.Text)
		}
		options.SystemPrompt, options.ReplacePrompt = strings.Join(texts, "\n\n"), prompt.Mode == "override"
	}
	return options, nil
}

type openResult struct {
	SessionID     string         `json:"sessionId,omitzero"`
	Modes         modeState      `json:"modes"`
	Models        modelState     `json:"models"`
	ConfigOptions []configOption `json:"configOptions"`
}

// open makes a session available on this connection, in place of an earlier
// opening of it.
func (s *server) open(r *request, p openParams, start func(agent.Options) (*agent.Session, error)) (*chat, error) {
	options, err := p.options()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	c := &chat{server: s, client: s.client}
	s.mu.Unlock()
	c.lend(&options)
	if c.session, err = start(options); err != nil {
		return nil, err
	}
	s.drop(c.session.ID())
	s.mu.Lock()
	s.chats[c.session.ID()] = c
	s.mu.Unlock()
	// Editors drop or hang on an update for a session that they do not know yet.
	r.afterReply = c.announceCommands
	return c, nil
}

// drop closes a session, if it is open, once its turn has been answered.
func (s *server) drop(id string) {
	s.mu.Lock()
	c := s.chats[id]
	delete(s.chats, id)
	s.mu.Unlock()
	if c != nil {
		c.awaitTurn()
		c.session.Close()
	}
}

func (s *server) chat(id string) (*chat, error) {
	if id == "" {
		return nil, invalid("the request needs a sessionId")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.chats[id]; c != nil {
		return c, nil
	}
	return nil, jsonrpc.Errorf(codeNotFound, "no session %q is open on this connection; create, load or resume it first", id)
}

func (s *server) newSession(r *request, p openParams) (*openResult, error) {
	c, err := s.open(r, p, func(options agent.Options) (*agent.Session, error) { return s.Agent.New(r.ctx, options) })
	if err != nil {
		return nil, err
	}
	return c.state(c.session.ID()), nil
}

func (s *server) forkSession(r *request, p openParams) (*openResult, error) {
	c, err := s.open(r, p, func(options agent.Options) (*agent.Session, error) {
		return s.Agent.Fork(r.ctx, p.SessionID, options)
	})
	if err != nil {
		return nil, err
	}
	return c.state(c.session.ID()), nil
}

// loadSession serves load and resume, which differ only in the replay.
func (s *server) loadSession(r *request, p openParams) (*openResult, error) {
	if p.SessionID == "" {
		return nil, invalid("the request needs a sessionId")
	}
	if earlier, err := s.chat(p.SessionID); err == nil {
		earlier.awaitTurn()
	}
	c, err := s.open(r, p, func(options agent.Options) (*agent.Session, error) {
		return s.Agent.Load(r.ctx, p.SessionID, options)
	})
	if err != nil {
		return nil, err
	}
	if r.Method == "session/load" {
		send := sender(s.conn.Queue)
		for event := range c.session.Transcript() {
			if err := cmp.Or(r.ctx.Err(), c.update(p.SessionID, event, send)); err != nil {
				return nil, err
			}
		}
	}
	for _, notice := range c.session.Notices() {
		c.notice(p.SessionID, notice, false)
	}
	return c.state(""), nil
}

type sessionParams struct {
	SessionID string `json:"sessionId"`
}

func (s *server) closeSession(_ *request, p sessionParams) (empty, error) {
	_, err := s.chat(p.SessionID)
	s.drop(p.SessionID)
	return empty{}, err
}

// deleteSession succeeds for an unknown id, as the protocol asks.
func (s *server) deleteSession(r *request, p sessionParams) (empty, error) {
	if p.SessionID == "" {
		return empty{}, invalid("the request needs a sessionId")
	}
	if c, err := s.chat(p.SessionID); err == nil {
		c.awaitTurn()
	}
	if err := s.Agent.Store.Delete(r.ctx, session.Ref{ID: p.SessionID}); err != nil && !errors.Is(err, session.ErrNotFound) {
		return empty{}, err
	}
	s.drop(p.SessionID)
	return empty{}, nil
}

type titleParams struct {
	SessionID string `json:"sessionId,omitzero"`
	Title     string `json:"title"`
}

func (s *server) setTitle(r *request, p titleParams) (titleParams, error) {
	note := session.Note{Title: session.CleanTitle(p.Title)}
	result := titleParams{Title: note.Title}
	if note.Title == "" {
		return result, invalid("the title is empty")
	}
	if c, err := s.chat(p.SessionID); err == nil {
		if err := c.session.SetTitle(r.ctx, note.Title); err != nil {
			return result, err
		}
		return result, c.update(p.SessionID, agent.Titled{Title: note.Title}, s.conn.Queue)
	}
	return result, session.Annotate(r.ctx, s.Agent.Store, session.Ref{ID: p.SessionID}, note)
}

const pageSize = 100

type listParams struct {
	Cwd    string `json:"cwd"`
	Cursor string `json:"cursor"`
}

type listResult struct {
	Sessions   []sessionInfo `json:"sessions"`
	NextCursor string        `json:"nextCursor,omitzero"`
}

type sessionInfo struct {
	SessionID string    `json:"sessionId"`
	Cwd       string    `json:"cwd,omitzero"`
	Title     string    `json:"title,omitzero"`
	UpdatedAt time.Time `json:"updatedAt"`
}

func (s *server) listSessions(r *request, p listParams) (*listResult, error) {
	query := session.Query{Limit: pageSize + 1}
	if p.Cwd != "" {
		if !filepath.IsAbs(p.Cwd) {
			return nil, invalid("cwd must be an absolute path, and %q is not", p.Cwd)
		}
		query.Project = agent.Project(p.Cwd)
	}
	if p.Cursor != "" {
		var last sessionInfo
		if data, err := base64.RawURLEncoding.DecodeString(p.Cursor); err != nil || jsonx.Unmarshal(data, &last) != nil {
			return nil, invalid("the cursor is not one that session/list returned")
		}
		query.After = &session.Summary{ID: last.SessionID, Updated: last.UpdatedAt}
	}
	listing, err := s.Agent.Store.List(r.ctx, query)
	if err != nil {
		return nil, err
	}
	for _, damage := range listing.Damage {
		s.log(damage.String())
	}
	result := new(listResult)
	for _, found := range listing.Sessions[:min(len(listing.Sessions), pageSize)] {
		// The protocol wants an absolute folder even where damage or age has hidden it.
		cwd := cmp.Or(p.Cwd, found.Project, string(filepath.Separator))
		result.Sessions = append(result.Sessions, sessionInfo{found.ID, cwd, found.Title, found.Updated.UTC()})
	}
	if len(listing.Sessions) > pageSize {
		last := result.Sessions[pageSize-1]
		data, err := jsonx.Marshal(sessionInfo{SessionID: last.SessionID, UpdatedAt: last.UpdatedAt})
		result.NextCursor = base64.RawURLEncoding.EncodeToString(data)
		return result, err
	}
	return result, nil
}
