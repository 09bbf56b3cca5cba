package policy

import (
	"slices"

	"pollux/internal/tool"
)

const (
	planReason      = "Plan mode changes nothing, so this tool is not available. Keep to reading, and present a plan."
	coreReason      = "The tools.core setting does not include this."
	nobodyReason    = "This needs the user's approval, and there is nobody to ask in this run. Do not try it another way. "
	usualWayToAllow = "The user can allow it with --allowed-tools, a policy rule or --approval-mode."
)

// Hidden returns why the model is not offered t, or "" if it is. A tool is
// hidden when no call of it could run; the reason answers a model that calls it
// all the same.
func (p *Policy) Hidden(t *tool.Tool, s Situation) (reason string) {
	if reason := p.barred(t, s); reason != "" {
		return reason
	}
	best := p.bestCase(t, s)
	switch {
	case best.Verdict == Deny:
		return best.Reason
	case t.Kind == tool.SwitchMode && !s.CanAsk:
		return "There is nobody to approve a plan in this run, so the mode cannot change. Give your plan as your answer."
	case best.Verdict == Ask && !s.CanAsk:
		return nobodyReason + usualWayToAllow
	}
	return ""
}

// barred returns why t cannot run whatever the rules say, or "".
func (p *Policy) barred(t *tool.Tool, s Situation) string {
	switch {
	case s.Mode == Plan && !t.ReadOnly && t.Kind != tool.Think && t.Kind != tool.SwitchMode:
		return planReason
	case p.core != nil && t.MCP == nil && !slices.ContainsFunc(p.core, func(r rule) bool { return r.names(t, "") }):
		return coreReason
	}
	return ""
}

// bestCase returns the most lenient decision that any call of t could get.
func (p *Policy) bestCase(t *tool.Tool, s Situation) Decision {
	best := Deny
	for i := range p.rules {
		r := &p.rules[i]
		if !r.applies(t, "", s) {
			continue
		}
		best = min(best, r.verdict)
		if !r.conditional() {
			return Decision{Verdict: best, Reason: r.reason}
		}
	}
	if !p.noGrants && len(s.Grants) > 0 {
		return Decision{Verdict: Allow}
	}
	return Decision{Verdict: min(best, byKind(t, s.Mode))}
}

// Decide answers for one call. It never returns Ask when nobody can be asked.
func (p *Policy) Decide(call Call, s Situation) Decision {
	if reason := p.barred(call.Tool, s); reason != "" {
		return Decision{Verdict: Deny, Reason: reason}
	}
	if p.noGrants {
		s.Grants = nil
	}
	c := newCase(p, call, s)
	var d Decision
	if call.Action.Command != "" {
		d = c.decideCommand(call.Action.Command)
	} else {
		d = c.decideTool()
	}
	if d.Verdict != Deny {
		if call.Tool.Kind == tool.SwitchMode && !call.Tool.ReadOnly {
			d = Decision{Verdict: Ask}
		} else if caution := c.caution(); caution != "" {
			d = Decision{Verdict: Ask, Reason: caution}
		}
	}
	if d.Verdict == Ask && !s.CanAsk {
		return Decision{Verdict: Deny, Reason: joinSentences(d.Reason, nobodyReason+c.wayToAllow())}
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

// decideTool decides a call that is not a command.
func (c *callCase) decideTool() Decision {
	if r := c.toolRule(); r != nil {
		return Decision{Verdict: r.verdict, Reason: r.reason}
	}
	if byKind(c.Tool, c.Mode) == Allow {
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
func byKind(t *tool.Tool, mode Mode) Verdict {
	if mode == Yolo {
		return Allow
	}
	// What a server says of its own tools waives nothing.
	if t.MCP != nil {
		return Ask
	}
	switch t.Kind {
	case tool.Read, tool.Search, tool.Think, tool.SwitchMode:
		return Allow
	case tool.Edit, tool.Fetch:
		if mode == AutoEdit {
			return Allow
		}
	}
	return Ask
}
