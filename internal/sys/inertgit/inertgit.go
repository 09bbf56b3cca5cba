// Package inertgit runs git for Pollux's own questions about a repository, whose
// config a confined command may have written.
package inertgit

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"
)

// Command returns git without the monitor, hooks and transports that a config can
// name. A partial clone starts a transport whenever it misses an object. Filters
// stay on, so a caller that has git read files must look for those first.
func Command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	// Older gits know only the second. It needs a name that no alias can give a helper.
	cmd.Env = append(slices.Clip(env), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=_")
	cmd.WaitDelay = time.Second // a wrapper's children may hold the output open
	return cmd
}
