package slash

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/session"
)

const (
	rewindWords = "[conversation | files | both] [force] [preview]"
	rewindUsage = "`/rewind N` takes the conversation and the files back to just before prompt N; " +
		"add `conversation` or `files` for only one of them, or `preview` to see what it would do."
	noPrompt = "There is no prompt to go back to."
)

func rewind(ctx context.Context, turn *agent.Turn, args string) (string, error) {
	whole, err := turn.Whole(ctx)
	if err != nil {
		return "", err
	}
	prompts, words := whole.Prompts(), strings.Fields(args)
	if len(prompts) == 0 {
		return noPrompt, nil
	}
	if len(words) == 0 {
		var text strings.Builder
		for i, prompt := range prompts {
			fmt.Fprintf(&text, "%d. %s\n", i+1, session.TitleOf(prompt))
		}
		return text.String() + "\n" + rewindUsage, nil
	}
	n, err := strconv.Atoi(words[0])
	if err != nil || n < 1 || n > len(prompts) {
		return "", fmt.Errorf("/rewind takes the number of a prompt, from 1 to %d; /rewind alone lists them", len(prompts))
	}
	return rewindTo(ctx, turn, prompts[:n], words[1:])
}

func undo(ctx context.Context, turn *agent.Turn, args string) (string, error) {
	whole, err := turn.Whole(ctx)
	if err != nil {
		return "", err
	}
	prompts := whole.Prompts()
	if len(prompts) == 0 {
		return noPrompt, nil
	}
	return rewindTo(ctx, turn, prompts, strings.Fields(args))
}

func option(word string) string { return strings.TrimLeft(strings.ToLower(word), "-") }

// rewindTo goes back to before the last of prompts.
func rewindTo(ctx context.Context, turn *agent.Turn, prompts []*session.Record, words []string) (string, error) {
	n := len(prompts)
	request, preview := agent.Rewind{Prompt: prompts[n-1], Conversation: true, Files: true}, false
	for _, word := range words {
		switch option(word) {
		case "conversation":
			request.Conversation, request.Files = true, false
		case "files":
			request.Conversation, request.Files = false, true
		case "both":
			request.Conversation, request.Files = true, true
		case "force":
			request.Force = true
		case "preview":
			preview = true
		default:
			return "", fmt.Errorf("/rewind N and /undo take conversation, files, both, force or preview, not %q", word)
		}
	}
	if preview {
		restoration, err := turn.PlanRewind(ctx, request)
		return restoration.Preview(), err
	}
	restoration, err := turn.Rewind(ctx, request)
	if errors.Is(err, agent.ErrConflict) {
		return refuse(turn, restoration, fmt.Sprintf("`/rewind %s` does, and `/rewind %d conversation` leaves all files alone.",
			strings.Join(append(append([]string{strconv.Itoa(n)}, words...), "force"), " "), n))
	}
	var said []string
	if request.Conversation {
		said = append(said, fmt.Sprintf("The conversation is back to before prompt %d.", n))
	}
	if request.Files {
		said = append(said, restoration.Report())
	}
	return strings.Join(said, " "), err
}

func refuse(turn *agent.Turn, restoration agent.Restoration, how string) (string, error) {
	question := restoration.Refusal() + "\n\nOverwrite them? " + how
	if !turn.Attended() {
		return "", errors.New(question) // a script must not go on as if it had worked
	}
	return question, nil
}

func redo(ctx context.Context, turn *agent.Turn, args string) (string, error) {
	if args != "" && option(args) != "force" {
		return "", fmt.Errorf("/redo takes only force, not %q", args)
	}
	restoration, turns, err := turn.Redo(ctx, args != "")
	switch {
	case errors.Is(err, agent.ErrConflict):
		return refuse(turn, restoration, "`/redo force` does.")
	case errors.Is(err, agent.ErrNothingToRedo) && turn.Attended():
		return "There is no rewind to take back since the last prompt.", nil
	case turns:
		return "The rewound turns are back. " + restoration.Report(), err
	}
	return restoration.Report(), err
}

func diff(ctx context.Context, turn *agent.Turn, args string) (string, error) {
	whole, err := turn.Whole(ctx)
	if err != nil {
		return "", err
	}
	prompts := whole.Prompts()
	if args == "" || len(prompts) == 0 {
		return turn.Diff(ctx, nil)
	}
	n, err := strconv.Atoi(args)
	if option(args) == "last" {
		n, err = len(prompts), nil
	}
	if err != nil || n < 1 || n > len(prompts) {
		return "", fmt.Errorf("/diff takes the number of a prompt, from 1 to %d, or last; /rewind lists them", len(prompts))
	}
	return turn.Diff(ctx, prompts[n-1])
}
