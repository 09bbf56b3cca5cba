package slash

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	return rewindTo(ctx, turn, prompts, words)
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
	return rewindTo(ctx, turn, prompts, strings.Fields(fmt.Sprint(len(prompts), " ", args)))
}

func option(word string) string { return strings.TrimLeft(strings.ToLower(word), "-") }

func previews(args string) bool {
	return slices.ContainsFunc(strings.Fields(args), func(word string) bool { return option(word) == "preview" })
}

func listsOrPreviews(args string) bool { return args == "" || previews(args) }

// ParseRewind reads the words after /rewind: the number of a prompt, and any options.
func ParseRewind(prompts []*session.Record, words []string) (request agent.Rewind, preview bool, err error) {
	n, err := strconv.Atoi(words[0])
	if err != nil || n < 1 || n > len(prompts) {
		return request, false, fmt.Errorf("/rewind takes the number of a prompt, from 1 to %d; /rewind alone lists them", len(prompts))
	}
	request = agent.Rewind{Prompt: prompts[n-1], Conversation: true, Files: true}
	for _, word := range words[1:] {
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
			return request, false, fmt.Errorf("/rewind N and /undo take conversation, files, both, force or preview, not %q", word)
		}
	}
	return request, preview, nil
}

func rewindTo(ctx context.Context, turn *agent.Turn, prompts []*session.Record, words []string) (string, error) {
	request, preview, err := ParseRewind(prompts, words)
	if err != nil {
		return "", err
	}
	if preview {
		restoration, err := turn.PlanRewind(ctx, request)
		return restoration.Preview(), err
	}
	restoration, err := turn.Rewind(ctx, request)
	if errors.Is(err, agent.ErrConflict) {
		return refuse(turn, restoration, fmt.Sprintf("`/rewind %s force` does, and `/rewind %s conversation` leaves all files alone.",
			strings.Join(words, " "), words[0]))
	}
	var said []string
	if request.Conversation {
		said = append(said, fmt.Sprintf("The conversation is back to before prompt %s.", words[0]))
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
