package serve

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"pollux/internal/wire/jsonx"
)

// TokenVariable outranks the token's file.
const TokenVariable = "POLLUX_SERVE_TOKEN"

const minToken = 16

// TokenFile returns where the token is generated. Tools know the name as one of a secret file.
func TokenFile(home string) string { return filepath.Join(home, "serve", "credentials.json") }

type credentials struct {
	Token string `json:"token"`
}

// ServerToken returns the token that was given, or else the one in the file, which it makes if need be.
func ServerToken(given, file string) (string, error) {
	if given = strings.TrimSpace(given); given != "" {
		return given, checkToken(given, TokenVariable)
	}
	token, err := readToken(file)
	if !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	if err := createToken(file); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("no token could be made: %w; set %s", err, TokenVariable)
	}
	return readToken(file)
}

func checkToken(token, source string) error {
	if len(token) < minToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("the token in %s needs at least %d printable ASCII characters and no spaces; `openssl rand -hex 32` makes one", source, minToken)
	}
	return nil
}

// createToken links a whole file into place, so that servers that start together agree.
func createToken(file string) error {
	data, err := jsonx.Marshal(credentials{rand.Text() + rand.Text()})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), "*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(append(data, '\n'))
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Link(temp.Name(), file)
}

func readToken(file string) (string, error) {
	info, err := os.Stat(file)
	if err != nil {
		return "", err
	} else if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("other users can read the token in %s; delete the file to have a new one made", file)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	var stored credentials
	if jsonx.Unmarshal(data, &stored) != nil { // its error might quote the token
		return "", fmt.Errorf("%s holds no token; delete the file to have a new one made", file)
	}
	return stored.Token, checkToken(stored.Token, file)
}
