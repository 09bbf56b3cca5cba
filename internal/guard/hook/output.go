package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"pollux/internal/wire/jsonx"
)

// maxFalseStarts bounds the search for an answer among log lines, which is quadratic.
const maxFalseStarts = 100

func (a answer) blocks() bool {
	return strings.EqualFold(a.Decision, "deny") || strings.EqualFold(a.Decision, "block")
}

func (a answer) asks() bool  { return strings.EqualFold(a.Decision, "ask") }
func (a answer) stops() bool { return a.Continue != nil && !*a.Continue }

func (a answer) strictness() int {
	switch {
	case a.stops():
		return 3
	case a.blocks():
		return 2
	case a.asks():
		return 1
	}
	return 0
}

// interpret makes sense of a hook that has exited.
func interpret(event string, code int, stdout, stderr []byte) answer {
	a, plain, found := findAnswer(trim(stdout))
	other, complaint, foundOther := findAnswer(trim(stderr))
	if foundOther && (other.strictness() > a.strictness() || len(trim(stdout)) == 0 && complaint == "") {
		a, found = other, true
	} else {
		complaint = string(trim(stderr))
	}
	text := cmp.Or(complaint, plain)
	switch {
	case code == 0:
		a.SystemMessage = cmp.Or(a.SystemMessage, plain)
	case !found && couldNotRun(code, complaint):
		return broken(event, cmp.Or(text, fmt.Sprintf("status %d", code)))
	case code == 2:
		a.Decision, a.Reason = "deny", cmp.Or(a.Reason, text)
	default:
		a.warning = strings.TrimSuffix(fmt.Sprintf("exited with status %d: %s", code, text), ": ")
		if code > 2 && !found && text != "" && event != afterAgent { // as in Gemini CLI
			a.Decision, a.Reason = "deny", text
		}
	}
	return a
}

// couldNotRun tells a hook's verdict from its shell's or interpreter's
// complaint, since Python, dash and Perl also exit 2 at a missing script.
func couldNotRun(code int, complaint string) bool {
	const atStart = `^(\S*python\S*: can't open file|\S*sh: 0: (cannot|Can't) open|Can't open perl script|error: Failed to spawn|` +
		`\S*sh: -c: line \d+: (syntax error|unexpected EOF)|\S*sh: \d+: Syntax error)`
	return code == 126 || code == 127 || code == 2 && regexp.MustCompile(atStart).MatchString(complaint)
}

// broken is the answer of a hook that could not run. A guard has then allowed
// nothing, but to send the model back to work would never end.
func broken(event, cause string) answer {
	a := answer{warning: "could not run; mend it or list it in hooksConfig.disabled: " + cause}
	if event != afterAgent {
		a.Decision, a.broken = "deny", true
	}
	return a
}

// trim also removes the byte order mark that PowerShell may write.
func trim(output []byte) []byte { return bytes.Trim(output, " \t\r\n\uFEFF") }

func isObject(text []byte) bool {
	return len(text) > 0 && text[0] == '{' && jsonx.Raw(text).IsValid(jsonx.Options())
}

// findAnswer returns the strictest answer in a stream, or the last of equals,
// and the text around it. An answer is a JSON object that starts a line; one
// in the middle of a log line counts if it refuses or asks.
func findAnswer(output []byte) (best answer, plain string, found bool) {
	if isObject(output) {
		return decode(output), "", true
	}
	var text []byte
	for falseStarts := 0; falseStarts < maxFalseStarts; {
		start := bytes.Index(output, []byte("{"))
		if start < 0 {
			break
		}
		text, output = append(text, output[:start]...), output[start:]
		var object []byte
		if rest := bytes.TrimLeft(output[1:], " \t\r\n"); len(rest) > 0 && (rest[0] == '"' || rest[0] == '}') {
			if object = leadingObject(output); object == nil {
				falseStarts++
			}
		}
		if object == nil {
			text, output = append(text, '{'), output[1:]
			continue
		}
		a := decode(object)
		output = output[len(object):]
		startsLine := len(text) == 0 || text[len(text)-1] == '\n'
		if !startsLine && a.strictness() == 0 || !isAnswer(object) {
			text = append(text, object...)
		} else if !found || a.strictness() >= best.strictness() {
			best, found = a, true
		}
	}
	return best, string(trim(append(text, output...))), found
}

func leadingObject(text []byte) []byte {
	var object json.RawMessage
	if json.NewDecoder(bytes.NewReader(text)).Decode(&object) != nil {
		return nil
	}
	return object
}

// isAnswer tells an answer from a log line in JSON.
func isAnswer(object []byte) bool {
	var fields map[string]jsonx.Raw
	_ = jsonx.Unmarshal(object, &fields) // it has just been parsed
	for _, name := range []string{"decision", "continue", "systemMessage", "hookSpecificOutput"} {
		if fields[name] != nil {
			return true
		}
	}
	return len(fields) == 0
}

func decode(object []byte) answer {
	var a answer
	if err := jsonx.Unmarshal(object, &a); err != nil {
		// A mistake in another field must not undo a refusal.
		var fields map[string]any
		_ = jsonx.Unmarshal(object, &fields)
		decision, _ := fields["decision"].(string)
		a = answer{Decision: decision, Continue: new(fields["continue"] != false), warning: "printed a field of the wrong type: " + err.Error()}
	}
	// Guards that were written for Claude Code refuse in this form.
	var other struct {
		Specific struct {
			Decision string `json:"permissionDecision"`
			Reason   string `json:"permissionDecisionReason"`
		} `json:"hookSpecificOutput"`
	}
	if jsonx.Unmarshal(object, &other) == nil && (answer{Decision: other.Specific.Decision}).strictness() > a.strictness() {
		a.Decision, a.Reason = other.Specific.Decision, cmp.Or(a.Reason, other.Specific.Reason)
	}
	return a
}
