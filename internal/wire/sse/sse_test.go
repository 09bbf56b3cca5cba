package sse_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pollux/internal/wire/sse"
)

func events(r io.Reader) (all []string, err error) {
	err = sse.Read(r, 1<<20, func(data []byte) error {
		all = append(all, string(data))
		return nil
	})
	return all, err
}

var long = strings.Repeat("x", 200_000)

var streams = map[string][]string{
	"":                                 nil,
	"data: a\n\ndata:b\r\n\r\n":        {"a", "b"},
	"\ufeffdata: a\n\n":                {"a"},
	"data: a\ndata:  b\n\n":            {"a\n b"},
	": ping\n\ndata:\n\ndata: a\n\n":   {"a"},
	"event: e\nid: 1\ndata: a\nx: y\n": {"a"},
	"data: a\n\ndata: {\"tor":          {"a", `{"tor`},
	"data: a\n\n{\n \"error\": 1\n}\n": {"a", "{\n \"error\": 1\n}"},
	"data: " + long + "\n\ndata: b":    {long, "b"},
}

func TestRead(t *testing.T) {
	for stream, want := range streams {
		if got, err := events(strings.NewReader(stream)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%.50q gave %.50q, %v", stream, got, err)
		}
	}
}

func TestABrokenStreamYieldsOnlyWholeEvents(t *testing.T) {
	got, err := events(io.MultiReader(strings.NewReader("data: a\n\ndata: b"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !errors.Is(err, io.ErrUnexpectedEOF) || !slices.Equal(got, []string{"a"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestAnEndlessEventIsRefused(t *testing.T) {
	for _, piece := range []string{long, "data: " + long[:1000] + "\n"} {
		if _, err := events(endless(piece)); !errors.Is(err, sse.ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

// How a stream is split into reads never changes its events.
func FuzzRead(f *testing.F) {
	for stream := range streams {
		f.Add(stream[:min(len(stream), 100)])
	}
	f.Fuzz(func(t *testing.T, stream string) {
		whole, _ := events(strings.NewReader(stream))
		split, _ := events(iotest.OneByteReader(strings.NewReader(stream)))
		if !slices.Equal(whole, split) {
			t.Errorf("%q when whole, %q when split", whole, split)
		}
	})
}
