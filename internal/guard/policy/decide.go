package policy

import (
	"cmp"
	"slices"

	"pollux/internal/tool"
)

const (
	coreReason  = "The tools.core setting does not include this."
	usualRemedy = "--allowed-tools, a policy rule or --approval-mode allows it."
)

func refusal(forModel, forUser string) Decision {
	return Decision{Verdict: Deny, Reason: forModel, ForUser: forUser}
}

func planRefusal() Decision {
	return refusal("Plan mode changes nothing, so this call was not run. Keep to reading and to commands that only look, and present a plan.",
		"Plan mode changes nothing. Choose another mode to allow this.")
}

// unattendedRefusal answers a question that nobody is there to hear.
func unattendedRefusal(question, remedy string) Decision {
	return refusal(
		joinSentences(question, "This needs the user's approval, and there is nobody to ask in this run. Do not try it another way. For the user: "+remedy),
		joinSentences(question, "This needs approval, and there is nobody to ask in this run. "+remedy))
}

// Offered reports whether t is declared to the model: whether some mode could
// use it. The mode, the grants and the sandbox of s make no difference, so that
// a session's requests keep their prefix.
func (p *Policy) Offered(t *tool.Tool, s Situation) bool {
	return slices.ContainsFunc(allModes(), func(mode Mode) bool {
		return p.bestCase(t, Situation{Mode: mode, CanAsk: s.CanAsk, Subagent: s.Subagent}).Verdict != Deny
	})
}

// Screen is [Policy.Decide] before the arguments are known. It denies if no
// call of t could run in s, so that no hook fires and nothing is prepared in
// vain, and the model can be told beforehand. Otherwise it allows.
func (p *Policy) Screen(t *tool.Tool, s Situation) Decision {
	best := p.bestCase(t, s)
	switch {
	case best.Verdict == Deny:
		return best
	case t.Kind == tool.SwitchMode && !s.CanAsk:
		const reason = "There is nobody to approve a plan in this run, so the mode cannot change."
		return refusal(reason+" Give your plan as your answer.", reason)
	case best.Verdict == Ask && !s.CanAsk:
		return unattendedRefusal("", usualRemedy)
	}
	return Decision{Verdict: Allow}
}

// inCore applies tools.core, which leaves alone MCP tools and those that lead to them.
func (p *Policy) inCore(t *tool.Tool) bool {
	return p.core == nil || t.MCP != nil || t.Name == "search_tools" || t.Name == "call_tool" ||
		slices.ContainsFunc(p.core, func(r rule) bool { return r.names(t, "") })
}

// changesInPlan reports whether t is a tool that plan mode holds back whole.
// Commands are judged one by one.
func changesInPlan(t *tool.Tool, mode Mode) bool {
	return mode == Plan && !t.ReadOnly && t.Kind != tool.Think && t.Kind != tool.SwitchMode && !isShellTool(t)
}

func isShellTool(t *tool.Tool) bool { return t.MCP == nil && t.Name == shellTool }

// bestCase returns the most lenient decision that any call of t could get.
func (p *Policy) bestCase(t *tool.Tool, s Situation) Decision {
	if !p.inCore(t) {
		return refusal(coreReason, coreReason)
	}
	best := byKind(t, s)
	if isShellTool(t) || !p.noGrants && t.Kind != tool.Edit && len(s.Grants) > 0 {
		best = Allow
	}
	byRules, opensPlan := Deny, false
	for i := range p.rules {
		r := &p.rules[i]
		if !r.applies(t, "", s) {
			continue
		}
		byRules, opensPlan = min(byRules, r.verdict), opensPlan || r.opensPlan()
		if !r.conditional() {
			if byRules == Deny {
				return r.decision()
			}
			best = byRules
			break
		}
	}
	switch {
	case !changesInPlan(t, s.Mode):
		return Decision{Verdict: min(best, byRules)}
	case opensPlan:
		return Decision{Verdict: Ask}
	}
	return planRefusal()
}

// Decide answers for one call. It never returns Ask when nobody can be asked.
func (p *Policy) Decide(call Call, s Situation) Decision {
	if !p.inCore(call.Tool) {
		return refusal(coreReason, coreReason)
	}
	if p.noGrants {
		s.Grants = nil
	}
	c := newCase(p, call, s)
	var d Decision
	if call.Action.Command != "" && !changesInPlan(call.Tool, s.Mode) {
		d = c.decideCommand(call.Action.Command)
	} else {
		d = c.decideTool()
	}
	if d.Verdict == Deny {
		return d
	}
	if call.Tool.Kind == tool.SwitchMode && !call.Tool.ReadOnly {
		d = Decision{Verdict: Ask}
	}
	remedy := ""
	for i, caution := range c.cautions() {
		if i > 0 || d.Verdict != Allow {
			caution.always = nil // it would not spare the next question
		}
		d = Decision{Verdict: Ask, Reason: joinSentences(d.Reason, caution.reason), Always: caution.always}
		remedy = cmp.Or(remedy, caution.remedy)
	}
	if d.Verdict == Ask && !s.CanAsk {
		return unattendedRefusal(d.Reason, cmp.Or(remedy, usualRemedy))
	}
	if p.noGrants {
		d.Always = nil
	}
	return d
}

func joinSentences(first, second string) string {
	if first == "" {
		return second
	}
	return first + "\n" + second
}

const planQuestion = "This would make a change in plan mode."

// decideTool decides a call that is not a command.
func (c *callCase) decideTool() Decision {
	r := c.toolRule()
	if changesInPlan(c.Tool, c.Mode) && (r == nil || r.verdict != Deny) {
		if r == nil || !r.opensPlan() {
			return planRefusal()
		}
		return Decision{Verdict: Ask, Reason: joinSentences(r.reason, planQuestion)}
	}
	if r != nil {
		if r.verdict == Allow {
			c.allowedBy = append(c.allowedBy, r)
		}
		return r.decision()
	}
	if byKind(c.Tool, c.Situation) == Allow {
		return Decision{Verdict: Allow}
	}
	choices := toolChoices(c.Call)
	if slices.ContainsFunc(choices, func(choice Choice) bool { return c.granted(choice.Grants...) }) {
		return Decision{Verdict: Allow}
	}
	return Decision{Verdict: Ask, Always: choices}
}

// toolRule returns the strongest rule about a call that is not a command, or nil.
func (c *callCase) toolRule() *rule {
	for _, r := range c.rules {
		if !r.conditional() || r.pattern != nil && r.pattern.MatchString(c.stableArgs("")) {
			return r
		}
	}
	return nil
}

// byKind is the verdict when no rule and no grant speaks.
func byKind(t *tool.Tool, s Situation) Verdict {
	var runs bool
	switch {
	case s.Mode == Yolo:
		runs = true
	case t.MCP != nil: // what a server says of its own tools waives nothing
	case t.Kind == tool.Read, t.Kind == tool.Search, t.Kind == tool.Think, t.Kind == tool.SwitchMode, t.Name == "stop_process":
		runs = true
	case t.Kind == tool.Edit:
		runs = s.Mode == AutoEdit || s.Mode == Auto
	case t.Kind == tool.Fetch: // not in Auto, where an address would carry out what the sandbox keeps in
		runs = s.Mode == AutoEdit
	case t.Kind == tool.Execute:
		runs = s.Mode == Auto && s.Isolated
	case t.Name == skillTool:
		runs = s.Mode == Auto
	}
	if runs {
		return Allow
	}
	return Ask
}
