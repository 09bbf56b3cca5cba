package agent

import (
	"hash/maphash"

	"pollux/internal/session"
)

// Polling repeats a call too, so one whose result keeps changing gets longer.
const (
	sameResultLimit = 5
	sameCallLimit   = 25
)

// repeats notices a model that makes the same calls step after step.
type repeats struct {
	hash                   maphash.Hash
	calls, results         uint64
	sameCalls, sameResults int
}

func (r *repeats) stuck(message *session.Record, results []*session.Record) bool {
	count := func(last *uint64, run *int) {
		if sum := r.hash.Sum64(); sum != *last {
			*last, *run = sum, 0
		}
		*run++
	}
	r.hash.Reset()
	for _, call := range message.ToolCalls() {
		args := call.Args.Clone()
		_ = args.Canonicalize() // models reorder keys; as it was will do otherwise
		_, _ = r.hash.WriteString(call.Name + string(args))
	}
	count(&r.calls, &r.sameCalls)
	for _, result := range results {
		maphash.WriteComparable(&r.hash, result.Result().Response)
	}
	count(&r.results, &r.sameResults)
	return r.sameResults >= sameResultLimit || r.sameCalls >= sameCallLimit
}
