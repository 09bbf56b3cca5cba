package tui

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/host/follow"
	"pollux/internal/session"
)

// past returns the end of a session's transcript, short of what is about to be shown live, and how many prompts come before.
func (a *app) past(s *agent.Session) (iter.Seq[session.Event], int) {
	if t := a.watched.Load(); t != nil {
		return t.Earlier.Replay(context.Background(), a.Sessions), 0
	}
	transcript, earlier := s.Glance(context.Background())
	if a.Finish && s.Unfinished() {
		transcript = withoutLooseEnds(transcript, s.Held())
	}
	return transcript, earlier
}

// withoutLooseEnds leaves out what finishing the turn takes up: the endings that a
// transcript makes up for unanswered calls, and words that still wait for the model.
func withoutLooseEnds(transcript iter.Seq[session.Event], c *session.Conversation) iter.Seq[session.Event] {
	message, unanswered := c.Unanswered()
	return slices.Values(slices.DeleteFunc(slices.Collect(transcript), func(event session.Event) bool {
		switch e := event.(type) {
		case session.CallEnded:
			return slices.ContainsFunc(unanswered, func(i int) bool { return session.CallID(message, i) == e.ID })
		case session.Prompt:
			return e.Steers && e.Time.IsZero()
		}
		return false
	}))
}

// watch is [app.work] for a turn that another process runs, and that goes on if the user leaves.
func (a *app) watch(ctx context.Context, t *follow.Turn) {
	watching, stop := context.WithCancel(ctx)
	var cancelling sync.WaitGroup
	cancels := make(chan struct{}, 1)
	cancel := func() {
		select {
		case cancels <- struct{}{}:
		default:
		}
	}
	cancelling.Go(func() { a.passCancels(watching, t, cancels) })
	a.console.show(agent.Notice{Text: "Another process runs this turn. /quit leaves it running."}, busy{cancel: cancel})
	_, err := t.Watch(ctx, func(event session.Event) error {
		return subscriber{a, t.SessionID()}.Receive(host.Event{Event: event})
	}, watcher{a})
	stop()
	if cancelling.Wait(); ctx.Err() != nil {
		return
	}
	reopenErr := a.catchUp(ctx, true)
	if reopenErr == nil {
		a.console.show(opened{a.session()})
	}
	if errors.As(err, new(follow.InterruptedError)) {
		err = errors.New("the process that ran this turn has gone; /finish carries it on here")
	}
	if err = errors.Join(err, reopenErr); err != nil {
		a.console.show(failure{err})
	}
	a.console.show(idle{cut: err != nil || a.ended.Load()})
}

// catchUp reads a watched session again, since another process writes it. It does so a last time at the turn's end.
func (a *app) catchUp(ctx context.Context, last bool) error {
	a.catchingUp.Lock()
	defer a.catchingUp.Unlock()
	t := a.watched.Load()
	if t == nil {
		return nil
	} else if last {
		defer a.watched.Store(nil)
	}
	s, err := a.openNamed(ctx, t.SessionID())
	if err == nil {
		a.current.Store(s)
	}
	return err
}

func (a *app) passCancels(ctx context.Context, t *follow.Turn, cancels <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-cancels:
			if err := t.Cancel(ctx); err != nil && ctx.Err() == nil {
				a.console.show(failure{err})
			}
		}
	}
}

// steer gives words to the running turn, wherever it runs, in the order of the calls. It does not block.
func (a *app) steer(ctx context.Context, input string, done func(error)) {
	t := a.watched.Load()
	if t == nil {
		a.Client.Submit(a.session().ID(), host.Steer{Blocks: []session.Block{{Text: input}}}, func(_ host.Result, err error) { done(err) })
		return
	}
	replied := make(chan struct{})
	earlier := a.steered.Swap(&replied)
	go func() {
		defer close(replied)
		if earlier != nil {
			<-*earlier
		}
		done(t.Steer(ctx, input))
	}()
}

// watcher puts a watched turn's questions to the user.
type watcher struct{ *app }

// Approve cancels the turn if the user backs out, as in one of our own.
func (w watcher) Approve(ctx context.Context, approval *agent.Approval) (agent.Decision, error) {
	decision, err := w.approve(ctx, approval)
	if errors.Is(err, errDismissed) {
		if err := w.Followed.Cancel(ctx); err != nil && ctx.Err() == nil {
			w.console.show(failure{err})
		}
	}
	return decision, err
}

func (w watcher) Ask(ctx context.Context, _ string, questions []agent.Question) ([]string, error) {
	return w.askAll(ctx, questions)
}
