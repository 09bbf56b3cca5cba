package cli

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pollux/internal/guard/policy"
)

func words(line string) []string { return strings.Split(strings.ReplaceAll(line, `""`, ""), " ") }

func TestSpellingsOfGeminiCLI(t *testing.T) {
	for line, want := range map[string]flags{
		"--yolo true":                         {mode: policy.Yolo},
		"--yolo false hello":                  {prompt: "hello"},
		"-dy true":                            {mode: policy.Yolo, debug: true},
		"--y --m=x":                           {mode: policy.Yolo, model: "x"},
		"--yolo=false --approvalMode plan":    {mode: policy.Plan},
		"--yolo --no-yolo":                    {},
		"--no-sandbox":                        {sandbox: new(false)},
		"-s true":                             {sandbox: new(true)},
		"--skipTrust --no-skipTrust":          {},
		"--outputFormat=json --rawOutput":     {outputFormat: "json", rawOutput: true},
		"-p --no-sandbox":                     {prompt: "--no-sandbox", headless: true},
		"-yp true":                            {prompt: "true", headless: true, mode: policy.Yolo},
		"-py":                                 {prompt: "y", headless: true},
		"-y -- true --no-yolo":                {prompt: "true --no-yolo", mode: policy.Yolo},
		`-e ""`:                               {extensions: list{"none"}},
		`-e "" -e a,b`:                        {extensions: list{"a", "b"}},
		`--allowed-mcp-server-names ""`:       {allowedServers: list{""}},
		`--allowed-tools "" -m ""`:            {},
		"-yr 3":                               {resume: "3", mode: policy.Yolo},
		"-r latest":                           {resume: latest},
		"--resume -y":                         {resume: latest, resumeUnnamed: true, mode: policy.Yolo},
		`--resume ""`:                         {resume: latest, resumeUnnamed: true},
		"-r":                                  {resume: latest, resumeUnnamed: true},
		"-c hello":                            {resume: latest, resumeUnnamed: true, prompt: "hello"},
		"--max-steps 3 --tokenBudget 1000000": {maxSteps: 3, tokenBudget: 1_000_000},
	} {
		var got flags
		if err := got.parse(words(line)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", line, got, err)
		}
	}
}

func TestBadFlagsKeepTheOutputFormat(t *testing.T) {
	for line, want := range map[string]string{
		"--max-steps many":  "--max-steps",
		"--token-budget 0":  "above 0",
		"-c --session-id x": "together",
		"--no-model":        "unknown flag",
		"-y version":        "before any flag",
	} {
		var got flags
		if err := got.parse(words(line + " -o json")); err == nil || !strings.Contains(err.Error(), want) || got.outputFormat != "json" {
			t.Errorf("%s: got %v in the format %q", line, err, got.outputFormat)
		}
	}
}

func FuzzRespell(f *testing.F) {
	f.Add("-dyr --no-sandbox --y true -p -é -- --resume")
	f.Fuzz(func(t *testing.T, line string) {
		set := new(flags).define()
		_ = set.Parse(respell(set, words(line)))
		prompt := []string{"-p", line}
		if got := respell(set, prompt); !slices.Equal(got, prompt) {
			t.Errorf("the prompt became %q", got)
		}
	})
}
