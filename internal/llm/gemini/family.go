package gemini

import (
	"fmt"
	"slices"
	"strings"
)

// family is what a request must know about a model.
type family struct {
	thinks      bool
	levels      []string
	budgets     bool // it takes a number of tokens instead of a level
	nestedMedia bool // a tool's media goes inside its result
}

// familyOf goes by the version in the id, so that it also suits models that are
// newer than this code. Of other ids it assumes nothing.
func familyOf(id string) family {
	id = id[strings.LastIndexByte(id, '/')+1:]
	var version float64
	fmt.Sscanf(id, "gemini-%f", &version) //nolint:errcheck // no version is version 0
	switch {
	case version == 0:
		return family{thinks: strings.HasPrefix(id, "gemini-") && strings.HasSuffix(id, "-latest")}
	case version < 2.5:
		return family{}
	case version < 3:
		return family{thinks: true, budgets: true, levels: []string{"low", "medium", "high"}}
	}
	f := family{thinks: true, nestedMedia: true, levels: []string{"low", "medium", "high"}}
	switch {
	case version < 3.7 && strings.Contains(id, "-flash"):
		f.levels = slices.Insert(f.levels, 0, "minimal")
	case strings.HasPrefix(id, "gemini-4-hydrogen"), strings.HasPrefix(id, "gemini-4-neon"):
		f.levels = append(f.levels, "xhigh")
	}
	return f
}

type thinkingConfig struct {
	IncludeThoughts bool   `json:"includeThoughts,omitzero"`
	Budget          *int   `json:"thinkingBudget,omitzero"`
	Level           string `json:"thinkingLevel,omitzero"`
}

func (f family) thinking(level string, budget *int) thinkingConfig {
	config := thinkingConfig{IncludeThoughts: f.thinks}
	switch {
	case budget != nil && !slices.Contains(f.levels, level):
		config.Budget, config.IncludeThoughts = budget, f.thinks && *budget != 0
	case f.budgets && level == "low":
		config.Budget = new(1024)
	case f.budgets && level == "high":
		config.Budget = new(24576)
	case f.budgets:
		config.Budget = new(8192)
	case slices.Contains(f.levels, level):
		config.Level = strings.ToUpper(level)
	}
	return config
}
