package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"pollux/internal/llm"
)

const (
	sizeLimit = 10 << 20 // bytes of a response, once decompressed
	timeLimit = 30 * time.Second
)

// page is text, media or an error.
type page struct {
	url   string // after redirects
	text  string
	media *llm.Media
	err   error
}

// fetchPage holds decoding while it decodes. A page's tree takes some thirty
// times the memory of its source, so those of one call take turns.
func fetchPage(ctx context.Context, transport http.RoundTripper, u *url.URL, decoding *sync.Mutex) page {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	// Some steps of a conversion cannot be interrupted, and a cancelled call does not wait for them.
	done := make(chan page, 1)
	go func() { done <- download(ctx, transport, u, decoding) }()
	select {
	case p := <-done:
		return p
	case <-ctx.Done():
		return page{url: u.Redacted(), err: fmt.Errorf("not finished after %v", timeLimit)}
	}
}

func download(ctx context.Context, transport http.RoundTripper, u *url.URL, decoding *sync.Mutex) page {
	req := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{
		"User-Agent": {"Mozilla/5.0 (compatible; Pollux)"},
		"Accept":     {"text/markdown, text/html;q=0.9, */*;q=0.8"},
	}}
	resp, err := (&http.Client{Transport: transport}).Do(req.WithContext(ctx))
	if err != nil {
		return page{url: u.Redacted(), err: errors.Unwrap(err)}
	}
	defer resp.Body.Close()
	p := page{url: resp.Request.URL.Redacted()}
	body, err := io.ReadAll(io.LimitReader(resp.Body, sizeLimit+1))
	decoding.Lock()
	defer decoding.Unlock()
	switch err = cmp.Or(err, ctx.Err()); {
	case err != nil:
		p.err = err
	case len(body) > sizeLimit:
		p.err = fmt.Errorf("it is larger than %d MiB", sizeLimit>>20)
	case len(body) > 0:
		p.text, p.media, p.err = decode(ctx, body, resp.Header.Get("Content-Type"), resp.Request.URL)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		p.err = errors.New(strings.TrimSpace(fmt.Sprintf("HTTP %s %.500s", resp.Status, p.text)))
	}
	return p
}

func decode(ctx context.Context, body []byte, contentType string, from *url.URL) (string, *llm.Media, error) {
	declared, params, _ := mime.ParseMediaType(contentType)
	sniffed, _, _ := strings.Cut(http.DetectContentType(body), ";")
	switch {
	case sniffed == "image/png" || sniffed == "image/jpeg" || sniffed == "image/webp" || sniffed == "application/pdf":
		return "", &llm.Media{MIME: sniffed, Data: base64.StdEncoding.EncodeToString(body)}, nil
	case !strings.HasPrefix(declared, "text/") && !strings.HasPrefix(sniffed, "text/"):
		return "", nil, fmt.Errorf("it is %d bytes of %s, not text, an image or a PDF", len(body), sniffed)
	}
	isHTML := declared == "text/html" || declared == "application/xhtml+xml" || declared == "" && sniffed == "text/html"
	if params["charset"] == "" && utf8.Valid(body) {
		contentType = "text/plain; charset=utf-8" // the library would judge by the first kilobyte
	}
	reader, err := charset.NewReader(bytes.NewReader(body), contentType)
	if err != nil {
		return "", nil, err
	}
	text, err := io.ReadAll(reader)
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if err == nil && isHTML {
		text, err = toMarkdown(ctx, text, from)
	}
	return string(text), nil, err
}
