package parallel

import (
	"context"
	"slices"
	"testing"
)

func TestEachJobRunsOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		runs := make([]int, n)
		Each(t.Context(), n, 4, func(_ *struct{}, i int) { runs[i]++ })
		if slices.ContainsFunc(runs, func(count int) bool { return count != 1 }) {
			t.Errorf("%d jobs ran %v times", n, runs)
		}
	}
}

func TestOneWorkerKeepsItsScratchUntilCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last []int
	Each(ctx, 10, 1, func(seen *[]int, i int) {
		*seen = append(*seen, i)
		if last = *seen; i == 2 {
			cancel()
		}
	})
	if !slices.Equal(last, []int{0, 1, 2}) {
		t.Errorf("the worker saw %v", last)
	}
}
