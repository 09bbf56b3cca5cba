package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pollux/internal/setup/custom"
	"pollux/internal/sys/realpath"
)

func (in *Installer) skillsDir(scope Scope) string {
	if scope == Workspace {
		return in.Homes.WorkspaceSkills(in.Dir)
	}
	return filepath.Join(in.Homes.Pollux, "skills")
}

// InstallSkills installs or links the skills that a source has under the folder within,
// in place of their namesakes. It returns their folders.
func (in *Installer) InstallSkills(ctx context.Context, source Source, within string, scope Scope) (folders []string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot install %s: %w", source, err)
		}
	}()
	if within != "" && !filepath.IsLocal(within) {
		return nil, fmt.Errorf("the path %q lies outside it", within)
	}
	stage, err := in.openStage(ctx, in.skillsDir(scope))
	if err != nil {
		return nil, err
	}
	defer stage.close()
	top, err := in.fetch(ctx, source, stage)
	if err != nil {
		return nil, err
	}
	skills, err := in.findSkills(top, within)
	if err != nil {
		return nil, err
	}
	var s summary
	s.line("Skills from %s. The model follows them, and may run their scripts.", source)
	installed, _ := custom.Skills([]custom.Dir{{Path: stage.parent}}, nil) // a broken one goes by its folder
	var names []string
	for _, skill := range skills {
		name, err := skillFolder(skill, installed, stage.parent)
		if err == nil {
			err = in.prepareSkill(ctx, skill, name, top, source.Kind == kindLink, stage)
		}
		if err != nil {
			return nil, fmt.Errorf("skill %s: %w", skill.Name, err)
		}
		names = append(names, name)
		s.line("  %s: %s", skill.Name, skill.Description)
		if place := filepath.Join(stage.parent, name); exists(place) {
			s.line("    It replaces %s", place)
		}
	}
	if err := in.Consent(ctx, s.String()); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := in.putSkill(stage, name); err != nil {
			return folders, err
		}
		folders = append(folders, filepath.Join(stage.parent, name))
	}
	return folders, nil
}

// skillFolder returns the name of the folder in parent that a skill takes: its
// namesake's, or else its own name as Gemini CLI spells it on the disk.
func skillFolder(skill custom.Skill, installed []custom.Skill, parent string) (string, error) {
	if i := slices.IndexFunc(installed, func(s custom.Skill) bool { return s.Name == skill.Name && s.Dir != parent }); i >= 0 {
		return filepath.Base(installed[i].Dir), nil
	}
	name := regexp.MustCompile(`[/\\:*?"<>|]`).ReplaceAllString(skill.Name, "-")
	if i := slices.IndexFunc(installed, func(s custom.Skill) bool { return strings.EqualFold(s.Dir, filepath.Join(parent, name)) }); i >= 0 {
		return "", fmt.Errorf("%s holds the skill %s; rename that folder, or uninstall it", installed[i].Dir, installed[i].Name)
	}
	return name, checkName(name)
}

// putSkill keeps a folder that differs from its successor, since the user may have written it.
func (in *Installer) putSkill(stage *stage, name string) error {
	prepared, place := stage.path("skills", name), filepath.Join(stage.parent, name)
	if info, err := os.Lstat(place); err != nil || info.Mode().Type() == fs.ModeSymlink {
		return stage.put(prepared, name)
	}
	old, oldErr := digestOf(place)
	if fresh, err := digestOf(prepared); err == nil && oldErr == nil && fresh == old {
		return stage.put(prepared, name)
	}
	kept, err := stage.putKeeping(prepared, name)
	if err == nil {
		in.Warn(fmt.Sprintf("the old copy of %s is kept in %s", name, kept))
	}
	return err
}

// findSkills looks in a folder and those just inside it, or else in its "skills".
func (in *Installer) findSkills(top, within string) ([]custom.Skill, error) {
	// An archive's only folder is taken for its top, though a user may name it.
	within = filepath.Clean(within)
	if first, rest, _ := strings.Cut(filepath.ToSlash(within), "/"); first == filepath.Base(top) && !exists(filepath.Join(top, within)) {
		within = rest
	}
	for _, dir := range []string{filepath.Join(top, within), filepath.Join(top, within, "skills")} {
		skills, problems := custom.Skills([]custom.Dir{{Path: dir}}, nil)
		for _, problem := range problems {
			in.Warn(strings.TrimPrefix(problem.Error(), top+string(filepath.Separator)))
		}
		if len(skills) > 0 {
			return skills, nil
		}
	}
	return nil, errors.New("it has no SKILL.md with a name and a description; --path names the folder to look in")
}

// prepareSkill puts a copy of a skill, or a link to it, in the stage.
func (in *Installer) prepareSkill(ctx context.Context, skill custom.Skill, name, top string, link bool, stage *stage) error {
	dir, prepared := realpath.Of(skill.Dir), stage.path("skills", name)
	switch {
	case exists(prepared):
		return fmt.Errorf("another skill of this source takes the folder %s; --path chooses one", name)
	case realpath.Within(dir, filepath.Join(realpath.Of(stage.parent), name)):
		return errors.New("it already lies where it would go")
	case link:
		return errors.Join(os.MkdirAll(filepath.Dir(prepared), 0o700), os.Symlink(dir, prepared))
	case !realpath.Within(dir, realpath.Of(top)):
		return errors.New("its folder is a link that leads outside the source")
	}
	if err := copyFolder(ctx, dir, prepared, in.limits); err != nil {
		return err
	}
	return checkLinks(prepared)
}

// UninstallSkill removes a skill of a scope by its name or its folder's, and
// returns that folder. What a link leads to stays.
func (in *Installer) UninstallSkill(ctx context.Context, name string, scope Scope) (string, error) {
	dir := in.skillsDir(scope)
	folder := filepath.Join(dir, name)
	skills, _ := custom.Skills([]custom.Dir{{Path: dir}}, nil) // a broken one goes by its folder
	if i := slices.IndexFunc(skills, func(s custom.Skill) bool { return strings.EqualFold(s.Name, name) }); i >= 0 {
		folder = skills[i].Dir
	}
	if filepath.Dir(folder) != dir || !exists(folder) {
		return "", fmt.Errorf("skill %q is not installed in the %s scope; pollux skills disable switches off one from elsewhere", name, scope)
	}
	stage, err := in.openStage(ctx, dir)
	if err != nil {
		return "", err
	}
	defer stage.close()
	return folder, stage.remove(filepath.Base(folder))
}

// SwitchSkill enables or disables a skill, wherever it comes from.
func (in *Installer) SwitchSkill(name string, scope Scope, on bool) error {
	return in.choose(filepath.Join(in.Homes.Pollux, "skill-enablement.json"), name, scope, on)
}
