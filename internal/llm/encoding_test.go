package llm

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
)

func TestEncodeKeepsOrderAndRedoesOnlyWhatChanged(t *testing.T) {
	var messages []*Message
	for i := range 10 * messagesPerCore {
		messages = append(messages, UserText(strconv.Itoa(i)))
	}
	var calls atomic.Int64
	encode := func(marked bool, m *Message) ([]byte, error) {
		calls.Add(1)
		return fmt.Append(nil, m.Parts[0].Text, marked), nil
	}
	for _, step := range []struct{ marked, calls int }{{7, len(messages)}, {7, 0}, {8, 2}} {
		encoded, err := Encode(messages, func(i int) bool { return i == step.marked }, encode)
		if got := calls.Swap(0); err != nil || got != int64(step.calls) {
			t.Fatalf("%+v: encoded %d messages, %v", step, got, err)
		}
		for i, data := range encoded {
			if want := fmt.Sprint(strconv.Itoa(i), i == step.marked); string(data) != want {
				t.Fatalf("%+v: message %d is %q, want %q", step, i, data, want)
			}
		}
	}
}

func TestEncodeDoesNotRememberAFailure(t *testing.T) {
	messages, failure := []*Message{UserText("words")}, errors.New("cannot")
	for range 2 {
		_, err := Encode(messages, func(int) bool { return true }, func(bool, *Message) ([]byte, error) { return nil, failure })
		if !errors.Is(err, failure) {
			t.Fatalf("got %v", err)
		}
	}
}
