package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// These guard the costs that are the same on every run. Times are for bench/.

func within(t *testing.T, what string, got, budget int) {
	t.Helper()
	if got > budget {
		t.Errorf("%s: %d, over the budget of %d", what, got, budget)
	}
}

func TestCostlyPackagesAreNotLinked(t *testing.T) {
	t.Parallel()
	linked := goCommand(t, "list", "-deps", "./cmd/pollux")
	contains(t, linked, "pollux/internal/agent\n")
	lacks(t, linked, "glamour", "yuin/goldmark/parser", "atotto/clipboard", "chroma/v2/lexers", "chroma/v2/styles", "google.golang.org/grpc", "google.golang.org/protobuf", "\ntesting\n", "llmtest")
}

func TestStartUpBudget(t *testing.T) {
	w := newWorld(t)
	w.setenv("GODEBUG=inittrace=1")
	allocations := 0
	for _, match := range regexp.MustCompile(`(?m)^init .* (\d+) allocs$`).FindAllStringSubmatch(w.run("--version").stderr, -1) {
		allocations += must(strconv.Atoi(match[1]))
	}
	if allocations == 0 {
		t.Fatal("the runtime traced no init")
	}
	within(t, "allocations before main", allocations, 4000)
}

func TestBytesPerTurn(t *testing.T) {
	w := newWorld(t)
	prompt, chunks := strings.Repeat("q", 100), strings.SplitAfter(strings.Repeat("word ", 200), " ")
	w.model.Set(llmtest.Say(chunks...))
	e := w.editorWith(obj{"elicitation": obj{"form": obj{}}})
	id := e.newSession()
	e.prompt(id, prompt)
	within(t, "bytes of the first request", len(w.model.Last().Body), 15_000)
	logged, sent := len(w.read(w.log(id))), len(w.model.Last().Body)
	e.prompt(id, prompt)
	const said = 1100
	within(t, "bytes logged for a turn", len(w.read(w.log(id)))-logged, said+400)
	within(t, "bytes that a turn adds to requests", len(w.model.Last().Body)-sent, said+200)
	equal(t, len(w.stored()), 1)
}
