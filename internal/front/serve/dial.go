package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"
)

// Remote is a server to connect to.
type Remote struct {
	url    string
	token  string
	sealed bool // see [sealedTransport]
}

// refusal is a failure to connect that another try would not mend.
type refusal struct{ error }

// NewRemote checks a server's URL. Without a token given, it takes the one in
// the file, which it sends only to this machine.
func NewRemote(address, token, tokenFile string) (*Remote, error) {
	u, err := url.Parse(address)
	// The URL is not quoted until it is known to hold no token.
	if err != nil || u.Scheme != "ws" && u.Scheme != "wss" || u.Hostname() == "" {
		return nil, errors.New("--connect takes a URL such as ws://127.0.0.1:7655/acp or wss://HOST:PORT/acp")
	} else if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("the URL may have no user, query or fragment; the token goes in %s", TokenVariable)
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = Path
	}
	u.Host = strings.ToLower(u.Host) // only so is localhost kept from a proxy
	local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	token = strings.TrimSpace(token)
	sealed := token == "" && u.Scheme == "ws"
	switch {
	case !local && u.Scheme == "ws":
		return nil, fmt.Errorf("%s would send the token in the clear; use wss://, or an SSH tunnel", u)
	case token != "":
		err = checkToken(token, TokenVariable)
	case local:
		token, err = readToken(tokenFile)
	}
	if token == "" && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		err = fmt.Errorf("there is no token for %s; start `pollux serve`, or set %s to the server's token", u, TokenVariable)
	}
	return &Remote{u.String(), token, sealed}, err
}

func (r *Remote) dial(ctx context.Context) (*lines, error) {
	ctx, cancel := context.WithTimeout(ctx, authPatience)
	defer cancel()
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if r.sealed {
		client.Transport = sealedTransport(r.token)
	}
	socket, response, err := websocket.Dial(ctx, r.url, &websocket.DialOptions{ //nolint:bodyclose // Dial has closed it
		HTTPHeader: http.Header{"Authorization": {"Bearer " + r.token}},
		HTTPClient: client,
	})
	switch {
	case err == nil:
		return newLines(socket, func() {}), nil
	case response != nil && response.StatusCode == http.StatusUnauthorized:
		return nil, refusal{fmt.Errorf("%s refused the token; set %s to the server's", r.url, TokenVariable)}
	case errors.Is(err, errNoProof):
		return nil, refusal{r.unproven()}
	case r.sealed && errors.Is(err, http.ErrSchemeMismatch):
		return nil, r.unproven()
	case response != nil:
		return nil, fmt.Errorf("%s answered %s; check that it is the URL of `pollux serve`", r.url, response.Status)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return nil, fmt.Errorf("%s is not trusted: %w; SSL_CERT_FILE can name its authority", r.url, err)
	}
	return nil, fmt.Errorf("%s cannot be reached: %w; check that `pollux serve` runs there", r.url, err)
}

func (r *Remote) unproven() error {
	return fmt.Errorf("%s %w; if it is your server, set %s to the server's", r.url, errNoProof, TokenVariable)
}
