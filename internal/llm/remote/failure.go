package remote

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"pollux/internal/llm"
)

const (
	maxErrorBody   = 256 << 10
	maxQuoted      = 2000 // characters of a server's message
	shortestSecret = 6    // hiding shorter values would only garble messages
)

func isPage(res *http.Response) bool {
	return strings.HasPrefix(res.Header.Get("Content-Type"), "text/html")
}

// refused describes a response that is not a stream.
func (a *attempt) refused(res *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody))
	if target, err := res.Location(); err == nil && res.StatusCode/100 == 3 {
		return Errorf(llm.Fatal, "%s redirects to %s, and credentials follow no redirect; if that address is right, set %s to it.",
			a.Address(), a.quote(address(target)), a.Advice.Address)
	}
	if res.StatusCode == http.StatusOK {
		return a.notAStream("a web page")
	}
	p, ok := parseProblem(body)
	switch {
	case isPage(res) && !ok:
		p = problem{}
	case !ok:
		p.message = string(body)
	}
	return a.classify(p, res.StatusCode, res.Header)
}

func (a *attempt) notAStream(what string) error {
	return Errorf(llm.Fatal, "%s answered with %s instead of a model's stream; check %s.", a.Address(), a.quote(what), a.Advice.Address)
}

// classify describes a failure. The status is 0 for one in mid-stream.
func (a *attempt) classify(p problem, status int, header http.Header) error {
	e := &llm.Error{Status: cmp.Or(status, p.code)}
	e.Class = p.class(cmp.Or(e.Status, p.impliedStatus()), slices.ContainsFunc(a.Request.Messages, hasMedia))
	// A firewall seldom says why, so only a request without the suspects can tell it from a revoked key.
	suspects := len(a.Request.Messages) > 1 || p.mentions("blocked")
	if e.Class == llm.Fatal && e.Status == http.StatusForbidden && suspects && !p.blamesAccount() && !p.blamesModel() && !p.blamesSetup() {
		e.Class = llm.Filtered
	}
	from, advice := a.Name, ""
	switch {
	case e.Class == llm.Transient:
		e.RetryAfter = p.wait(header)
	case e.Class == llm.Overflow:
		e.Limit = p.window()
	case e.Class == llm.Quota:
		advice = "; this quota will not return soon, so raise it or choose another model"
	case e.Class == llm.Filtered:
		if e.Status == http.StatusForbidden && !p.filtered() && !p.mentions("blocked") {
			e.Otherwise = "(Unless a filter refuses something in the conversation, check " + a.Advice.Credential + ".)"
		}
	case e.Class == llm.Auth, e.Status == http.StatusForbidden:
		advice = "; check " + a.Advice.Credential
	case e.Class != llm.Fatal:
	case e.Status == http.StatusNotFound, e.Status == http.StatusMethodNotAllowed, p.blamesModel(), p.mentions("unexpected endpoint"):
		// The whole address shows a wrong model, project or path at a glance.
		from, advice = a.Name+" at "+a.quote(address(a.target())), "; check "+a.Advice.Model
	}
	words := cmp.Or(a.quote(p.message), http.StatusText(e.Status))
	if advice != "" {
		words = strings.TrimSuffix(words, ".") + advice + "."
	}
	if e.Message = fmt.Sprintf("Error %d from %s: %s", e.Status, from, words); e.Status == 0 {
		e.Message = fmt.Sprintf("Error from %s: %s", from, words)
	}
	return e
}

func hasMedia(m *llm.Message) bool {
	return slices.ContainsFunc(m.Parts, func(p llm.Part) bool { return p.Media != nil || p.Result != nil && len(p.Result.Media) > 0 })
}

// unreachable describes a request that got no response.
func (a *attempt) unreachable(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the wrapper quotes the URL, whose query may be secret
	}
	cause := a.quote(err.Error())
	if a.connected.Load() && (a.reached.Load() || !strings.Contains(cause, "malformed HTTP")) {
		return Errorf(llm.Transient, "The connection to %s failed: %s.", a.Name, cause)
	}
	advice := "check that it is running, and " + a.Advice.Address
	dns, isDNS := errors.AsType[*net.DNSError](err)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		advice = "if its certificate authority is a private one, name that PEM file in NODE_EXTRA_CA_CERTS"
	} else if proxy, _ := a.Network.Proxy(a.URL); proxy != nil {
		advice = "check the proxy " + proxy.Host + " (HTTPS_PROXY, HTTP_PROXY, NO_PROXY) and " + a.Advice.Address
	} else if isDNS {
		advice = "check the network and " + a.Advice.Address
	}
	// A server that has answered before deserves patience with a passing fault.
	// A first request more likely has a wrong address.
	class := llm.Fatal
	if a.reached.Load() && (os.IsTimeout(err) || errors.Is(err, io.EOF) || isDNS && !dns.IsNotFound) {
		class = llm.Transient
	}
	return &llm.Error{Class: class, Unreachable: true, Message: fmt.Sprintf("Cannot reach %s at %s (%s); %s.", a.Name, a.Address(), cause, advice)}
}

// quote makes text that a server or a library wrote into one line of modest
// length, without the credentials.
func (a *attempt) quote(text string) string {
	password, _ := a.URL.User.Password()
	secrets := []string{a.URL.User.Username(), password}
	for _, values := range []map[string][]string{a.Header, a.URL.Query(), {"": a.token["Authorization"]}} {
		for _, list := range values {
			for _, value := range list {
				_, withoutScheme, _ := strings.Cut(value, " ")
				secrets = append(secrets, value, withoutScheme)
			}
		}
	}
	// The longest go first, so that one secret inside another leaves nothing behind.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return fmt.Sprintf("%.*s", maxQuoted, strings.Join(strings.Fields(text), " "))
}
