package agent

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"pollux/internal/llm"
	"pollux/internal/session"
)

const (
	defaultWindow = 128 << 10
	untold        = -1 // as a server's window: it was asked

	// A server drops input if it counts under an eighth of a growth of this many
	// tokens. No model's window is smaller than smallestWindow.
	noticeableGrowth = 500
	smallestWindow   = 2000
)

// windowOf returns how many tokens a model takes: the least of what settings,
// its server's word and its server's behaviour say.
func windowOf(l *ledger, seen *sync.Map, model llm.Info) int {
	window := cmp.Or(model.InputTokens, defaultWindow)
	if told := serverOf(l, model).Window; told > 0 && (told < window || model.WindowGuessed) {
		window = told
	}
	if held, ok := seen.Load(model.Name); ok {
		window = min(window, held.(int))
	}
	return window
}

func (r *requester) window(model llm.Info) int { return windowOf(r.meter.log.ledger, r.windows, model) }

// askWindow asks a server once for each session, or again if the answer is about
// to matter, since a local server may have been restarted with another.
func (r *requester) askWindow(ctx context.Context, model llm.Model, again bool) error {
	server := r.server(model.Info())
	if !model.Info().WindowGuessed || server.Window == untold || server.Window != 0 && !again {
		return nil
	}
	if told := llm.AskWindow(ctx, model); told > 0 {
		server.Window = told
	} else if server.Window == 0 && ctx.Err() == nil && view(r.meter.log.ledger, (*session.Conversation).Usage)[model.Info().ID].Total() > 0 {
		server.Window = untold // some tell only once they have loaded the model
	}
	return r.remember(server)
}

// watchWindow notices a server whose count of input has stopped growing with the requests.
func (r *requester) watchWindow(model llm.Info, counted int) {
	if model.Origin == llm.OriginGemini || counted < smallestWindow {
		return
	}
	last := view(r.log.ledger, func(c *session.Conversation) lastCount { return countOf(c, noticeableGrowth) })
	if last.message == nil || last.message.Model != model.ID {
		return
	}
	before := last.message.Usage.Input
	held := max(before, counted)
	if counted-before >= last.since/8 || held >= r.window(model) {
		return
	}
	if sent := view(r.log.ledger, estimateAll); held < sent*3/4 {
		r.windows.Store(model.Name, held)
		if server := r.server(model); model.WindowGuessed {
			server.Window = held   // for later processes, until the server tells another
			_ = r.remember(server) // saving the message reports a failure
		}
		r.log.warn(fmt.Sprintf("The server counted %d of about %d tokens, so it drops what does not fit its context window. "+
			"Pollux now keeps within that; give the server a larger one (for Ollama, OLLAMA_CONTEXT_LENGTH).", counted, sent))
	}
}
