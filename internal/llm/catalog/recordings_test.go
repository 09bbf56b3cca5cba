package catalog_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/llm/llmtest"
)

func TestRecordingsOfRealServers(t *testing.T) {
	shared := os.Getenv("POLLUX_SHARED")
	if shared == "" {
		t.Skip("POLLUX_SHARED does not name the folder that holds the recordings")
	}
	server := serve(t, llmtest.Options{})
	for _, c := range []struct {
		file                      string
		text, thought, signatures int    // bytes
		usage                     [4]int // input, cached, output, thoughts
		calls                     string
	}{
		{"gemini/gemini-2.5-flash.tool.1", 0, 0, 400, [4]int{54, 0, 15, 43}, `:weather{"location":"Florence,Italy"}`},
		{"gemini/gemini-2.5-flash.tool.2", 38, 0, 0, [4]int{127, 0, 12, 0}, ``},
		{"gemini/gemini-3-pro-preview.multi-tool.1", 0, 0, 2312, [4]int{157, 0, 32, 438}, `8hd01vsf:add{"a":2,"b":3} k0srpqrc:multiply{"b":3,"a":2}`},
		{"gemini/gemini-3-pro-preview.multi-tool.2", 48, 0, 200, [4]int{646, 0, 19, 20}, ``},
		{"gemini/gemini-3-pro-preview.simple.1", 126, 0, 1228, [4]int{11, 0, 39, 206}, ``},
		{"gemini/gemini-3-pro-preview.thinking.1", 0, 0, 664, [4]int{65, 0, 16, 94}, `9d532gc9:weather{"location":"Florence, Italy"}`},
		{"gemini/gemini-3-pro-preview.thinking.2", 84, 0, 452, [4]int{189, 0, 29, 68}, ``},
		{"gemini/vertex-gemini-2-5-pro.multi-tool.1", 0, 0, 544, [4]int{57, 0, 10, 69}, `:add{"b":3,"a":2} :multiply{"a":2,"b":3}`},
		{"gemini/vertex-gemini-2-5-pro.multi-tool.2", 57, 0, 664, [4]int{73, 0, 25, 83}, ``},
		{"openai/groq-kimi-k2.multi-tool.1", 77, 0, 0, [4]int{201, 0, 58, 0}, `functions.add:0:add{"a":2,"b":3} functions.multiply:1:multiply{"a":2,"b":3}`},
		{"openai/groq-kimi-k2.multi-tool.2", 72, 0, 0, [4]int{296, 0, 30, 0}, ``},
		{"openai/llama-cpp-gpt-oss.tool.1", 0, 71, 0, [4]int{139, 138, 41, 0}, `g2KOIWzn722hzEaZQmNVP4roUPEiYafL:weather{"location":"Florence, Italy"}`},
		{"openai/llama-cpp-gpt-oss.tool.2", 55, 0, 0, [4]int{196, 160, 18, 0}, ``},
		{"openai/openai-gpt-4o.multi-tool.1", 0, 0, 0, [4]int{106, 0, 50, 0}, `call_ehIWdjL1abZk1h8FWGLQ0Hie:add{"a":2,"b":3} call_fBSgA47J5VeONggizTIvl7AH:multiply{"a":2,"b":3}`},
		{"openai/openai-gpt-4o.multi-tool.2", 46, 0, 0, [4]int{172, 0, 20, 0}, ``},
		{"openai/xai-grok-4-fast.tool.1", 0, 0, 0, [4]int{361, 360, 26, 235}, `call_51851897:weather{"location":"Florence, Italy"}`},
		{"openai/xai-grok-4-fast.tool.2", 171, 0, 0, [4]int{635, 623, 42, 43}, ``},
	} {
		t.Run(c.file, func(t *testing.T) {
			body, err := os.ReadFile(filepath.Join(shared, "recordings", c.file+".sse"))
			if err != nil {
				t.Fatal(err)
			}
			server.Queue(llmtest.Raw(200, string(body)))
			p := geminiAPI
			if strings.HasPrefix(c.file, "openai/") {
				p = openAI
			}
			reply := succeed(t, p.open(t, server.URL, nil), ask("Hi"))
			text, all, signatures := len(llm.Text(reply.Parts)), 0, 0
			for _, part := range reply.Parts {
				all, signatures = all+len(part.Text), signatures+len(part.Signature)
				if part.Call != nil {
					part.Call.Args.Compact() //nolint:errcheck // the comparison shows a failure
				}
			}
			u := reply.Usage
			equal(t, []any{text, all - text, signatures, [4]int{u.Input, u.Cached, u.Output, u.Thoughts}, calls(reply), reply.Stop},
				[]any{c.text, c.thought, c.signatures, c.usage, c.calls, llm.StopEnd})
		})
	}
}
