package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pollux/internal/setup/config"
	"pollux/internal/setup/custom"
	"pollux/internal/setup/install"
)

func (a *program) skillsCommand() *cobra.Command {
	c := &installRun{program: a}
	add := withScope(command("install SOURCE", "Install from a git URL, an archive or a folder", 1, 1, c.installSkills), install.User)
	add.Flags().StringVar(&c.path, "path", "", "Look in this `FOLDER` of the source")
	add.Flags().StringVar(&c.ref, "ref", "", "Install this branch, tag or commit `REF`")
	list := command("list", "List the skills of this folder, also the disabled ones", 0, 0, c.listSkills)
	list.Flags().Bool("all", false, "Has no effect: Pollux has no built-in skills")
	return c.group("skills", "Install and remove skills", add,
		withScope(command("link PATH", "Use a folder's skills where they lie", 1, 1, c.linkSkills), install.User), list,
		withScope(command("enable NAME", "Use a skill again", 1, 1, c.switchSkill(true)), install.User),
		withScope(command("disable NAME", "Stop using a skill", 1, 1, c.switchSkill(false)), install.Workspace),
		withScope(command("uninstall NAME", "Remove a skill", 1, 1, c.uninstallSkill), install.User))
}

func (c *installRun) installSkills(ctx context.Context, operands []string) error {
	source, err := install.ParseSource(operands[0], c.ref)
	if err != nil {
		return err
	}
	return c.addSkills(ctx, source, "installed")
}

func (c *installRun) linkSkills(ctx context.Context, operands []string) error {
	source, err := install.ParseLink(operands[0])
	if err != nil {
		return err
	}
	return c.addSkills(ctx, source, "linked")
}

func (c *installRun) addSkills(ctx context.Context, source install.Source, done string) error {
	folders, err := c.installer.InstallSkills(ctx, source, c.path, c.scope)
	for _, folder := range folders {
		err = errors.Join(err, c.say("Skill %q %s: %s", filepath.Base(folder), done, folder))
	}
	return err
}

func (c *installRun) uninstallSkill(ctx context.Context, operands []string) error {
	folder, err := c.installer.UninstallSkill(ctx, operands[0], c.scope)
	if err != nil {
		return err
	}
	return c.say("Skill %q uninstalled: %s", operands[0], folder)
}

// skills returns those of this folder, whether enabled or not.
func (c *installRun) skills() []custom.Skill {
	var dirs []custom.Dir
	for _, source := range c.settings.SkillDirs {
		dirs = append(dirs, custom.Dir{Path: source.Path, Expand: source.Expand})
	}
	skills, problems := custom.Skills(dirs, nil)
	for _, problem := range problems {
		c.warn(problem.Error())
	}
	return skills
}

func isEnabled(skill string, settings *config.Config) bool {
	return !slices.ContainsFunc(settings.Skills.Disabled, func(name string) bool { return strings.EqualFold(name, skill) })
}

func (c *installRun) listSkills(context.Context, []string) error {
	var lines []string
	for _, skill := range c.skills() {
		lines = append(lines, skill.Name+", "+switched(isEnabled(skill.Name, c.settings)), "  "+skill.Description, "  Path: "+skill.Dir)
	}
	return c.say("%s", cmp.Or(strings.Join(lines, "\n"), "This folder has no skills."))
}

func (c *installRun) switchSkill(on bool) func(context.Context, []string) error {
	return func(_ context.Context, operands []string) error {
		skills := c.skills()
		i := slices.IndexFunc(skills, func(s custom.Skill) bool { return strings.EqualFold(s.Name, operands[0]) })
		if i < 0 {
			return fmt.Errorf("this folder has no skill %q; see pollux skills list", operands[0])
		}
		name := skills[i].Name
		if err := c.installer.SwitchSkill(name, c.scope, on); err != nil {
			return err
		}
		if settings, err := c.localConfig(); err != nil {
			return err
		} else if on && !isEnabled(name, settings) {
			return fmt.Errorf("skill %s stays off: the system's settings disable it", name)
		}
		return c.say("Skill %q %s in the %s scope.", name, switched(on), c.scope)
	}
}
