package serve

import (
	"bufio"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"
)

// Any local user can take a free port, so a bridge that finds the token by itself
// wraps ws:// in TLS whose key comes from that token. A challenge would not do:
// whoever holds the port could pass it on to the real server, and then take the
// connection over. A token that a person chose makes no key, as anyone who saw
// the key could guess at it offline.

var errNoProof = errors.New("did not prove that it has the token")

func keyOf(token string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte("pollux serve key\x00" + token))
	return ed25519.NewKeyFromSeed(seed[:])
}

// sealedTransport sends nothing to a server that lacks the token.
func sealedTransport(token string) *http.Transport {
	key := keyOf(token).Public().(ed25519.PublicKey)
	dialer := &tls.Dialer{NetDialer: &net.Dialer{Timeout: authPatience}, Config: &tls.Config{
		MinVersion:         tls.VersionTLS13,
		InsecureSkipVerify: true, // the key is checked in place of an authority
		VerifyConnection: func(state tls.ConnectionState) error {
			if !key.Equal(state.PeerCertificates[0].PublicKey) {
				return errNoProof
			}
			return nil
		},
	}}
	return &http.Transport{DialContext: dialer.DialContext}
}

// sealable takes both a bridge's TLS and other clients' plain HTTP.
type sealable struct {
	net.Listener
	config *tls.Config
}

func listenSealable(address, tokenFile string) (net.Listener, error) {
	token, err := readToken(tokenFile)
	if err != nil {
		return net.Listen("tcp", address) // no bridge can find a token either
	}
	key := keyOf(token)
	certificate, err := bareCertificate(key.Public().(ed25519.PublicKey))
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return sealable{listener, &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}}, nil
}

// bareCertificate only carries a key, which the handshake proves, so it has no
// names or signature. x509.CreateCertificate would add too much to the binary.
func bareCertificate(key ed25519.PublicKey) ([]byte, error) {
	type sequence = []any
	algorithm := pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{1, 3, 101, 112}} // Ed25519
	serial, nobody, validity := 1, sequence{}, sequence{time.Time{}, time.Time{}}
	publicKey := sequence{algorithm, asn1.BitString{Bytes: key, BitLength: 8 * len(key)}}
	return asn1.Marshal(sequence{sequence{serial, algorithm, nobody, validity, nobody, publicKey}, algorithm, asn1.BitString{}})
}

// Accept leaves the choice to the first read, so that a silent client holds up no other.
func (l sealable) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &undecided{conn, sync.OnceValue(func() net.Conn {
		const tlsHandshake = 0x16
		plain := peeked{conn, bufio.NewReaderSize(conn, 1)}
		if first, err := plain.reader.Peek(1); err == nil && first[0] == tlsHandshake {
			return tls.Server(plain, l.config)
		}
		return plain
	})}, nil
}

type undecided struct {
	net.Conn
	stream func() net.Conn
}

func (c *undecided) Read(p []byte) (int, error)  { return c.stream().Read(p) }
func (c *undecided) Write(p []byte) (int, error) { return c.stream().Write(p) }

type peeked struct {
	net.Conn
	reader *bufio.Reader
}

func (c peeked) Read(p []byte) (int, error) { return c.reader.Read(p) }
