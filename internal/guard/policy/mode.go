package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Mode is how much the agent may do without asking. Its values are the ids
// that ACP clients and policy files use.
type Mode string

const (
	Default  Mode = "default"
	AutoEdit Mode = "autoEdit"
	Auto     Mode = "auto" // edits and commands run unasked, the commands in isolation
	Yolo     Mode = "yolo"
	Plan     Mode = "plan"
)

func allModes() []Mode { return []Mode{Default, AutoEdit, Auto, Yolo, Plan} }

// StricterThan reports whether m is a mode that lets less run unasked than other.
func (m Mode) StricterThan(other Mode) bool {
	loosening := []Mode{Plan, Default, AutoEdit, Auto, Yolo}
	return slices.Contains(loosening[:max(0, slices.Index(loosening, other))], m)
}

// ParseMode accepts a mode's id or the flag's spelling, auto_edit.
func ParseMode(name string) (Mode, error) {
	id := strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", "")
	for _, mode := range allModes() {
		if strings.EqualFold(id, string(mode)) {
			return mode, nil
		}
	}
	return "", fmt.Errorf("unknown approval mode %q: use default, auto_edit, auto, yolo or plan", name)
}
