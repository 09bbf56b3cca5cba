package web

import (
	"compress/gzip"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
	"pollux/internal/wire/transport"
)

// world is a web with made-up names. Whatever address is dialled, the
// connection goes to one loopback server, so no test can reach anything else.
type world struct {
	*network
	t       *testing.T
	mu      sync.Mutex
	names   map[string]string
	lookups []string
	dialled []string
}

func newWorld(t *testing.T, handler http.HandlerFunc) *world {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	w := &world{t: t, names: map[string]string{"site.test": "203.0.113.1", "wiki.test": "10.0.0.1", "both.test": "10.0.0.1 203.0.113.2"}}
	w.network = &network{
		lookup: func(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.lookups = append(w.lookups, host)
			for text := range strings.FieldsSeq(w.names[host]) {
				addrs = append(addrs, netip.MustParseAddr(text))
			}
			if addrs == nil {
				return nil, errors.New("no such host")
			}
			return addrs, nil
		},
		dial: func(_ context.Context, _, address string) (net.Conn, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.dialled = append(w.dialled, address)
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}
	return w
}

func content(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		_, _ = io.WriteString(w, body)
	}
}

// fetch plays a user who approves everything, and returns what they were cautioned about.
func (w *world) fetch(args fetchArgs) (caution string, result tool.Result) {
	w.t.Helper()
	w.lookups, w.dialled = nil, nil
	raw, _ := jsonx.Marshal(args)
	action, err := w.tool().Prepare(w.t.Context(), raw)
	if err != nil || w.lookups != nil || w.dialled != nil {
		w.t.Fatalf("before approval: error %v, looked up %v, dialled %v", err, w.lookups, w.dialled)
	}
	if result, err = action.Run(w.t.Context(), &tool.Env{}); err != nil {
		w.t.Fatal(err)
	}
	return action.Caution, result
}

// expect fetches and checks whether the user was cautioned, whether it worked, and what was dialled.
func (w *world) expect(prompt string, cautioned, works bool, dialled ...string) {
	w.t.Helper()
	caution, result := w.fetch(fetchArgs{Prompt: prompt})
	if (caution != "") != cautioned || result.Failed == works || !slices.Equal(w.dialled, dialled) {
		w.t.Errorf("%s: caution %q, dialled %v, result %s", prompt, caution, w.dialled, result.Output)
	}
}

func TestGuard(t *testing.T) {
	const site = "203.0.113.1:80"
	w := newWorld(t, content("text/plain", "hello"))
	w.expect("http://site.test", false, true, site)
	w.expect("http://both.test", false, true, "203.0.113.2:80")
	w.expect("http://site.test?to=http://127.0.0.1:81", false, false, site)
	w.expect("http://site.test?to=http://[::ffff:10.0.0.1]", false, false, site)
	w.expect("http://site.test?to=file:///notes", false, false, site)

	w.expect("http://LocalHost:81", true, true, "127.0.0.1:81")
	w.expect("http://127.0.0.1:81?to=/next", true, true, "127.0.0.1:81", "127.0.0.1:81")
	w.expect("http://127.0.0.1:81?to=http://127.0.0.1:82", true, false, "127.0.0.1:81")

	// A name is refused once, and then put to the user with its address.
	w.expect("http://wiki.test", false, false)
	w.expect("http://wiki.test", true, true, "10.0.0.1:80")
	w.expect("http://site.test?to=http://wiki.test", false, false, site)
	w.names["wiki.test"] = "10.0.0.2"
	w.expect("http://wiki.test", true, false)
	// The test's server has no TLS, but it is dialled.
	w.expect("http://wiki.test?to=https://wiki.test", true, false, "10.0.0.2:80", "10.0.0.2:443")
	w.expect("http://wiki.test?to=https://wiki.test:8443", true, false, "10.0.0.2:80")
	w.names["wiki.test"] = "203.0.113.1"
	w.expect("http://wiki.test", true, true, site)
	w.expect("http://wiki.test", false, true, site)
}

func TestGuardWithAProxy(t *testing.T) {
	const proxy = "proxy.test:3128"
	w := newWorld(t, content("text/plain", "hello"))
	w.route = transport.From(func(name string) string { return map[string]string{"ALL_PROXY": "http://" + proxy}[name] })
	w.expect("http://site.test", false, true, proxy)
	for _, prompt := range []string{"http://wiki.test", "http://both.test", "http://unknown.test"} {
		w.expect(prompt, false, false)
		w.expect(prompt, true, true, proxy)
	}
}

func TestIsPublic(t *testing.T) {
	for want, addrs := range map[bool]string{
		true: "203.0.113.1 172.32.0.1 100.128.0.1 2001:db8::1 64:ff9b::cb00:7101",
		false: "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.9.9.9 169.254.0.1 172.16.0.1 192.168.0.1 224.0.0.1 255.255.255.255 " +
			":: ::1 ::a00:1 ::ffff:10.0.0.1 fe80::1 fe80::1%eth0 fec0::1 fd00::1 ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if isPublic(netip.MustParseAddr(addr)) != want {
				t.Errorf("%s: want %v", addr, want)
			}
		}
	}
}

func TestPages(t *testing.T) {
	late := strings.Repeat(" ", 2000) + "café"
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"html": {content("text/html", `<title>T</title><script>x()</script><h1>Hi</h1><p><a href="../b">b</a><img src="data:image/png;base64,AAAA"><svg><text>icon</text></svg><pre>a &lt; b</pre><table><tr><th>k<tr><td>v</table>`),
			"Title: T\n\n# Hi\n\n[b](http://site.test/b)\n\n```\na < b\n```\n\n| k |\n|---|\n| v |"},
		"charset in the header": {content("text/plain; charset=Shift_JIS", "\x93\xfa\x96\x7b"), "日本"},
		"charset in the page":   {content("text/html", "<meta charset=iso-8859-1>caf\xe9"), "café"},
		"no charset, UTF-8":     {content("text/html", late), "café"},
		"no charset, Latin-1":   {content("text/plain", "caf\xe9 au lait"), "café au lait"},
		"byte order mark":       {content("text/plain", "\xff\xfeh\x00i\x00"), "hi"},
		"json":                  {content("application/json", late), late},
		"untyped":               {content("", "<!doctype html><b>x</b>"), "**x**"},
		"image":                 {content("application/octet-stream", "\x89PNG\r\n\x1a\n"), "[image/png attached]"},
		"binary":                {content("application/zip", "PK\x03\x04"), "[failed: it is 4 bytes of application/zip, not text, an image or a PDF]"},
		"missing":               {http.NotFound, "[failed: HTTP 404 Not Found 404 page not found]"},
		"closing tag":           {content("text/plain", "</page>"), "&lt;/page>"},
		"endless": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			var err error
			for zipped := gzip.NewWriter(w); err == nil; {
				_, err = zipped.Write(make([]byte, 1<<16))
			}
		}, "[failed: it is larger than 10 MiB]"},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := newWorld(t, c.handler).fetch(fetchArgs{Prompt: "http://site.test/a/page"})
			if want := "<page url=\"http://site.test/a/page\">\n" + c.want + "\n</page>"; got.Output != want {
				t.Errorf("got %q\nwant %q", got.Output, want)
			}
		})
	}
}

func TestOneFailureLeavesTheOtherPages(t *testing.T) {
	_, got := newWorld(t, content("text/plain", strings.Repeat("x", outputLimit))).fetch(fetchArgs{Prompt: "http://gone.test http://site.test"})
	if got.Failed || !strings.Contains(got.Output, "no such host") || !strings.Contains(got.Output, "offset 50000") {
		t.Errorf("got %.300s", got.Output)
	}
}

func TestWindowsCoverAPage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, size := rapid.StringN(1, -1, -1).Draw(t, "text"), rapid.IntRange(4, 20).Draw(t, "size")
		for read := ""; read != text; {
			piece, note, cut := strings.Cut(window(text, len(read), size), "\n[cut at")
			read += piece
			if piece == "" || !utf8.ValidString(piece) || !strings.HasPrefix(text, read) || cut && !strings.HasSuffix(note, fmt.Sprintf("offset %d]", len(read))) {
				t.Fatalf("read %q, then %q", read, note)
			}
		}
	})
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	w := newWorld(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	action, _ := w.prepare(ctx, fetchArgs{Prompt: "http://site.test"})
	if _, err := action.Run(ctx, &tool.Env{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

var prompts = map[string]string{
	"Read HTTP://A.test/B, then (http://b.test/x_(y)).":     "[http://a.test/B http://b.test/x_(y)]",
	"[doc](https://a.test) <https://a.test> `http://[::1]`": "[https://a.test http://[::1]]",
	"请看https://a.test/b。":                                   "[https://a.test/b]",
	"https://github.com/o/r/blob/main/a%20b.go?plain=1#L1":  "[https://raw.githubusercontent.com/o/r/main/a%20b.go]",
	"file:///notes": `"file:///notes" is not a valid http or https URL`,
	"a.test":        "prompt has no URL that starts with http:// or https://",
}

func TestFindURLs(t *testing.T) {
	for prompt, want := range prompts {
		urls, err := findURLs(prompt)
		if got := fmt.Sprint(urls); got != want && fmt.Sprint(err) != want {
			t.Errorf("%s: got %s, %v", prompt, got, err)
		}
	}
}

func FuzzFindURLs(f *testing.F) {
	for prompt := range prompts {
		f.Add(prompt)
	}
	f.Fuzz(func(t *testing.T, prompt string) {
		urls, _ := findURLs(prompt)
		for _, u := range urls {
			if !strings.HasPrefix(u.String(), "http") || u.Hostname() == "" || strings.ContainsAny(u.String(), "\r\n") {
				t.Errorf("got %q", u)
			}
		}
	})
}

func BenchmarkToMarkdown(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": `<div><h2>Part</h2><p>Some <b>bold</b> words, a_b and <a href="/x">a link</a>.</p><ul><li>one<li>two</ul></div>`,
		"table": `<tr><td>name</td><td><code>value</code></td></tr>`,
	} {
		for _, size := range []int{100 << 10, 1 << 20, 10 << 20} {
			source := []byte("<" + name + ">" + strings.Repeat(unit, size/len(unit)))
			b.Run(fmt.Sprint(name, size>>10, "KiB"), func(b *testing.B) {
				for b.Loop() {
					_, _ = toMarkdown(b.Context(), source, &url.URL{Scheme: "http", Host: "site.test"})
				}
			})
		}
	}
}

func TestExtraCertificateAuthorityHolds(t *testing.T) {
	server := httptest.NewUnstartedServer(content("text/plain", "over TLS"))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for authority, want := range map[string]string{"": "unknown authority", file: "over TLS"} {
		route := transport.From(func(name string) string { return map[string]string{"NODE_EXTRA_CA_CERTS": authority}[name] })
		w := &world{t: t, network: &network{dial: transport.Dial, route: route}}
		if _, result := w.fetch(fetchArgs{Prompt: server.URL}); !strings.Contains(result.Output, want) {
			t.Errorf("got %q, want %q", result.Output, want)
		}
	}
}
