package catalog

import (
	"cmp"
	"net/http"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/llm/gemini"
	"pollux/internal/llm/remote"
)

const (
	fromClient  = "the editor's credentials"
	modelAdvice = "the model's name (pollux --list-models shows some)"
)

// google is the chosen way to Gemini models.
type google struct {
	service    *gemini.Service
	credential Credential
	baseURL    string
	custom     bool // baseURL is the user's, not Google's
}

func (c *Catalog) authType() string {
	switch selected := c.options.AuthType; {
	case selected == AuthAPIKey, selected == AuthVertex, selected == AuthGateway:
		return selected
	case c.options.Gateway.BaseURL != "":
		return AuthGateway
	case c.clientKey() != "":
		return AuthAPIKey
	case strings.EqualFold(c.env("GOOGLE_GENAI_USE_VERTEXAI"), "true"), c.env("GOOGLE_GENAI_USE_VERTEXAI") == "1":
		return AuthVertex
	case c.env("GOOGLE_GEMINI_BASE_URL") != "" && c.env("GEMINI_API_KEY") == "":
		return AuthGateway
	}
	return AuthAPIKey
}

func (c *Catalog) googleOrigin() string {
	if c.authType() == AuthVertex {
		return "vertex"
	}
	return llm.OriginGemini
}

func (c *Catalog) findGoogle() (*google, error) {
	endpoint := &remote.Endpoint{Header: parseHeaders(c.env("GEMINI_CLI_CUSTOM_HEADERS"))}
	g := &google{
		service:    &gemini.Service{Endpoint: endpoint, Version: "v1beta", Origin: c.googleOrigin()},
		credential: Credential{Method: c.authType()},
	}
	var err error
	switch method := g.credential.Method; {
	case method == AuthVertex:
		err = c.useVertex(g)
	case method == AuthGateway && c.options.Gateway.BaseURL != "":
		c.useClientGateway(g)
	default:
		err = c.useGeminiAPI(g)
	}
	if err == nil {
		err = c.complete(endpoint, g.baseURL)
	}
	if err != nil {
		return nil, err
	}
	g.service.Version = cmp.Or(c.env("GOOGLE_GENAI_API_VERSION"), g.service.Version)
	g.credential.Endpoint = endpoint.Address()
	return g, nil
}

func (c *Catalog) useClientGateway(g *google) {
	const address = "the gateway's URL in the editor"
	e := g.service.Endpoint
	e.Name, e.Header = "the gateway", http.Header{}
	e.Advice = remote.Advice{Address: address, Credential: "the gateway's headers in the editor", Model: modelAdvice + " and " + address}
	for name, value := range c.options.Gateway.Headers {
		e.Header.Set(name, strings.TrimSpace(value))
		g.credential.Source = fromClient
	}
	g.baseURL, g.custom = c.options.Gateway.BaseURL, true
}

func (c *Catalog) useGeminiAPI(g *google) error {
	const address = "GOOGLE_GEMINI_BASE_URL"
	e := g.service.Endpoint
	e.Name, e.Advice = "the Gemini API", remote.Advice{Address: address, Model: modelAdvice}
	g.baseURL = cmp.Or(c.env(address), "https://generativelanguage.googleapis.com")
	if g.custom = c.env(address) != ""; g.custom {
		e.Advice.Model += " and " + address
	}
	switch hasKey := c.useKey(g, "GEMINI_API_KEY"); {
	case g.credential.Method == AuthGateway && !g.custom:
		return remote.Errorf(llm.Auth, "The gateway has no address; set %s, or give its URL when authenticating.", address)
	case g.credential.Method == AuthGateway:
		if e.Name = "the gateway"; !hasKey && len(e.Header) > 0 {
			g.credential.Source = "GEMINI_CLI_CUSTOM_HEADERS"
		}
		e.Advice.Credential = cmp.Or(g.credential.Source, "GEMINI_API_KEY or GEMINI_CLI_CUSTOM_HEADERS")
	case !hasKey:
		login := ""
		if c.options.AuthType != "" && !strings.HasSuffix(c.options.AuthType, "-api-key") {
			login = "Gemini CLI's Google login is not open to other programs. "
		}
		return remote.Errorf(llm.Auth, "%sNo API key; set GEMINI_API_KEY (https://aistudio.google.com/apikey), or GOOGLE_GENAI_USE_VERTEXAI=true for Vertex AI. "+
			"For other models set ANTHROPIC_API_KEY or OPENAI_API_KEY, or choose a local one with OPENAI_BASE_URL and -m openai/NAME.", login)
	}
	return nil
}

// clientKey returns the client's key if it was given for Google.
func (c *Catalog) clientKey() string {
	if c.options.AuthType == AuthAnthropic || c.options.AuthType == AuthOpenAI {
		return ""
	}
	return strings.TrimSpace(c.options.APIKey)
}

// useKey sends the client's key, or else the variable's, and reports whether there is one.
func (c *Catalog) useKey(g *google, variable string) bool {
	key, source := c.clientKey(), fromClient
	if key == "" {
		key, source = c.env(variable), variable
	}
	if key == "" {
		return false
	}
	e := g.service.Endpoint
	e.Header.Set("X-Goog-Api-Key", key)
	if strings.EqualFold(c.env("GEMINI_API_KEY_AUTH_MECHANISM"), "bearer") {
		e.Header.Set("Authorization", "Bearer "+key)
	}
	g.credential.Source, e.Advice.Credential = source, source
	return true
}

func (c *Catalog) useVertex(g *google) error {
	const address = "GOOGLE_VERTEX_BASE_URL"
	e, location := g.service.Endpoint, "global"
	e.Name, e.Advice = "Vertex AI", remote.Advice{Address: address, Model: modelAdvice}
	g.service.Version, g.service.Parent = "v1beta1", "publishers/google"
	e.Plain = http.Header{}
	if kind := c.options.VertexRequestType; kind != "" {
		e.Plain.Set("X-Vertex-AI-LLM-Request-Type", kind)
	}
	if kind := c.options.VertexSharedRequestType; kind != "" {
		e.Plain.Set("X-Vertex-AI-LLM-Shared-Request-Type", kind)
	}
	if !c.useKey(g, "GOOGLE_API_KEY") {
		project := cmp.Or(c.env("GOOGLE_CLOUD_PROJECT"), c.env("GOOGLE_CLOUD_PROJECT_ID"))
		location = strings.ToLower(cmp.Or(c.env("GOOGLE_CLOUD_LOCATION"), location))
		// Both become part of the URL, the location of its host.
		const letters = "abcdefghijklmnopqrstuvwxyz0123456789-"
		switch {
		case project == "":
			return remote.Errorf(llm.Auth, "Vertex AI needs a project or a key; set GOOGLE_CLOUD_PROJECT or GOOGLE_API_KEY.")
		case strings.Trim(project, letters+".:") != "" || project[0] == '.':
			return remote.Errorf(llm.Fatal, "GOOGLE_CLOUD_PROJECT is %q; set it to the project's id, such as my-project-123.", project)
		case strings.Trim(location, letters) != "":
			return remote.Errorf(llm.Fatal, "GOOGLE_CLOUD_LOCATION is %q; set it to global, us, eu or a region such as us-central1.", location)
		}
		g.service.Parent = "projects/" + project + "/locations/" + location + "/publishers/google"
		tokens := &googleTokens{env: c.env}
		e.Tokens, g.credential.Source = tokens, tokens.source()
		e.Advice.Credential = "that " + tokens.source() + " may use Vertex AI in the project " + project + " (GOOGLE_CLOUD_PROJECT)"
		e.Advice.Model += ", GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION"
		e.Advice.Address = "GOOGLE_CLOUD_LOCATION"
	}
	g.baseURL = cmp.Or(c.env(address), vertexURL(location))
	if g.custom = c.env(address) != ""; g.custom {
		e.Advice.Address = address
	}
	return nil
}

func vertexURL(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	}
	return "https://" + location + "-aiplatform.googleapis.com"
}
