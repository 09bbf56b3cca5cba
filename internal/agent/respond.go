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
	afterWork bool   // the message answers the results of calls
	nudged    bool   // the model was asked for the answer that it left out
}

// respond gets the model's next message, saved and shown, through whatever
// failures can be mended.
func (l *loop) respond(ctx context.Context, tools []*tool.Tool) (*session.Record, session.Ended, error) {
	last := view(l.log.ledger, lastMessage)
	m := &mending{backoff: l.requests.newBackoff(), afterWork: last.Result() != nil}
	if last.Type == session.TypeModel && last.Usage.Total() == 0 {
		m.cuts = []string{llm.Text(last.Content)} // by the death of its process
	}
	for ctx.Err() == nil {
		model, request, err := l.newRequest(ctx, m, &tools)
		if err != nil {
			return nil, session.Ended{}, err
		}
		s := newStream(l.log, model.Info(), m.cuts, l.setup.Limits.AllowLoops)
		reply, latency, err := l.requests.attempt(ctx, model, request, s.show)
		if err == nil {
			if err = l.checkReply(ctx, m, s, reply, tools); err == nil {
				return s.message, endingOf(reply), l.accept(s, reply, tools, latency)
			}
			err = cmp.Or(l.requests.waste(s.info, reply.Usage, latency, true), err)
		}
		// What the user saw stays, and the next attempt continues it.
		if failed := s.keepShown(); failed != nil || errors.Is(err, errUnsaved) || ctx.Err() != nil {
			return nil, session.Ended{}, cmp.Or(failed, err)
		}
		if text := llm.Text(s.shown); text != "" {
			m.cuts = append(m.cuts, text)
		}
		if llm.ClassOf(err) == llm.Empty && m.afterWork && m.nudged {
			l.log.warn("The model ended its work without a word.")
			return s.message, session.Ended{Stop: session.EndTurn}, nil
		}
		if err := l.mend(ctx, m, model.Info(), tools, err); err != nil {
			return nil, session.Ended{}, err
		}
	}
	return nil, session.Ended{}, ctx.Err()
}

// errNextSuspect discards a reply in favour of an attempt without the next suspect.
var errNextSuspect = errors.New("the request was blocked again")

// checkReply returns nil if a reply is to be the message.
func (l *loop) checkReply(ctx context.Context, m *mending, s *stream, reply *llm.Reply, tools []*tool.Tool) error {
	if s.fellShort(reply) {
		return &llm.Error{Class: llm.BadReply, Message: "The model did not finish an answer that was cut off."}
	}
	if !blocked(reply) {
		if err := s.showRest(reply); err != nil {
			return err
		}
		return m.blame.confirm(l.log)
	}
	// Leaving out the last turn's input has not helped, so a filter may object to the model's own words.
	rejection := &llm.Error{Class: llm.Filtered, Message: endingOf(reply).Reason}
	if view(l.log.ledger, lastRefusal) > 0 && l.nextSuspect(ctx, &m.blame, tools, rejection) {
		return errNextSuspect
	}
	return nil
}

func blocked(reply *llm.Reply) bool {
	return reply.Stop == llm.StopRefusal && llm.Text(reply.Parts) == ""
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
		m.measured, m.blame = name, blame{} // that another model accepts a request says nothing of a suspect
		if err := l.compactor.compactIfFull(ctx, model, estimatePrefix(current)); err != nil {
			return nil, nil, err
		}
		if l.requests.info().Name != name { // the summary needed a fallback
			return l.newRequest(ctx, m, tools)
		}
	}
	if view(l.log.ledger, (*session.Conversation).Prefix) == nil {
		*tools = l.tools.all()
		current = l.currentPrefix(*tools)
	}
	if err := l.settlePrefix(ctx, current, *tools); err != nil {
		return nil, nil, err
	}
	l.unsent = false
	l.turn.log.warn(l.setup.Toolbox.Problems()...)

	request := view(l.log.ledger, func(c *session.Conversation) *llm.Request { return requestOf(m.blame.apply(c)) })
	request.Thinking = l.turn.thinking()
	if l.spec != nil {
		request.Tuning = l.spec.Tuning
		if l.spec.Thinking != "" || l.spec.Tuning.ThinkingBudget != nil {
			request.Thinking = l.spec.Thinking
		}
	}
	return l.setup.Hooks.Model(model, l.setup.Models(), func(o hook.Outcome) { l.log.tell(o) }), request, nil
}

func requestOf(c *session.Conversation) *llm.Request {
	request := &llm.Request{System: systemPrompt(c.Prefix()), Messages: c.History()}
	for _, declared := range c.Prefix().Tools {
		request.Tools = append(request.Tools, llm.ToolSpec(declared))
	}
	return request
}

// mend returns nil if another attempt may succeed.
func (l *loop) mend(ctx context.Context, m *mending, model llm.Info, tools []*tool.Tool, err error) error {
	failure, ok := errors.AsType[*llm.Error](err)
	switch {
	case errors.Is(err, errNextSuspect):
		return nil
	case !ok:
		return err
	case failure.Class == llm.Overflow:
		m.blame = blame{}
		if renewal := l.renewal(ctx, tools); renewal != nil {
			return l.log.append(renewal...)
		}
		m.overflows++
		return l.compactor.mendOverflow(ctx, model, err, m.overflows)
	case rejects(failure):
		if l.nextSuspect(ctx, &m.blame, tools, failure) {
			return nil
		}
		return giveUp(l.log, failure)
	case failure.Class == llm.Empty && m.afterWork:
		m.nudged = true
	default:
		if err := l.requests.retry(ctx, m.backoff, model, err, true); err != nil {
			return err
		}
	}
	// The same request may well get the same reply.
	switch failure.Class {
	case llm.Empty:
		return l.log.commit(session.NewHidden("Your reply was empty. Go on with the task, or say briefly what you did."))
	case llm.BadCall:
		return l.log.commit(session.NewHidden("Your tool call could not be read, so nothing ran. Call one of the declared tools, " +
			"with valid JSON as its arguments, and split a long one up.\n" + excerpt(failure.Message)))
	default:
		return nil
	}
}

// accept saves and shows a whole reply.
func (l *loop) accept(s *stream, reply *llm.Reply, tools []*tool.Tool, latency time.Duration) error {
	l.requests.watchWindow(s.info, reply.Usage.Input)
	message := s.message
	message.Usage = reply.Usage
	for _, part := range s.withoutEcho(reply.Parts) {
		if part.Call != nil && reply.Stop != llm.StopEnd {
			reply.LostCall = true
			continue // it may have been cut short
		}
		if part.Call != nil {
			part.Call = completeCall(*part.Call)
			message.Calls = append(message.Calls, describe(tools, part.Call))
		}
		message.Content = append(message.Content, part)
	}
	var refused []*session.Record
	if reply.Stop == llm.StopRefusal {
		refused = l.refusedInput(reply, message)
	}
	if err := s.finish(); err != nil {
		return err
	}
	if err := l.log.withhold(withheld(false, refused)); err != nil {
		return err
	}
	l.lostCall = reply.LostCall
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
