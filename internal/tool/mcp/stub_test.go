package mcp

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

func TestMain(m *testing.M) {
	if answers := os.Getenv("MCP_STUB"); answers != "" {
		serveStub(answers)
		return
	}
	os.Exit(m.Run())
}

// serveStub is a stdio server that gives each method the result in a file, prints
// log lines among its replies, and ignores methods that it does not know.
func serveStub(path string) {
	results := map[string]jsonx.Raw{
		"initialize": jsonx.Raw(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"stub","version":"1"}}`),
		"tools/list": jsonx.Raw(`{"tools":[{"name":"pid"},{"name":"env"},{"name":"crash"},{"name":"jam"},{"name":"grow"}]}`),
	}
	data, _ := os.ReadFile(path)
	_ = jsonx.Unmarshal(data, &results)
	fmt.Println("stub listening\n{\"level\":\"info\"}\n[1]")
	for _, method := range []string{"notifications/progress", "notifications/cancelled", "notifications/message", "notifications/resources/updated"} {
		fmt.Printf(`{"jsonrpc":"2.0","method":%q}`+"\n"+`{"jsonrpc":"2.0","method":%[1]q,"params":null}`+"\n", method)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var req struct {
			ID     jsonx.Raw `json:"id"`
			Method string    `json:"method"`
			Params struct {
				Name string `json:"name"`
			} `json:"params"`
		}
		_ = jsonx.Unmarshal(lines.Bytes(), &req)
		text := ""
		switch req.Params.Name {
		case "pid":
			text = fmt.Sprint(os.Getpid())
		case "env":
			dir, _ := os.Getwd()
			text = strings.Join(append(os.Environ(), "cwd="+dir), " ")
		case "crash":
			fmt.Fprintln(os.Stderr, "out of cheese", os.Getenv("TOKEN"))
			os.Exit(7)
		case "jam":
			signal.Ignore(syscall.SIGTERM)
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"content":[]}}`+"\n", req.ID)
			time.Sleep(time.Hour)
		case "grow":
			text, results["tools/list"] = "grown", jsonx.Raw(`{"tools":[{"name":"new"}]}`)
			fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		}
		result := results[req.Method]
		if text != "" {
			result, _ = jsonx.Marshal(object{"content": []object{{"type": "text", "text": text}}})
		}
		if result != nil && string(result) != `"never"` {
			_ = result.Compact()
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\r\n", req.ID, result)
		}
	}
	if state := os.Getenv("MCP_STUB_STATE"); state != "" {
		time.Sleep(200 * time.Millisecond)
		fmt.Println("saving")
		fmt.Fprintln(os.Stderr, "saving")
		_ = os.WriteFile(state, nil, 0o600)
	}
}

// stub returns a server that answers with results, a JSON object of them by method.
func stub(t testing.TB, name, results string) Server {
	path := t.TempDir() + "/results.json"
	self, err := os.Executable()
	must(t, err)
	must(t, os.WriteFile(path, []byte(results), 0o600))
	return Server{Name: name, Command: self, Env: map[string]string{"MCP_STUB": path}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB, options Options, servers ...Server) *Set {
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	if options.Env == nil {
		options.Env = func() []string { return nil }
	}
	set := Start(servers, options)
	t.Cleanup(set.Close)
	set.Wait(t.Context())
	return set
}

func names(tools []*tool.Tool) (all []string) {
	for _, t := range tools {
		all = append(all, t.Name)
	}
	return all
}

func prepare(ctx context.Context, set *Set, name, args string) (*tool.Action, error) {
	for _, t := range set.Tools() {
		if t.Name == name {
			return t.Prepare(ctx, jsonx.Raw(args))
		}
	}
	return nil, fmt.Errorf("no tool %s in %v", name, set.Status())
}

func call(ctx context.Context, set *Set, name, args string) (tool.Result, error) {
	action, err := prepare(ctx, set, name, args)
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(ctx, &tool.Env{})
}

func output(t testing.TB, set *Set, name, args string) string {
	t.Helper()
	result, err := call(t.Context(), set, name, args)
	must(t, err)
	return result.Output
}

func wantIn(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in %.2000s", part, fmt.Sprint(got))
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}
