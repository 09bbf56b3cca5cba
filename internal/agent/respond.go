package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pollux/internal/guard/hook"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// mending is what the attempts at one message have been through.
type mending struct {
	backoff   *llm.Backoff
	cuts      []string // the text of each attempt that was cut off
	blame     blame
	overflows int
	measured  string // the model whose window the history was last held against
}

// respond gets the model's next message, saved and shown, through whatever
// failures can be mended.
func (l *loop) respond(ctx context.Context, tools []*tool.Tool) (*session.Record, session.Ended, error) {
	m := &mending{backoff: l.requests.newBackoff()}
	if last := view(l.log.ledger, lastMessage); last.Type == session.TypeModel && last.Usage.Total() == 0 {
		m.cuts = []string{llm.Text(last.Content)} // by the death of its process
	}
	for ctx.Err() == nil {
		model, request, err := l.newRequest(ctx, m, &tools)
		if err != nil {
			return nil, session.Ended{}, err
		}
		s := newStream(l.log, model.Info(), m.cuts, l.setup.Limits.AllowLoops)
		reply, latency, err := l.requests.attempt(ctx, model, request, s.show)
		if err == nil && s.fellShort(reply) {
			err = &llm.Error{Class: llm.BadReply, Message: "The model did not finish an answer that was cut off."}
		}
		if err == nil {
			err = s.showRest(reply)
		}
		if err == nil {
			if err := m.blame.withholdSuspect(l.log); err != nil {
				return nil, session.Ended{}, err
			}
			return s.message, endingOf(reply), l.accept(s, reply, tools, latency)
		}
		// What the user saw stays, and the next attempt continues it.
		if failed := s.keepShown(); failed != nil || errors.Is(err, errUnsaved) || ctx.Err() != nil {
			return nil, session.Ended{}, cmp.Or(failed, err)
		}
		if text := llm.Text(s.shown); text != "" {
			m.cuts = append(m.cuts, text)
		}
		if llm.ClassOf(err) == llm.Empty && l.nudged {
			l.log.warn("The model ended its work without a word.")
			return s.message, session.Ended{Stop: session.EndTurn}, nil
		}
		if err := l.mend(ctx, m, model.Info(), err); err != nil {
			return nil, session.Ended{}, err
		}
	}
	return nil, session.Ended{}, ctx.Err()
}

func lastMessage(c *session.Conversation) *session.Record {
	for _, r := range slices.Backward(c.Records()) {
		if r.Type == session.TypeUser || r.Type == session.TypeModel {
			return r
		}
	}
	return new(session.Record)
}

// newRequest compacts first if it must, which may add to the tools.
func (l *loop) newRequest(ctx context.Context, m *mending, tools *[]*tool.Tool) (llm.Model, *llm.Request, error) {
	model, err := l.requests.open()
	if err != nil {
		return nil, nil, err
	}
	current := l.currentPrefix(*tools)
	if name := model.Info().Name; m.measured != name {
		m.measured = name
		if err := l.compactor.compactIfFull(ctx, model, estimatePrefix(current)); err != nil {
			return nil, nil, err
		}
	}
	if view(l.log.ledger, (*session.Conversation).Prefix) == nil {
		*tools = l.tools.all()
		current = l.currentPrefix(*tools)
	}
	prefix, err := l.settlePrefix(ctx, current, *tools)
	l.unsent = false
	l.turn.log.warn(l.setup.Toolbox.Problems()...)

	request := &llm.Request{System: systemPrompt(prefix), Messages: view(l.log.ledger, m.blame.history), Thinking: l.turn.thinking()}
	for _, declared := range prefix.Tools {
		request.Tools = append(request.Tools, llm.ToolSpec(declared))
	}
	if l.spec != nil {
		request.Tuning = l.spec.Tuning
	}
	return l.setup.Hooks.Model(model, l.setup.Models(), func(o hook.Outcome) { l.log.tell(o) }), request, err
}

// mend returns nil if another attempt may succeed.
func (l *loop) mend(ctx context.Context, m *mending, model llm.Info, failure error) error {
	switch llm.ClassOf(failure) {
	case llm.Overflow:
		m.overflows++
		return l.compactor.mendOverflow(ctx, model, failure, m.overflows)
	case llm.BadMedia, llm.Invalid, llm.Filtered:
		return m.blame.next(l.log, failure)
	case llm.Empty:
		// After finished work this can be deterministic, so the same request would not help.
		if view(l.log.ledger, lastMessage).Result() != nil {
			l.nudged = true
			return l.log.commit(session.NewHidden("Your reply was empty. Go on with the task, or say briefly what you did."))
		}
	}
	return l.requests.retry(ctx, m.backoff, failure, true)
}

// accept saves and shows a whole reply.
func (l *loop) accept(s *stream, reply *llm.Reply, tools []*tool.Tool, latency time.Duration) error {
	l.nudged = false
	l.requests.watchWindow(s.info, reply.Usage.Input)
	message := s.message
	message.Usage = reply.Usage
	for _, part := range s.withoutEcho(reply.Parts) {
		if part.Call != nil && reply.Stop != llm.StopEnd {
			continue // it may have been cut short
		}
		if part.Call != nil {
			part.Call = completeCall(*part.Call)
			message.Calls = append(message.Calls, describe(tools, part.Call))
		}
		message.Content = append(message.Content, part)
	}
	err := s.finish()
	if err == nil && reply.Stop == llm.StopRefusal && llm.Text(message.Content) == "" {
		// Sent again, the same input would block every later turn too.
		err = l.log.withhold(withheld(false, unanswered(l.log.context())))
	}
	if err != nil {
		return err
	}
	purpose := ""
	if len(message.Content) == 0 {
		purpose = "empty reply"
	}
	return l.requests.count(s.info, reply.Usage, latency, purpose)
}

func endingOf(reply *llm.Reply) session.Ended {
	switch reply.Stop {
	case llm.StopMaxTokens:
		return session.Ended{Stop: session.MaxTokens, Reason: "The answer reached the model's limit on output. Ask it to continue."}
	case llm.StopRefusal:
		return session.Ended{Stop: session.Refusal, Reason: fmt.Sprintf("The model refused to answer (%s).", cmp.Or(reply.Reason, "it gave no reason"))}
	default:
		return session.Ended{Stop: session.EndTurn}
	}
}

func completeCall(call llm.Call) *llm.Call {
	if call.ID == "" {
		call.ID = llm.LocalIDPrefix + session.NewRecordID()
	}
	if call.Args.Kind() != '{' {
		call.Args = jsonx.Raw("{}")
	}
	return &call
}
