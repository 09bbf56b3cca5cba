package hook

import (
	"fmt"
	"strings"
)

const (
	maxIdleRetries = 4  // in a row, with no tool called between them
	maxSameRetries = 20 // in a row, for one reason, however hard the model works
)

// Retries watches one turn's AfterAgent hooks for a loop that leads nowhere.
// The zero value is ready.
type Retries struct {
	reason     string
	idle, same int
}

// Stuck is given each [Outcome] that sends the model back, and whether the
// model has called a tool since the last. It returns why the turn must end
// instead, for the user, or "".
func (r *Retries) Stuck(o Outcome, calledTools bool) string {
	if calledTools {
		r.idle = 0
	}
	if o.Reason != r.reason {
		r.reason, r.same = o.Reason, 0
	}
	r.idle++
	r.same++
	var how string
	switch {
	case r.idle > maxIdleRetries:
		how = fmt.Sprintf("%d times in a row, and the model did nothing about it", maxIdleRetries)
	case r.same > maxSameRetries:
		how = fmt.Sprintf("%d times in a row for the same reason", maxSameRetries)
	default:
		return ""
	}
	return fmt.Sprintf("The turn was stopped: the %s sent the model back %s. Mend the hook, or have it give way when stop_hook_active is true. It says: %.300s",
		strings.Join(o.blockers, " and the "), how, o.Reason)
}
