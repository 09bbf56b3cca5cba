package dotenv

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	type vars = map[string]string
	for text, want := range map[string]vars{
		"A=1\nB = two words \n":               {"A": "1", "B": "two words"},
		"export A=1\n  export\tB=2":           {"A": "1", "B": "2"},
		"export=1\nexport =2\nexported=3":     {"export": "2", "exported": "3"},
		"A: 1\nB:2":                           {"A": "1"},
		"# A=1\nB=2 # note\nC=3#4":            {"B": "2", "C": "3"},
		"A=ab$CD\nB=\"${A}\"":                 {"A": "ab$CD", "B": "${A}"},
		"A='x # y' # note\nB=`it's`":          {"A": "x # y", "B": "it's"},
		"A=\"one\nB=two\"\nC=3":               {"A": "one\nB=two", "C": "3"},
		`A="a\nb"` + "\n" + `B='a\nb'`:        {"A": "a\nb", "B": `a\nb`},
		`A="C:\dir\"` + "\n" + `B="x"`:        {"A": `C:\dir\`, "B": "x"},
		`A="{"k": 1}"`:                        {"A": `{"k": 1}`},
		"A=\"open\nB=2":                       {"A": `"open`, "B": "2"},
		"not an assignment\n=1\nA=\nB=1\nB=2": {"A": "", "B": "2"},
	} {
		if diff := cmp.Diff(want, Parse(text)); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("export A='1' # c\nB=\"x\\\"\ny\"")
	f.Fuzz(func(t *testing.T, text string) {
		for name := range Parse(text) {
			if name == "" || strings.ContainsAny(name, "= \n") {
				t.Errorf("name %q", name)
			}
		}
		if got := Parse(text + "\nLAST=1")["LAST"]; got != "1" {
			t.Errorf("an earlier line swallowed the last: %q", got)
		}
	})
}
