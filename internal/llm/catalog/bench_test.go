package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/llm/llmtest"
	"pollux/internal/wire/jsonx"
)

// longRequest has a prompt and tools of the usual size, and 1,100 bytes a turn.
func longRequest(turns int) *llm.Request {
	prose := func(size int) string { return strings.Repeat("Words, \"é\" and more.\n", size/22) }
	req := &llm.Request{System: prose(6000)}
	for i := range 15 {
		schema := `{"type":"object","properties":{` + strings.Repeat(`"path":{"type":"string","description":"Where the file is."},`, 5) + `"n":{}}}`
		req.Tools = append(req.Tools, llm.ToolSpec{Name: fmt.Sprint("tool_", i), Description: prose(300), Schema: jsonx.Raw(schema)})
	}
	for range turns {
		req.Messages = append(req.Messages, llm.UserText(prose(100)), &llm.Message{Role: llm.RoleModel, Parts: []llm.Part{{Text: prose(1000)}}})
	}
	req.Messages = append(req.Messages, llm.UserText("Next."))
	return req
}

// The times include the server's.
func BenchmarkStream(b *testing.B) {
	for _, p := range []provider{geminiAPI, openAI} {
		run := func(name string, script llmtest.Script, request func() *llm.Request) {
			b.Run(p.name+"/"+name, func(b *testing.B) {
				server := serve(b, llmtest.Options{})
				server.Canned(script)
				model := p.open(b, server.URL, nil)
				succeed(b, model, request())
				b.ReportAllocs()
				for b.Loop() {
					succeed(b, model, request())
				}
			})
		}
		for _, turns := range []int{0, 200, 100_000} {
			run(fmt.Sprint("warm-", turns), llmtest.Say("OK"), sync.OnceValue(func() *llm.Request { return longRequest(turns) }))
		}
		loaded := longRequest(500)
		run("cold-500", llmtest.Say("OK"), func() *llm.Request {
			for i, m := range loaded.Messages {
				loaded.Messages[i] = &llm.Message{Role: m.Role, Parts: m.Parts}
			}
			return loaded
		})
		run("chunks-10000", llmtest.Say(slices.Repeat([]string{"w "}, 10_000)...), func() *llm.Request { return ask("Hi") })
	}
}
