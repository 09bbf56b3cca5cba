//go:build interop

package e2e

import (
	bin "encoding/binary"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/llm/catalog"
	"pollux/internal/llm/llmtest"
)

// The server, its chat template engine and its tool-call parser are real. The
// model is a table from each token to the next.
func TestLlamaCppServer(t *testing.T) {
	program, err := exec.LookPath("llama-server")
	if err != nil {
		t.Skip("llama-server is not on PATH")
	}
	w := newWorld(t)
	w.write("~/tiny.gguf", string(llamaModel(
		[]string{"<|call|>", "<tool_call>", "\n" + `{"name": "read_file", `, `"arguments": {"file_`, `path": "note.txt"}}` + "\n", "</tool_call>"},
		[]string{"<|answer|>", "I have", " read", " the note."})))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	url, port := "http://"+listener.Addr().String(), fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	listener.Close()
	server := exec.CommandContext(t.Context(), program, "-m", w.path("~/tiny.gguf"), "--host", "127.0.0.1", "--port", port,
		"-c", "32768", "-np", "1", "-t", "1", "--jinja", "--api-key", "local-key")
	check(server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // it is killed
	eventually(t, "llama-server to load", func() bool {
		res, err := http.Get(url + "/health")
		return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
	})
	w.setenv("OPENAI_BASE_URL="+url+"/v1", "OPENAI_API_KEY=local-key")
	w.write("note.txt", "NOTE")

	e := w.editor()
	id := e.newSession()
	e.use(id, readCall("note.txt"))
	e.ok("session/set_model", obj{"sessionId": id, "modelId": "openai/tiny"})
	equal(t, e.prompt(id, "Again.").text(), "I have read the note.")

	image := obj{"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo="}
	contains(t, e.fails("session/prompt", obj{"sessionId": id, "prompt": []obj{image}}).Message, "image input is not supported")
	equal(t, e.prompt(id, "Never mind.").text(), "I have read the note.")

	e.ok("session/set_model", obj{"sessionId": id, "modelId": "flash"})
	w.model.Queue(llmtest.Say("Back."))
	e.prompt(id, "And now?")
	equal(t, strings.Count(w.model.Last().Body, "NOTE"), 3)

	for _, api := range []string{"chat", "responses", "anthropic"} {
		w.settings(fmt.Sprintf(`{"providers": {"l": {"baseUrl": %q, "api": %q, "apiKeyEnv": "OPENAI_API_KEY"}}}`, url+"/v1", api))
		contains(t, w.ok("-m", "l/tiny", "-o", "stream-json", "-p", "Read."), `"tool_name":"read_file"`, `"file_path":"note.txt"`, "the note.")
		equal(t, w.ok("-m", "l/tiny", "--resume", "latest", "-p", "Again."), "I have read the note.\n")
		providers := []catalog.Provider{{Name: "l", BaseURL: url + "/v1", API: api, APIKeyEnv: "KEY"}}
		models := catalog.New(catalog.Options{Providers: providers, Getenv: func(name string) string { return map[string]string{"KEY": "local-key"}[name] }})
		equal(t, llm.AskWindow(t.Context(), must(models.Open("l/tiny"))), 32768)
	}

	contains(t, w.pipe(strings.Repeat("x", 200_000), "-m", "openai/tiny", "-p", "Read.").stderr, "exceeds the available context size")
	w.setenv("OPENAI_API_KEY=wrong-key")
	contains(t, w.run("-m", "openai/tiny", "-p", "Hi.").stderr, "check OPENAI_API_KEY")
}

// llamaTemplate is ChatML with Hermes tool calls. Its last token starts a chain.
const llamaTemplate = `{%- if tools %}<|im_start|>system
<tools>{% for t in tools %}{{ t.function.name }} {% endfor %}</tools><|im_end|>
{% endif %}{% for m in messages %}<|im_start|>{{ m.role }}
{{ m.content or '' }}{% for c in m.tool_calls or [] %}<tool_call>
{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% if messages[-1].role == 'tool' or not tools %}<|answer|>{% else %}<|call|>{% endif %}{% endif %}`

// llamaModel returns a GGUF file of a model that follows the first token of a
// chain with the rest of it, and anything else with the end of its turn.
func llamaModel(chains ...[]string) []byte {
	const width, end, normal, control, oneByte = 64, 3, 1, 3, 6
	tokens, kinds := []string{"<unk>", "<s>", "<|im_start|>", "<|im_end|>"}, []int32{2, control, control, control}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, oneByte)
	}
	count := len(tokens) + len(slices.Concat(chains...))
	in, out := make([]float32, count*width), make([]float32, count*width)
	link := func(from, to, axis int) { in[from*width+axis], out[to*width+axis] = 1, 10 }
	for token := range tokens {
		link(token, end, 0)
	}
	for _, chain := range chains {
		for i, text := range chain {
			token, next, kind := len(tokens), len(tokens)+1, int32(normal)
			if i == 0 {
				kind = control
			} else if i == len(chain)-1 {
				next = end
			}
			link(token, next, count-token)
			tokens, kinds = append(tokens, strings.ReplaceAll(text, " ", "▁")), append(kinds, kind)
		}
	}

	const u32, i32, f32, text, array = uint32(4), uint32(5), uint32(6), uint32(8), uint32(9)
	settings := [][]any{
		{"general.architecture", text, "llama"}, {"llama.context_length", u32, uint32(32768)}, {"llama.block_count", u32, uint32(1)},
		{"llama.embedding_length", u32, uint32(width)}, {"llama.feed_forward_length", u32, uint32(width)},
		{"llama.attention.head_count", u32, uint32(1)}, {"llama.attention.layer_norm_rms_epsilon", f32, float32(1e-5)},
		{"tokenizer.ggml.model", text, "llama"}, {"tokenizer.ggml.eos_token_id", u32, uint32(end)}, {"tokenizer.chat_template", text, llamaTemplate},
		{"tokenizer.ggml.tokens", array, text, uint64(count), tokens}, {"tokenizer.ggml.token_type", array, i32, uint64(count), kinds},
	}
	var index, data []byte
	tensors := uint64(0)
	add := func(names string, values []float32) {
		for name := range strings.FieldsSeq(names) {
			index = ggufAppend(index, name+".weight", uint32(2), uint64(width), uint64(len(values)/width), uint32(0), uint64(len(data)))
			data, tensors = ggufAppend(data, values), tensors+1
		}
	}
	add("token_embd", in)
	add("output", out)
	add("output_norm blk.0.attn_norm blk.0.ffn_norm", slices.Repeat([]float32{1}, width))
	add("blk.0.attn_q blk.0.attn_k blk.0.attn_v blk.0.attn_output blk.0.ffn_gate blk.0.ffn_up blk.0.ffn_down", make([]float32, width*width))
	head := ggufAppend([]byte("GGUF"), uint32(3), tensors, uint64(len(settings)))
	head = append(ggufAppend(head, slices.Concat(settings...)...), index...)
	return slices.Concat(head, make([]byte, -len(head)&31), data)
}

func ggufAppend(file []byte, values ...any) []byte {
	for _, value := range values {
		switch v := value.(type) {
		case string:
			file = append(ggufAppend(file, uint64(len(v))), v...)
		case []string:
			for _, s := range v {
				file = ggufAppend(file, s)
			}
		default:
			file = must(bin.Append(file, bin.LittleEndian, v))
		}
	}
	return file
}
