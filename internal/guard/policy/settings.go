package policy

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// Settings rank among the user's rules as they do in Gemini CLI.
const (
	trustedServerPriority = 200
	allowedPriority       = 300
	confirmationPriority  = 350
)

func (p *Policy) addSettings(options Options) error {
	p.rules = append(p.rules, rule{verdict: Allow, rank: rankOf(userTier, trustedServerPriority), tools: []string{"*"}, trusted: true})
	if options.Core != nil {
		p.core = []rule{}
	}
	for _, list := range []struct {
		name    string
		entries []string
		into    *[]rule
		base    rule
	}{
		{"tools.core", options.Core, &p.core, rule{verdict: Allow}},
		{"tools.allowed", options.Allowed, &p.rules, rule{verdict: Allow, rank: rankOf(userTier, allowedPriority)}},
		{"tools.confirmationRequired", options.ConfirmationRequired, &p.rules,
			rule{verdict: Ask, rank: rankOf(userTier, confirmationPriority), reason: "The tools.confirmationRequired setting lists this."}},
		{"tools.exclude", options.Exclude, &p.rules, rule{verdict: Deny, rank: math.MaxInt, reason: "The tools.exclude setting forbids this."}},
	} {
		for _, entry := range list.entries {
			r := list.base
			r.source, r.subject = list.name, entry
			switch err := r.setEntry(entry, p.split); {
			case err == nil:
				*list.into = append(*list.into, r)
			case r.verdict == Allow:
				p.Ignored = append(p.Ignored, fmt.Sprintf("%s: %q is ignored: %v.", list.name, entry, err))
			default:
				return fmt.Errorf("%s: %q: %w", list.name, entry, err)
			}
			p.narrowed = p.narrowed || list.name == "tools.allowed" && r.tools[0] == shellTool && strings.Contains(entry, "(")
		}
	}
	return nil
}

// setEntry makes the rule about NAME or run_shell_command(PREFIX).
func (r *rule) setEntry(entry string, split splitter) error {
	name, prefix, narrowed := strings.Cut(strings.TrimSpace(entry), "(")
	r.tools = []string{currentName(strings.TrimSpace(name))}
	if !narrowed {
		// Whoever may run any command gains nothing from a redirection.
		r.allowRedirection, r.allowSubstitution = true, true
		return nil
	}
	prefix, closed := strings.CutSuffix(prefix, ")")
	if !closed {
		return errors.New("the closing parenthesis is missing")
	}
	if r.tools[0] != shellTool {
		return errors.New("only " + shellTool + " takes a prefix in parentheses; for other tools, write a policy rule with argsPattern")
	}
	return r.addPrefix(prefix, split)
}

func (r *rule) addPrefix(prefix string, split splitter) error {
	words, ok := split.plainWords(prefix)
	if !ok && r.verdict != Allow && strings.TrimSpace(prefix) != "" {
		r.phrases = append(r.phrases, withoutSpaces(prefix))
		return nil
	} else if !ok {
		return fmt.Errorf("the prefix %q is not the first words of one command; for pipes and redirections, write a policy rule with commandRegex", prefix)
	}
	r.prefixes = append(r.prefixes, words)
	return nil
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }
