package headless

import (
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// stats has the shape of Gemini CLI's.
type stats struct {
	Models map[string]*modelStats `json:"models"`
	Tools  struct {
		TotalCalls     int                   `json:"totalCalls"`
		TotalSuccess   int                   `json:"totalSuccess"`
		TotalFail      int                   `json:"totalFail"`
		TotalDuration  int64                 `json:"totalDurationMs"`
		TotalDecisions decisions             `json:"totalDecisions"`
		ByName         map[string]*toolStats `json:"byName"`
	} `json:"tools"`
	Files struct {
		Added   int `json:"totalLinesAdded"`
		Removed int `json:"totalLinesRemoved"`
	} `json:"files"`

	started time.Time
	running map[string]time.Time
}

type modelStats struct {
	API struct {
		requests
		ErrorsByType map[string]int `json:"errorsByType"`
	} `json:"api"`
	Tokens tokens                `json:"tokens"`
	Roles  map[string]*roleStats `json:"roles"`
}

type roleStats struct {
	requests
	Tokens tokens `json:"tokens"`
}

type requests struct {
	Total   int   `json:"totalRequests"`
	Errors  int   `json:"totalErrors"`
	Latency int64 `json:"totalLatencyMs"`
}

type tokens struct {
	Input      int `json:"input"`
	Prompt     int `json:"prompt"`
	Candidates int `json:"candidates"`
	Total      int `json:"total"`
	Cached     int `json:"cached"`
	Thoughts   int `json:"thoughts"`
	Tool       int `json:"tool"`
}

type toolStats struct {
	Count     int       `json:"count"`
	Success   int       `json:"success"`
	Fail      int       `json:"fail"`
	Duration  int64     `json:"durationMs"`
	Decisions decisions `json:"decisions"`
}

type decisions struct {
	Accept     int `json:"accept"`
	Reject     int `json:"reject"`
	Modify     int `json:"modify"`
	AutoAccept int `json:"auto_accept"`
}

func newStats() stats {
	s := stats{Models: map[string]*modelStats{}, started: time.Now(), running: map[string]time.Time{}}
	s.Tools.ByName = map[string]*toolStats{}
	return s
}

func (s *stats) count(event session.Event, now time.Time) {
	role := "main"
	if wrapped, ok := event.(session.Subagent); ok {
		role, event = "subagent", wrapped.Event
	}
	switch e := event.(type) {
	case agent.Requested:
		s.countRequest(role, e)
	case agent.CallRunning:
		if _, known := s.running[e.ID]; !known {
			s.running[e.ID] = now
		}
	case session.CallEnded:
		if role != "main" {
			e.Diffs, e.Unshown = nil, session.LineCounts{} // its parent's call reports them
		}
		s.countCall(e, now)
	}
}

func (s *stats) countRequest(role string, e agent.Requested) {
	model := s.Models[e.Model]
	if model == nil {
		model = &modelStats{Roles: map[string]*roleStats{}}
		model.API.ErrorsByType = map[string]int{}
		s.Models[e.Model] = model
	}
	if model.Roles[role] == nil {
		model.Roles[role] = new(roleStats)
	}
	if e.Failed {
		model.API.ErrorsByType["unknown"]++
	}
	add := func(r *requests, t *tokens) {
		r.Total++
		r.Latency += e.Latency.Milliseconds()
		if e.Failed {
			r.Errors++
		}
		t.Input += e.Usage.Input - e.Usage.Cached
		t.Prompt += e.Usage.Input
		t.Candidates += e.Usage.Output
		t.Total += e.Usage.Total()
		t.Cached += e.Usage.Cached
		t.Thoughts += e.Usage.Thoughts
	}
	add(&model.API.requests, &model.Tokens)
	add(&model.Roles[role].requests, &model.Roles[role].Tokens)
}

func (s *stats) countCall(e session.CallEnded, now time.Time) {
	all, one := &s.Tools, s.Tools.ByName[e.Name]
	if one == nil {
		one = new(toolStats)
		all.ByName[e.Name] = one
	}
	all.TotalCalls++
	one.Count++
	if e.Status == session.Completed {
		all.TotalSuccess++
		one.Success++
	} else {
		all.TotalFail++
		one.Fail++
	}
	if started, ran := s.running[e.ID]; ran {
		all.TotalDuration += now.Sub(started).Milliseconds()
		one.Duration += now.Sub(started).Milliseconds()
		all.TotalDecisions.AutoAccept++
		one.Decisions.AutoAccept++
	} else if e.Status == session.Denied {
		all.TotalDecisions.Reject++
		one.Decisions.Reject++
	}
	lines := e.Unshown
	for _, diff := range e.Diffs {
		lines.Add(diff)
	}
	s.Files.Added, s.Files.Removed = s.Files.Added+lines.Added, s.Files.Removed+lines.Removed
}
