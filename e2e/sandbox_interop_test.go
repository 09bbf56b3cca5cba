//go:build interop

package e2e

import "testing"

func TestSandboxRunsNpmInstall(t *testing.T) {
	w := sandboxWorld(t)
	w.home = outsideSandbox(t) // so that only the cache is writable in it
	w.setenv("HOME=" + w.home)
	w.write("lib/package.json", `{"name": "lib", "version": "1.0.0"}`)
	w.write("lib/index.js", `console.log("lib is installed")`)
	w.write("package.json", `{}`)
	got := w.useUnattended([]string{"--yolo"}, shellCall(`npm pack ./lib && npm install --offline ./lib-1.0.0.tgz && node -e 'require("lib")' && ls ~/.npm`))
	contains(t, got, "lib is installed", "_cacache")
}
