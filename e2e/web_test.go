package e2e

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestWebFetchOfAPrivateAddressAlwaysAsks(t *testing.T) {
	w := newWorld(t)
	var visits, strays atomic.Int32
	other := w.serveHTTP(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	site := w.serveHTTP(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		if r.URL.Path == "/away" {
			http.Redirect(rw, r, other, http.StatusFound)
			return
		}
		_, _ = io.WriteString(rw, "<html><h1>Guide</h1><script>track()</script>")
	}))
	fetch := func(url string) llmtest.Call {
		return llmtest.Call{Name: "web_fetch", Args: obj{"prompt": "Read " + url + "."}}
	}

	for _, mode := range []string{"auto_edit", "yolo"} {
		w.model.Queue(llmtest.UseAll(fetch(site)), llmtest.Say("Done."))
		w.ok("--approval-mode", mode, "-p", "Read it.")
		contains(t, w.model.Last().ResultText(), "private network address")
	}
	equal(t, visits.Load(), 0)

	e := w.editor("--yolo")
	id := e.newSession()
	equal(t, e.use(id, fetch(site)), "<page url=\""+site+"\">\n# Guide\n</page>")
	contains(t, strings.Join(e.asked(), ""), "private network address")
	contains(t, e.use(id, fetch(site+"/away")), "refused")
	equal(t, strays.Load(), 0)
}

func TestWebSearchIsARequestOfItsOwn(t *testing.T) {
	w := newWorld(t)
	const grounded = `data: {"candidates":[{"content":{"role":"model","parts":[{"text":"It is 1.26."}]},"finishReason":"STOP",` +
		`"groundingMetadata":{"groundingChunks":[{"web":{"uri":"https://docs.test/release","title":"Release notes"}}]}}]}` + "\n\n"
	w.model.Queue(llmtest.Use("google_web_search", obj{"query": "latest Go"}), llmtest.Raw(http.StatusOK, grounded), llmtest.Say("Done."))
	equal(t, w.ok("-p", "A private question."), "Done.\n")
	search := w.model.Requests()[1]
	equal(t, search.Search, true)
	equal(t, search.Transcript(), []string{"user: latest Go"})
	equal(t, w.model.Last().ResultText(), "It is 1.26.\n\nSources:\n[1] Release notes (https://docs.test/release)")
}
