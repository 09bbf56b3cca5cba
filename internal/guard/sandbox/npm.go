package sandbox

import (
	"os"
	"regexp"
	"strings"
	"sync"

	"pollux/internal/fs/textfile"
)

// npmSetting matches what says where packages come from and whether their
// scripts run, unless it has a login in it.
var npmSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*((@[\w.-]+:)?registry|ignore-scripts|cafile|strict-ssl|save-exact|min-release-age)\s*=[^@]*$`)
})

// npmWithoutLogins returns a variable that gives npm a stand-in for the hidden
// ~/.npmrc. With none, it would seek a company's packages in the public registry.
func (s *Sandbox) npmWithoutLogins() []string {
	if s.npmrc == "" || !exists(s.npmrc) {
		text, _ := textfile.Read(s.env.folder("", ".npmrc"))
		var kept []byte
		for line := range strings.Lines(string(text)) {
			if npmSetting().MatchString(line) {
				kept = append(kept, line...)
			}
		}
		if kept == nil || s.env.path("NPM_CONFIG_USERCONFIG", s.env.path("npm_config_userconfig", "")) != "" {
			return nil
		}
		file, err := os.CreateTemp(s.options.Scratch, "npmrc-")
		if err != nil {
			return nil
		}
		defer file.Close()
		if _, err := file.Write(kept); err != nil {
			return nil
		}
		s.npmrc = file.Name()
	}
	return []string{"NPM_CONFIG_USERCONFIG=" + s.npmrc}
}
