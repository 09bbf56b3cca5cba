package agent

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"strings"
	"time"
	"unicode"

	"pollux/internal/session"
)

const (
	longestCycle = 12 // in steps
	// Polling repeats calls too, so those that wait, or whose results keep changing, get longer.
	waitingStep      = time.Second
	sameResultRounds = 5
	sameCallRounds   = 25
	sameCallSteps    = 60
)

// repeats notices a model that goes through the same calls again and again.
type repeats struct {
	hash           maphash.Hash
	calls, results []uint64 // of each step
}

func (r *repeats) check(message *session.Record, results []*session.Record, took time.Duration) error {
	r.hash.Reset()
	for _, call := range message.ToolCalls() {
		args := call.Args.Clone()
		_ = args.Canonicalize() // models reorder keys; as it was will do otherwise
		_, _ = r.hash.WriteString(call.Name + string(args))
	}
	r.calls = append(r.calls, r.hash.Sum64())
	for _, result := range results {
		maphash.WriteComparable(&r.hash, result.Result().Response)
	}
	if took >= waitingStep {
		maphash.WriteComparable(&r.hash, len(r.results)) // unlike any other step's
	}
	r.results = append(r.results, r.hash.Sum64())
	for period := 1; period <= longestCycle; period++ {
		if periodicEnd(r.results, period) < period*sameResultRounds && periodicEnd(r.calls, period) < min(period*sameCallRounds, sameCallSteps) {
			continue
		} else if period == 1 {
			return limitError("The model kept making the same call, so the turn was stopped.")
		}
		return limitError(fmt.Sprintf("The model kept repeating the same %d steps in a cycle, so the turn was stopped.", period))
	}
	return nil
}

// periodicEnd returns the length of the longest end of items that repeats with a period.
func periodicEnd[T comparable](items []T, period int) int {
	i := len(items) - 1
	for i >= period && items[i] == items[i-period] {
		i--
	}
	return min(len(items), len(items)-1-i+period)
}

// A text is endless if it ends with this many bytes of one phrase, ten times or more.
// Data repeats honestly, so anything but a sentence may go on for much longer.
const (
	longestPhrase   = 4 << 10
	endlessSentence = 16 << 10
	endlessData     = 1 << 20
)

// drone notices a model that streams the same words without end.
type drone struct {
	text    []byte
	checked int
}

// cut returns as much of the next piece as is worth showing, with an error if that is not all.
func (d *drone) cut(piece string) (string, error) {
	if d == nil {
		return piece, nil
	}
	for taken := 0; taken < len(piece); {
		n := min(len(piece)-taken, d.checked+max(longestPhrase, d.checked/8)-len(d.text))
		d.text, taken = append(d.text, piece[taken:taken+n]...), taken+n
		if len(d.text) < d.checked+max(longestPhrase, d.checked/8) {
			break
		}
		if d.checked = len(d.text); d.endless() {
			return strings.ToValidUTF8(piece[:taken], ""), limitError("The model kept writing the same words, so the turn was stopped.")
		}
	}
	return piece, nil
}

func (d *drone) endless() bool {
	const sample = 256
	if len(d.text) < endlessSentence {
		return false
	}
	end := d.text[len(d.text)-longestPhrase-sample:]
	at := bytes.LastIndex(end[:len(end)-1], end[len(end)-sample:])
	if at < 0 {
		return false
	}
	period := len(end) - sample - at
	letters := bytes.FieldsFunc(end[len(end)-period:], func(r rune) bool { return !unicode.IsLetter(r) })
	inCode := bytes.Count(d.text, []byte("```"))%2 == 1
	if len(bytes.Join(letters, nil)) < 16 || inCode {
		return periodicEnd(d.text, period) >= endlessData
	}
	return periodicEnd(d.text, period) >= max(endlessSentence, 10*period)
}
