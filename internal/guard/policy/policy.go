// Package policy decides whether a tool call runs, is put to the user, or is
// refused. It reads its files once, in [New], and looks at the workspace to judge a command.
package policy

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"pollux/internal/fs/ignore"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// Files lists policy files, or folders of them, by who wrote them. They need not
// exist. Any rule of a later field beats all those of an earlier one.
type Files struct {
	Extension []string // can only restrict
	Project   []string
	User      []string
	Admin     []string // named by a flag or setting; they count as User if System has a file
	System    []string // the machine's own
}

// Options is what a [Policy] is made from. An entry of a list is a tool's name
// or run_shell_command(PREFIX).
type Options struct {
	Files                Files
	Core                 []string // unless nil, the only built-in tools on offer
	Allowed              []string // tools.allowed and --allowed-tools
	Exclude              []string
	ConfirmationRequired []string
	DisableAlwaysAllow   bool
	Roots                []string // the workspace's folders, with symbolic links resolved
	Guarded              []string // more files and folders whose edits always ask
	Scratch              string   // a folder that counts as the workspace's, even in a guarded one

	// What a command would meet.
	PowerShell bool
	Env        func() []string // its environment, as NAME=value; the process's own if nil
	Ignore     ignore.Options  // the rules that hide files from the model, besides git's
}

// Policy is safe for concurrent use.
type Policy struct {
	// Ignored says which entries and rules have no effect, and why.
	Ignored []string

	rules    []rule // strongest first
	core     []rule // nil if every built-in tool is on offer
	narrowed bool   // Allowed lists commands, so the others ask even in yolo
	noGrants bool
	roots    []string
	guarded  []string
	scratch  string

	powerShell bool
	split      splitter
	env        func() []string
	ignore     ignore.Options
}

// New reads the policy files. A restriction that it cannot honour is an error.
func New(options Options) (*Policy, error) {
	f := options.Files
	p := &Policy{
		noGrants: options.DisableAlwaysAllow, roots: options.Roots, scratch: options.Scratch,
		powerShell: options.PowerShell, split: splitBash, env: options.Env, ignore: options.Ignore,
		guarded: slices.Concat(options.Guarded, f.Extension, f.Project, f.User, f.Admin, f.System),
	}
	p.ignore.NoGit = true
	if p.powerShell {
		p.split = splitPowerShell
	}
	if p.env == nil {
		p.env = os.Environ
	}
	if err := p.addFiles(f); err != nil {
		return nil, err
	}
	if err := p.addSettings(options); err != nil {
		return nil, err
	}
	p.Ignored = append(p.Ignored, misspellings(p.rules)...)
	slices.SortStableFunc(p.rules, func(a, b rule) int {
		return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(b.verdict, a.verdict))
	})
	return p, nil
}

// Describe returns a line for each rule in force, strongest first, with its source.
func (p *Policy) Describe() []string {
	var lines []string
	for _, r := range p.core {
		lines = append(lines, fmt.Sprintf("offer %s (%s)", r.subject, r.source))
	}
	for _, r := range p.rules {
		if !r.trusted {
			lines = append(lines, fmt.Sprintf("%s %s (%s)", r.verdict, r.subject, r.source))
		}
	}
	return lines
}

// Situation is what a decision depends on besides the call.
type Situation struct {
	Mode     Mode
	CanAsk   bool     // somebody is there to answer
	Subagent string   // the caller's name; empty for the main agent
	Grants   []string // from every [Choice] that the user has made in this session

	Confined bool // commands run in the sandbox
	// Isolated says that the sandbox also keeps them from the network and from
	// credentials. Without it, [Auto] asks before commands.
	Isolated       bool
	WhyNotIsolated string // completes "Commands ask, because"
}

// Call is a prepared tool call.
type Call struct {
	Tool   *tool.Tool
	Args   jsonx.Raw
	Action *tool.Action
}

// Verdict is ordered by strictness.
type Verdict int

const (
	Allow Verdict = iota + 1
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"undecided", "allow", "ask", "deny"}[v] }

// Decision is the answer for one call.
type Decision struct {
	Verdict Verdict
	// Reason tells the model why a call is denied. With Ask it is for the user,
	// and empty when there is nothing unusual to say.
	Reason  string
	ForUser string   // with Deny, why, and how to allow it if there is a way
	Always  []Choice // with Ask, the answers on offer besides yes and no
}

// Choice is a way to say yes to this call and to others like it.
type Choice struct {
	ID     string // proceed_always, proceed_always_tool or proceed_always_server
	Label  string
	Grants []string // to be kept with the session and passed back in [Situation]
	Mode   Mode     // if set, the session changes to this mode, and there are no grants
}
