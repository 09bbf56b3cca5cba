package policy

import (
	"slices"
	"strings"
)

const (
	// maxScriptDepth bounds how far restrictions follow bash -c into bash -c.
	maxScriptDepth = 4
	// maxParts keeps the time for a decision small. A line with more has to be approved whole.
	maxParts = 1000
)

// decideCommand gives a line the strictest decision of any of its parts.
func (c *callCase) decideCommand(line string) Decision {
	if c.Mode == Plan {
		return planRefusal()
	}
	parts := split(line)
	if len(parts) > maxParts {
		parts = append(parts[:maxParts], unreadable())
	}
	ruled := c.restrictWhole(line, parts[0])
	var prefixes []string // of the parts that nothing has allowed; "" where there is none
	for _, p := range parts {
		if !c.inCore(p) {
			return refusal(coreReason+" It allows only certain commands, written out plainly.", coreReason)
		}
		d := c.byRules(p)
		ruled = stricter(ruled, stricter(d, c.restrictScripts(p, maxScriptDepth)))
		if d.Verdict != 0 || byKind(c.Tool, c.Situation) == Allow && !c.policy.narrowed {
			continue
		}
		if prefix := p.grantablePrefix(); prefix == "" || !c.granted(prefixGrant+prefix) {
			prefixes = append(prefixes, prefix)
		}
	}
	if ruled.Verdict > Allow {
		return ruled
	}
	exact := exactChoice(line)
	switch {
	case prefixes == nil || c.granted(exact.Grants...):
		return Decision{Verdict: Allow}
	case slices.Contains(prefixes, ""):
		return Decision{Verdict: Ask, Always: []Choice{exact}}
	}
	return Decision{Verdict: Ask, Always: []Choice{choiceOfEach(prefixGrant, "", prefixes)}}
}

func stricter(a, b Decision) Decision {
	if b.Verdict > a.Verdict {
		return b
	}
	return a
}

// byRules returns the decision of the strongest rule about a part, or the zero
// Decision if there is none.
func (c *callCase) byRules(p part) Decision {
	var doubt Decision
	for _, r := range c.rules {
		if !c.matches(r, p) {
			if r.verdict != Allow && (p.unreadable || slices.ContainsFunc(r.prefixes, p.mayBecome)) {
				doubt = Decision{Verdict: Ask, Reason: "Some commands are restricted, and it cannot be told from its text what this one runs."}
			}
			continue
		}
		if r.verdict == Allow && c.Mode != Yolo {
			if p.redirects && !r.allowRedirection || p.substitutes && !r.allowSubstitution {
				return stricter(doubt, Decision{Verdict: Ask, Reason: "The rule that allows this command does not allow it a redirection, a substitution or other shell syntax."})
			}
		}
		return stricter(r.decision(), doubt)
	}
	return doubt
}

func (c *callCase) matches(r *rule, p part) bool {
	switch {
	case r.prefixes != nil && r.verdict == Allow:
		return slices.ContainsFunc(r.prefixes, p.startsWith)
	case r.prefixes != nil || r.phrases != nil:
		return slices.ContainsFunc(r.prefixes, p.resembles) || r.quotes(p.text)
	case r.pattern != nil:
		found := func(text string) bool { return text != "" && r.pattern.MatchString(c.stableArgs(text)) }
		return found(p.text) || r.verdict != Allow && found(p.bare())
	}
	return true
}

// quotes reports whether text holds one of the rule's phrases, however it is spaced.
func (r *rule) quotes(text string) bool {
	return slices.ContainsFunc(r.phrases, func(phrase string) bool { return strings.Contains(withoutSpaces(text), phrase) })
}

// restrictWhole lets a phrase or pattern that spans parts, such as `curl .*\| *sh`, restrict the line.
func (c *callCase) restrictWhole(line string, first part) Decision {
	first.text = line
	for _, r := range c.rules {
		if !c.matches(r, first) {
			continue
		}
		if (r.pattern != nil || r.phrases != nil) && r.verdict != Allow {
			return r.decision()
		}
		break
	}
	return Decision{}
}

// restrictScripts applies the rules that name commands to those that a part
// hands to another shell.
func (c *callCase) restrictScripts(outer part, depth int) Decision {
	var d Decision
	if depth == 0 || !slices.ContainsFunc(c.rules, func(r *rule) bool { return r.verdict != Allow && r.conditional() }) {
		return d
	}
	for _, script := range outer.scripts() {
		for _, p := range split(script) {
			i := slices.IndexFunc(c.rules, func(r *rule) bool { return r.conditional() && c.matches(r, p) })
			if i >= 0 && c.rules[i].verdict != Allow {
				d = stricter(d, c.rules[i].decision())
			}
			d = stricter(d, c.restrictScripts(p, depth-1))
		}
	}
	return d
}

func (c *callCase) inCore(p part) bool {
	return c.policy.core == nil || slices.ContainsFunc(c.policy.core, func(r rule) bool { return r.names(c.Tool, "") && c.matches(&r, p) })
}
