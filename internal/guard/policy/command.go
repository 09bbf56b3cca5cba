package policy

import (
	"cmp"
	"context"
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
	parts := c.policy.split(line)
	if len(parts) > maxParts {
		parts = append(parts[:maxParts], unreadable())
	}
	ruled := c.restrictWhole(line, parts[0])
	byPart := make([]*rule, len(parts))
	for i, p := range parts {
		if !c.inCore(p) {
			return refusal(coreReason+" It allows only certain commands, written out plainly.", coreReason)
		}
		var d Decision
		d, byPart[i] = c.byRules(p)
		ruled = stricter(ruled, stricter(d, c.restrictScripts(p, maxScriptDepth)))
	}
	byMode := byKind(c.Tool, c.Situation) == Allow && !c.policy.narrowed
	switch {
	case ruled.Verdict == Deny:
		return ruled
	case byMode && c.Mode == Yolo:
		return stricter(Decision{Verdict: Allow}, ruled)
	case !isShellTool(c.Tool):
		return stricter(c.decideInput(byMode, byPart), ruled)
	}
	reaches := c.survey(parts)
	if c.Mode == Plan {
		return decideInPlan(reaches, byPart, ruled)
	}
	for i, p := range parts {
		if exact := exactChoice(c.dir(), line); byMode && ruled.Verdict != Ask && byPart[i] == nil && p.cleansIgnored() && !c.granted(exact.Grants...) {
			return Decision{Verdict: Ask, Reason: "This deletes the files that git ignores, which cannot be undone.", Always: []Choice{exact}}
		}
	}
	if byMode || ruled.Verdict == Ask {
		return stricter(Decision{Verdict: Allow}, ruled)
	}
	return c.byGrants(line, parts, reaches, byPart)
}

// cleansIgnored reports whether a part deletes local data and settings wholesale, without naming them.
func (p part) cleansIgnored() bool {
	with := func(flag string) bool { return p.resembles([]string{"git", "clean", flag}) }
	return (with("-x") || with("-X")) && !with("-n") && !with("--dry-run")
}

func (c *callCase) survey(parts []part) []reach {
	ctx, cancel := context.WithTimeout(context.Background(), surveyTime)
	defer cancel()
	s := c.newSurvey(ctx)
	reaches := make([]reach, len(parts))
	for i, p := range parts {
		reaches[i] = s.assess(p)
	}
	return reaches
}

// decideInput decides text that is typed into a running program. What it does
// there is unknown: ls is not ls to an editor or a remote shell.
func (c *callCase) decideInput(byMode bool, byPart []*rule) Decision {
	if byMode || !slices.Contains(byPart, nil) {
		return Decision{Verdict: Allow}
	}
	return Decision{Verdict: Ask}
}

func decideInPlan(reaches []reach, byPart []*rule, ruled Decision) Decision {
	d := stricter(Decision{Verdict: Allow}, ruled)
	for i, r := range byPart {
		if reaches[i] == looks {
			continue
		}
		if r == nil || !r.opensPlan() {
			return planRefusal()
		}
		d = Decision{Verdict: Ask, Reason: joinSentences(ruled.Reason, planQuestion)}
	}
	return d
}

// byGrants decides a line that no rule restricts and the mode does not allow.
func (c *callCase) byGrants(line string, parts []part, reaches []reach, byPart []*rule) Decision {
	var missing []string
	onlyExact := false
	for i, p := range parts {
		if byPart[i] != nil || reaches[i] == looks {
			continue
		}
		prefixes := p.prefixesToGrant()
		onlyExact = onlyExact || prefixes == nil || reaches[i] == far
		missing = append(missing, slices.DeleteFunc(prefixes, func(prefix string) bool { return c.granted(prefixGrant + prefix) })...)
	}
	exact := exactChoice(c.dir(), line)
	if !onlyExact && len(missing) == 0 || c.granted(exact.Grants...) {
		return Decision{Verdict: Allow}
	}
	d := Decision{Verdict: Ask, Always: []Choice{exact}}
	if !onlyExact {
		d.Always = []Choice{choiceOfEach(prefixGrant, "", missing)}
	}
	if c.Mode == Auto && !c.Isolated {
		d.Reason = "Commands ask, because " + cmp.Or(c.WhyNotIsolated, "they cannot be isolated here") + "."
	}
	return d
}

func stricter(a, b Decision) Decision {
	if b.Verdict > a.Verdict {
		return b
	}
	return a
}

// byRules returns the strongest rule about a part and its decision, which are
// zero if there is none.
func (c *callCase) byRules(p part) (Decision, *rule) {
	var doubt Decision
	for _, r := range c.rules {
		if !c.matches(r, p) {
			if r.verdict != Allow && isShellTool(c.Tool) && (p.unreadable || slices.ContainsFunc(r.prefixes, p.mayBecome)) {
				doubt = Decision{Verdict: Ask, Reason: "Some commands are restricted, and it cannot be told from its text what this one runs."}
			}
			continue
		}
		if r.verdict == Allow {
			c.allowedBy = append(c.allowedBy, r)
			if byKind(c.Tool, c.Situation) != Allow && (p.redirects && !r.allowRedirection || p.substitutes && !r.allowSubstitution) {
				return stricter(doubt, Decision{Verdict: Ask, Reason: "The rule that allows this command does not allow it a redirection, a substitution or other shell syntax."}), r
			}
		}
		return stricter(r.decision(), doubt), r
	}
	return doubt, nil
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
		for _, p := range c.policy.split(script) {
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
