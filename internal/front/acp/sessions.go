package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"pollux/internal/agent"
	"pollux/internal/host"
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
	ReplayFrom *struct {
		Type string `json:"type"`
	} `json:"replayFrom"`
	Meta struct {
		Drawn []string `json:"drawn"` // see [host.Open]
	} `json:"_meta"`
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
	options := agent.Options{Dir: filepath.Clean(p.Cwd), CanApprove: true}
	// In the protocol, a request that names no folders has none.
	options.Directories = append([]string{}, p.AdditionalDirectories...)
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
	SessionID         string             `json:"sessionId,omitzero"`
	Modes             modeState          `json:"modes,omitzero"`
	Models            modelState         `json:"models,omitzero"`
	ConfigOptions     []configOption     `json:"configOptions"`
	AvailableCommands []availableCommand `json:"availableCommands,omitempty"`
}

// open serves new, fork, resume and load, which is resume with a replay.
func (s *server) open(r *jsonrpc.Request, p openParams) error {
	options, err := p.options()
	if err != nil {
		return err
	}
	replays := r.Method == "session/load"
	if from := p.ReplayFrom; from != nil && s.client.v2 {
		if from.Type != "start" {
			return invalid("there is no replayFrom of type %q; use start", from.Type)
		}
		replays = true
	}
	c := &chat{server: s, client: s.client, children: map[string]bool{}, subagentCalls: map[string]*subagentCall{}}
	c.offerServices(&options)
	op := host.Open{How: host.Load, Options: options, Drawn: p.Meta.Drawn, Subscribe: func(s *agent.Session) host.Subscriber {
		c.session = s
		return c
	}}
	switch r.Method {
	case "session/new":
		op.How, p.SessionID = host.Create, ""
	case "session/fork":
		op.How = host.Fork
	}
	return s.submit(r, p.SessionID, op, func(result host.Result, err error) {
		if err == nil && op.How == host.Load {
			err = c.catchUp(result, replays)
		}
		if err != nil {
			s.reply(r, nil, err)
			return
		}
		state := c.state()
		if op.How != host.Load {
			state.SessionID = c.session.ID()
		}
		if c.client.v2 {
			state.AvailableCommands = c.firstCommands()
		}
		s.reply(r, state, nil)
		c.announceCommands() // editors drop or hang on an update for a session that they do not know yet
	})
}

type bareUpdate struct {
	Kind string `json:"sessionUpdate"`
}

// catchUp sends what precedes the response to a load or a resume.
func (c *chat) catchUp(opened host.Result, replays bool) error {
	id, send := c.session.ID(), sender(c.conn.Queue)
	notices := c.session.Notices()
	if replays {
		for event := range opened.Transcript {
			if unread, ok := event.(session.Unread); ok && unread.Err != nil {
				return unread.Err
			} else if ok {
				notices = agent.DamageNotices(unread.Damage) // it has read more than the load did
			} else if err := c.update(id, event, send); err != nil {
				return err
			}
		}
	}
	if replays && c.client.v2 {
		if err := send.update(id, bareUpdate{"replay_complete"}); err != nil {
			return err
		}
	}
	for _, notice := range notices {
		c.notice(id, notice, false)
	}
	if opened.Running {
		return c.enter(stateUpdate{State: running})
	} else if c.client.v2 && c.runsElsewhere() {
		return c.enter(stateUpdate{State: unknown}) // we will not see it end
	}
	state := stateUpdate{State: idle}
	if replays { // the turn may have ended while the client was away
		state.StopReason = opened.Outcome.Stop
	}
	if state.StopReason == session.Errored {
		state.Error = rpcError(errors.New(opened.Outcome.Reason))
	}
	return c.enter(state)
}

type titleParams struct {
	SessionID string `json:"sessionId,omitzero"`
	Title     string `json:"title"`
}

func (s *server) setTitle(r *jsonrpc.Request, p titleParams) error {
	title := session.CleanTitle(p.Title)
	if title == "" {
		return invalid("the title is empty")
	}
	return s.submit(r, p.SessionID, host.Set{Title: title}, func(_ host.Result, err error) { s.reply(r, titleParams{Title: title}, err) })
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
	SessionID string      `json:"sessionId"`
	Cwd       string      `json:"cwd,omitzero"`
	Title     string      `json:"title,omitzero"`
	UpdatedAt time.Time   `json:"updatedAt"`
	Meta      sessionMeta `json:"_meta,omitzero"`
}

type sessionMeta struct {
	State session.State `json:"pollux/state,omitzero"`
}

func (s *server) listSessions(r *jsonrpc.Request, p listParams) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	s.pending[r] = cancel
	s.running.Go(func() {
		defer cancel(nil)
		result, err := s.list(ctx, p)
		s.reply(r, result, err)
	})
	return nil
}

func (s *server) list(ctx context.Context, p listParams) (*listResult, error) {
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
	listing, err := s.Host.Agent.Store.List(ctx, query)
	if err != nil {
		return nil, err
	}
	for _, damage := range listing.Damage {
		if _, told := s.toldDamage.LoadOrStore(damage.String(), true); !told {
			s.log(damage.String())
		}
	}
	result := new(listResult)
	for _, found := range listing.Sessions[:min(len(listing.Sessions), pageSize)] {
		// The protocol wants an absolute folder even where damage or age has hidden it.
		cwd := cmp.Or(p.Cwd, found.Project, string(filepath.Separator))
		result.Sessions = append(result.Sessions, sessionInfo{found.ID, cwd, found.Title, found.Updated.UTC(), sessionMeta{found.State}})
	}
	if len(listing.Sessions) > pageSize {
		last := result.Sessions[pageSize-1]
		data, err := jsonx.Marshal(sessionInfo{SessionID: last.SessionID, UpdatedAt: last.UpdatedAt})
		result.NextCursor = base64.RawURLEncoding.EncodeToString(data)
		return result, err
	}
	return result, nil
}
