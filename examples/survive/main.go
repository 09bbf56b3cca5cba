// Survive shows that neither a conversation nor work is lost, and needs no key.
//
// It is a small ACP client. It has the real Pollux fix a file, kills it in the
// middle of its answer, and loads the session in a new process. There a command
// deletes the file, and /undo brings it back. The model is a script on loopback.
//
//	go run ./examples/survive [PATH-OF-POLLUX]
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/llm/llmtest"
)

const (
	question   = "Fix the typo in hello.txt."
	halfAnswer = "I changed Helo to Hello, and "
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "pollux-example")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "pollux.exe")
	if len(os.Args) > 1 {
		binary, err = filepath.Abs(os.Args[1])
	} else {
		fmt.Println("Building Pollux...")
		build := exec.Command("go", "build", "-o", binary, "pollux/cmd/pollux")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	project := filepath.Join(dir, "project")
	file := filepath.Join(project, "hello.txt")
	if err = errors.Join(err, os.Mkdir(project, 0o755), os.WriteFile(file, []byte("Helo, world\n"), 0o644)); err != nil {
		return err
	}

	model := llmtest.NewServer(llmtest.Options{})
	defer model.Close()
	fmt.Println("The model is a script at", model.URL, "and no request leaves this machine.")
	model.Queue(
		llmtest.Use("replace", llmtest.Args{"file_path": "hello.txt", "instruction": "Fix the typo", "old_string": "Helo", "new_string": "Hello"}),
		llmtest.Stall(halfAnswer),
		llmtest.Say("nothing else needed changing."),
		llmtest.Use("run_shell_command", llmtest.Args{"command": "rm hello.txt"}),
		llmtest.Say("I deleted hello.txt."))
	env := append(model.Env(), "HOME="+dir, "USERPROFILE="+dir)

	id, seen, err := dieInMidAnswer(binary, project, env)
	if err != nil {
		return err
	}
	if err := resume(binary, project, env, id, seen); err != nil {
		return err
	}
	if sent := model.Last().Body; !strings.Contains(sent, question) || !strings.Contains(sent, halfAnswer) {
		return errors.New("the model was not sent the earlier turn")
	}
	fixed, err := os.ReadFile(file)
	fmt.Printf("\nNothing was lost: the replay matched, the model got the whole history, and hello.txt is back and says %q.\n", fixed)
	return err
}

func dieInMidAnswer(binary, dir string, env []string) (id string, seen []string, err error) {
	fmt.Println("\nFirst process:")
	c, err := start(binary, dir, env)
	if err != nil {
		return "", nil, err
	}
	defer c.kill()
	var created sessionParams
	if err := c.call("session/new", sessionParams{Cwd: dir}, &created); err != nil {
		return "", nil, err
	}
	c.show("user", question)
	if _, err := c.conn.Start("session/prompt", newPrompt(created.SessionID, question)); err != nil {
		return "", nil, err
	}
	if err := c.awaitAnswer(); err != nil {
		return "", nil, err
	}
	fmt.Println("  (killed)")
	return created.SessionID, c.lines(), nil
}

func resume(binary, dir string, env []string, id string, seen []string) error {
	fmt.Println("\nSecond process, loading the session:")
	c, err := start(binary, dir, env)
	if err != nil {
		return err
	}
	defer c.kill()
	if err := c.call("session/load", sessionParams{SessionID: id, Cwd: dir}, new(struct{})); err != nil {
		return err
	}
	if !slices.Equal(c.lines(), seen) {
		return errors.New("the replay differs from what the first process showed")
	}
	fmt.Println("  (loaded)")
	for _, prompt := range []string{"Go on.", "Tidy up.", "/undo"} {
		if _, err := os.Stat(filepath.Join(dir, "hello.txt")); prompt == "/undo" && err == nil {
			return errors.New("the command did not delete the file")
		}
		c.show("user", prompt)
		if err := c.call("session/prompt", newPrompt(id, prompt), new(struct{})); err != nil {
			return err
		}
	}
	return nil
}
