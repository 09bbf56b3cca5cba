package tui

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/yuin/goldmark/v2/ast"

	"pollux/internal/agent"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/commonmark"
	"pollux/internal/wire/termtext"
)

// copied is text for the terminal to put on the clipboard, which works across SSH.
type copied struct{ text string }

func (a *app) copy(ctx context.Context, what string) error {
	whole, err := a.session().Whole(ctx)
	if err != nil {
		return err
	}
	text := lastAnswer(whole.Records(), what == "code")
	switch {
	case what != "" && what != "code":
		return errors.New("/copy takes the last answer, and /copy code the last code")
	case text == "":
		return errors.New("there is no " + cmp.Or(what, "answer") + " to copy yet")
	case what == "code":
		var err error
		if text, err = a.chooseCode(ctx, codeBlocks(text)); err != nil {
			return err
		}
	}
	lines := count(strings.Count(text, "\n")+1, "line")
	a.console.show(copied{termtext.Safe(text)}, remark("Sent "+lines+" to the terminal's clipboard."))
	return nil
}

func remark(text string) replay { return replay{events: []session.Event{agent.Notice{Text: text}}} }

func lastAnswer(records []*session.Record, withCode bool) string {
	for _, r := range slices.Backward(records) {
		if r.Type != session.TypeModel || r.Hidden {
			continue
		}
		if text := strings.Trim(llm.Text(r.Content), "\n"); strings.TrimSpace(text) != "" && (!withCode || len(codeBlocks(text)) > 0) {
			return text
		}
	}
	return ""
}

// codeBlocks leaves off the last newline, which would run a command as it is pasted.
func codeBlocks(answer string) (blocks []string) {
	source := []byte(answer)
	_ = ast.Walk(commonmark.Parse(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // which never fails
		if block, ok := node.(*ast.CodeBlock); ok && entering {
			blocks = append(blocks, strings.TrimRight(block.Value.Str(source), "\r\n"))
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

func (a *app) chooseCode(ctx context.Context, blocks []string) (string, error) {
	if len(blocks) == 1 {
		return blocks[0], nil
	}
	d := &dialog{title: "Copy which code?"}
	for _, block := range blocks {
		d.choices = append(d.choices, choice{fmt.Sprintf("%.50s", session.CleanTitle(block)), count(strings.Count(block, "\n")+1, "line")})
	}
	picked, err := a.choose(ctx, d)
	return blocks[picked], err
}

// pasteImage puts the clipboard's image in a file and names that in the prompt. A terminal pastes only text.
func (m *model) pasteImage() tea.Cmd {
	return func() tea.Msg {
		path, err := saveClipboardImage(m.ctx)
		return later(func() {
			if err != nil {
				m.hint = sentence(err.Error())
				return
			}
			m.images = append(m.images, path)
			m.editor.insert(` "` + path + `" `)
		})
	}
}

func saveClipboardImage(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	image, err := clipboardImage(ctx)
	if missing, ok := errors.AsType[*exec.Error](err); ok {
		return "", fmt.Errorf("pasting an image needs %s; or drag its file here", missing.Name)
	} else if err != nil || !bytes.HasPrefix(image, []byte("\x89PNG")) {
		return "", errors.New("the clipboard holds no image")
	}
	file, err := os.CreateTemp("", "pasted-*.png")
	if err != nil {
		return "", err
	}
	_, err = file.Write(image)
	return file.Name(), errors.Join(err, file.Close())
}

func clipboardImage(ctx context.Context) ([]byte, error) {
	run := func(name string, args ...string) ([]byte, error) {
		return exec.CommandContext(ctx, name, args...).Output()
	}
	switch {
	case runtime.GOOS == "darwin":
		out, err := run("osascript", "-e", "the clipboard as «class PNGf»")
		image, _ := hex.DecodeString(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(string(out)), "«data PNGf"), "»"))
		return image, err
	case runtime.GOOS == "windows":
		out, err := run("powershell", "-NoProfile", "-Command",
			"$m = New-Object IO.MemoryStream; (Get-Clipboard -Format Image).Save($m, [Drawing.Imaging.ImageFormat]::Png); [Convert]::ToBase64String($m.ToArray())")
		image, _ := base64.StdEncoding.DecodeString(string(out))
		return image, err
	case os.Getenv("WAYLAND_DISPLAY") != "":
		return run("wl-paste", "--type", "image/png")
	}
	return run("xclip", "-selection", "clipboard", "-target", "image/png", "-out")
}
