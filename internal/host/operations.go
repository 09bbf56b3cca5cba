package host

import (
	"errors"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// Operation is something that a client asks of a session. Operations are taken
// in order, but a [Cancel], an [Answer] and the cancel that a [Close] or [Delete]
// implies take effect at once.
type Operation interface{ apply(*call) }

// Opening is a way to open a session.
type Opening int

const (
	Create Opening = iota
	Load
	Fork // the id is the original's
)

// Open opens a session and subscribes to it. Opening one again waits for its turn,
// and starts it afresh. On a shared host it joins a session that is in use.
type Open struct {
	How     Opening
	Options agent.Options
	Records []*session.Record // what a created session starts with
	// Subscribe is called before any event.
	Subscribe func(*agent.Session) Subscriber
	// Drawn holds the keys of prompts that this client sent on an earlier
	// connection. They count as its own, and the transcript leaves them out.
	Drawn []string
}

func (o Open) apply(k *call) {
	h := k.host
	if earlier := h.find(k.id); earlier != nil && o.How == Load {
		if h.Shared() && earlier.inUse(k.Client) {
			earlier.join(k, o, true)
			return
		}
		earlier.awaitTurn()
	}
	l, err := o.open(k)
	if err != nil {
		k.finish(Result{}, err)
		return
	}
	h.replace(l.session.ID(), l)
	l.join(k, o, false)
}

func (o Open) open(k *call) (l *live, err error) {
	l = &live{host: k.host, options: o.Options, members: map[*Client]*member{}}
	options := o.Options
	if k.host.Shared() {
		l.routeServices(&options)
	}
	switch a := k.host.Agent; o.How {
	case Create:
		l.session, err = a.New(k.ctx, options, o.Records...)
	case Fork:
		l.session, err = a.Fork(k.ctx, k.id, options)
	case Load:
		l.session, err = a.Load(k.ctx, k.id, options)
	}
	return l, err
}

// Run runs a turn: a prompt, a command, a rewind, a compaction or the rest of an
// interrupted one. Later operations wait only until its input is saved. A prompt
// with the key of the running turn gets [agent.Repeated], and then that turn's result.
type Run struct{ agent.Work }

func (r Run) apply(k *call) {
	l, result, err := k.opened()
	if err != nil {
		k.finish(result, err)
		return
	}
	prompt, isPrompt := r.Work.(agent.Prompt)
	if l.follow(k, prompt.Key) {
		return
	}
	if k.host.Shared() && l.session.Keyed(prompt.Key) != "" {
		l.repeat(k, result, prompt.Key)
		return
	}
	if earlier := l.latestTurn(); earlier != nil && earlier.ctx.Err() == nil {
		k.finish(result, session.ErrBusy)
		return
	}
	l.awaitTurn() // it was cancelled
	if isPrompt && prompt.Key == "" && k.host.Shared() {
		prompt.Key = session.NewRecordID() // by which the turn is known after a restart
		r.Work = prompt
	}
	l.run(k, r.Work, prompt.Key, nil)
}

// Steer gives words to the running turn, or fails with [agent.ErrNotSteerable] once none runs.
type Steer agent.Prompt

func (s Steer) apply(k *call) {
	l, result, err := k.opened()
	if err != nil {
		k.finish(result, err)
		return
	}
	if t := l.latestTurn(); t != nil {
		select {
		case <-t.steerable:
		case <-t.ended:
		}
	}
	l.setSpeaker(k.Client)
	defer l.setSpeaker(nil)
	if result.MessageID, err = l.session.Steer(agent.Prompt(s)); errors.Is(err, agent.ErrNotSteerable) {
		l.awaitTurn() // so that the words can begin the next
	}
	k.finish(result, err)
}

// Cancel ends the session's turn and those that were submitted before it.
type Cancel struct{}

func (Cancel) ahead(k *call) { k.host.cancelTurns(k.id) }
func (Cancel) apply(k *call) { k.finish(Result{}, nil) }

// Answer answers a question. The first to do so wins.
type Answer struct {
	Question *Question
	Decision agent.Decision // on an approval
	Answers  []string       // one for each of the model's questions, or nil to decline
	Err      error          // the user could not be asked
}

func (a Answer) ahead(k *call) {
	if l := k.host.find(k.id); a.Err != nil && k.host.Shared() && (k.present.Err() != nil || l != nil && l.hasOthers(k.Client)) {
		return // somebody else can still be asked
	}
	a.Question.settle(a)
}

func (Answer) apply(k *call) { k.finish(Result{}, nil) }

// Set changes settings. A title can also be given to a session that is not open.
type Set agent.Settings

func (s Set) apply(k *call) {
	l, result, err := k.opened()
	switch {
	case err != nil && s.Title != "":
		err = session.Annotate(k.ctx, k.host.Agent.Store, session.Ref{ID: k.id}, session.Note{Title: session.CleanTitle(s.Title)})
	case err == nil:
		if err = l.session.Set(k.ctx, agent.Settings(s)); err == nil && s.Title != "" {
			l.publish(agent.Titled{Title: session.CleanTitle(s.Title)})
		} else if err == nil {
			err = l.registerMode()
			l.publish(agent.SettingsChanged{})
		}
	}
	k.finish(result, err)
}

// Close cancels the session's turn and ends its child processes. While other
// clients have the session open, it only ends this one's subscription.
type Close struct{}

func (Close) ahead(k *call) {
	if l := k.host.find(k.id); l == nil || !k.host.Shared() || l.member(k.Client) != nil && !l.hasOthers(k.Client) {
		k.host.cancelTurns(k.id)
	}
}

func (Close) apply(k *call) {
	l, _, err := k.opened()
	if err == nil && k.host.Shared() && (l.hasOthers(k.Client) || l.working()) {
		l.part(k.Client)
	} else if err == nil {
		l.awaitTurn()
		k.host.replace(k.id, nil)
	}
	k.finish(Result{}, err)
}

// Delete closes a session and removes it from the store. An unknown id is no error.
type Delete struct{}

func (Delete) ahead(k *call) { k.host.cancelTurns(k.id) }

func (Delete) apply(k *call) {
	if l := k.host.find(k.id); l != nil {
		l.awaitTurn()
	}
	err := k.host.Agent.Store.Delete(k.ctx, session.Ref{ID: k.id})
	if err == nil || errors.Is(err, session.ErrNotFound) {
		k.host.replace(k.id, nil)
		err = nil
	}
	k.finish(Result{}, err)
}
