package slash

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

//go:embed review.md
var reviewPrompt string

func review(_ context.Context, _ *agent.Turn, args string) (agent.Reply, error) {
	return agent.Reply{Prompt: []llm.Part{{Text: strings.TrimSpace(reviewPrompt + "\n" + args)}}, Mentions: args}, nil
}

func plan(ctx context.Context, turn *agent.Turn, task string) (agent.Reply, error) {
	if task == "copy" { // Gemini CLI's subcommand
		return agent.Reply{}, errors.New("/plan copy is not available here: /copy in the terminal copies the last answer")
	}
	if err := turn.EnterPlan(); err != nil || task == "" {
		return agent.Reply{Text: "Plan mode is on: the model reads and plans, and changes nothing."}, err
	}
	return agent.Reply{Prompt: []llm.Part{{Text: task}}, Mentions: task}, nil
}

func thinking(ctx context.Context, turn *agent.Turn, level string) (string, error) {
	if level != "" {
		if err := turn.Set(ctx, agent.Settings{Thinking: level}); err != nil {
			return "", errors.New(err.Error()) // editors take a bad parameter for a lost session
		}
	}
	status := turn.Status()
	levels := append([]string{agent.DefaultThinking}, status.Model.ThinkingLevels...)
	return "Thinking is " + status.Thinking + ". This model's levels: " + strings.Join(levels, ", ") + ".", nil
}

func rename(ctx context.Context, turn *agent.Turn, title string) (string, error) {
	if session.CleanTitle(title) == "" {
		return "", errors.New("/rename takes the new title")
	}
	return "The session is renamed.", turn.Set(ctx, agent.Settings{Title: title})
}

func permissions(ctx context.Context, turn *agent.Turn, args string) (string, error) {
	var grants, lines []string
	for _, grant := range turn.Grants() {
		if text := policy.DescribeGrant(grant); text != "" && !slices.Contains(grants, grant) {
			grants = append(grants, grant)
			lines = append(lines, fmt.Sprintf("%d. %s", len(grants), text))
		}
	}
	mode := "The mode is " + string(turn.Status().Mode) + ". "
	verb, which, _ := strings.Cut(strings.Join(strings.Fields(args), " "), " ")
	switch n, _ := strconv.Atoi(which); {
	case verb == "trust":
		return "", errors.New("/permissions trust is not available here: run `pollux trust`")
	case verb != "" && verb != "list" && verb != "revoke":
		return "", fmt.Errorf("/permissions takes list, or revoke and a number or all, not %q", args)
	case len(grants) == 0:
		return mode + "Nothing more is allowed for this session.", nil
	case verb != "revoke":
		return mode + "Allowed for this session:\n\n" + termtext.Fence(strings.Join(lines, "\n")) + "\n\n`/permissions revoke NUMBER` or `all` takes that back.", nil
	case n >= 1 && n <= len(grants):
		grants, lines = grants[n-1:n], lines[n-1:n]
	case which != "all":
		return "", fmt.Errorf("/permissions revoke takes all, or a number from 1 to %d", len(grants))
	}
	return "No longer allowed:\n\n" + termtext.Fence(strings.Join(lines, "\n")), turn.Set(ctx, agent.Settings{Revoke: grants})
}

func jobs(_ context.Context, turn *agent.Turn, args string) (string, error) {
	if args != "" && args != "list" {
		word, ok := strings.CutPrefix(args, "stop")
		pid, err := strconv.Atoi(strings.TrimSpace(word))
		if !ok || err != nil {
			return "", errors.New("/jobs takes stop and the number that /jobs alone shows")
		}
		return "It is stopped.", turn.StopJob(pid)
	}
	var lines []string
	for _, job := range turn.Jobs() {
		lines = append(lines, fmt.Sprintf("%d  %s  %s", job.PID, job.State, session.CleanTitle(job.Command)))
	}
	if lines == nil {
		return "No command runs in the background.", nil
	}
	return termtext.Fence(strings.Join(lines, "\n")), nil
}
