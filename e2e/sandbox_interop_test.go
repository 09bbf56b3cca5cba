//go:build interop

package e2e

import (
	"archive/zip"
	"io"
	"os"
	"os/exec"
	"testing"
)

func TestSandboxRunsNpmInstall(t *testing.T) {
	w := sandboxWorld(t)
	w.home = outsideSandbox(t) // so that only the cache is writable in it
	w.setenv("HOME="+w.home, "npm_config_update_notifier=false")
	w.write("lib/package.json", `{"name": "lib", "version": "1.0.0"}`)
	w.write("lib/index.js", `console.log("lib is installed")`)
	w.write("package.json", `{}`)
	got := w.useUnattended([]string{"--yolo"}, shellCall(`npm pack ./lib && npm install --offline ./lib-1.0.0.tgz && node -e 'require("lib")' && ls ~/.npm`))
	contains(t, got, "lib is installed", "_cacache")
}

// runsConfined runs a command in both kinds of sandbox, with a home folder that it may not write.
func runsConfined(t *testing.T, program string, prepare func(*world), command, want string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(err)
	}
	for _, mode := range []string{"yolo", "auto"} {
		t.Run(mode, func(t *testing.T) {
			w := isolatedWorld(t)
			prepare(w)
			contains(t, w.useUnattended([]string{"--approval-mode", mode}, shellCall(command)), want)
		})
	}
}

func TestSandboxRunsUvx(t *testing.T) {
	const wheel = "hi-1.0-py3-none-any.whl"
	runsConfined(t, "uvx", func(w *world) {
		file := must(os.Create(w.path(wheel)))
		defer file.Close()
		archive := zip.NewWriter(file)
		for name, text := range map[string]string{
			"hi.py":                             `def main(): print("from the wheel")`,
			"hi-1.0.dist-info/METADATA":         "Metadata-Version: 2.1\nName: hi\nVersion: 1.0\n",
			"hi-1.0.dist-info/WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"hi-1.0.dist-info/entry_points.txt": "[console_scripts]\nhi = hi:main\n",
			"hi-1.0.dist-info/RECORD":           "",
		} {
			must(io.WriteString(must(archive.Create(name)), text))
		}
		check(archive.Close())
	}, "uvx --offline --from ./"+wheel+" hi", "from the wheel")
}

func TestSandboxRunsChromium(t *testing.T) {
	command := `chromium --headless --disable-gpu --no-first-run --disable-background-networking --host-resolver-rules="MAP * ~NOTFOUND" --dump-dom page.html`
	if os.Geteuid() == 0 {
		command += " --no-sandbox" // its own, which it refuses to root
	}
	runsConfined(t, "chromium", func(w *world) { w.write("page.html", "<body><script>document.write('drawn ' + 6 * 7)</script>") }, command, "drawn 42")
}
