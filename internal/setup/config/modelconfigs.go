package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Generation is how a model is asked to answer. What is nil or zero is left to the model.
type Generation struct {
	Temperature, TopP *float64
	TopK              int
	MaxOutputTokens   int
	// At most one of these two is set, since Gemini's API refuses both.
	ThinkingLevel  string // "minimal", "low", "medium" or "high"
	ThinkingBudget *int   // tokens; 0 for no thinking, -1 for as much as the model likes
}

// Over returns g, with what it leaves unset taken from under.
func (g Generation) Over(under Generation) Generation {
	g.Temperature, g.TopP = cmp.Or(g.Temperature, under.Temperature), cmp.Or(g.TopP, under.TopP)
	g.TopK, g.MaxOutputTokens = cmp.Or(g.TopK, under.TopK), cmp.Or(g.MaxOutputTokens, under.MaxOutputTokens)
	if g.ThinkingLevel == "" && g.ThinkingBudget == nil {
		g.ThinkingLevel, g.ThinkingBudget = under.ThinkingLevel, under.ThinkingBudget
	}
	return g
}

// ModelConfigs is the setting modelConfigs: names for models with their
// settings, and overrides of those settings.
type ModelConfigs struct {
	aliases, customAliases     map[string]modelAlias
	overrides, customOverrides []modelOverride
}

type modelConfig struct {
	model      string
	generation Generation
}

func (c modelConfig) over(under modelConfig) modelConfig {
	return modelConfig{cmp.Or(c.model, under.model), c.generation.Over(under.generation)}
}

type modelAlias struct {
	modelConfig
	extends string
}

type modelOverride struct {
	modelConfig
	name, scope string // what it matches; empty matches any
}

// mainScope is what an override calls the session's own agent.
const mainScope = "core"

// Resolve returns the model that a name stands for, and its settings, for a
// subagent or, if that is empty, for the session's own agent. id turns a short
// name such as "flash", or none, into the model's id, which settings may also name.
func (m ModelConfigs) Resolve(name, subagent string, id func(string) string) (model string, _ Generation) {
	asked := name
	if _, isAlias := m.alias(name); !isAlias {
		name = id(name)
	}
	chain := m.chain(name)
	var config modelConfig
	for _, link := range chain {
		alias, _ := m.alias(link)
		config = alias.over(config)
	}
	config.model = cmp.Or(config.model, name)
	// An override for an alias beats one for what the alias extends, or for its model.
	levels := append([]string{"", config.model, id(config.model)}, append(chain, asked)...)
	matching := slices.DeleteFunc(slices.Concat(m.overrides, m.customOverrides), func(o modelOverride) bool {
		// One for any model was written for Gemini's, and must not move a local session there.
		elsewhere := o.name == "" && strings.Contains(id(config.model), "/")
		return elsewhere || !slices.Contains(levels, o.name) || o.scope != "" && o.scope != cmp.Or(subagent, mainScope)
	})
	rank := func(o modelOverride) int {
		level := 0
		for i, name := range levels {
			if o.name != "" && name == o.name {
				level = i
			}
		}
		return 2*level + min(len(o.scope), 1)
	}
	slices.SortStableFunc(matching, func(a, b modelOverride) int { return cmp.Compare(rank(a), rank(b)) })
	for _, override := range matching {
		config = override.over(config)
	}
	if config.model == name && name == id(asked) {
		return asked, config.generation // a short name goes on following its model
	}
	return config.model, config.generation
}

// Aliases returns the names that the settings give to models, sorted.
func (m ModelConfigs) Aliases() []string {
	names := slices.Concat(slices.Collect(maps.Keys(m.aliases)), slices.Collect(maps.Keys(m.customAliases)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		model, _ := m.Resolve(name, "", func(name string) string { return name })
		return model == name
	})
}

// chain returns an alias and all that it extends, the most general first.
func (m ModelConfigs) chain(name string) []string {
	var chain []string
	for name != "" && !slices.Contains(chain, name) {
		chain = append(chain, name)
		alias, _ := m.alias(name)
		name = alias.extends
	}
	slices.Reverse(chain)
	return chain
}

// alias returns the user's alias of a name or, with false, what the name means in
// Gemini CLI, whose own aliases can be extended and matched but add no values here.
func (m ModelConfigs) alias(name string) (modelAlias, bool) {
	if alias, ok := m.customAliases[name]; ok {
		return alias, true
	}
	if alias, ok := m.aliases[name]; ok {
		return alias, true
	}
	alias := modelAlias{modelConfig: modelConfig{model: name}}
	switch {
	case name == "base":
		alias = modelAlias{}
	case name == "chat-base":
		alias = modelAlias{extends: "base"}
	case strings.HasPrefix(name, "chat-base-"):
		alias = modelAlias{extends: "chat-base"}
	case name == "gemini-3-flash-base":
		alias.model, alias.extends = "gemini-3-flash-preview", "base"
	case strings.HasPrefix(name, "gemini-") && strings.HasSuffix(name, "-base"):
		alias.model, alias.extends = strings.TrimSuffix(name, "-base"), "base"
	case strings.HasPrefix(name, "gemini-2.5"):
		alias.extends = "chat-base-2.5"
	case strings.HasPrefix(name, "gemini-3"):
		alias.extends = "chat-base-3"
	case !strings.Contains(name, "/"): // another provider may refuse what suits Gemini
		alias.extends = "chat-base"
	}
	return alias, false
}

func (l *loader) readModelConfigs(n node) {
	m := &l.ModelConfigs
	n.decode([]field{
		{"aliases", func(n node) { m.aliases = l.readAliases(m.aliases, n) }},
		{"customAliases", func(n node) { m.customAliases = l.readAliases(m.customAliases, n) }},
		{"overrides", func(n node) { m.overrides = l.readModelOverrides(n) }},
		{"customOverrides", func(n node) { m.customOverrides = l.readModelOverrides(n) }},
	}, l.ignore)
}

func (l *loader) readAliases(aliases map[string]modelAlias, n node) map[string]modelAlias {
	if aliases == nil {
		aliases = map[string]modelAlias{}
	}
	for name, member := range n.members() {
		alias := aliases[name]
		member.decode([]field{
			{"extends", &alias.extends},
			{"modelConfig", func(n node) { alias.modelConfig = l.readModelConfig(n).over(alias.modelConfig) }},
		}, l.ignore)
		aliases[name] = alias
		l.extra.aliases = append(l.extra.aliases, namedNode{name, member})
	}
	return aliases
}

// checkAliases runs once every file is read, since one may extend another's alias.
func (l *loader) checkAliases() {
	for _, defined := range l.extra.aliases {
		if first, _ := l.ModelConfigs.alias(l.ModelConfigs.chain(defined.name)[0]); first.extends == defined.name {
			defined.reject("extends itself, by way of %s", strings.Join(l.ModelConfigs.chain(defined.name), ", "))
		}
	}
}

type namedNode struct {
	name string
	node
}

func (l *loader) readModelOverrides(n node) []modelOverride {
	var overrides []modelOverride
	for _, element := range n.elements() {
		var override modelOverride
		understood := true
		element.decode([]field{
			{"match", func(n node) {
				n.decode([]field{{"model", &override.name}, {"overrideScope", &override.scope}}, func(n node) {
					l.unused(n)
					understood = false
				})
			}},
			{"modelConfig", func(n node) { override.modelConfig = l.readModelConfig(n) }},
		}, l.ignore)
		if understood && override.name+override.scope != "" {
			overrides = append(overrides, override)
		}
	}
	return overrides
}

func (l *loader) readModelConfig(n node) (config modelConfig) {
	n.decode([]field{
		{"model", &config.model},
		{"generateContentConfig", func(n node) { config.generation = l.readGeneration(n) }},
	}, l.ignore)
	return config
}

func (l *loader) readGeneration(n node) (g Generation) {
	n.decode([]field{
		{"temperature", func(n node) { g.Temperature = new(n.number()) }},
		{"topP", func(n node) { g.TopP = new(n.number()) }},
		{"topK", &g.TopK},
		{"maxOutputTokens", &g.MaxOutputTokens},
		{"thinkingConfig.includeThoughts", nil},
		{"thinkingConfig.thinkingBudget", func(n node) { g.ThinkingBudget = new(int(min(max(n.number(), -1), 1<<30))) }},
		{"thinkingConfig.thinkingLevel", func(n node) {
			if level := strings.ToLower(strings.TrimSpace(n.text())); slices.Contains([]string{"minimal", "low", "medium", "high"}, level) {
				g.ThinkingLevel = level
			} else {
				l.tell("%s: %s is ignored: it must be minimal, low, medium or high.", n.doc.path, n.key)
			}
		}},
	}, l.ignore)
	if g.ThinkingLevel != "" {
		g.ThinkingBudget = nil
	}
	return g
}
