// Package llmtest is a scripted model on loopback. It speaks the Gemini API,
// Vertex AI's paths, Anthropic's Messages and OpenAI's Chat Completions and
// Responses, and refuses the requests that those services refuse.
//
//	model := llmtest.NewServer(llmtest.Options{})
//	defer model.Close()
//	model.Queue(llmtest.Use("read_file", llmtest.Args{"file_path": "go.mod"}), llmtest.Say("It is a Go module."))
//
// It shares no wire types with the clients, so that it can catch their mistakes.
package llmtest

import (
	"bytes"
	"cmp"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Options configures a [Server]. The zero value accepts any key.
type Options struct {
	Key    string // the only API key or bearer token accepted
	Window int    // in tokens, which are four bytes of request each; 0 means no limit
	TLS    bool   // serve HTTP/2 over TLS; see [httptest.Server.Certificate]
}

// Server is a running model. Its URL is the base for Gemini, Vertex AI and Anthropic;
// URL+"/v1" is the base for OpenAI's APIs.
type Server struct {
	*httptest.Server
	options     Options
	calls       atomic.Int64
	connections atomic.Int64
	canned      atomic.Pointer[Script]

	mu       sync.Mutex
	queue    []Script
	standing Script
	requests []*Request
	rejected []string
	cached   map[string]bool // the prefixes that Claude has cached
}

// NewServer starts a model that says "OK" until it is given a script.
func NewServer(options Options) *Server {
	s := &Server{options: options, standing: Say("OK"), cached: map[string]bool{}}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = log.New(io.Discard, "", 0) // clients are killed on purpose
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	if s.EnableHTTP2 = options.TLS; options.TLS {
		s.StartTLS()
	} else {
		s.Start()
	}
	return s
}

// Close stops the server, also if a script is stalling.
func (s *Server) Close() {
	s.Listener.Close()
	s.CloseClientConnections()
	s.Server.Close()
}

// Env returns the variables that send Pollux's Gemini requests here.
func (s *Server) Env() []string {
	key := cmp.Or(s.options.Key, "test-api-key")
	return []string{"GEMINI_API_KEY=" + key, "GOOGLE_GEMINI_BASE_URL=" + s.URL}
}

// Queue adds scripts that answer one accepted request each, in order.
func (s *Server) Queue(scripts ...Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, scripts...)
}

// Set chooses the script that answers whenever the queue is empty.
func (s *Server) Set(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.standing = script
}

// Canned is for benchmarks: script answers every request, which is neither
// parsed, checked nor recorded. A nil script ends that.
func (s *Server) Canned(script Script) { s.canned.Store(&script) }

// Requests returns the accepted requests, oldest first.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest accepted request, or an empty one.
func (s *Server) Last() *Request {
	if requests := s.Requests(); len(requests) > 0 {
		return requests[len(requests)-1]
	}
	return new(Request)
}

// Rejected returns the error message of each request that the real service
// would have refused. Failures that a script asked for are not among them.
func (s *Server) Rejected() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rejected)
}

// Connections counts the connections accepted so far.
func (s *Server) Connections() int { return int(s.connections.Load()) }

// refusal is the answer to a request that the real service would not take.
type refusal struct {
	status  int
	message string
	details []any
}

func invalid(message string) *refusal {
	return &refusal{status: http.StatusBadRequest, message: message}
}

// dialect is one of the APIs that the server speaks.
type dialect interface {
	// parse fills in the request from its body.
	parse(*Request, Options) *refusal
	send(w *Response, finish string, parts []Part)
	fail(w *Response, status int, message string, details []any)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, h *http.Request) {
	req := &Request{Path: h.URL.Path, Header: h.Header}
	req.Key = cmp.Or(h.Header.Get("X-Goog-Api-Key"), h.Header.Get("X-Api-Key"), strings.TrimPrefix(h.Header.Get("Authorization"), "Bearer "))
	res := &Response{HTTP: w, server: s, request: req, gone: h.Context().Done(), dialect: gemini{}}
	path, isGemini := strings.CutSuffix(req.Path, ":streamGenerateContent")
	switch {
	case h.Method == http.MethodPost && isGemini && h.URL.Query().Get("alt") == "sse":
		req.Model = path[strings.LastIndexByte(path, '/')+1:]
	case h.Method == http.MethodPost && req.Path == "/v1/chat/completions":
		res.dialect = chat{}
	case h.Method == http.MethodPost && req.Path == "/v1/responses":
		res.dialect = new(responses)
	case h.Method == http.MethodPost && req.Path == "/v1/messages":
		res.dialect = new(anthropic)
	default:
		http.NotFound(w, h)
		return
	}
	if canned := s.canned.Load(); canned != nil && *canned != nil {
		if size, err := io.Copy(io.Discard, h.Body); err == nil {
			req.Tokens = int(size / bytesPerToken)
			(*canned)(req, res)
		}
		return
	}
	var body bytes.Buffer
	if _, err := body.ReadFrom(h.Body); err != nil {
		return // the client died while sending
	}
	req.Body = body.String()
	s.admit(req, res.dialect.parse(req, s.options))(req, res)
}

// admit records a request and returns what answers it.
func (s *Server) admit(req *Request, refused *refusal) Script {
	s.mu.Lock()
	defer s.mu.Unlock()
	if refused != nil {
		s.rejected = append(s.rejected, refused.message)
		return Fail(refused.status, refused.message, refused.details...)
	}
	s.requests = append(s.requests, req)
	if len(s.queue) == 0 {
		return s.standing
	}
	script := s.queue[0]
	s.queue = s.queue[1:]
	return script
}
