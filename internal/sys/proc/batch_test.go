package proc

import "testing"

func TestBatchFilesGetLiteralArguments(t *testing.T) {
	got, err := batchLine(`C:\Program Files\nodejs\npx.CMD`, []string{"-y", "@scope/server", "", "a&b", `say "hi" & \"`, "%PATH%", `C:\a b\`})
	want := `cmd.exe /e:on /v:off /d /s /c ""C:\Program Files\nodejs\npx.CMD" -y @scope/server "" "a&b" "say ""hi"" & \\""" "%%cd:~,%PATH%%cd:~,%" "C:\a b\\""`
	if got != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
	if got, err := batchLine("node.exe", []string{"a\nb"}); got != "" || err != nil {
		t.Errorf("a program got %q, %v", got, err)
	}
	if _, err := batchLine("run.bat. ", []string{"a\nb"}); err == nil {
		t.Error("a line break was let through")
	}
}
