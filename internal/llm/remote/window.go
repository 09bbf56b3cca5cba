package remote

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"pollux/internal/wire/jsonx"
)

const (
	windowPatience = 3 * time.Second
	maxListing     = 16 << 20
)

type listedModel struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Length     int    `json:"context_length"`     // OpenRouter, Ollama
	ModelLen   int    `json:"max_model_len"`      // vLLM
	Window     int    `json:"context_window"`     // Groq
	MaxContext int    `json:"max_context_length"` // Mistral
	MaxInput   int    `json:"max_input_tokens"`   // Anthropic
}

func windowOf(list []listedModel, id string) int {
	for _, m := range list {
		if m.ID == id || m.Name == id || m.Name == id+":latest" {
			return cmp.Or(m.ModelLen, m.Length, m.Window, m.MaxContext, m.MaxInput)
		}
	}
	return 0
}

// AskWindow returns the window of a model, or 0 if its server does not tell.
// The list of models is at modelsPath, below the endpoint's URL.
func (e *Endpoint) AskWindow(ctx context.Context, modelsPath, id string) int {
	ctx, cancel := context.WithTimeout(ctx, windowPatience)
	defer cancel()
	var answer struct {
		Data     []listedModel `json:"data"`
		Loaded   []listedModel `json:"models"`
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if e.get(ctx, e.URL.JoinPath(modelsPath), &answer) && windowOf(answer.Data, id) > 0 {
		return windowOf(answer.Data, id)
	}
	// llama.cpp and Ollama tell only in their own APIs, which lie beside /v1.
	root := *e.URL
	root.Path, root.RawPath = strings.TrimSuffix(strings.TrimSuffix(root.Path, "/"), "/v1"), ""
	props := root.JoinPath("props")
	props.RawQuery = strings.TrimPrefix(props.RawQuery+"&model="+url.QueryEscape(id), "&")
	if e.get(ctx, props, &answer) && answer.Settings.Window > 0 {
		return answer.Settings.Window
	}
	if e.get(ctx, root.JoinPath("api/ps"), &answer) {
		return max(windowOf(answer.Loaded, id), 0)
	}
	return 0
}

func (e *Endpoint) get(ctx context.Context, target *url.URL, answer any) bool {
	client, err := Client(e.Network, e.URL)
	if err != nil {
		return false
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return false
	}
	req.Header.Set("User-Agent", userAgent)
	maps.Copy(req.Header, e.Plain)
	maps.Copy(req.Header, e.Header)
	res, err := client.Do(req)
	if err != nil {
		return false
	}
	defer res.Body.Close()
	return res.StatusCode == http.StatusOK && json.UnmarshalRead(io.LimitReader(res.Body, maxListing), answer, jsonx.Options()) == nil
}
