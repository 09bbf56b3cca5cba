package serve

import (
	"strings"
	"testing"
)

func TestTheGeneratedTokenStaysOnThisMachine(t *testing.T) {
	file := TokenFile(t.TempDir())
	token, err := ServerToken("", file)
	if again, _ := ServerToken("", file); err != nil || again != token {
		t.Fatalf("the token changed, or: %v", err)
	}
	for _, address := range []string{"ws://127.0.0.1:1", "ws://LOCALHOST:1/acp", "wss://[::1]:1/"} {
		if remote, err := NewRemote(address, "", file); err != nil || remote.token != token || !strings.HasSuffix(remote.url, Path) || remote.url != strings.ToLower(remote.url) {
			t.Errorf("%s: %v", address, err)
		}
	}
	for address, why := range map[string]string{"wss://example.invalid": "no token", "ws://example.invalid": "in the clear", "http://localhost": "takes a URL"} {
		if _, err := NewRemote(address, "", file); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: %v", address, err)
		}
	}
}
