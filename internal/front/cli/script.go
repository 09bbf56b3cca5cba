package cli

import (
	"context"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/app"
	"pollux/internal/front/headless"
	"pollux/internal/fs/textfile"
	"pollux/internal/session"
)

// scriptWork returns what a run without a terminal is to do.
func (a *program) scriptWork(ctx context.Context) (agent.Work, error) {
	f := &a.flags
	if f.finish {
		return agent.Finish{}, nil
	}
	var prompt agent.Prompt
	if f.outputSchema != "" {
		data, err := textfile.Read(f.outputSchema)
		if err != nil {
			return nil, badInput("--output-schema: %w", err)
		}
		schema, err := headless.ParseSchema(data)
		if err != nil {
			return nil, badInput("%s is not a JSON Schema that Pollux can check: %w", f.outputSchema, err)
		}
		prompt.Format = a.report.Demand(schema)
	}
	var err error
	prompt.Blocks, err = a.promptBlocks(ctx)
	return prompt, err
}

// promptBlocks returns piped input, which may be an image or a PDF, and the prompt of the command line.
func (a *program) promptBlocks(ctx context.Context) (_ []session.Block, err error) {
	typed, piped := a.flags.prompt, ""
	if !isTerminal(a.stdin) {
		if piped, err = a.readPiped(ctx); err != nil {
			return nil, err
		}
	}
	switch media, err := app.Media(ctx, []byte(piped)); {
	case err != nil:
		return nil, badInput("standard input: %w", err)
	case media != nil:
		return []session.Block{{Text: typed}, {Media: media}}, nil
	case strings.TrimSpace(piped+typed) == "":
		return nil, badInput("there is no prompt; give one with -p or on standard input")
	case piped == "" || typed == "":
		return []session.Block{{Text: piped + typed}}, nil
	}
	return []session.Block{{Text: piped + "\n\n" + typed, Piped: len(piped)}}, nil
}
