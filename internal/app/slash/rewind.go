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

const rewindUsage = "`/rewind N` takes the conversation and the edited files back to just before prompt N; " +
	"add `conversation` or `files` for only one of them."

func rewind(ctx context.Context, turn *agent.Turn, args string) (string, error) {
	prompts, words := turn.Prompts(), strings.Fields(args)
	if len(prompts) == 0 {
		return "There is no prompt to go back to.", nil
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
	request := agent.Rewind{Prompt: prompts[n-1], Conversation: true, Files: true}
	for _, word := range words[1:] {
		switch strings.TrimLeft(strings.ToLower(word), "-") {
		case "conversation":
			request.Conversation, request.Files = true, false
		case "files":
			request.Conversation, request.Files = false, true
		case "both":
			request.Conversation, request.Files = true, true
		case "force":
			request.Force = true
		default:
			return "", fmt.Errorf("/rewind takes conversation, files, both or force after the number, not %q", word)
		}
	}
	restored, err := turn.Rewind(ctx, request)
	if conflict, ok := errors.AsType[*agent.ConflictError](err); ok {
		question := list("Nothing was rewound, because these files have changes that Pollux's edit tools did not make:", conflict.Paths, "") +
			fmt.Sprintf("\n\nOverwrite them? `/rewind %s force` does, and `/rewind %d conversation` leaves all files alone.", args, n)
		if !turn.Attended() {
			return "", errors.New(question) // a script must not go on as if it had worked
		}
		return question, nil
	}
	var said []string
	if request.Conversation {
		said = append(said, fmt.Sprintf("The conversation is back to before prompt %d.", n))
	}
	if request.Files {
		said = append(said, list("Restored:", restored, "No file needed restoring."))
	}
	return strings.Join(said, " "), err
}
