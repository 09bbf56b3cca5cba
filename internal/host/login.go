package host

// Login is what a client gave to authenticate.
type Login struct {
	Method  string // such as gemini-api-key, vertex-ai or gateway
	APIKey  string
	BaseURL string
	Headers map[string]string
}
