package agent

import "slices"

// Masked returns an approval whose diffs hold no more of a secret than the log would.
func (s *Session) Masked(approval *Approval) *Approval {
	if approval == nil {
		return nil
	}
	masked, mask := *approval, s.configured.Load().Context.Mask
	masked.Diffs = slices.Clone(masked.Diffs)
	for i, diff := range masked.Diffs {
		masked.Diffs[i].Old, masked.Diffs[i].New = mask(diff.Old), mask(diff.New)
	}
	return &masked
}
