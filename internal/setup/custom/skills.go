package custom

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/tool"
)

const (
	skillFile = "SKILL.md"
	// maxResources bounds the list of a skill's files that the model is given.
	maxResources = 200
	// claudeDescriptions bounds what skills that nobody set up for us add to every request.
	claudeDescriptions = 16 << 10
)

// Skill is instructions that the model loads when a task calls for them.
type Skill struct {
	Name, Description string // one line each
	// Dir holds SKILL.md and its resources, which the model must be able to read.
	Dir string

	body     []byte
	from     Dir
	userOnly bool // the model may not choose it
}

// Skills returns the skills in dirs that are not disabled, by name.
func Skills(dirs []Dir, disabled []string) ([]Skill, []error) {
	var skipped problems
	skills := map[string]Skill{}
	for _, dir := range dirs {
		for _, entry := range skipped.entries(dir.Path) {
			path := filepath.Join(dir.Path, entry.Name())
			if !strings.EqualFold(entry.Name(), skillFile) {
				path = filepath.Join(path, skillFile)
			}
			skill, err := readSkill(path, dir)
			if textfile.Absent(err) {
				path = otherCase(path)
				skill, err = readSkill(path, dir)
			}
			if err == nil && !skill.userOnly && !slices.ContainsFunc(disabled, func(name string) bool { return strings.EqualFold(name, skill.Name) }) {
				skills[skill.Name] = skill
			} else if err != nil && !textfile.Absent(err) {
				skipped.skip(path, err)
			}
		}
	}
	return byName(skills), skipped
}

// otherCase finds a file as a file system that ignores letter case would.
func otherCase(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), filepath.Base(path)) {
			return filepath.Join(filepath.Dir(path), entry.Name())
		}
	}
	return path
}

func readSkill(path string, dir Dir) (Skill, error) {
	head, body, err := readMarkdown(path)
	if err != nil {
		return Skill{}, err
	}
	// Every start reads every skill, and the YAML parser would be half of that.
	fields := looseHeader(head)
	if !fields.isProse("name") || !fields.isProse("description") {
		if strict, _ := strictHeader(head); strict.text("name") != "" && strict.text("description") != "" {
			fields = strict
		}
	}
	skill := Skill{Dir: filepath.Dir(path), body: body, from: dir}
	if dir.Claude { // where both keys are optional
		paragraph, _, _ := strings.Cut(string(body), "\n\n")
		skill.Name = cmp.Or(fields.text("name"), oneLine(filepath.Base(skill.Dir)))
		skill.Description = cmp.Or(fields.text("description"), fmt.Sprintf("%.300s", oneLine(paragraph)))
		skill.userOnly = strings.HasPrefix(strings.ToLower(fields.text("disable-model-invocation")), "true")
		return skill, nil
	}
	skill.Name, skill.Description, err = fields.identity()
	skill.Description = dir.expand(skill.Description)
	return skill, err
}

// AnnounceSkills returns the part of the system prompt that lists skills, if there are any.
func AnnounceSkills(skills []Skill) string {
	if len(skills) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("# Skills\n\nEach skill holds instructions for one kind of task. When a task fits a description, call activate_skill before you start, and follow what it returns.\n")
	room := claudeDescriptions
	for _, skill := range skills {
		out.WriteString("\n- " + skill.Name)
		if skill.from.Claude {
			room -= len(skill.Description)
		}
		if room >= 0 || !skill.from.Claude {
			out.WriteString(": " + skill.Description)
		}
	}
	return out.String()
}

// SkillArgs are the arguments of activate_skill.
type SkillArgs struct {
	Name string `json:"name"`
}

// ActivateSkill defines the tool that loads one of skills, which must not be empty.
func ActivateSkill(skills []Skill) tool.Definition[SkillArgs] {
	names := make([]string, len(skills))
	for i, skill := range skills {
		names[i] = skill.Name
	}
	return tool.Definition[SkillArgs]{
		Name:        "activate_skill",
		Description: "Loads a skill's instructions and lists the files that come with it.",
		Schema:      `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`,
		Kind:        tool.Other,
		ReadOnly:    true,
		Describe:    func(args SkillArgs) tool.Summary { return tool.Summary{Title: "Use skill " + oneLine(args.Name)} },
		Prepare: func(_ context.Context, args SkillArgs) (*tool.Action, error) {
			i := slices.Index(names, args.Name)
			if i < 0 {
				return nil, fmt.Errorf("there is no skill named %q; the skills are %s", args.Name, strings.Join(names, ", "))
			}
			return &tool.Action{Detail: skills[i].Description, Run: skills[i].activate}, nil
		},
	}
}

func (s Skill) activate(ctx context.Context, _ *tool.Env) (tool.Result, error) {
	var out strings.Builder
	fmt.Fprintf(&out, "<skill name=%q folder=%q>\n%s\n</skill>", s.Name, s.Dir, s.from.expand(string(s.body)))
	if files := s.resources(ctx); len(files) > 0 {
		out.WriteString("\n\nFiles in its folder, to read or run as the instructions say:\n" + strings.Join(files, "\n"))
	}
	return tool.Result{Output: out.String()}, ctx.Err()
}

func (s Skill) resources(ctx context.Context) []string {
	var files []string
	fs.WalkDir(os.DirFS(s.Dir), ".", func(path string, entry fs.DirEntry, err error) error { //nolint:errcheck // the list is only an aid
		switch {
		case err != nil || path == "." || strings.EqualFold(path, skillFile):
		case entry.IsDir() && (entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case len(files) == maxResources:
			files = append(files, "(and more)")
			return fs.SkipAll
		case !entry.IsDir():
			files = append(files, path)
		}
		return ctx.Err()
	})
	return files
}
