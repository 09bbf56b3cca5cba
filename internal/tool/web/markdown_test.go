package web

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"strings"
	"testing"
)

func TestSmallPagesStaySmall(t *testing.T) {
	var formatting strings.Builder
	for i := range 400 {
		fmt.Fprintf(&formatting, "<b id=%d>", i)
	}
	repeat := strings.Repeat
	for name, page := range map[string]string{
		"colspan":              "<table><tr><th>a<tr><td colspan=999999999>kept",
		"rowspan":              "<table><tr><th>a<tr><td rowspan=999999999 colspan=999999999>kept",
		"many spans":           "<table><tr><td>kept" + repeat("<td rowspan=100 colspan=100>", 5000),
		"one wide row":         "<table><tr><td>kept" + repeat("<td>", 10_000) + repeat("<tr>", 10_000),
		"deep lists":           repeat("<ul><li>", 250) + repeat("kept<br>", 2000),
		"deep quotations":      repeat("<blockquote>", 500) + repeat("kept<br>", 2000),
		"indented lines":       repeat("<ol><li>", 12) + "<pre>kept" + repeat("\n", 1<<20),
		"too deep to parse":    repeat("<div>", 5000) + "kept",
		"formatting left open": "<p>" + formatting.String() + repeat("<p>kept", 5000),
		"long links":           repeat(`<a href="#x">kept</a>`, 20_000),
		"split text":           repeat("kept and split<!---->", 100_000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := toMarkdown(t.Context(), []byte(page), &url.URL{Scheme: "http", Host: "site.test", Path: repeat("/a", 5000)})
		runtime.ReadMemStats(&after)
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; err != nil || !strings.Contains(string(got), "kept") || len(got) > 2<<20 || used > 200 {
			t.Errorf("%s: %d bytes of text from %d MiB of memory, %v", name, len(got), used, err)
		}
	}
}

func TestOrdinarySpansAndFormattingSurvive(t *testing.T) {
	const page = `<a name=top><B>x</B> <a href=/y>y</a><table><tr><th>a<th>b<th>c<tr><td colspan=2>d<td>e</table>`
	got, err := toMarkdown(t.Context(), []byte(page), &url.URL{Scheme: "http", Host: "site.test"})
	for _, want := range []string{"**x** [y](http://site.test/y)", "| d |  | e |"} {
		if err != nil || !strings.Contains(string(got), want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

// endsAfter is a context that ends once it has been asked some number of times.
type endsAfter struct {
	context.Context
	left int
}

func (c *endsAfter) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestConversionStopsWhenCancelled(t *testing.T) {
	page := []byte(strings.Repeat("<ul><li>a<ul><li>b</ul></ul>", 500))
	for _, checks := range []int{1, 100} { // while parsing, and while rendering
		if _, err := toMarkdown(&endsAfter{t.Context(), checks}, page, &url.URL{}); !errors.Is(err, context.Canceled) {
			t.Errorf("after %d checks: %v", checks, err)
		}
	}
}
