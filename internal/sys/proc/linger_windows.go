package proc

import (
	"os"
	"time"
)

// EndAfter ends the group if it is still there after a time. A job cannot
// outlive Pollux, so here the caller waits, and for no more than a second.
func (g *Group) EndAfter(wait time.Duration, _ ...*os.File) {
	for deadline := time.Now().Add(min(wait, time.Second)); g.Alive() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	g.End()
}
