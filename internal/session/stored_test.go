package session_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/session"
	st "pollux/internal/session/storetest"
	"pollux/internal/wire/jsonx"
)

func TestSignaturesComeBackInPlaceAndOnlyGeminisAreWhereGeminiCLILooks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := session.NewMessage(session.TypeModel)
		r.Origin = rapid.SampledFrom([]string{llm.OriginGemini, "anthropic"}).Draw(t, "origin")
		r.Content = rapid.SliceOfN(rapid.SampledFrom([]llm.Part{
			{Text: "plain"}, {Text: "thought", Thought: true}, {Thought: true, Signature: "alone"}, {Signature: "bare"},
			{Text: "signed", Signature: "s"}, {Call: &llm.Call{ID: "c", Name: "n", Args: jsonx.Raw("{}")}, Signature: "c"},
		}), 1, 6).Draw(t, "parts")
		line, err := session.AppendLines(nil, r)
		st.Must(t, err)
		back, err := session.DecodeRecord(line)
		st.Must(t, err)
		st.Equal(t, back, r)
		if r.Origin != llm.OriginGemini && (strings.Contains(string(line), "thoughtSignature") || strings.Contains(string(line), `"text":""`)) {
			t.Fatalf("Gemini would refuse %s", line)
		}
	})
}
