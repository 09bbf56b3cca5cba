package agent

import (
	"context"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// Prompt is what the user says, which may be a slash command.
type Prompt struct {
	Blocks []session.Block
	// Key, if set, makes a second prompt with the same key do nothing but show [Repeated].
	Key string
	// Format, if set, is what the final answer must be.
	Format *Format
}

// Format is a demand on an answer.
type Format struct {
	Instruction string
	// Check says what is wrong with an answer, in words for the model.
	Check func(answer string) error
}

func (p Prompt) accepted(context Context) (*session.Accepted, error) {
	if !slices.ContainsFunc(p.Blocks, func(b session.Block) bool { return strings.TrimSpace(b.Label()) != "" }) {
		return nil, Invalid("the prompt is empty")
	}
	blocks := slices.Clone(p.Blocks)
	for i, block := range blocks {
		if block.URI != "" && block.Text != "" { // a file that an editor has attached
			blocks[i].Text = context.MaskFile(block.URI, block.Text)
		}
	}
	return &session.Accepted{ID: session.NewRecordID(), Blocks: blocks, Piped: p.Blocks[0].Piped, Key: p.Key}, nil
}

func blocksOf(input *session.Accepted) []session.Block {
	blocks := slices.Clone(input.Blocks)
	if len(blocks) == 0 {
		return []session.Block{{}} // a damaged log
	}
	blocks[0].Piped = min(max(input.Piped, 0), len(blocks[0].Text))
	return blocks
}

// Keyed returns the id of the input that was given this key, or "".
func (s *Session) Keyed(key string) string {
	if key == "" {
		return ""
	}
	return view(s.ledger, func(c *session.Conversation) string { return c.Keyed(key) })
}

func (p Prompt) do(ctx context.Context, t *Turn) (session.Ended, error) {
	input, err := p.accepted(t.setup.Context)
	if err != nil {
		return session.Ended{}, err
	}
	t.loop.format, input.Mode = p.Format, t.unstoredMode()
	command := looksLikeCommand(p.Blocks)
	if command {
		if found, args := t.findCommand(p.Blocks); found != nil && found.Unsaved {
			_, err := found.Run(ctx, t, args)
			return session.Ended{}, err
		}
	}
	if _, err := t.openModel(); err != nil && !command {
		return session.Ended{}, err // unsaved, since clients send it again after they authenticate
	}
	if !command {
		// What an earlier turn left waiting was said before this.
		if _, err := t.deliverSteering(ctx); err != nil {
			return session.Ended{}, err
		}
	}
	attaches := slices.ContainsFunc(p.Blocks, func(b session.Block) bool { return b.Link || b.URI == "" && strings.Contains(b.Text[b.Piped:], "@") })
	if command || attaches || t.setup.Hooks != nil {
		if err := t.log.note(session.Note{Accepted: input}); err != nil {
			return session.Ended{}, err
		}
	}
	return t.take(ctx, input)
}

// take turns input into a prompt and has the model work on it, unless a command answers it.
func (t *Turn) take(ctx context.Context, input *session.Accepted) (session.Ended, error) {
	blocks := blocksOf(input)
	prompt := session.NewPrompt(blocks)
	if looksLikeCommand(blocks) {
		t.loop.prepare(ctx) // servers bring commands
		if command, args := t.findCommand(blocks); command != nil {
			expanded, err := t.runCommand(ctx, command, args, input)
			if expanded == nil {
				return session.Ended{Stop: session.EndTurn}, err
			}
			prompt, blocks = expanded, blocks[1:]
		}
		if _, err := t.openModel(); err != nil {
			return session.Ended{}, err
		}
	}
	prompt.ID, prompt.Key, prompt.Mode, prompt.Begins = input.ID, input.Key, input.Mode, true
	if reason := t.complete(ctx, prompt, blocks); reason != "" || ctx.Err() != nil && t.setup.Hooks != nil {
		return session.Ended{Stop: session.Refusal, Reason: reason}, ctx.Err()
	}
	if format := t.loop.format; format != nil {
		prompt.AddContext(llm.Part{Text: "\n\n" + format.Instruction})
	}
	untitled := view(t.ledger, (*session.Conversation).Title) == ""
	if err := t.log.commit(prompt); err != nil {
		return session.Ended{}, err
	}
	t.startSteering()
	t.log.syncAhead() // beside the request, which does not depend on it
	if untitled {
		_ = t.log.show(Titled{session.TitleOf(prompt)})
	}
	t.loop.prepare(ctx)
	t.loop.unsent = true
	return t.loop.work(ctx, prompt)
}

// complete adds attachments and hooks' context to a prompt, or returns why hooks refuse it.
func (t *Turn) complete(ctx context.Context, prompt *session.Record, blocks []session.Block) (refusal string) {
	attached := t.attach(ctx, blocks)
	prompt.AddContext(attached.Parts...)
	prompt.Saw, prompt.Title = append(prompt.Saw, attached.Saw...), t.settings().Title
	return t.beforeTurn(ctx, prompt)
}

// attach reads the files that blocks mention, and tells the user how that went.
func (t *Turn) attach(ctx context.Context, blocks []session.Block) tool.Attached {
	attached := t.setup.Context.Attached(ctx, blocks)
	for _, text := range attached.Notices {
		_ = t.log.show(Notice{Text: text})
	}
	t.log.warn(attached.Missed...)
	return attached
}

// beforeTurn adds hooks' context to a prompt, or returns why they refuse it.
// The start hooks wait for a first prompt, so that a load runs nothing.
func (t *Turn) beforeTurn(ctx context.Context, prompt *session.Record) (refusal string) {
	if t.setup.Hooks == nil {
		return ""
	}
	if !t.greeted {
		source := "startup"
		if t.resumed {
			source = "resume"
		}
		t.greeted, t.greeting = true, t.log.tell(t.setup.Hooks.SessionStart(ctx, source)).Context
	}
	outcome := t.log.tell(t.setup.Hooks.BeforeAgent(ctx, llm.Text(prompt.Content)))
	if outcome.Blocked || outcome.Stop {
		return "A hook refused the prompt: " + outcome.Reason
	}
	for _, text := range []string{t.greeting, outcome.Context} {
		if text != "" {
			prompt.AddContext(llm.Part{Text: "\n\n" + text})
		}
	}
	t.greeting = ""
	return ""
}
