package policy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pollux/internal/sys/realpath"
	"pollux/internal/tool"
)

// caution is why a person must see a call although a mode, rule or grant allows it.
type caution struct {
	reason string
	remedy string // how it can be allowed beforehand
	always []Choice
}

// cautions returns every reason to ask, so that a yes is an informed one.
func (c *callCase) cautions() []caution {
	var all []caution
	if c.Action.Caution != "" && !c.namesHosts() && !c.namesFiles(c.Action.Outside) {
		all = append(all, caution{reason: c.Action.Caution, remedy: "A policy rule whose argsPattern names the address or file allows it."})
	}
	if c.escapes() {
		all = append(all, caution{reason: "This command asks to run with " + c.Action.Escape + ".",
			remedy: "--yolo with --sandbox=false allows it."})
	}
	if c.Mode == Yolo {
		return all
	}
	if secrets := c.policy.shortenAll(c.secrets); len(secrets) > 0 && !c.namesFiles(secrets) {
		all = append(all, caution{reason: "This touches " + someOf(secrets) + ", which may hold secrets.",
			remedy: "--yolo, or a policy rule that names the file, allows it."})
	}
	if outside := c.Action.Outside; len(outside) > 0 && c.Action.Caution == "" && !c.namesFiles(outside) && !c.mayReadOutside() {
		all = append(all, c.outsideCaution())
	}
	if len(c.Action.Changes) > 0 {
		if reason := c.editCaution(); reason != "" {
			all = append(all, caution{reason: reason, remedy: "--yolo allows it."})
		}
	}
	return all
}

// networkEscape is the one [tool.Action.Escape] that keeps the command in the sandbox.
const networkEscape = "the network"

// escapes reports whether a command asks for something that it would not have anyway.
func (c *callCase) escapes() bool {
	if c.Isolated {
		return c.Action.Escape != ""
	}
	return c.Confined && c.Action.Escape != "" && c.Action.Escape != networkEscape
}

func (c *callCase) outsideCaution() caution {
	asked := caution{reason: "This reaches outside the workspace, to " + someOf(c.Action.Outside) + ".",
		remedy: "--include-directories adds a folder to the workspace."}
	if !c.readsOnly() {
		return asked
	}
	var folders []string
	for _, path := range c.Action.Outside {
		folder := leadsTo(path)
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			folder = filepath.Dir(folder)
		}
		if home, _ := os.UserHomeDir(); filepath.Dir(folder) == folder || realpath.Within(leadsTo(home), folder) {
			return asked // too much to give away for one file
		}
		folders = append(folders, folder)
	}
	asked.always = []Choice{choiceOfEach(folderGrant, "reading in ", folders)}
	return asked
}

func (c *callCase) readsOnly() bool { return c.Tool.Kind == tool.Read || c.Tool.Kind == tool.Search }

func (c *callCase) mayReadOutside() bool {
	var folders []string
	for _, grant := range c.Grants {
		if folder, ok := strings.CutPrefix(grant, folderGrant); ok {
			folders = append(folders, folder)
		}
	}
	return c.readsOnly() && !slices.ContainsFunc(c.Action.Outside, func(path string) bool { return !realpath.Within(leadsTo(path), folders...) })
}

// namesHosts reports whether the user's pattern matches each host of the call.
func (c *callCase) namesHosts() bool {
	return c.singledOut(c.Action.Hosts, func(pattern *regexp.Regexp) string {
		return strings.Join(pattern.FindAllString(c.stableArgs(""), -1), " ")
	})
}

// namesFiles reports whether the user's rule spells out the name of each file.
// A wildcard was not written with them in mind.
func (c *callCase) namesFiles(paths []string) bool {
	var names []string
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return c.singledOut(names, func(pattern *regexp.Regexp) string { return strings.ReplaceAll(pattern.String(), `\`, "") })
}

// singledOut reports whether the user's own rules allow the call and hold each
// of the names. A rule about one must not carry another along.
func (c *callCase) singledOut(names []string, evidence func(*regexp.Regexp) string) bool {
	var matched []string
	for _, r := range c.allowedBy {
		if r.rank < rankOf(userTier, 0) {
			continue
		}
		for _, prefix := range r.prefixes {
			matched = append(matched, prefix...)
		}
		if r.pattern != nil {
			matched = append(matched, evidence(r.pattern))
		}
	}
	text := strings.ToLower(strings.Join(matched, " "))
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		return !regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToLower(name)) + `($|[^\w.-])`).MatchString(text)
	})
}

func (p *Policy) shortenAll(paths []string) []string {
	var short []string
	for _, path := range paths {
		short = append(short, p.shorten(path))
	}
	return slices.Compact(slices.Sorted(slices.Values(short)))
}

func someOf(names []string) string {
	const shown = 5
	if len(names) > shown {
		return strings.Join(names[:shown], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}
