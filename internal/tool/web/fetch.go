// Package web holds the tools that reach the web: web_fetch and google_web_search.
package web

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"pollux/internal/tool"
	"pollux/internal/wire/transport"
)

//go:embed web_fetch.md
var fetchDescription string

const (
	urlLimit    = 20
	outputLimit = 100_000  // bytes of text in one result
	mediaLimit  = 14 << 20 // base64 bytes in one result, inside a request's 20 MB
)

type fetchArgs struct {
	Prompt string `json:"prompt"`
	Offset int    `json:"offset"`
}

// FetchThrough returns web_fetch. Make one for each session: it remembers which names
// turned out to be private, in order to ask the user about them.
func FetchThrough(route transport.Network) *tool.Tool {
	network := &network{lookup: net.DefaultResolver.LookupNetIP, dial: transport.Dial, route: route}
	return network.tool()
}

func (n *network) tool() *tool.Tool {
	return tool.Definition[fetchArgs]{
		Name:        "web_fetch",
		Description: strings.TrimSpace(fetchDescription),
		Schema: `{"type":"object","properties":{"prompt":{"type":"string","description":"The URLs, separated by spaces."},` +
			`"offset":{"type":"integer","description":"Where to go on in a page that was cut."}},"required":["prompt"]}`,
		Kind:     tool.Fetch,
		ReadOnly: true,
		Describe: func(args fetchArgs) tool.Summary {
			words := []string{"Fetch"}
			urls, _ := findURLs(args.Prompt)
			for _, u := range urls {
				words = append(words, u.String())
			}
			return tool.Summary{Title: strings.Join(words, " ")}
		},
		Prepare: n.prepare,
	}.Tool()
}

// prepare resolves no name: the name itself could carry data out before the
// user has agreed to the fetch.
func (n *network) prepare(_ context.Context, args fetchArgs) (*tool.Action, error) {
	urls, err := findURLs(args.Prompt)
	if err != nil {
		return nil, err
	}
	if args.Offset < 0 {
		return nil, errors.New("offset must not be negative")
	}
	action := &tool.Action{}
	guards := make([]*guard, len(urls))
	var cautions []string
	for i, u := range urls {
		var caution string
		if guards[i], caution = n.guardFor(u); caution != "" && !slices.Contains(cautions, caution) {
			cautions = append(cautions, caution)
		}
		if !slices.Contains(action.Hosts, u.Hostname()) {
			action.Hosts = append(action.Hosts, u.Hostname())
		}
	}
	action.Caution = strings.Join(cautions, "; ")
	action.Run = func(ctx context.Context, _ *tool.Env) (tool.Result, error) {
		pages := make([]page, len(urls))
		var fetching sync.WaitGroup
		var decoding sync.Mutex
		for i, u := range urls {
			fetching.Go(func() { pages[i] = fetchPage(ctx, guards[i], u, &decoding) })
		}
		fetching.Wait()
		if ctx.Err() != nil {
			return tool.Result{}, ctx.Err()
		}
		return present(pages, args.Offset), nil
	}
	return action, nil
}

// findURLs returns the URLs in prose, without the punctuation around them.
func findURLs(prompt string) ([]*url.URL, error) {
	var urls []*url.URL
	separates := func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"<>`“”，。、；（）", r)
	}
	inScheme := func(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(prompt, "](", " "), separates) {
		before, _, found := strings.Cut(word, "://")
		if !found {
			continue
		}
		word = trimPunctuation(word[len(strings.TrimRightFunc(before, inScheme)):])
		u, err := url.Parse(word)
		if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, fmt.Errorf("%q is not a valid http or https URL", word)
		}
		u.Host = strings.ToLower(u.Host)
		u = rawOnGitHub(u)
		if !slices.ContainsFunc(urls, func(other *url.URL) bool { return other.String() == u.String() }) {
			urls = append(urls, u)
		}
		if len(urls) > urlLimit {
			return nil, fmt.Errorf("prompt has more than %d URLs", urlLimit)
		}
	}
	if len(urls) == 0 {
		return nil, errors.New("prompt has no URL that starts with http:// or https://")
	}
	return urls, nil
}

// trimPunctuation keeps a closing bracket that the URL itself opened.
func trimPunctuation(word string) string {
	round := strings.Count(word, ")") - strings.Count(word, "(")
	square := strings.Count(word, "]") - strings.Count(word, "[")
	for {
		switch word = strings.TrimRight(word, ".,;:!?'*"); {
		case round > 0 && strings.HasSuffix(word, ")"):
			round--
		case square > 0 && strings.HasSuffix(word, "]"):
			square--
		default:
			return word
		}
		word = word[:len(word)-1]
	}
}

// rawOnGitHub turns the page about a file into the file.
func rawOnGitHub(u *url.URL) *url.URL {
	steps := strings.Split(u.Path, "/")
	if u.Host != "github.com" || len(steps) < 6 || steps[3] != "blob" {
		return u
	}
	return &url.URL{Scheme: "https", Host: "raw.githubusercontent.com", Path: strings.Join(slices.Delete(steps, 3, 4), "/")}
}

// present gives each page an equal share of the result. It has failed only if all have.
func present(pages []page, offset int) tool.Result {
	result := tool.Result{Failed: true}
	var outputs, displays []string
	room := mediaLimit
	for _, p := range pages {
		if p.media != nil && len(p.media.Data) > room {
			p.err = errors.New("too large to attach with the others; fetch it alone")
		}
		var body, summary string
		switch {
		case p.err != nil:
			summary = "failed: " + p.err.Error()
			body = "[" + summary + "]"
		case p.media != nil:
			room -= len(p.media.Data)
			result.Media = append(result.Media, *p.media)
			body, summary = "["+p.media.MIME+" attached]", p.media.MIME
		default:
			body, summary = window(p.text, offset, outputLimit/len(pages)), fmt.Sprintf("%d bytes of text", len(p.text))
		}
		result.Failed = result.Failed && p.err != nil
		outputs = append(outputs, fmt.Sprintf("<page url=%q>\n%s\n</page>", p.url, strings.ReplaceAll(body, "</page>", "&lt;/page>")))
		displays = append(displays, p.url+": "+summary)
	}
	result.Output, result.Display = strings.Join(outputs, "\n"), strings.Join(displays, "\n")
	return result
}

// window returns about size bytes of text from offset on, in whole characters.
func window(text string, offset, size int) string {
	if offset >= len(text) {
		return fmt.Sprintf("[nothing here: the page has %d bytes of text]", len(text))
	}
	boundary := func(at int) int {
		for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
			at--
		}
		return min(at, len(text))
	}
	start, end := boundary(offset), boundary(offset+size)
	if end == len(text) {
		return text[start:]
	}
	return fmt.Sprintf("%s\n[cut at byte %d of %d; for more, fetch this URL with offset %[2]d]", text[start:end], end, len(text))
}
