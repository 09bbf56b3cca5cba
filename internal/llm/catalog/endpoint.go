package catalog

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/transport"
)

// complete gives e its address and the environment's network settings, and
// checks its headers. Its errors never quote a value, which may be secret.
func (c *Catalog) complete(e *remote.Endpoint, baseURL string) error {
	base, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return remote.Errorf(llm.Fatal, "The address of %s is not a URL such as https://host/path; correct %s.", e.Name, e.Advice.Address)
	}
	e.URL, e.Network = base, transport.From(c.env)
	for name, values := range e.Header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(values[0]) {
			return remote.Errorf(llm.Auth, "A key or header for %s has a character that HTTP does not allow; correct %s.", e.Name, e.Advice.Credential)
		}
	}
	if e.Stall, err = c.milliseconds("POLLUX_STALL_TIMEOUT_MS"); err != nil {
		return err
	}
	e.HeaderStall, err = c.milliseconds("GEMINI_API_HEADERS_TIMEOUT_MS")
	return err
}

func (c *Catalog) milliseconds(variable string) (time.Duration, error) {
	text := c.env(variable)
	if text == "" {
		return 0, nil
	}
	ms, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, remote.Errorf(llm.Fatal, "%s is %q; set it to a number of milliseconds.", variable, text)
	}
	return time.Duration(ms) * time.Millisecond, nil
}

// parseHeaders reads "Name: value, Name: value". A comma that no name follows
// belongs to the value.
func parseHeaders(text string) http.Header {
	header, last := http.Header{}, ""
	for entry := range strings.SplitSeq(text, ",") {
		name, value, ok := strings.Cut(entry, ":")
		if name = strings.TrimSpace(name); ok && httpguts.ValidHeaderFieldName(name) {
			header.Set(name, strings.TrimSpace(value))
			last = name
		} else if last != "" && strings.TrimSpace(entry) != "" {
			header.Set(last, strings.TrimSpace(header.Get(last)+","+entry))
		}
	}
	return header
}
