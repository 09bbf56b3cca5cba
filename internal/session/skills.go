package session

import "slices"

// SkillTool is the tool whose results stay in force after a compaction.
const SkillTool = "activate_skill"

// skill is the instructions of an active skill, and the last result that gave them.
type skill struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// DroppedSkills returns the instructions of the active skills that compaction has taken from the history.
func (c *Conversation) DroppedSkills() (texts []string) {
	if !c.Compacted() {
		return nil
	}
	kept := addSkills(nil, c.Context())
	for _, active := range c.skillsUpTo(len(c.live)) {
		if !slices.ContainsFunc(kept, func(s skill) bool { return s.Text == active.Text }) {
			texts = append(texts, active.Text)
		}
	}
	return texts
}

func (c *Conversation) skillsUpTo(end int) []skill {
	return addSkills(slices.Clone(c.base.Skills), c.live[len(c.base.Ending):end])
}

// addSkills leaves out what a provider has rejected, which would fail the next request again.
func addSkills(skills []skill, records []*Record) []skill {
	for _, r := range records {
		if result := r.Result(); result != nil && result.Name == SkillTool && result.Response.Output != "" {
			if i := slices.IndexFunc(skills, func(s skill) bool { return s.Text == result.Response.Output }); i >= 0 {
				skills[i].ID = r.ID
			} else {
				skills = append(skills, skill{r.ID, result.Response.Output})
			}
		} else if r.Note != nil && r.Note.Withheld != nil && !r.Note.Withheld.MediaOnly {
			skills = slices.DeleteFunc(skills, func(s skill) bool { return slices.Contains(r.Note.Withheld.Messages, s.ID) })
		}
	}
	return skills
}
