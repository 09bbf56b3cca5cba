package config

import "testing"

func TestModelConfigs(t *testing.T) {
	c := newWorld(t, files{
		userFile: `{"modelConfigs": {
			"customAliases": {
				"cool": {"extends": "chat-base-3", "modelConfig": {"generateContentConfig": {"temperature": 0, "thinkingConfig": {"thinkingBudget": 512}}}},
				"quick": {"extends": "cool", "modelConfig": {"model": "flash"}},
				"old": {"extends": "gemini-2.5-pro"}},
			"overrides": [
				{"match": {"model": "quick", "overrideScope": "reviewer"}, "modelConfig": {"model": "gemini-3-pro", "generateContentConfig": {"topK": 3}}},
				{"match": {"model": "quick"}, "modelConfig": {"generateContentConfig": {"topK": 2}}},
				{"match": {"model": "gemini-3-flash"}, "modelConfig": {"generateContentConfig": {"topK": 1, "thinkingConfig": {"thinkingLevel": "LOW"}}}},
				{"match": {"model": "chat-base-2.5"}, "modelConfig": {"generateContentConfig": {"topP": 0.5}}},
				{"match": {"model": "gemini-2.5-pro", "isRetry": true}, "modelConfig": {"model": "never"}},
				{"match": {}, "modelConfig": {"model": "never"}}]}}`,
		projectFile: `{"modelConfigs": {"customAliases": {"old": {"modelConfig": {"generateContentConfig": {"maxOutputTokens": 9}}}}}}`,
	}).load()
	id := func(name string) string {
		if name == "flash" || name == "" {
			return "gemini-3-flash"
		}
		return name
	}
	for _, tt := range []struct {
		name, subagent, model string
		want                  Generation
	}{
		{"quick", "", "flash", Generation{Temperature: new(0.0), TopK: 2, ThinkingLevel: "low"}},
		{"quick", "reviewer", "gemini-3-pro", Generation{Temperature: new(0.0), TopK: 3, ThinkingLevel: "low"}},
		{"flash", "", "flash", Generation{TopK: 1, ThinkingLevel: "low"}},
		{"", "", "", Generation{TopK: 1, ThinkingLevel: "low"}},
		{"old", "", "gemini-2.5-pro", Generation{TopP: new(0.5), MaxOutputTokens: 9}},
		{"local/model", "", "local/model", Generation{}},
	} {
		model, generation := c.ModelConfigs.Resolve(tt.name, tt.subagent, id)
		equal(t, []any{tt.name, model, generation}, []any{tt.name, tt.model, tt.want})
	}
	equal(t, c.ModelConfigs.Aliases(), []string{"old", "quick"})
	told(t, c)
}

func TestModelSettings(t *testing.T) {
	c := newWorld(t, files{userFile: `{"model": {"fallbacks": ["flash", "p/m"]}, "providers": {"p": {"baseUrl": "http://localhost", "api": "Responses"}},
		"billing": {"vertexAi": {"requestType": "shared", "sharedRequestType": "flex"}},
		"agents": {"overrides": {"a": {"modelConfig": {"generateContentConfig": {"temperature": 0.2}}}}}}`}).load()
	equal(t, []any{c.Model.Fallbacks, c.Providers[0].API, c.Vertex, c.Agents.Overrides["a"].Generation},
		[]any{[]string{"flash", "p/m"}, "responses", Vertex{"shared", "flex"}, Generation{Temperature: new(0.2)}})
}

func TestOverrideForAnyModelLeavesOtherProvidersAlone(t *testing.T) {
	c := newWorld(t, files{userFile: `{"modelConfigs": {"customOverrides": [{"match": {"overrideScope": "core"}, "modelConfig": {"model": "pinned"}}]}}`}).load()
	for asked, want := range map[[2]string]string{{"flash", ""}: "pinned", {"flash", "reviewer"}: "flash", {"local/m", ""}: "local/m"} {
		got, _ := c.ModelConfigs.Resolve(asked[0], asked[1], func(name string) string { return name })
		equal(t, got, want)
	}
}
