package host

import "pollux/internal/agent"

// CancelCall stops one running tool call. Its turn goes on.
type CancelCall struct{ ID string }

func (c CancelCall) apply(k *call) {
	l, result, err := k.opened()
	if err == nil && !l.session.CancelCall(c.ID) {
		err = agent.Invalid("no such tool call is running")
	}
	k.finish(result, err)
}
