package geminicli

import "slices"

// When Gemini CLI compresses its context, or trims tool output in it, it stores
// the turns that it keeps a second time, under new ids and without a model.
// This file takes those copies back out.

// startsCompression reports whether messages begin with a summary of earlier turns.
func startsCompression(messages []*message) bool {
	return len(messages) > 1 && messages[0].isInput() && messages[1].isCanned(acknowledgement)
}

// endRun deals with a compression among messages that were written in one go.
func (f *folder) endRun() {
	for i := len(f.messages) - f.run; f.compressed && i < len(f.messages); i++ {
		if startsCompression(f.messages[i:]) {
			f.absorb(f.cut(i))
			break
		}
	}
	f.run, f.compressed = 0, false
}

// removed takes in a patch that drops messages from the context.
func (f *folder) removed(ids []string) {
	last := gone
	for _, id := range ids {
		if i, seen := f.index[id]; seen {
			last = max(last, i, f.settled-1) // a copy has no position of its own
		}
	}
	f.replacedBy(last + 1)
}

// replacedBy learns that the context now starts at position i. If no model
// wrote what follows, it is the old context stored again.
func (f *folder) replacedBy(i int) {
	if i == 0 || i < f.settled {
		return
	}
	tail := f.messages[i:]
	if !slices.ContainsFunc(tail, fromModel) && slices.ContainsFunc(tail, (*message).isAnswer) {
		f.absorb(f.cut(i))
	}
	f.settled = len(f.messages)
}

func fromModel(m *message) bool { return m.Model != "" }

// absorb puts back the turns of block that are not copies, and marks where a
// summary at its start ends and the kept turns begin.
func (f *folder) absorb(block []*message) {
	var mark *message
	if startsCompression(block) {
		mark = &message{ID: block[0].ID, Timestamp: block[0].Timestamp, summary: block[0].Content.text()}
		block = block[2:]
	}
	// Only the turns since the last compression were there to be copied.
	floor := len(f.messages)
	for floor > 0 && f.messages[floor-1].summary == "" {
		floor--
	}
	fresh, keepFrom := f.matchCopies(block, floor)
	if mark != nil && (floor == 0 || f.messages[floor-1].summary != mark.summary) {
		kept := f.cut(keepFrom)
		if len(kept) > 0 {
			mark.Timestamp = kept[0].Timestamp
		}
		fresh = slices.Concat([]*message{mark}, kept, fresh)
	}
	for _, m := range fresh {
		f.push(m)
	}
	f.settled = len(f.messages)
}

// matchCopies pairs the turns of block, last first, with equal ones from floor
// on. It returns the messages left over and the position of the first original.
func (f *folder) matchCopies(block []*message, floor int) (fresh []*message, first int) {
	byText := map[string][]int{}
	for i := floor; i < len(f.messages); i++ {
		if m := f.messages[i]; m.isInput() {
			byText[m.Content.text()] = append(byText[m.Content.text()], i)
		}
	}
	first = len(f.messages)
	var turns [][]*message
	for end := len(block); end > 0; {
		start := end - 1
		for start > 0 && !block[start].isInput() {
			start--
		}
		turn := block[start:end]
		end = start
		candidates := byText[turn[0].Content.text()]
		if n, _ := slices.BinarySearch(candidates, first); n > 0 && !slices.ContainsFunc(turn, fromModel) {
			first = candidates[n-1]
			f.original[turn[0].ID] = f.messages[first].ID
		} else {
			turns = append(turns, turn)
		}
	}
	slices.Reverse(turns)
	return slices.Concat(turns...), first
}
