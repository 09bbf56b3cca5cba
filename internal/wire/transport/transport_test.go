package transport_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pollux/internal/wire/transport"
)

func from(variables map[string]string) transport.Network {
	return transport.From(func(name string) string { return variables[name] })
}

func TestWhichProxyIsUsed(t *testing.T) {
	network := from(map[string]string{"ALL_PROXY": "http://all.invalid", "https_proxy": "http://secure.invalid", "NO_PROXY": "near.invalid"})
	for target, want := range map[url.URL]string{
		{Scheme: "http", Host: "far.invalid"}: "all.invalid", {Scheme: "https", Host: "far.invalid"}: "secure.invalid",
		{Scheme: "https", Host: "near.invalid"}: "", {Scheme: "http", Host: "127.0.0.1"}: "",
	} {
		got := ""
		if proxy, _ := network.Proxy(&target); proxy != nil {
			got = proxy.Host
		}
		if got != want {
			t.Errorf("%s goes through %q, want %q", &target, got, want)
		}
	}
}

func TestAnExtraAuthorityIsTrusted(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	network := from(map[string]string{"NODE_EXTRA_CA_CERTS": file})
	if _, err := network.New(nil); err == nil || !strings.Contains(err.Error(), "NODE_EXTRA_CA_CERTS") {
		t.Errorf("a missing file gave %v", err)
	}
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for network, trusted := range map[transport.Network]bool{network: true, network.WithoutExtraCA(): false} {
		roundTripper, err := network.New(nil)
		if err != nil {
			t.Fatal(err)
		}
		res, err := (&http.Client{Transport: roundTripper}).Get(server.URL)
		if err == nil {
			res.Body.Close()
		}
		if (err == nil) != trusted {
			t.Errorf("trusted is %v, and the request gave %v", trusted, err)
		}
	}
}
