package serve

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"

	"pollux/internal/host"
)

func TestNothingReachesAClientThatWasDropped(t *testing.T) {
	s := &Server{Host: new(host.Host), Token: "token", Speak: func(client *host.Client, _ io.Reader, out io.Writer) {
		_, _ = io.WriteString(out, "before\n")
		client.Leave()
		_, _ = io.WriteString(out, "cancelled\n")
	}}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handle(t.Context(), w, r) }))
	defer web.Close()
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer token"}}}
	for range 20 { // the last write races the socket's closing
		socket, _, err := websocket.Dial(t.Context(), web.URL+Path, options) //nolint:bodyclose // Dial has closed it
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(newLines(socket, func() {})); string(got) != "before\n" {
			t.Fatalf("the client got %q", got)
		}
	}
}
