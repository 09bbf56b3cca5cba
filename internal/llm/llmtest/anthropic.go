package llmtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

// anthropic is Anthropic's Messages API. It serves one request.
type anthropic struct {
	prefix   string // the digest of the request so far, without thinking and cache marks
	previous string // the signature of the latest thinking block
	marked   []string
	seen     map[string]int // the tokens up to each digest

	blocks   int
	open     string // the type of the block that is being sent
	thinking string
}

// useCache returns the tokens that were cached before, and those that are now.
func (a *anthropic) useCache(s *Server) (read, written int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for prefix, tokens := range a.seen {
		if s.cached[prefix] {
			read = max(read, tokens)
		}
	}
	for _, prefix := range a.marked {
		s.cached[prefix], written = true, max(written, a.seen[prefix]-read)
	}
	return read, written
}

func (a *anthropic) send(w *Response, finish string, parts []Part) {
	if !w.started {
		read, written := a.useCache(w.server)
		w.typed("message_start", object{"message": object{"role": "assistant", "content": []any{}, "usage": object{
			"input_tokens": w.request.Tokens - read - written, "cache_read_input_tokens": read, "cache_creation_input_tokens": written, "output_tokens": 1,
		}}})
		w.typed("ping", object{})
	}
	for _, p := range parts {
		switch {
		case p.Call != nil:
			id := cmp.Or(p.Call.ID, fmt.Sprintf("toolu_%d", w.server.calls.Add(1)))
			a.begin(w, object{"type": "tool_use", "id": id, "name": p.Call.Name, "input": object{}})
			args := []rune(string(encode(p.Call.Args)))
			for fragment := range slices.Chunk(args, len(args)/3+1) {
				a.delta(w, object{"type": "input_json_delta", "partial_json": string(fragment)})
			}
			a.end(w)
			w.calls++
		case p.Text == "":
		case p.Thought:
			a.begin(w, object{"type": "thinking", "thinking": "", "signature": ""})
			a.delta(w, object{"type": "thinking_delta", "thinking": p.Text})
			a.thinking += p.Text
		default:
			a.begin(w, object{"type": "text", "text": ""})
			a.delta(w, object{"type": "text_delta", "text": p.Text})
		}
	}
	if finish == "" {
		return
	}
	a.end(w)
	reason := cmp.Or(map[string]string{"STOP": "end_turn", "MAX_TOKENS": "max_tokens", "SAFETY": "refusal"}[finish], finish)
	if reason == "end_turn" && w.calls > 0 {
		reason = "tool_use"
	}
	w.typed("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": w.outputTokens()}})
	w.typed("message_stop", object{})
}

func (a *anthropic) begin(w *Response, block object) {
	if kind := block["type"].(string); kind != a.open {
		a.end(w)
		a.open = kind
		w.typed("content_block_start", object{"index": a.blocks, "content_block": block})
	}
}

func (a *anthropic) delta(w *Response, delta object) {
	w.typed("content_block_delta", object{"index": a.blocks, "delta": delta})
}

func (a *anthropic) end(w *Response) {
	if a.open == "" {
		return
	}
	if a.open == "thinking" {
		a.previous, a.thinking = a.sign(w.request, a.thinking), ""
		a.delta(w, object{"type": "signature_delta", "signature": a.previous})
	}
	w.typed("content_block_stop", object{"index": a.blocks})
	a.open = ""
	a.blocks++
}

// sign binds thinking to the key, to all that came before it, and to the thinking before.
func (a *anthropic) sign(req *Request, thinking string) string {
	return Signature(req.Key+a.prefix+thinking) + "." + Signature(a.previous)
}

func (*anthropic) fail(w *Response, status int, message string, _ []any) {
	kind := cmp.Or(map[int]string{
		http.StatusBadRequest: "invalid_request_error", http.StatusUnauthorized: "authentication_error", http.StatusPaymentRequired: "billing_error",
		http.StatusForbidden: "permission_error", http.StatusNotFound: "not_found_error", http.StatusRequestEntityTooLarge: "request_too_large",
		http.StatusTooManyRequests: "rate_limit_error", 529: "overloaded_error",
	}[status], "api_error")
	w.failure(status, object{"type": "error", "error": object{"type": kind, "message": message}})
}
