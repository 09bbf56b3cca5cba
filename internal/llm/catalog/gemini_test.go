package catalog_test

import (
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/llm/llmtest"
)

func TestThinkingSuitsTheFamily(t *testing.T) {
	server := serve(t, llmtest.Options{})
	for id, want := range map[string]string{
		"gemini-4-hydrogen": "low medium high xhigh", "gemini-4-carbon": "low medium high",
		"flash": "low medium high", "flash-lite": "minimal low medium high", "gemini-3-flash-preview": "minimal low medium high",
		"pro": "low medium high", "models/gemini-2.5-flash-lite": "1024 8192 24576", "gemini-2.0-flash": "", "gemma-4": "",
	} {
		model := geminiAPI.with(id).open(t, server.URL, nil)
		req, sent := ask("Hi"), []string{}
		for _, req.Thinking = range model.Info().ThinkingLevels {
			succeed(t, model, req)
			sent = append(sent, server.Last().Thinking)
		}
		equal(t, strings.Join(sent, " "), want)
		for _, req.Thinking = range []string{"", "minimal", "xhigh"} { // as chosen for another model
			succeed(t, model, req)
			equal(t, strings.Contains(server.Last().Body, `"includeThoughts":true`), want != "")
		}
	}
}

func TestSignaturesOfAnotherKeyAreReplacedOnce(t *testing.T) {
	server := serve(t, llmtest.Options{})
	server.Set(llmtest.Use("read_file", nil))
	before, after := geminiAPI.open(t, server.URL, nil), geminiAPI.open(t, server.URL, env{"GEMINI_API_KEY": "new-key"})
	req := ask("Look")
	for _, model := range []llm.Model{before, after, after, after} {
		step(t, model, req)
	}
	equal(t, server.Rejected(), []string{"Corrupted thought signature."})
	sent := server.Last().Messages
	equal(t, sent[1].Parts[0].Signature, "skip_thought_signature_validator")
	equal(t, sent[3].Parts[0].Signature, llmtest.Signature("new-key"))
	equal(t, req.Messages[1].Parts[0].Signature, llmtest.Signature(secret))

	server.Queue(llmtest.Finish("MISSING_THOUGHT_SIGNATURE", ""))
	succeed(t, after, req)
	equal(t, strings.Count(server.Last().Body, "skip_thought_signature_validator"), 4)

	server.Set(llmtest.Fail(400, "Corrupted thought signature."))
	fail(t, after, req, llm.Invalid, "Corrupted")
}

func TestASignatureOnEmptyTextReturnsUnmerged(t *testing.T) {
	server := serve(t, llmtest.Options{})
	parts := []llmtest.Part{{Text: "Hello"}, {Signature: llmtest.Signature(secret)}}
	server.Queue(func(_ *llmtest.Request, w *llmtest.Response) { w.Send("STOP", parts...) })
	model, req := geminiAPI.open(t, server.URL, nil), ask("Hi")
	record(req, model, succeed(t, model, req), llm.Result{})
	succeed(t, model, req)
	equal(t, server.Last().Messages[1].Parts, parts)
}

func TestGeminiFinishReasons(t *testing.T) {
	server := serve(t, llmtest.Options{})
	model := geminiAPI.open(t, server.URL, nil)
	ending := func(reason string) {
		server.Queue(func(_ *llmtest.Request, w *llmtest.Response) {
			w.Send(reason, llmtest.Part{Text: "So"}, llmtest.Part{Call: &llmtest.Call{Name: "read_file"}})
		})
	}
	for reason := range strings.FieldsSeq("SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION MODEL_ARMOR IMAGE_SAFETY") {
		ending(reason)
		reply := succeed(t, model, ask("Hi"))
		equal(t, reply, &llm.Reply{Parts: []llm.Part{{Text: "So"}}, Stop: llm.StopRefusal, Reason: reason, Usage: reply.Usage})
	}
	for class, reasons := range map[llm.Class]string{
		llm.BadCall:  "MALFORMED_FUNCTION_CALL",
		llm.BadReply: "MALFORMED_RESPONSE MISSING_THOUGHT_SIGNATURE",
		llm.Fatal:    "TOO_MANY_TOOL_CALLS PUP_LIMITED_DISABLED NO_IMAGE OTHER",
	} {
		for reason := range strings.FieldsSeq(reasons) {
			ending(reason)
			fail(t, model, ask("Hi"), class, reason)
		}
	}
	ending("UNEXPECTED_TOOL_CALL")
	equal(t, succeed(t, model, ask("Hi")).Parts[1].Call.Name, "read_file")
	server.Queue(llmtest.Finish("UNEXPECTED_TOOL_CALL", ""))
	fail(t, model, ask("Hi"), llm.BadCall)
	ending("CONTINUATION")
	equal(t, succeed(t, model, ask("Hi")).Stop, llm.StopMaxTokens)
	server.Queue(events(`{"promptFeedback":{"blockReason":"JAILBREAK"}}`))
	equal(t, succeed(t, model, ask("Hi")), &llm.Reply{Stop: llm.StopRefusal, Reason: "JAILBREAK"})
}

func TestSearchReturnsItsSources(t *testing.T) {
	server := serve(t, llmtest.Options{})
	const grounding = `"groundingMetadata":{"groundingChunks":[{"web":{"uri":"https://example.com/a","title":"A"}},{"maps":{}}]}`
	server.Queue(events(`{"candidates":[{"content":{"parts":[{"text":"Yes."}]},`+grounding+`}]}`, `{"candidates":[{"finishReason":"STOP",`+grounding+`}]}`))
	reply := succeed(t, geminiAPI.open(t, server.URL, nil), &llm.Request{Messages: []*llm.Message{llm.UserText("Is it?")}, Search: true})
	equal(t, reply.Sources, []llm.Source{{Title: "A", URL: "https://example.com/a"}})
	equal(t, server.Last().Search, true)
}

func events(data ...string) llmtest.Script {
	return llmtest.Raw(200, "data: "+strings.Join(data, "\n\ndata: ")+"\n\n")
}
