package tui

import (
	"context"
	"errors"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/front/tui/markdown"
)

// start opens the first session, after asking for what it lacks.
func (a *app) start(ctx context.Context) error {
	if len(a.Untrusted) > 0 {
		if err := a.askTrust(ctx); err != nil {
			return err
		}
	}
	for {
		id, how, err := a.Start(ctx)
		if err != nil {
			return err
		}
		s, err := a.open(ctx, id, how)
		if err == nil {
			a.enter(s)
			return nil
		}
		if !isAuth(err) || !a.TakesKey("") {
			return err
		}
		if asked := a.askKey(ctx, "", sentence(err.Error())); errors.Is(asked, errDismissed) {
			return err
		} else if asked != nil {
			return asked
		}
	}
}

func markdownBody(text string) func(width int) []string {
	return func(width int) []string { return markdown.Render(text, width) }
}

func (a *app) askTrust(ctx context.Context) error {
	lines := []string{"This folder has its own set-up, which can instruct the model and run programs as you:\n"}
	for _, path := range a.Untrusted {
		lines = append(lines, "- `"+relative(a.Dir, path)+"`")
	}
	picked, err := a.choose(ctx, &dialog{body: markdownBody(strings.Join(lines, "\n")), title: "Do you trust this folder?", choices: []choice{
		{"Not now", "work without its set-up, and ask again next time"},
		{"Trust it", "and the folders in it"},
		{"Never", "work without its set-up, and do not ask again"},
	}})
	if err != nil || picked == 0 {
		return err
	}
	return a.Trust(picked == 1)
}

func (a *app) askKey(ctx context.Context, model, why string) error {
	key := ""
	for key == "" {
		reply, err := a.ask(ctx, &dialog{body: markdownBody(why), title: "Paste an API key for Gemini, Anthropic or OpenAI", field: "Key:", secret: true})
		if err != nil {
			return err
		}
		if key = reply.text; strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
			key, why = "", "That is not a key: it has spaces or unusual characters in it."
		} else if key == "" {
			continue
		} else if err := a.UseKey(model, key); err != nil {
			key, why = "", sentence(err.Error())
		}
	}
	picked, err := a.choose(ctx, &dialog{title: "Keep the key for next time?", choices: []choice{
		{"No", "it stays in memory until you leave"},
		{"Yes", "in " + abbreviate(a.KeyFile) + ", which only you can read"},
	}})
	if err == nil && picked == 1 {
		if err := a.SaveKey(model, key); err != nil {
			a.console.show(agent.Notice{Text: "The key is in use but was not saved: " + err.Error(), Warning: true})
		}
	}
	return ctx.Err()
}

// sentence makes one of an error's message.
func sentence(text string) string {
	if text != "" && text[0] >= 'a' && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}
