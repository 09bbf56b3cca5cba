package geminicli

import (
	"cmp"
	"slices"
)

// union joins the transcripts of one session's files, given in file name order.
func union(siblings []*transcript) *transcript {
	t := *siblings[0]
	if len(siblings) == 1 {
		return &t
	}
	for _, s := range siblings[1:] {
		if len(s.messages) >= len(t.messages) {
			t.path = s.path
		}
		if t.started.IsZero() || !s.started.IsZero() && s.started.Before(t.started) {
			t.started = s.started
		}
		if s.updated.After(t.updated) && len(s.messages) > 0 {
			t.updated = s.updated
		}
		t.title, t.erased = cmp.Or(s.title, t.title), t.erased || s.erased
		t.messages = interleave(t.messages, s.messages)
		t.rewound = slices.Concat(t.rewound, s.rewound)
		t.damage = slices.Concat(t.damage, s.damage)
	}
	rewound := byID(t.rewound)
	t.messages = slices.DeleteFunc(t.messages, func(m *message) bool { return rewound[m.ID] != nil })
	return &t
}

// interleave returns each message of a and b once, in b's version. It keeps the
// order of each list, and goes by time where that leaves a choice.
func interleave(a, b []*message) []*message {
	inA, inB := byID(a), byID(b)
	taken := map[string]bool{}
	var all []*message
	for len(a)+len(b) > 0 {
		var m *message
		switch {
		case len(a) > 0 && taken[a[0].ID]:
			a = a[1:]
			continue
		case len(b) > 0 && taken[b[0].ID]:
			b = b[1:]
			continue
		case len(a) == 0:
			m = b[0]
		case len(b) == 0 || inA[b[0].ID] != nil:
			m = a[0]
		case inB[a[0].ID] != nil || b[0].time().Before(a[0].time()):
			m = b[0]
		default:
			m = a[0]
		}
		taken[m.ID] = true
		all = append(all, cmp.Or(inB[m.ID], m))
	}
	return all
}

func byID(messages []*message) map[string]*message {
	index := make(map[string]*message, len(messages))
	for _, m := range messages {
		index[m.ID] = m
	}
	return index
}
