package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"pollux/internal/guard/hook"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// respond gets the model's next message, saved and shown, through whatever
// failures can be mended.
func (t *Turn) respond(ctx context.Context, tools []*tool.Tool) (*session.Record, Outcome, error) {
	model, request, err := t.newRequest(tools)
	if err != nil {
		return nil, Outcome{}, err
	}
	if err := t.compactIfFull(ctx, model); err != nil {
		return nil, Outcome{}, err
	}
	backoff := llm.Backoff{MaxAttempts: t.setup.Limits.Attempts}
	var cuts []string
	var blame blame
	overflows := 0
	for ctx.Err() == nil {
		request.Messages = view(t.Session, blame.history)
		s := newStream(t, model.Info(), cuts)
		started := time.Now()
		reply, err := model.Stream(ctx, request, s.show)
		if err == nil && s.fellShort(reply) {
			err = &llm.Error{Class: llm.BadReply, Message: "The model did not finish an answer that was cut off."}
		}
		if err == nil {
			if err := t.convict(&blame); err != nil {
				return nil, Outcome{}, err
			}
			return t.accept(s, reply, tools, time.Since(started))
		}
		// What the user saw stays, and the next attempt continues it.
		if failed := s.keepShown(); failed != nil || errors.Is(err, errUnsaved) || ctx.Err() != nil {
			return nil, Outcome{}, cmp.Or(failed, err)
		}
		if text := llm.Text(s.shown); text != "" {
			cuts = append(cuts, text)
		}
		_ = t.show(Requested{Model: s.info.ID, Latency: time.Since(started), Failed: true})
		switch llm.ClassOf(err) {
		case llm.Overflow:
			overflows++
			err = t.mendOverflow(ctx, model, err, overflows)
		case llm.BadMedia, llm.Invalid:
			err = t.mendRejection(&blame, err)
		default:
			err = t.pause(ctx, &backoff, err)
		}
		if err != nil {
			return nil, Outcome{}, err
		}
	}
	return nil, Outcome{}, ctx.Err()
}

func (t *Turn) newRequest(tools []*tool.Tool) (llm.Model, *llm.Request, error) {
	model, err := t.openModel()
	if err != nil {
		return nil, nil, err
	}
	request := &llm.Request{Thinking: view(t.root.Session, func(c *session.Conversation) string { return c.Settings.Thinking })}
	role := ""
	if t.spec != nil {
		role = t.spec.Prompt
	}
	request.System = t.setup.Context.System(role)
	t.showProblems()
	for _, offered := range t.offered(tools) {
		request.Tools = append(request.Tools, offered.ToolSpec)
	}
	return t.setup.Hooks.Model(model, t.setup.Models(), func(o hook.Outcome) { t.tell(o) }), request, nil
}

// pause waits for the next attempt, or returns failure if there is to be none.
func (t *Turn) pause(ctx context.Context, backoff *llm.Backoff, failure error) error {
	delay, again := backoff.Next(failure)
	if !again {
		return failure
	}
	if err := t.show(Notice{Text: fmt.Sprintf("Trying again in %v: %v", delay.Round(100*time.Millisecond), failure)}); err != nil {
		return err
	}
	return llm.Sleep(ctx, delay)
}

// accept saves and shows a whole reply.
func (t *Turn) accept(s *stream, reply *llm.Reply, tools []*tool.Tool, latency time.Duration) (*session.Record, Outcome, error) {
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
		err = t.withhold(withheld(false, t.unanswered()))
	}
	if err != nil {
		return nil, Outcome{}, err
	}
	t.count(s.info, reply.Usage, latency, view(t.Session, contextSize))
	return message, outcomeOf(reply), nil
}

func outcomeOf(reply *llm.Reply) Outcome {
	switch reply.Stop {
	case llm.StopMaxTokens:
		return Outcome{Stop: MaxTokens, Reason: "The answer reached the model's limit on output. Ask it to continue."}
	case llm.StopRefusal:
		return Outcome{Stop: Refusal, Reason: fmt.Sprintf("The model refused to answer (%s).", cmp.Or(reply.Reason, "it gave no reason"))}
	default:
		return Outcome{Stop: EndTurn}
	}
}

func (t *Turn) count(model llm.Info, usage llm.Usage, latency time.Duration, contextSize int) {
	t.root.usage[model.ID] = t.root.usage[model.ID].Plus(usage)
	_ = t.show(Requested{Model: model.ID, Usage: usage, Latency: latency, Context: contextSize, Window: t.windowFor(model)})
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
