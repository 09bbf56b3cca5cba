package agent

import (
	"fmt"
	"sync"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// meter counts what a turn and its subagents spend, and holds them to its budget.
type meter struct {
	log    *recorder
	limits Limits

	mu     sync.Mutex
	usage  map[string]llm.Usage // by model id
	tokens int
	steps  int
}

// count adds a request's usage. With a purpose, no message in the turn's log holds it, so a note does.
func (m *meter) count(model string, usage llm.Usage, purpose string) error {
	m.mu.Lock()
	m.usage[model], m.tokens = m.usage[model].Plus(usage), m.tokens+usage.Total()
	m.mu.Unlock()
	if purpose == "" || usage.Total() == 0 {
		return nil
	}
	return m.log.append(session.NewNote(session.Note{Spent: &session.Spent{Model: model, For: purpose, Usage: usage}}))
}

// takeStep fails once the budget is spent.
func (m *meter) takeStep() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.limits.Tokens > 0 && m.tokens >= m.limits.Tokens:
		return limitError(fmt.Sprintf("The turn has used %d tokens, and its budget is %d. Send another prompt to go on.", m.tokens, m.limits.Tokens))
	case m.limits.AllSteps > 0 && m.steps >= m.limits.AllSteps:
		return stepLimit(m.steps)
	}
	m.steps++
	return nil
}

func stepLimit(steps int) error {
	return limitError(fmt.Sprintf("The turn reached its %d-step limit. Send another prompt to go on.", steps))
}
