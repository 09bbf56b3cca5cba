package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestSignedReasoningSurvivesProcessesAndOtherProviders(t *testing.T) {
	w := newWorld(t)
	w.settings(fmt.Sprintf(`{"providers": {"r": {"baseUrl": %q, "api": "responses"}}}`, w.model.URL+"/v1"))
	w.setenv("ANTHROPIC_API_KEY=claude-key-123", "ANTHROPIC_BASE_URL="+w.model.URL)
	w.write("note.txt", "NOTE")
	const claude, gpt = "anthropic/claude-opus-5-6", "r/gpt-6"
	signed := map[string]int{}
	var resume []string
	// Gemini goes first because it brings web search, and a new tool gives up the signatures so far.
	for i, model := range []string{"flash", claude, claude, gpt, "flash", claude, gpt} {
		w.model.Queue(llmtest.Think(" é\n<b> ", llmtest.UseAll(readCall("note.txt"), readCall("note.txt"))), llmtest.Think("So.", llmtest.Say("Read.")))
		equal(t, w.ok(append(resume, "-m", model, "-p", "Read.")...), "Read.\n")
		resume = []string{"--resume", "latest"}
		sent := w.model.Last()
		equal(t, strings.Count(sent.Body, `NOTE`), 2*(i+1))
		if model != "flash" {
			equal(t, strings.Count(sent.Body, `"signature":`)+strings.Count(sent.Body, `"encrypted_content":`), signed[model]+1)
			signed[model] += 2
		}
	}
	equal(t, w.model.Rejected(), nil)
}

func TestFirstRunWithOnlyAnotherMakersKey(t *testing.T) {
	for maker, want := range map[string]string{"ANTHROPIC": "claude-opus-5-6", "OPENAI": "gpt-6.2-sol"} {
		t.Run(maker, func(t *testing.T) {
			w := newWorld(t)
			w.setenv("GEMINI_API_KEY=", "GOOGLE_GEMINI_BASE_URL=", maker+"_API_KEY=their-key-123", maker+"_BASE_URL="+w.model.URL+"/v1")
			equal(t, w.ok("-p", "Hi."), "OK\n")
			e := w.editor()
			equal(t, e.prompt(e.newSession(), "Hi.").text(), "OK")
			equal(t, []string{w.model.Last().Model, w.model.Last().Key}, []string{want, "their-key-123"})
		})
	}
}

func TestSubagentThinksAtItsOwnLevel(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"modelConfigs": {"overrides": [
		{"match": {"overrideScope": "generalist"}, "modelConfig": {"generateContentConfig": {"thinkingConfig": {"thinkingLevel": "LOW"}}}}]}}`)
	w.model.Queue(delegate("generalist"))
	w.ok("--thinking", "high", "-p", "Hi.")
	var levels []string
	for _, sent := range w.model.Requests() {
		levels = append(levels, sent.Thinking)
	}
	equal(t, levels, []string{"high", "low", "high"})
}

func TestModelConfigsAndBillingReachTheRequest(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"billing": {"vertexAi": {"requestType": "shared", "sharedRequestType": "flex"}}, "modelConfigs": {
		"customAliases": {"cold": {"modelConfig": {"model": "gemini-2.5-flash", "generateContentConfig": {"temperature": 0, "thinkingConfig": {"thinkingBudget": 0}}}}},
		"customOverrides": [{"match": {"model": "gemini-3.8-flash"}, "modelConfig": {"generateContentConfig": {"topP": 0.5, "thinkingConfig": {"thinkingLevel": "LOW"}}}}]}}`)
	w.ok("-m", "cold", "-p", "Hi.")
	sent := w.model.Last()
	equal(t, []string{sent.Model, sent.Thinking, sent.Header.Get("X-Vertex-AI-LLM-Request-Type")}, []string{"gemini-2.5-flash", "0", ""})
	contains(t, sent.Body, `"temperature":0`)
	contains(t, w.ok("--list-models"), "cold")

	w.setenv("GOOGLE_GENAI_USE_VERTEXAI=true", "GOOGLE_API_KEY=vertex-key-123", "GOOGLE_VERTEX_BASE_URL="+w.model.URL)
	w.ok("-p", "Hi.")
	sent = w.model.Last()
	equal(t, []string{sent.Thinking, sent.Header.Get("X-Vertex-AI-LLM-Request-Type"), sent.Header.Get("X-Vertex-AI-LLM-Shared-Request-Type")}, []string{"low", "shared", "flex"})
	contains(t, sent.Body, `"topP":0.5`)
}
