//go:build unix

package hook

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
)

// fakeModel is also a catalog, of the models "ORIGIN/ID".
type fakeModel struct {
	llm.Model
	llm.Catalog
	info  llm.Info
	parts []llm.Part
	got   *llm.Request
}

func (m *fakeModel) Info() llm.Info { return m.info }

func (m *fakeModel) Open(name string) (llm.Model, error) {
	origin, id, _ := strings.Cut(name, "/")
	return &fakeModel{info: llm.Info{ID: id, Origin: origin}, parts: []llm.Part{{Text: "from " + id}}}, nil
}

func (m *fakeModel) Stream(_ context.Context, req *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
	m.got = req
	return &llm.Reply{Parts: m.parts, Stop: llm.StopEnd, Usage: llm.Usage{Output: 7}}, onText(m.parts[:1])
}

var (
	callPart   = llm.Part{Call: &llm.Call{Name: "a", Args: jsonx.Raw("{}")}, Signature: "sig"}
	resultPart = llm.Part{Result: &llm.Result{Name: "a"}}
)

func history() []*llm.Message {
	return []*llm.Message{llm.UserText("my secret"),
		{Role: llm.RoleModel, Parts: []llm.Part{{Text: "Looking."}, callPart}},
		{Role: llm.RoleUser, Parts: []llm.Part{resultPart}}}
}

type exchange struct {
	sent   *llm.Request
	reply  *llm.Reply
	err    error
	shown  string
	told   []string
	wasted int
}

func ask(t *testing.T, hooks ...Hook) (e exchange) {
	inner := &fakeModel{info: llm.Info{ID: "m", Origin: "here"}, parts: []llm.Part{{Text: "a secret", Thought: true}, {Text: "the sec"}, {Text: "ret"}, callPart}}
	model := runner(t, hooks...).Model(inner, inner, func(o Outcome) { e.told = append(append(e.told, o.Messages...), o.Warnings...) })
	req := &llm.Request{Messages: history(), Tools: []llm.ToolSpec{{Name: "a"}, {Name: "b"}, {Name: "c"}}}
	req.Wasted = func(usage llm.Usage) { e.wasted += usage.Output }
	e.reply, e.err = model.Stream(t.Context(), req, func(parts []llm.Part) error { e.shown += parts[0].Text; return nil })
	e.sent, req.Wasted = inner.got, nil
	same(t, req, &llm.Request{Messages: history(), Tools: []llm.ToolSpec{{Name: "a"}, {Name: "b"}, {Name: "c"}}})
	return e
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(llm.Message{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func specifically(event, fields string) Hook {
	return Hook{Event: event, Command: say(`{"hookSpecificOutput":{` + fields + `}}`)}
}

// redactor hands its input back as its output, less a word.
func redactor(event string) Hook {
	return Hook{Event: event, Command: `printf '{"hookSpecificOutput":%s}' "$(sed s/secret/***/g)"`}
}

func TestModelWithoutHooksIsItself(t *testing.T) {
	inner := &fakeModel{}
	for _, r := range []*Runner{nil, runner(t, Hook{Event: beforeTool})} {
		if r.Model(inner, nil, nil) != llm.Model(inner) {
			t.Error("the model is wrapped")
		}
	}
}

func TestBeforeModelRewritesText(t *testing.T) {
	e, want := ask(t, redactor(beforeModel)), history()
	want[0] = llm.UserText("my ***")
	same(t, e.sent.Messages, want)
	same(t, e.shown, "a secret")
	same(t, e.told, []string(nil))

	e, want = ask(t, specifically(beforeModel, `"llm_request":{"messages":[{"content":"1"},{"content":"2"},{"role":"system","content":"3"}]}`)), history()
	want[0].Parts[0].Text, want[1].Parts[0].Text, want[2].Parts = "1", "2", []llm.Part{resultPart, {Text: "\n\n3"}}
	same(t, e.sent.Messages, want)
}

func TestBeforeModelAnswersOrRedirects(t *testing.T) {
	for fields, want := range map[string]string{
		`"llm_response":{"candidates":[{"content":{"parts":["cached"]}}]}`: "cached",
		`"llm_request":{"model":"here/other"}`:                             "from other",
	} {
		if e := ask(t, specifically(beforeModel, fields)); e.sent != nil || llm.Text(e.reply.Parts) != want {
			t.Errorf("%s: got %+v", fields, e)
		}
	}
	if e := ask(t, specifically(beforeModel, `"llm_request":{"model":"there/other"}`)); e.err == nil {
		t.Error("the request went to another provider")
	}
	if e := ask(t, specifically(beforeModel, `"llm_request":{"config":{"temperature":0}}`)); len(e.told) != 1 {
		t.Errorf("told %q of a setting that is not applied", e.told)
	}
}

func TestRefusalEndsTheAttemptForGood(t *testing.T) {
	for _, event := range []string{beforeModel, afterModel} {
		e := ask(t, Hook{Event: event, Command: "echo not now >&2; exit 2"})
		if e.err == nil || !strings.Contains(e.err.Error(), "not now") || llm.ClassOf(e.err) != llm.Fatal || e.shown != "" || (e.sent == nil) != (event == beforeModel) {
			t.Errorf("%s: got %+v", event, e)
		}
	}
}

func TestToolSelection(t *testing.T) {
	only := func(name string) Hook {
		return specifically(beforeToolSelection, `"toolConfig":{"allowedFunctionNames":["`+name+`"]}`)
	}
	same(t, ask(t, only("c"), only("a")).sent.Tools, []llm.ToolSpec{{Name: "a"}, {Name: "c"}})
	same(t, ask(t, only("a"), specifically(beforeToolSelection, `"toolConfig":{"mode":"NONE"}`)).sent.Tools, []llm.ToolSpec(nil))
}

func TestAfterModelSeesEverythingBeforeTheUser(t *testing.T) {
	e := ask(t, redactor(afterModel))
	same(t, e.shown, "")
	same(t, e.reply.Parts, []llm.Part{{Text: "a ***", Thought: true}, {Text: "the ***"}, callPart})
}

func TestTokensOfARefusedReplyAreCounted(t *testing.T) {
	same(t, ask(t, Hook{Event: afterModel, Command: "exit 2"}).wasted, 7)
	same(t, ask(t, redactor(afterModel)).wasted, 0)
}
