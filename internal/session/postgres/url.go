package postgres

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// IsURL reports whether text is meant as the URL of a PostgreSQL database.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// parseURL never quotes the URL: where a malformed one has its password is anyone's guess.
func parseURL(url string) (*pgconn.Config, error) {
	const form = "postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with special characters percent-encoded"
	_, rest, _ := strings.Cut(url, "://")
	// A raw @ or / would turn a part of the password into the host's name.
	if at := strings.LastIndexByte(rest, '@'); !IsURL(url) || at >= 0 && strings.ContainsAny(rest[:at], "@/?") {
		return nil, errors.New("the PostgreSQL URL must have the form " + form)
	}
	config, err := pgconn.ParseConfig(url)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the PostgreSQL URL names a file that cannot be read: %s", pathErr.Error())
	} else if err != nil {
		return nil, errors.New("the PostgreSQL URL or one of its options is not valid; it must have the form " + form)
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "pollux"
	}
	return config, nil
}
