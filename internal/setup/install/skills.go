package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	for _, skill := range skills {
		if err := in.prepareSkill(ctx, skill, top, source.Kind == kindLink, stage); err != nil {
			return nil, fmt.Errorf("skill %s: %w", skill.Name, err)
		}
		s.line("  %s: %s", skill.Name, skill.Description)
		if place := filepath.Join(stage.parent, skill.Name); exists(place) {
			s.line("    It replaces %s", place)
		}
	}
	if err := in.Consent(ctx, s.String()); err != nil {
		return nil, err
	}
	for _, skill := range skills {
		if err := stage.put(stage.path("skills", skill.Name), skill.Name); err != nil {
			return folders, err
		}
		folders = append(folders, filepath.Join(stage.parent, skill.Name))
	}
	return folders, nil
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
func (in *Installer) prepareSkill(ctx context.Context, skill custom.Skill, top string, link bool, stage *stage) error {
	dir, prepared := realpath.Of(skill.Dir), stage.path("skills", skill.Name)
	if err := checkName(skill.Name); err != nil {
		return err
	}
	if link {
		if realpath.Within(dir, filepath.Join(realpath.Of(stage.parent), skill.Name)) {
			return errors.New("it already lies where the link would go")
		}
		return errors.Join(os.MkdirAll(filepath.Dir(prepared), 0o700), os.Symlink(dir, prepared))
	}
	if !realpath.Within(dir, realpath.Of(top)) {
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
