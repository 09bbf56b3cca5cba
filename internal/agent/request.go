package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// requester is the one way to a model. Every request is paced, announced,
// counted and traced alike, whatever it is for.
type requester struct {
	log      *recorder
	setup    *Setup
	meter    *meter
	windows  *sync.Map
	chosen   func() string // the name of the model
	subagent bool

	fallingBack sync.Mutex
	fallback    atomic.Int32 // how many of the fallbacks have been taken, until the turn ends
}

func (r *requester) name() string {
	if n := r.fallback.Load(); n > 0 {
		return r.setup.Fallbacks[n-1]
	}
	return r.chosen()
}

func (r *requester) open() (llm.Model, error) { return r.setup.Models().Open(r.name()) }

func (r *requester) info() llm.Info { return infoOf(r.setup, r.name()) }

// infoOf works without credentials, so that a session always loads.
func infoOf(setup *Setup, name string) llm.Info {
	if model, err := setup.Models().Open(name); err == nil {
		return model.Info()
	}
	return llm.Info{Name: cmp.Or(name, "auto")}
}

func (r *requester) newBackoff() *llm.Backoff {
	return &llm.Backoff{MaxAttempts: r.setup.Limits.Attempts}
}

// attempt makes a request once, and keeps what the server has taught.
func (r *requester) attempt(ctx context.Context, model llm.Model, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, time.Duration, error) {
	info, started := model.Info(), time.Now()
	server := r.server(info)
	request.CacheKey, request.Learned = r.log.ref.ID, llm.Learned(server.Learned)
	var wasted llm.Usage
	request.Wasted = func(usage llm.Usage) { wasted = wasted.Plus(usage) }
	reply, err := model.Stream(ctx, request, onText)
	latency := time.Since(started)
	slog.Debug("request", "model", info.ID, "messages", len(request.Messages), "tools", len(request.Tools), "took", latency, "error", err)

	failure, failed := errors.AsType[*llm.Error](err)
	if failed {
		server.Learned, server.Window = cmp.Or(string(failure.Learned), server.Learned), cmp.Or(failure.Limit, server.Window)
	} else if err == nil {
		server.Learned = cmp.Or(string(reply.Learned), server.Learned)
	}
	if failed || wasted.Total() > 0 {
		if err := r.waste(info, wasted, latency, failed); err != nil {
			return nil, latency, err
		}
	}
	return reply, latency, cmp.Or(r.remember(server), err)
}

// waste accounts for an attempt that gave no whole message.
func (r *requester) waste(model llm.Info, usage llm.Usage, latency time.Duration, failed bool) error {
	if err := r.meter.count(model.ID, usage, "unfinished attempt"); err != nil {
		return err
	}
	_ = r.log.show(Requested{Model: model.ID, Usage: usage, Latency: latency, Failed: failed})
	return nil
}

// count accounts for a reply. One with no purpose is a message of the conversation.
func (r *requester) count(model llm.Info, usage llm.Usage, latency time.Duration, purpose string) error {
	event := Requested{Model: model.ID, Usage: usage, Latency: latency, Window: r.window(model)}
	if purpose == "" {
		event.Context = view(r.log.ledger, contextSize)
		if r.subagent {
			purpose = "subagent"
		}
	}
	if err := r.meter.count(model.ID, usage, purpose); err != nil {
		return err
	}
	return r.log.show(event)
}

// retry waits for the next attempt or changes to a fallback, or else returns the failure.
func (r *requester) retry(ctx context.Context, backoff *llm.Backoff, failed llm.Info, failure error, mayFallBack bool) error {
	if delay, again := backoff.Next(failure); again {
		slog.Debug("retry", "in", delay)
		if err := r.log.show(Notice{Text: fmt.Sprintf("Trying again in %v: %v", delay.Round(100*time.Millisecond), failure)}); err != nil {
			return err
		}
		return llm.Sleep(ctx, delay)
	}
	e, _ := errors.AsType[*llm.Error](failure)
	if !mayFallBack || e == nil || e.Class != llm.Quota && e.Class != llm.Transient && !e.Unreachable {
		return failure
	}
	*backoff = *r.newBackoff()
	r.fallingBack.Lock()
	defer r.fallingBack.Unlock()
	if r.info().Name != failed.Name {
		return nil // a call beside this one has moved on already, or the user has
	}
	for i := int(r.fallback.Load()); i < len(r.setup.Fallbacks); i++ {
		if model, err := r.setup.Models().Open(r.setup.Fallbacks[i]); err != nil {
			r.log.warn(fmt.Sprintf("The fallback %s cannot be used: %v", r.setup.Fallbacks[i], err))
		} else if model.Info().Name != failed.Name {
			r.fallback.Store(int32(i + 1))
			r.log.warn(fmt.Sprintf("This turn goes on with %s, because %s failed: %v", model.Info().Name, failed.Name, failure))
			return nil
		}
	}
	return failure
}

// complete returns a whole reply to a request that is no part of the conversation.
func (r *requester) complete(ctx context.Context, request *llm.Request, purpose string) (*llm.Reply, error) {
	for backoff := r.newBackoff(); ; {
		model, err := r.open()
		if err != nil {
			return nil, err
		}
		reply, latency, err := r.attempt(ctx, model, request, func([]llm.Part) error { return nil })
		if err == nil {
			return reply, r.count(model.Info(), reply.Usage, latency, purpose)
		}
		if err := r.retry(ctx, backoff, model.Info(), err, !request.Search); err != nil {
			return nil, err
		}
	}
}

func (r *requester) server(model llm.Info) session.Server { return serverOf(r.meter.log.ledger, model) }

// serverOf returns what is known of a model's server. Another window in the
// settings means that the server has been set up anew.
func serverOf(l *ledger, model llm.Info) session.Server {
	return storedServer(l, model.Name+" "+strconv.Itoa(model.InputTokens))
}

func storedServer(l *ledger, key string) session.Server {
	server := view(l, func(c *session.Conversation) session.Server { return c.Settings.Servers[key] })
	server.Model = key
	return server
}

// remember keeps news of a server with the user's session, where subagents find it too.
func (r *requester) remember(server session.Server) error {
	if server == storedServer(r.meter.log.ledger, server.Model) {
		return nil
	}
	return r.meter.log.append(session.NewNote(session.Note{Server: &server}))
}
