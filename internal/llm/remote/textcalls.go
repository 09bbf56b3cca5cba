package remote

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
)

// textCalls finds the calls that a model wrote into its answer, in the markup
// of its training, because the server did not recognise them. Markup between
// backticks is taken as quoted.
type textCalls struct {
	answer  strings.Builder
	cleared int // how much of the answer is not markup
	quoted  bool
	found   bool // markup starts at cleared
}

var callMarks = [...]string{
	"<tool_call>", "<function=", "[TOOL_CALLS]", "<|python_tag|>",
	// These are only recognised, so that the model can be told.
	"<|tool_call", "<｜tool▁call", "<function_calls>", "<invoke name=", "<minimax:tool_call>",
}

// clear takes more of the answer and returns what can now be shown.
func (t *textCalls) clear(more string) string {
	t.answer.WriteString(more)
	text, from := t.answer.String(), t.cleared
	if from == 0 && mayBeBareCall(text) {
		return ""
	}
	for ; !t.found && t.cleared < len(text); t.cleared++ {
		rest := text[t.cleared:]
		if rest[0] == '`' {
			t.quoted = !t.quoted
		}
		if t.quoted || rest[0] != '<' && rest[0] != '[' {
			continue
		}
		t.found = slices.ContainsFunc(callMarks[:], func(mark string) bool { return strings.HasPrefix(rest, mark) })
		if t.found || slices.ContainsFunc(callMarks[:], func(mark string) bool { return strings.HasPrefix(mark, rest) }) {
			break
		}
	}
	return text[from:t.cleared]
}

// mayBeBareCall reports whether an answer starts as one that is only a call in JSON does.
func mayBeBareCall(text string) bool {
	const enough = 64
	start := strings.Join(strings.Fields(text[:min(len(text), enough)]), "")
	return slices.ContainsFunc([]string{`{"name":`, "```json{\"name\":"}, func(opening string) bool {
		return strings.HasPrefix(start, opening) || len(text) < enough && strings.HasPrefix(opening, start)
	})
}

// extract turns the markup that ends a whole reply into calls.
func (t *textCalls) extract(d *Draft, tools []llm.ToolSpec) {
	text := t.answer.String()
	markup := text[t.cleared:]
	if !t.found {
		markup = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(markup), "```json"), "```")
	}
	calls := parseCalls(markup, tools)
	undeclared := func(c *llm.Call) bool { return schemaOf(tools, c.Name) == nil }
	startsLine := strings.HasSuffix("\n"+strings.TrimRight(text[:t.cleared], " \t"), "\n")
	switch {
	case !t.found && (calls == nil || slices.ContainsFunc(calls, undeclared)), calls == nil && !startsLine:
		return // it is an answer after all
	case calls == nil:
		calls = []*llm.Call{{Malformed: markup}}
		if name := callPatterns().name.FindStringSubmatch(markup); name != nil {
			calls[0].Name = name[1]
		}
	}
	keep := t.cleared
	for i, p := range d.Parts {
		if !p.Thought {
			d.Parts[i].Text = p.Text[:min(keep, len(p.Text))]
			keep -= len(d.Parts[i].Text)
		}
	}
	d.Parts = slices.DeleteFunc(d.Parts, func(p llm.Part) bool { return p == llm.Part{} })
	for _, call := range calls {
		d.Add(llm.Part{Call: call})
	}
}

// endsWithCall reports an answer that ends with what looks like a call of one of
// the tools, in a form or a place where it may also be an example. Gemini's form
// is looked for even if no others are.
func endsWithCall(answer string, tools []llm.ToolSpec, anyForm bool) bool {
	answer = strings.TrimSpace(answer)
	closes := slices.ContainsFunc([]string{"```", "}", "]", ">", ")"}, func(end string) bool { return strings.HasSuffix(answer, end) })
	if !closes || !anyForm && !strings.Contains(answer, "print(default_api.") {
		return false
	}
	return slices.ContainsFunc(callPatterns().anywhere.FindAllStringSubmatch(answer, -1), func(match []string) bool {
		return schemaOf(tools, strings.Join(match[1:], "")) != nil
	})
}

var callPatterns = sync.OnceValue(func() (p struct{ wrapper, opening, parameter, name, anywhere *regexp.Regexp }) {
	p.anywhere = regexp.MustCompile(`"name"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters)"|<function=([\w-]+)>|(?:^\[?|print\(default_api\.)(\w+)\(\s*\w+=`)
	p.wrapper = regexp.MustCompile(`^(?:\s|[,;\]]|</?tool_call>|</function>|\[TOOL_CALLS\]\s*\[?|<\|python_tag\|>)*`)
	p.opening = regexp.MustCompile(`^(?:<function=([\w.:-]+)>|([\w.:-]+)\[ARGS\])\s*`)
	p.parameter = regexp.MustCompile(`(?s)^<parameter=([^>\s]+)>\n?(.*?)\n?</parameter>\s*`)
	p.name = regexp.MustCompile(`(?:<function=|name"?\s*[:=]\s*")([\w-]{1,64})`)
	return p
})

// parseCalls reads the forms of Hermes, Qwen, Llama and Mistral. It returns nil
// unless the markup is calls and nothing else.
func parseCalls(markup string, tools []llm.ToolSpec) (calls []*llm.Call) {
	if markup == "" {
		return nil
	}
	p := callPatterns()
	for len(calls) <= maxCalls {
		if markup = markup[len(p.wrapper.FindString(markup)):]; markup == "" {
			break
		}
		call := new(llm.Call)
		opening := p.opening.FindStringSubmatch(markup)
		if opening != nil {
			call.Name, markup = opening[1]+opening[2], markup[len(opening[0]):]
		}
		switch {
		case opening == nil:
			var object jsonx.Raw
			object, markup = cutObject(markup)
			call = namedCall(object)
		case strings.HasPrefix(markup, "{"):
			call.Args, markup = cutObject(markup)
		default:
			call.Args, markup = cutParameters(markup, schemaOf(tools, call.Name))
		}
		if call.Name == "" || call.Args == nil {
			return nil
		}
		calls = append(calls, call)
	}
	return calls
}

// cutObject takes a JSON value from the start of text. It is nil if there is none.
func cutObject(text string) (object jsonx.Raw, rest string) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsonx.Options())
	object, err := decoder.ReadValue()
	if err != nil {
		return nil, text
	}
	return object.Clone(), text[decoder.InputOffset():]
}

func namedCall(object jsonx.Raw) *llm.Call {
	var call struct {
		Name       string    `json:"name"`
		Arguments  jsonx.Raw `json:"arguments"`
		Parameters jsonx.Raw `json:"parameters"`
	}
	_ = jsonx.Unmarshal(object, &call) // a call without a name or arguments is refused
	if call.Arguments == nil {
		call.Arguments = call.Parameters
	}
	return &llm.Call{Name: call.Name, Args: call.Arguments}
}

// cutParameters takes Qwen's parameters, which are bare text whatever their type.
func cutParameters(text string, schema *objectSchema) (args jsonx.Raw, rest string) {
	values := map[string]jsonx.Raw{}
	for {
		match := callPatterns().parameter.FindStringSubmatch(text)
		if match == nil {
			break
		}
		name, value := match[1], jsonx.Raw(match[2])
		var property struct {
			Type string `json:"type"`
		}
		if schema != nil {
			_ = jsonx.Unmarshal(schema.Properties[name], &property) // without a single type it stays text
		}
		if property.Type == "" || property.Type == "string" || !value.IsValid() {
			value = jsonx.AppendString(nil, match[2])
		}
		values[name], text = value, text[len(match[0]):]
	}
	if !strings.HasPrefix(text, "</function>") {
		return nil, text
	}
	args, _ = jsonx.Marshal(values)
	return args, text
}

// schemaOf returns nil if no tool has the name.
func schemaOf(tools []llm.ToolSpec, name string) *objectSchema {
	for _, spec := range tools {
		if WireName(spec.Name) == name {
			schema := new(objectSchema)
			_ = jsonx.Unmarshal(spec.Schema, schema) // a tool may have none
			return schema
		}
	}
	return nil
}
