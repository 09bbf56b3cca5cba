package host

import "pollux/internal/session"

const SharedBacklog = sharedBacklog

func (h *Host) Publish(id string, event session.Event) { h.find(id).publish(event) }

func (h *Host) OpenSessions() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.live)
}
