package catalog_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"pollux/internal/llm"
	"pollux/internal/llm/catalog"
	"pollux/internal/llm/llmtest"
)

// tokenService returns the URL of an OAuth server, which can also stand for a
// metadata server. An empty token is a refusal.
func tokenService(t testing.TB, issue func() (token string, seconds int)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		proven := r.FormValue("refresh_token") == secret || r.FormValue("assertion") != "" || r.Header.Get("Metadata-Flavor") == "Google"
		if token, seconds := issue(); proven && token != "" {
			fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":%d}`, token, seconds)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"%s is revoked"}`, secret)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func userJSON(tokenURL string) string {
	return fmt.Sprintf(`{"type":"authorized_user","client_id":"c","client_secret":"s","refresh_token":%q,"token_uri":%q,"quota_project_id":"payer"}`, secret, tokenURL)
}

func userCredentials(t testing.TB, tokenURL string) string { return write(t, userJSON(tokenURL)) }

func TestVertexRefreshesItsToken(t *testing.T) {
	server := serve(t, llmtest.Options{})
	var issued atomic.Int32
	tokens := tokenService(t, func() (string, int) {
		n := issued.Add(1)
		return fmt.Sprint("token-", n), map[bool]int{true: 1, false: 3600}[n == 1]
	})
	model := vertex.open(t, server.URL, env{"GOOGLE_APPLICATION_CREDENTIALS": userCredentials(t, tokens), "GOOGLE_CLOUD_LOCATION": "europe-west4"})
	equal(t, issued.Load(), 0)
	for _, want := range []string{"token-1", "token-2", "token-2"} {
		succeed(t, model, ask("Hi"))
		equal(t, server.Last().Key, want)
	}
	equal(t, server.Last().Path, "/v1beta1/projects/my-project/locations/europe-west4/publishers/google/models/gemini-3.1-pro-preview:streamGenerateContent")
	equal(t, server.Last().Header.Get("X-Goog-User-Project"), "payer")

	server.Queue(llmtest.Fail(401, "Revoked."))
	fail(t, model, ask("Hi"), llm.Auth)
	succeed(t, model, ask("Hi"))
	equal(t, server.Last().Key, "token-3")
}

func TestVertexFindsEachKindOfCredential(t *testing.T) {
	server := serve(t, llmtest.Options{})
	issuing := func(token string) string { return tokenService(t, func() (string, int) { return token, 3600 }) }
	use := func(e env) string {
		succeed(t, vertex.open(t, server.URL, e), ask("Hi"))
		return server.Last().Key
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("APPDATA", filepath.Join(home, ".config"))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "")
	t.Setenv("GCE_METADATA_HOST", strings.TrimPrefix(issuing("from-metadata"), "http://"))
	equal(t, use(env{"GOOGLE_APPLICATION_CREDENTIALS": ""}), "from-metadata")

	if err := os.CopyFS(home, fstest.MapFS{".config/gcloud/application_default_credentials.json": {Data: []byte(userJSON(issuing("from-gcloud")))}}); err != nil {
		t.Fatal(err)
	}
	equal(t, use(env{"GOOGLE_APPLICATION_CREDENTIALS": ""}), "from-gcloud")

	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	account := fmt.Sprintf("\ufeff"+`{"type":"service_account","client_email":"a@example.com","private_key":%q,"token_uri":%q}`,
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), issuing("from-account"))
	equal(t, use(env{"GOOGLE_APPLICATION_CREDENTIALS": write(t, account)}), "from-account")

	equal(t, use(env{"GOOGLE_API_KEY": "express-key"}), "express-key")
	equal(t, server.Last().Path, "/v1beta1/publishers/google/models/gemini-3.1-pro-preview:streamGenerateContent")
}

func TestVertexNamesABadCredential(t *testing.T) {
	server := serve(t, llmtest.Options{})
	for words, path := range map[string]string{
		"cannot be read":                secret,
		"not a Google credentials file": write(t, `{"key":"`+secret+`"}`),
		"invalid_grant":                 userCredentials(t, tokenService(t, func() (string, int) { return "", 0 })),
	} {
		fail(t, vertex.open(t, server.URL, env{"GOOGLE_APPLICATION_CREDENTIALS": path}), ask("Hi"), llm.Auth, words, "GOOGLE_APPLICATION_CREDENTIALS")
	}
	equal(t, server.Connections(), 0)
}

func TestVertexHosts(t *testing.T) {
	for location, want := range map[string]string{
		"": "aiplatform.googleapis.com", "global": "aiplatform.googleapis.com",
		"EU": "aiplatform.eu.rep.googleapis.com", "us-central1": "us-central1-aiplatform.googleapis.com",
	} {
		e := env{"GOOGLE_GENAI_USE_VERTEXAI": "True", "GOOGLE_CLOUD_PROJECT_ID": "p", "GOOGLE_CLOUD_LOCATION": location}
		got, _ := catalog.New(catalog.Options{Getenv: e.get}).Credential("")
		equal(t, got, catalog.Credential{Method: catalog.AuthVertex, Source: "application default credentials", Endpoint: "https://" + want})
	}
}
