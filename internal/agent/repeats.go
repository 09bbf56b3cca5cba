package agent

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"
	"unicode"

	"pollux/internal/session"
)

const (
	longestCycle = 12 // in steps

	// Polling repeats calls too. Rounds that take time, or whose results keep
	// changing, may go on for longer, and those whose calls wait longer still.
	slowRound        = time.Second
	sameResultRounds = 5
	sameCallRounds   = 25
	sameCallSteps    = 60
)

// repeats notices a model that goes through the same calls again and again.
type repeats struct {
	hash              maphash.Hash
	calls, results    []uint64        // of each step
	thinking, running []time.Duration // likewise
}

func (r *repeats) check(message *session.Record, results []*session.Record, thinking, running time.Duration) error {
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
	r.results = append(r.results, r.hash.Sum64())
	r.thinking, r.running = append(r.thinking, thinking), append(r.running, running)
	for period := 1; period <= longestCycle; period++ {
		if !r.cycles(period) {
			continue
		} else if period == 1 {
			return limitError("The model kept making the same call, so the turn was stopped.")
		}
		return limitError(fmt.Sprintf("The model kept repeating the same %d steps in a cycle, so the turn was stopped.", period))
	}
	return nil
}

func (r *repeats) cycles(period int) bool {
	steps := periodicEnd(r.calls, period)
	if steps < period*sameResultRounds {
		return false
	}
	perRound := func(times []time.Duration) (total time.Duration) {
		for _, took := range times[len(times)-steps:] {
			total += took
		}
		return total / time.Duration(steps/period)
	}
	switch running := perRound(r.running); {
	case steps >= sameCallSteps:
		return true
	case running >= slowRound:
		return false
	case running+perRound(r.thinking) >= slowRound, periodicEnd(r.results, period) < period*sameResultRounds:
		return steps >= period*sameCallRounds
	}
	return true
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
	inCode := bytes.Count(d.text, []byte("```"))%2 == 1
	if inCode || !isProse(string(end[len(end)-period:])) {
		return periodicEnd(d.text, period) >= endlessData
	}
	return periodicEnd(d.text, period) >= max(endlessSentence, 10*period)
}

// isProse takes a phrase that repeats, cut at any point. A short one must end as a sentence does.
func isProse(phrase string) bool {
	letters := len(strings.Join(strings.FieldsFunc(phrase, func(r rune) bool { return !unicode.IsLetter(r) }), ""))
	twice := strings.ReplaceAll(phrase+phrase, "\n", " ")
	return letters >= 16 || letters >= 2 && slices.ContainsFunc([]string{". ", "! ", "? ", "。"}, func(end string) bool { return strings.Contains(twice, end) })
}
