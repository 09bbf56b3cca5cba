package tool

import (
	"strings"
	"testing"

	"pollux/internal/wire/jsonx"
)

const testSchema = `{"type":"object","properties":{"command":{"type":"string"},"dir_path":{"type":"string"},
	"timeout_seconds":{"type":"integer"},"is_background":{"type":"boolean"},
	"todos":{"type":"array","items":{"type":"object","properties":{"n":{"type":"integer"}}}}}}`

func TestArguments(t *testing.T) {
	for given, want := range map[string]string{
		``:                                      `{}`,
		`{"cmd":"ls","cwd":"build"}`:            `{"command":"ls","dir_path":"build"}`,
		`{"dirPath":"a","path":"a","x":null}`:   `{"dir_path":"a"}`,
		`{"timeout_seconds":"5.0"}`:             `{"timeout_seconds":5}`,
		`{"is_background":"True"}`:              `{"is_background":true}`,
		`{"command":"5"}`:                       `{"command":"5"}`,
		`{"todos":"[{\"n\":\"1\"}]"}`:           `{"todos":[{"n":1}]}`,
		`{"wait_for_previous":true}`:            `{"wait_for_previous":true}`,
		`{"timeout":5000}`:                      `Did you mean timeout_seconds?`,
		`{"env":{}}`:                            `no argument "env"`,
		`{"todos":[{"m":1}]}`:                   `no argument "m"`,
		`{"command":"ls","command":"rm x"}`:     `two values`,
		`{"cwd":"a","dir_path":"b"}`:            `cwd and dir_path give dir_path two values`,
		`{"timeout_seconds":1.5}`:               `timeout_seconds must be of type integer, not 1.5`,
		`{"is_background":"yes","command":"x"}`: `is_background must be of type boolean`,
		`[1]`:                                   `must be of type object`,
	} {
		got, err := Arguments(jsonx.Raw(testSchema), jsonx.Raw(given))
		if want[0] == '{' && string(got) != want || want[0] != '{' && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %s, %v; want %s", given, got, err, want)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"cwd":"a","todos":"[{\"n\":\"1\"}]"}`)
	f.Fuzz(func(t *testing.T, given string) {
		once, err := Arguments(jsonx.Raw(testSchema), jsonx.Raw(given))
		if err != nil {
			return
		}
		if twice, err := Arguments(jsonx.Raw(testSchema), once); err != nil || string(twice) != string(once) {
			t.Errorf("%s became %s, then %s, %v", given, once, twice, err)
		}
	})
}
