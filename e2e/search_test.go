package e2e

import (
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestSearchFollowsTheFilteringSettings(t *testing.T) {
	w := newWorld(t)
	w.setenv("PATH=") // no outside program is needed
	for _, name := range []string{"git.txt", "gemini.txt", "custom.txt", "plain.txt"} {
		w.write("sub/"+name, "needle\n")
	}
	w.write("sub/.gitignore", "*.txt\n!plain.txt\n!gemini.txt\n!custom.txt\n")
	w.write(".geminiignore", "gemini.txt\n")
	w.write("rules", "/sub/custom.txt\n")
	for filtering, want := range map[string]string{
		`{}`:                                  "sub/custom.txt\nsub/plain.txt\n",
		`{"respectGitIgnore": false}`:         "sub/custom.txt\nsub/git.txt\nsub/plain.txt\n",
		`{"respectGeminiIgnore": false}`:      "sub/custom.txt\nsub/gemini.txt\nsub/plain.txt\n",
		`{"customIgnoreFilePaths":["rules"]}`: "sub/plain.txt\n",
	} {
		w.settings(`{"context": {"fileFiltering": ` + filtering + `}}`)
		e := w.editor()
		got := e.use(e.newSession(),
			llmtest.Call{Name: "glob", Args: llmtest.Args{"pattern": "**/*.txt"}},
			llmtest.Call{Name: "grep_search", Args: llmtest.Args{"pattern": "NEEDLE", "names_only": true}})
		equal(t, got, want+"\n"+want)
		equal(t, e.asked(), nil)
	}
}

func TestSearchMistakesGoBackToTheModel(t *testing.T) {
	e := newWorld(t).editor()
	got := e.use(e.newSession(),
		llmtest.Call{Name: "grep_search", Args: llmtest.Args{"pattern": "(?<=a)b"}},
		llmtest.Call{Name: "grep_search", Args: llmtest.Args{"pattern": "a", "context": "lots"}},
		llmtest.Call{Name: "glob", Args: llmtest.Args{}},
		llmtest.Call{Name: "list_directory", Args: llmtest.Args{"dir_path": "nowhere"}})
	contains(t, got, "without look-around", "context must be of type integer", "pattern is required", "nowhere")
}
