package catalog

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	googleauth "golang.org/x/oauth2/google"
	"golang.org/x/sync/singleflight"

	"pollux/internal/fs/textfile"
	"pollux/internal/llm"
	"pollux/internal/llm/remote"
	"pollux/internal/wire/jsonx"
	"pollux/internal/wire/transport"
)

const (
	credentialsVariable = "GOOGLE_APPLICATION_CREDENTIALS"
	cloudScope          = "https://www.googleapis.com/auth/cloud-platform"
)

// googleTokens finds application default credentials on first use, and again
// after a failure, so that logging in anew mends a running session.
type googleTokens struct {
	env    func(string) string
	flight singleflight.Group
	found  atomic.Pointer[foundCredentials]
}

type foundCredentials struct {
	tokens       oauth2.TokenSource
	quotaProject string
}

func (t *googleTokens) source() string {
	if t.env(credentialsVariable) != "" {
		return credentialsVariable
	}
	return "application default credentials"
}

func (t *googleTokens) Forget() { t.found.Store(nil) }

// Header fetches on another goroutine because a token source cannot be
// cancelled. The HTTP client's time limit ends it.
func (t *googleTokens) Header(ctx context.Context) (http.Header, error) {
	select {
	case result := <-t.flight.DoChan("", func() (any, error) { return t.fetch() }):
		return result.Val.(http.Header), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *googleTokens) fetch() (http.Header, error) {
	found := t.found.Load()
	if found == nil {
		var err error
		if found, err = t.find(); err != nil {
			return nil, err
		}
		t.found.Store(found)
	}
	token, err := found.tokens.Token()
	if err != nil {
		t.Forget()
		return nil, t.explain(err)
	}
	header := http.Header{"Authorization": {"Bearer " + token.AccessToken}}
	if found.quotaProject != "" {
		header.Set("X-Goog-User-Project", found.quotaProject)
	}
	return header, nil
}

func (t *googleTokens) find() (*foundCredentials, error) {
	shared, err := remote.Client(transport.From(t.env), &url.URL{Scheme: "https", Host: "oauth2.googleapis.com"})
	if err != nil {
		return nil, err
	}
	client := *shared
	client.Timeout = 30 * time.Second
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &client)

	var credentials *googleauth.Credentials
	var file struct {
		Type         googleauth.CredentialsType `json:"type"`
		QuotaProject string                     `json:"quota_project_id"`
	}
	// The library reads only the process's environment, and the variable may come from a .env file.
	if path := t.env(credentialsVariable); path != "" {
		data, err := textfile.Read(path)
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			// The path is left out because people put the key itself there by mistake.
			return nil, remote.Errorf(llm.Auth, "The file that %s names cannot be read (%v); correct the path.", credentialsVariable, pathErr.Err)
		}
		if err = jsonx.Unmarshal(data, &file); err == nil {
			credentials, err = googleauth.CredentialsFromJSONWithType(ctx, data, file.Type, cloudScope)
		}
		if err != nil {
			return nil, remote.Errorf(llm.Auth, "%s is not a Google credentials file; set %s to a service account's JSON key.", path, credentialsVariable)
		}
	} else if credentials, err = googleauth.FindDefaultCredentials(ctx, cloudScope); err != nil {
		return nil, remote.Errorf(llm.Auth, "No credentials for Vertex AI; run gcloud auth application-default login, or set %s or GOOGLE_API_KEY.", credentialsVariable)
	}
	_ = jsonx.Unmarshal(credentials.JSON, &file) // a metadata server has no file
	return &foundCredentials{credentials.TokenSource, cmp.Or(t.env("GOOGLE_CLOUD_QUOTA_PROJECT"), file.QuotaProject)}, nil
}

func (t *googleTokens) explain(err error) error {
	fix := "run gcloud auth application-default login, or check " + credentialsVariable
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		var body struct {
			Error string `json:"error"`
		}
		_ = jsonx.Unmarshal(refusal.Body, &body) // only the code is quoted: the rest may echo a secret
		if status := refusal.Response.StatusCode; status >= 500 || status == http.StatusTooManyRequests {
			return remote.Errorf(llm.Transient, "Google's token service answered %d.", status)
		}
		return remote.Errorf(llm.Auth, "Google refused %s (%.100s); %s.", t.source(), cmp.Or(body.Error, refusal.Response.Status), fix)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return remote.Errorf(llm.Fatal, "Cannot reach Google's token service (%v); check the network and HTTPS_PROXY.", failure.Err)
	}
	return remote.Errorf(llm.Auth, "No token for Vertex AI came from %s (%.300v); %s.", t.source(), err, fix)
}
